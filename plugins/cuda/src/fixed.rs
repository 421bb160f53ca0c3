//! Device memory at addresses that the caller chooses.

use std::ops::Range;

use cudarc::driver::sys::{
    CUmemAccess_flags, CUmemAccessDesc, CUmemAllocationProp, CUmemAllocationType, CUmemLocationType,
};
use ferry_plugin_api::{Result, pages_of};

use crate::context::Context;
use crate::driver::{call, query};

const PAGE_BYTES: u64 = 2 << 20;

/// The driver takes address space from the system in multiples of this.
const RESERVATION_BYTES: u64 = 32 << 20;

pub fn allocate_at(context: &Context, ranges: &[Range<u64>]) -> Result<bool> {
    let bytes = |range: &Range<u64>| (range.end - range.start) as usize;
    // SAFETY: the context is current, zeros are valid properties, and only reserved addresses are mapped.
    context.with(|driver| unsafe {
        for wanted in pages_of(ranges, RESERVATION_BYTES) {
            // The address is only a wish.
            if query!(driver, cuMemAddressReserve(bytes(&wanted), 0, wanted.start, 0))?
                != wanted.start
            {
                return Ok(false);
            }
        }
        let mut properties: CUmemAllocationProp = std::mem::zeroed();
        properties.type_ = CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location.type_ = CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
        properties.location.id = context.device;
        let flags = CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
        let access = CUmemAccessDesc { location: properties.location, flags };
        for pages in pages_of(ranges, PAGE_BYTES) {
            let memory = query!(driver, cuMemCreate(bytes(&pages), &properties, 0))?;
            call!(driver, cuMemMap(pages.start, bytes(&pages), 0, memory, 0))?;
            call!(driver, cuMemSetAccess(pages.start, bytes(&pages), &access, 1))?;
        }
        Ok(true)
    })
}
