//! The memory through which a kernel's teams combine their results. Each stream has its own, so two
//! launches of one kernel never share it.

use ferry_contract::LaunchEnvironment;
use ferry_plugin_api::{ALLOCATION_ALIGNMENT, DeviceAddress, MemoryKind, Place, Queue};

use crate::pool::Allocation;
use crate::resources::Resources;
use ferry_mapping::DeviceMemory;
use ferry_terms::address::size;
use ferry_terms::error::{Context, Result};

/// Enough for a few scalars from each team of a full GPU.
const LEAST_BYTES: usize = 64 << 10;
const MOST_KEPT_BYTES: usize = 4 << 20;

/// A [`LaunchEnvironment`], and the records after it.
#[derive(Default)]
pub struct Scratch {
    memory: Option<Allocation>,
    record_bytes: usize,
}

impl Scratch {
    /// Gives a kernel's first argument. Kernels leave the counters zero, so it is written once.
    pub fn environment(
        &mut self,
        record_bytes: usize,
        resources: &Resources,
        queue: &mut dyn Queue,
    ) -> Result<DeviceAddress> {
        if let Some(memory) = &self.memory
            && record_bytes <= self.record_bytes
        {
            return Ok(memory.address());
        }
        let bytes = (record_bytes + ALLOCATION_ALIGNMENT).max(LEAST_BYTES);
        let failure = || format!("cannot set up {} for a reduction across teams", size(bytes));
        let memory = resources.pool.allocate(MemoryKind::Device, bytes).context(failure)?;
        let start = memory.address();
        let mut environment = LaunchEnvironment {
            reduction_counters: [0; 2],
            reduction_records: (start + ALLOCATION_ALIGNMENT).0,
        };
        let from = Place::Host((&raw mut environment).cast());
        // SAFETY: both sides outlive the wait.
        let copied = unsafe { queue.copy(Place::Device(start), from, size_of_val(&environment)) };
        copied.and_then(|()| queue.wait()).context(failure)?;
        *self = Self { memory: Some(memory), record_bytes: bytes - ALLOCATION_ALIGNMENT };
        Ok(start)
    }

    /// Call it when the stream is idle.
    pub fn trim(&mut self) {
        if self.record_bytes > MOST_KEPT_BYTES {
            *self = Self::default();
        }
    }
}
