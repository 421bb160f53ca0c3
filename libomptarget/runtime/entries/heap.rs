//! The memory behind `malloc` in kernels.

use ferry_contract::HeapEnvironment;
use ferry_mapping::Memory;
use ferry_plugin_api::MemoryKind;
use ferry_terms::address::size;
use ferry_terms::error::{Context, Result};

use crate::device::Device;

/// Taken only for an image that allocates, and at most a thirty-second of the device's memory.
const DEFAULT_HEAP_BYTES: u64 = 256 << 20;

/// One for each device, so that a library can free what another allocated.
pub struct Heap {
    pub environment: HeapEnvironment,
    _memory: Memory,
}

pub fn heap_bytes(device: &Device) -> usize {
    let default = DEFAULT_HEAP_BYTES.min(device.info().memory_bytes / 32) as usize;
    device.program.settings().heap_bytes.unwrap_or(default)
}

pub fn allocate_heap(device: &Device, total: usize) -> Result<Memory> {
    let failure =
        || format!("cannot set up a heap of {} (LIBOMPTARGET_HEAP_SIZE)", size(heap_bytes(device)));
    device.engine.allocate(MemoryKind::Device, total).context(failure)
}

impl Heap {
    pub fn new(device: &Device) -> Result<Self> {
        const PAGE: usize = HeapEnvironment::PAGE_BYTES;
        let bytes = heap_bytes(device);
        let page_count = bytes.div_ceil(PAGE).max(1);
        let state_bytes = page_count * size_of::<u64>();
        let total = (page_count + 1).saturating_mul(PAGE).saturating_add(state_bytes);
        let memory = allocate_heap(device, total)?;
        let page_states = memory.address();
        // SAFETY: it has just been allocated.
        unsafe { device.engine.fill(page_states, 0, state_bytes) }?;
        let pages = (page_states + state_bytes).0.next_multiple_of(PAGE as u64);
        let environment =
            HeapEnvironment { page_states: page_states.0, pages, page_count: page_count as u64 };
        Ok(Self { environment, _memory: memory })
    }
}
