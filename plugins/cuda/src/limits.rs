//! The sizes of the context's stacks and heap, which other libraries share.

use std::sync::PoisonError;

use cudarc::driver::sys::CUlimit;
use ferry_plugin_api::Result;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::context::Context;
use crate::driver::{call, query};

/// For kernels whose stack the linker could not measure. That is so with recursion, which at `-O0`
/// includes nested regions, and a single unoptimised region overflows the driver's 1 KiB.
///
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

/// LLVM's device runtime does. Ferry's has a heap of its own.
fn uses_drivers_heap(code: &[u8]) -> bool {
    match object::File::parse(code) {
        Ok(file) => file.symbol_by_name("malloc").is_some_and(|it| it.is_undefined()),
        Err(_) => memchr::memmem::find(code, b"malloc").is_some(),
    }
}

fn raise(context: &Context, limit: CUlimit, bytes: usize) -> Result<()> {
    let _alone = context.limits.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the driver checks the value.
    context.with(|driver| unsafe {
        if query!(driver, cuCtxGetLimit(limit))? < bytes {
            call!(driver, cuCtxSetLimit(limit, bytes))?;
        }
        Ok(())
    })
}

/// `code` is a cubin or PTX.
pub fn make_room_on_stack(context: &Context, code: &[u8]) -> Result<()> {
    match has_unmeasured_kernel(code) {
        true => raise(context, CUlimit::CU_LIMIT_STACK_SIZE, UNMEASURED_BYTES),
        false => Ok(()),
    }
}

/// Kernels may well need less, so a failure does not stop the program.
pub fn make_room_on_heap(context: &Context, code: &[u8], bytes: usize) {
    if uses_drivers_heap(code)
        && let Err(cause) = raise(context, CUlimit::CU_LIMIT_MALLOC_HEAP_SIZE, bytes)
    {
        log::warn!(
            "LIBOMPTARGET_HEAP_SIZE has no effect: {cause}\n  The driver's heap cannot grow once any \
             library's kernel has used it."
        );
    }
}
