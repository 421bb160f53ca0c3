//! What the host and the compiler tell the runtime about the device and the build.

use core::ffi::c_void;

use ferry_contract::{DeviceEnvironment, IndirectCall, RUNTIME_VERSION};

use crate::from_host::FromHost;

#[unsafe(export_name = "__ferry_rtl_version")]
#[unsafe(link_section = ".ferry.host")]
static VERSION: u32 = RUNTIME_VERSION;

#[unsafe(export_name = "__omp_rtl_device_environment")]
#[unsafe(link_section = ".ferry.host")]
// SAFETY: it holds only integers.
static DEVICE: FromHost<DeviceEnvironment> = FromHost::new(unsafe { core::mem::zeroed() });

/// The bits of `-fopenmp-target-debug`. The compiler's constant takes the place of this one.
#[unsafe(export_name = "__omp_rtl_debug_kind")]
static COMPILED_DEBUG_KIND: FromHost<u32> = FromHost::new(0);

pub fn device() -> &'static DeviceEnvironment {
    DEVICE.get()
}

/// Whether both the build and `LIBOMPTARGET_DEVICE_RTL_DEBUG` ask for the runtime's assertions.
pub fn assertions_are_on() -> bool {
    const ASSERTIONS: u32 = 1;
    COMPILED_DEBUG_KIND.get() & ASSERTIONS != 0 && device().debug_kind & ASSERTIONS != 0
}

/// The device's version of a `declare target indirect` function, or of a place in a table of virtual
/// functions. Any other address stays as it is.
#[unsafe(no_mangle)]
extern "C" fn __llvm_omp_indirect_call_lookup(function: *const c_void) -> *const c_void {
    let device = device();
    if device.indirect_call_count == 0 {
        return function;
    }
    // SAFETY: the host made this table, and keeps it while the image is loaded.
    let calls = unsafe {
        let first = device.indirect_calls as *const IndirectCall;
        core::slice::from_raw_parts(first, device.indirect_call_count as usize)
    };
    calls
        .binary_search_by_key(&(function as u64), |call| call.host)
        .map_or(function, |found| calls[found].device as *const c_void)
}
