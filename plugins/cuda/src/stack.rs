//! Room for kernels whose stack the linker could not measure.
//!
//! That is so with recursion, which at `-O0` includes nested regions. The driver would give them
//! 1 KiB, and a single unoptimised region overflows that.

use cudarc::driver::sys::CUlimit;
use ferry_plugin_api::Result;
use object::{Object, ObjectSection};

use crate::context::Context;
use crate::driver::{call, query};

/// The driver reserves this for every thread that the device can hold.
const UNMEASURED_BYTES: usize = 8 << 10;

fn has_unmeasured_kernel(code: &[u8]) -> bool {
    let Ok(file) = object::File::parse(code) else {
        // PTX is not linked yet. A call through a pointer may turn out to be a recursion.
        return memchr::memmem::find(code, b".callprototype").is_some();
    };
    // An `EIATTR_MIN_STACK_SIZE` record: this header, the kernel's symbol, and the size.
    const HEADER: [u8; 4] = [4, 0x12, 8, 0];
    let records = file.section_by_name(".nv.info").and_then(|section| section.data().ok());
    let words = records.unwrap_or_default().as_chunks().0;
    words.array_windows().any(|[header, _, size]| *header == HEADER && *size == [0xff; 4])
}

/// `code` is a cubin or PTX.
pub fn make_room_for(context: &Context, code: &[u8]) -> Result<()> {
    let limit = CUlimit::CU_LIMIT_STACK_SIZE;
    if !has_unmeasured_kernel(code) {
        return Ok(());
    }
    // SAFETY: the driver checks the value.
    context.with(|driver| unsafe {
        if query!(driver, cuCtxGetLimit(limit))? < UNMEASURED_BYTES {
            call!(driver, cuCtxSetLimit(limit, UNMEASURED_BYTES))?;
        }
        Ok(())
    })
}
