//! Runs code objects on AMD GPUs, through HIP's module API.
//!
//! - HIP is opened at run time, and ROCm 5, 6 and 7 are told apart only where they differ.
//! - It is HIP and not the HSA layer below it, so that streams and memory can be shared with
//!   hipBLAS and the like. A device that the caller made current stays current.
//! - HIP aborts the process on much that CUDA reports: a symbol of the wrong kind, too much LDS, a
//!   kernel's fault. Those are checked or intercepted here first.
//! - No thread blocks inside HIP while a kernel runs, since a kernel that has failed never ends.
//!
//! docs/amd.md lists what is assumed of HIP, and where each point was checked.

mod describe;
mod device;
mod faults;
mod fence;
mod function;
mod gpu;
mod hip;
mod library;
mod marks;
mod module;
mod printer;
mod queue;
pub mod sys;

use std::sync::Arc;

use ferry_plugin_api::{Device, DeviceInfo, DeviceOptions, Error, ErrorKind, Plugin, Result};

use crate::hip::{Hip, call, query};

/// Call it before the program's own constructors.
///
/// HIP shuts down in a static destructor. Those run newest first, so once it is open, which starts
/// nothing, it outlasts every object of the program's, and their destructors can offload.
pub fn postpone_shutdown() {
    let _ = library::open();
}

pub fn start() -> Result<Box<dyn Plugin>> {
    let hip = Arc::new(Hip::open()?);
    // SAFETY: zero is the only valid flag, and the count may be asked for whatever the outcome.
    let (started, count) = unsafe { (call!(hip, hipInit(0)), query!(hip, hipGetDeviceCount())) };
    // Without a GPU, each version's `hipInit` fails in its own way, but the count tells.
    if count.as_ref().map_or_else(|error| error.kind == ErrorKind::Unavailable, |&count| count == 0)
    {
        return Err(Error::new(ErrorKind::Unavailable, why_no_gpu()));
    }
    let count = started.and(count).map_err(|cause| {
        Error::new(ErrorKind::Unavailable, format!("AMD's HIP runtime did not start: {cause}"))
    })?;
    let devices = describe::all(&hip, count)?;
    faults::listen(&hip);
    Ok(Box::new(AmdPlugin { hip, devices }))
}

fn why_no_gpu() -> String {
    const KERNEL_DRIVER: &str = "/dev/kfd";
    let masks = ["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"];
    let cause = match std::fs::File::options().read(true).write(true).open(KERNEL_DRIVER) {
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
            format!(": you may not use {KERNEL_DRIVER}, which usually takes the group `render`")
        }
        Err(_) => format!(": there is no {KERNEL_DRIVER}, which the amdgpu driver makes"),
        Ok(_) => {
            let set = masks.into_iter().find(|name| std::env::var_os(name).is_some());
            set.map(|name| format!(" among those that {name} allows")).unwrap_or_default()
        }
    };
    format!("AMD's HIP runtime finds no GPU{cause}")
}

struct AmdPlugin {
    hip: Arc<Hip>,
    devices: Vec<DeviceInfo>,
}

impl Plugin for AmdPlugin {
    fn devices(&self) -> &[DeviceInfo] {
        &self.devices
    }

    fn open(&self, index: usize, options: &DeviceOptions) -> Result<Box<dyn Device>> {
        let gpu = gpu::Gpu::new(self.hip.clone(), index as i32)?;
        Ok(Box::new(device::AmdDevice::open(gpu, &self.devices[index], options)?))
    }
}
