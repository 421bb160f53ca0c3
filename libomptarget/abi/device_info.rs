//! The routines that describe a device in words. Each returns whether there is such a device.

use std::ffi::c_int;

use ferry_plugin_api::{DeviceInfo, Target};
use ferry_terms::address::size;

use crate::routine::routine;
use crate::the_runtime::runtime;

#[unsafe(no_mangle)]
extern "C" fn __tgt_print_device_info(device: i64) -> c_int {
    routine("__tgt_print_device_info", 0, || {
        let Some(slot) = runtime().named_slot(device)? else { return Ok(0) };
        let (info, limits) = (slot.info(), &slot.info().capabilities);
        ferry_process::report::print(format_args!(
            "omptarget device {device}: {}\n  target {}\n  uid {}\n  memory {}\n  multiprocessors {}\n  \
             warp size {}\n  threads in a team, at most {}",
            info.name,
            info.target,
            info.uid,
            size(info.memory_bytes as usize),
            limits.multiprocessors,
            limits.warp_size,
            limits.max_threads_per_team,
        ));
        Ok(1)
    })
}

/// PyOMP tells a device's maker and architecture from these keys.
fn keys_for_pyomp(number: c_int, info: &DeviceInfo) -> Vec<(&'static str, String)> {
    let (name, target) = (info.name.clone(), info.target.to_string());
    let mut keys = match info.target {
        Target::Nvptx { .. } => vec![
            ("CUDA OpenMP Device Number", number.to_string()),
            ("Device Name", name),
            ("Compute Capabilities", target),
        ],
        Target::Amdgpu(id) => vec![
            ("HSA OpenMP Device Number", number.to_string()),
            ("Product Name", name),
            ("Device Name", id.processor.to_string()),
        ],
        Target::Cpu => vec![("Device Type", "Generic-elf-64bit".into())],
        Target::SimulatedNvptx | Target::SimulatedAmdgpu { .. } => vec![("Device Type", target)],
    };
    keys.extend([
        ("UID", info.uid.clone()),
        ("Global Memory Size", format!("{} bytes", info.memory_bytes)),
    ]);
    keys
}

/// PyOMP's addition to LLVM's library. `take` gets lines of a key, two or more spaces and a value.
#[unsafe(no_mangle)]
extern "C" fn __tgt_get_device_info(device: c_int, take: extern "C" fn(*const u8, usize)) -> c_int {
    routine("__tgt_get_device_info", 0, || {
        let Some(slot) = runtime().named_slot(device.into())? else { return Ok(0) };
        let keys = keys_for_pyomp(device, slot.info()).into_iter();
        let text = String::from_iter(keys.map(|(key, value)| format!("{key:26}  {value}\n")));
        take(text.as_ptr(), text.len());
        Ok(1)
    })
}
