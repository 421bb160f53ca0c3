//! Hears of a kernel's memory fault before ROCm aborts the process for it.
//!
//! ROCm would print a bare address from a thread of its own. Held back, it leaves the thread that
//! waits for the kernel the time to report the kernel, its line and its arguments.

use std::ffi::c_void;
use std::sync::{Once, OnceLock};
use std::time::Duration;

use ferry_plugin_api::{DeviceAddress, Error, ErrorKind};

use crate::hip::Hip;
use crate::sys::*;

/// A process that is still there after this long had no construct waiting: the kernel was the
/// program's own, say. ROCm then goes on as it always does.
const TIME_TO_REPORT: Duration = Duration::from_secs(5);

/// The kernel's driver stops all of a process's queues, on each GPU.
static FAULT: OnceLock<Error> = OnceLock::new();

pub fn reported() -> Option<&'static Error> {
    FAULT.get()
}

pub fn listen(hip: &Hip) {
    static DONE: Once = Once::new();
    if let Some(register) = hip.functions.hsa_amd_register_system_event_handler {
        // SAFETY: HIP has started HSA, and Ferry's library is never unloaded. If this fails, ROCm
        // reports faults by itself.
        DONE.call_once(|| _ = unsafe { register(on_event, std::ptr::null_mut()) });
    }
}

extern "C" fn on_event(event: &hsa_amd_event_t, _: *mut c_void) -> hsa_status_t {
    if event.event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT {
        FAULT.get_or_init(|| describe(&event.memory_fault));
        std::thread::sleep(TIME_TO_REPORT);
    }
    HSA_STATUS_ERROR
}

fn describe(fault: &hsa_amd_gpu_memory_fault_info_t) -> Error {
    let reasons = [
        (HSA_AMD_MEMORY_FAULT_READ_ONLY, "which is read-only"),
        (HSA_AMD_MEMORY_FAULT_HOST_ONLY, "which only the host may use"),
        (HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT, "which the GPU does not have"),
    ];
    let (page, mask) = (fault.virtual_address, fault.fault_reason_mask);
    let reason = reasons.into_iter().find(|(bit, _)| mask & bit != 0);
    let reason = reason.map_or("for another reason", |(_, text)| text);
    let message =
        format!("memory access fault in the page at {page:#x}, {reason} (HSA's reason {mask:#x})");
    Error { address: Some(DeviceAddress(page)), ..Error::new(ErrorKind::Fault, message) }
}
