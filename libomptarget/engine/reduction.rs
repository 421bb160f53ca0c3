//! The memory through which a kernel's teams combine their results. Each stream has its own, so two
//! launches of one kernel never share it.

use ferry_contract::{LaunchEnvironment, SizedLaunchEnvironment};
use ferry_plugin_api::{ALLOCATION_ALIGNMENT, DeviceAddress, MemoryKind, Place, Queue};

use crate::grid::{Grid, Kernel};
use crate::pool::Allocation;
use crate::resources::Resources;
use ferry_mapping::DeviceMemory;
use ferry_terms::address::size;
use ferry_terms::error::{Context, Result};

/// Enough for a few scalars from each team of a full GPU.
const LEAST_BYTES: usize = 64 << 10;
const MOST_KEPT_BYTES: usize = 4 << 20;

/// A launch's environment, and the records after it.
#[derive(Default)]
pub struct Scratch {
    memory: Option<Allocation>,
    record_bytes: usize,
    /// The dynamic shared memory that the environment tells of, if it is one that does.
    shared_bytes: Option<u32>,
}

impl Scratch {
    /// Gives the argument that leads a kernel to its environment.
    #[inline]
    pub fn environment(
        &mut self,
        kernel: &Kernel,
        grid: &Grid,
        resources: &Resources,
        queue: &mut dyn Queue,
    ) -> Result<u64> {
        let shared_bytes = kernel.has_sized_environment().then_some(grid.shared_bytes);
        match (kernel.reduction_bytes(grid.teams[0]), shared_bytes, &self.memory) {
            (0, None, _) => Ok(0),
            (0, Some(0), _) => Ok(SizedLaunchEnvironment::ABSENT),
            // Kernels leave the counters zero, so it is written once.
            (bytes, _, Some(memory))
                if bytes <= self.record_bytes && shared_bytes == self.shared_bytes =>
            {
                Ok(memory.address().0)
            }
            (bytes, ..) => self.renew(bytes, shared_bytes, resources, queue),
        }
    }

    #[cold]
    fn renew(
        &mut self,
        record_bytes: usize,
        shared_bytes: Option<u32>,
        resources: &Resources,
        queue: &mut dyn Queue,
    ) -> Result<u64> {
        let bytes = (record_bytes + ALLOCATION_ALIGNMENT).max(LEAST_BYTES);
        let failure = || format!("cannot set up {} for a reduction across teams", size(bytes));
        let memory = resources.pool.allocate(MemoryKind::Device, bytes).context(failure)?;
        let start = memory.address();
        let reduction_records = (start + ALLOCATION_ALIGNMENT).0;
        let written = match shared_bytes {
            None => {
                write(queue, start, LaunchEnvironment { reduction_records, ..Default::default() })
            }
            Some(shared_bytes) => write(
                queue,
                start,
                SizedLaunchEnvironment { reduction_records, shared_bytes, ..Default::default() },
            ),
        };
        written.context(failure)?;
        *self =
            Self { memory: Some(memory), record_bytes: bytes - ALLOCATION_ALIGNMENT, shared_bytes };
        Ok(start.0)
    }

    /// Call it when the stream is idle.
    pub fn trim(&mut self) {
        if self.record_bytes > MOST_KEPT_BYTES {
            *self = Self::default();
        }
    }
}

fn write<T>(
    queue: &mut dyn Queue,
    to: DeviceAddress,
    mut value: T,
) -> ferry_plugin_api::Result<()> {
    let from = Place::Host((&raw mut value).cast());
    // SAFETY: both sides outlive the wait.
    unsafe { queue.copy(Place::Device(to), from, size_of::<T>()) }.and_then(|()| queue.wait())
}
