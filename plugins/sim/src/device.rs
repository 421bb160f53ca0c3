//! The simulated device.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ferry_plugin_api::{
    Capabilities, Device, DeviceAddress, DeviceInfo, DeviceOptions, Error, ErrorKind, Finding,
    Image, ImageFormat, Kernel, MANAGED_ALIGNMENT, MemoryKind, Module, NativeHandles, Queue,
    Result, Target,
};

use ferry_sim_abi::Span;
use ferry_sim_abi::{MAX_THREADS_PER_TEAM, MULTIPROCESSORS};

use crate::architecture::Architecture;
use crate::compile;
use crate::machine::{Machine, THREADS_PER_MULTIPROCESSOR, teams_per_multiprocessor};
use crate::memory::{self, Memory, Origin};
use crate::module::LoadedModule;
use crate::queue::LateQueue;

/// For recursion and for arrays of variable length. Fixed frames are provided for on top.
const DEFAULT_STACK_BYTES: usize = 64 << 10;
/// As CUDA's.
const DEFAULT_HEAP_BYTES: usize = 8 << 20;

pub fn describe(architecture: &Architecture) -> DeviceInfo {
    DeviceInfo {
        name: architecture.name.into(),
        uid: architecture.uid.into(),
        target: architecture.target,
        memory_bytes: memory::machine_bytes(),
        capabilities: Capabilities {
            warp_size: architecture.warp_size,
            max_threads_per_team: MAX_THREADS_PER_TEAM,
            max_teams: match architecture.target {
                // Its grids are counted in threads.
                Target::SimulatedAmdgpu { .. } => u32::MAX / MAX_THREADS_PER_TEAM,
                _ => i32::MAX as u32,
            },
            multiprocessors: MULTIPROCESSORS,
            max_threads_per_multiprocessor: THREADS_PER_MULTIPROCESSOR,
            clock_frequency: 1_000_000_000,
            reaches_pageable_memory: true,
            is_the_host: false,
            checks_bounds: true,
            has_own_heap: architecture.target == Target::SimulatedNvptx,
        },
    }
}

pub struct SimulatedDevice {
    machine: Arc<Machine>,
    queue_count: AtomicU64,
}

impl SimulatedDevice {
    pub fn new(architecture: &'static Architecture, options: &DeviceOptions) -> Self {
        // The CPU's frames are larger than the GPU's, for which the user chose the size.
        let asked_stack_bytes = options.stack_bytes.unwrap_or(0).saturating_mul(4);
        let machine = Arc::new(Machine {
            architecture,
            jit: options.jit.clone(),
            options: options.simulation,
            memory: Memory::new(
                options.heap_bytes.unwrap_or(DEFAULT_HEAP_BYTES) as u64,
                options.simulation.memory_bytes,
            ),
            stack_bytes: asked_stack_bytes.max(DEFAULT_STACK_BYTES) as u64,
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            started: std::time::Instant::now(),
            has_stopped: Default::default(),
            findings: Default::default(),
        });
        Self { machine, queue_count: AtomicU64::new(0) }
    }
}

impl Device for SimulatedDevice {
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<DeviceAddress> {
        let start = self.machine.memory.allocate(bytes as u64, Origin::Allocated(kind));
        start.map(DeviceAddress).ok_or_else(|| {
            Error::new(ErrorKind::OutOfMemory, format!("the machine has no room for {bytes} bytes"))
        })
    }

    unsafe fn free(&self, kind: MemoryKind, address: DeviceAddress) -> Result<()> {
        if let Some((span, Origin::Placed)) = self.machine.memory.nearest(address.0) {
            self.machine.memory.withdraw(span.start);
            // SAFETY: `manage` was given these pages.
            unsafe { libc::munmap(span.start as *mut _, span.bytes as usize + MANAGED_ALIGNMENT) };
            return Ok(());
        }
        // SAFETY: the caller says that nothing uses it.
        let freed = unsafe { self.machine.memory.free(address.0, Origin::Allocated(kind)) };
        freed.then_some(()).ok_or_else(|| {
            Error::new(ErrorKind::Driver, format!("{address:?} is not an allocation of that kind"))
        })
    }

    fn allocate_at(&self, ranges: &[Range<u64>]) -> Result<bool> {
        Ok(self.machine.memory.allocate_at(ranges))
    }

    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<DeviceAddress> {
        if !self.machine.memory.pin(Span { start: start as u64, bytes: bytes as u64 }) {
            return Err(Error::new(ErrorKind::Driver, "part of the range is pinned already"));
        }
        Ok(DeviceAddress(start as u64))
    }

    unsafe fn unpin(&self, start: *mut u8) -> Result<()> {
        self.machine.memory.unpin(start as u64);
        Ok(())
    }

    fn room_for_managed(&self) -> Result<u64> {
        Ok(self.machine.memory.free_bytes())
    }

    unsafe fn manage(&self, start: *mut u8, bytes: usize) -> Result<bool> {
        self.machine
            .memory
            .admit(Span { start: start as u64, bytes: bytes as u64 }, Origin::Placed);
        Ok(true)
    }

    fn shares(&self, start: *const u8, bytes: usize) -> bool {
        use MemoryKind::{Managed, Pinned};
        self.machine.memory.nearest(start as u64).is_some_and(|(span, origin)| {
            span.holds(start as u64, bytes as u64)
                && matches!(
                    origin,
                    Origin::Pinned | Origin::Placed | Origin::Allocated(Pinned | Managed)
                )
        })
    }

    fn has(&self, start: DeviceAddress, bytes: usize) -> bool {
        self.machine
            .memory
            .nearest(start.0)
            .is_some_and(|(span, _)| span.holds(start.0, bytes as u64))
    }

    fn watch_for_stop(&self, has_stopped: &'static AtomicU64) {
        self.machine.has_stopped.get_or_init(|| has_stopped);
    }

    fn take_findings(&self) -> Vec<Finding> {
        std::mem::take(&mut self.machine.findings.lock())
    }

    fn kind_at(&self, address: usize) -> Option<MemoryKind> {
        let nearest = self.machine.memory.nearest(address as u64);
        nearest.filter(|(span, _)| span.holds(address as u64, 1)).map(|(_, origin)| match origin {
            Origin::Allocated(kind) => kind,
            Origin::Pinned => MemoryKind::Pinned,
            Origin::Placed => MemoryKind::Managed,
            Origin::Heap | Origin::Global | Origin::Restored => MemoryKind::Device,
        })
    }

    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>> {
        if image.format != ImageFormat::Bitcode {
            let message = "the simulator runs only bitcode: build with `ferry cc --for sim`";
            return Err(Error::new(ErrorKind::BadImage, message));
        }
        let machine = &self.machine;
        let object = compile::shared_object(
            machine.architecture,
            &machine.jit,
            image.bytes,
            machine.options.watches,
        )?;
        // SAFETY: `compile` made the object, from code that the caller trusts.
        Ok(Box::new(unsafe { LoadedModule::load(machine, &object, image.uses_host_memory) }?))
    }

    fn create_queue(&self) -> Result<Box<dyn Queue>> {
        let count = self.queue_count.fetch_add(1, Ordering::Relaxed);
        Ok(Box::new(LateQueue::new(self.machine.options.seed.map(|seed| seed.wrapping_add(count)))))
    }

    fn resident_teams(&self, _kernel: &Kernel, threads: u32, _shared_bytes: u32) -> Result<u32> {
        Ok(teams_per_multiprocessor(threads))
    }

    fn native_handles(&self) -> NativeHandles {
        NativeHandles::default()
    }
}
