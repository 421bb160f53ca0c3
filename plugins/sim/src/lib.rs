//! A device that runs a GPU's code on the CPU.
//!
//! - It is a compiler's output that runs, not an interpreter. `retarget` rewrites the GPU's
//!   bitcode as text, and LLVM's tools make a shared object of it. Nothing is optimised again, so
//!   the loads, stores and barriers are the ones that the GPU would get.
//! - Each GPU thread is a fiber, which runs only the image's code. For all else it suspends with
//!   a request (`abi`), and the scheduler in `run` answers from its own stack.
//! - A team stays on one OS thread, so team-shared variables are thread-local ones.
//! - What the image would do wrong is caught by checks compiled into it. No signal handler is
//!   installed, so the program's own, and a debugger, are undisturbed.
//! - All that is particular to one kind of GPU is an `Architecture`, and `nvptx` has NVIDIA's.

mod abi;
mod architecture;
mod device;
mod memory;
mod module;
mod nvptx;
mod queue;
mod retarget;
mod run;

use ferry_plugin_api::{Device, DeviceInfo, DeviceOptions, Plugin, Result};

use crate::architecture::Architecture;

/// A simulated NVIDIA GPU.
pub fn start() -> Result<Box<dyn Plugin>> {
    retarget::processor()?;
    let architecture = &nvptx::ARCHITECTURE;
    Ok(Box::new(Simulator { architecture, devices: [device::describe(architecture)] }))
}

struct Simulator {
    architecture: &'static Architecture,
    devices: [DeviceInfo; 1],
}

impl Plugin for Simulator {
    fn devices(&self) -> &[DeviceInfo] {
        &self.devices
    }

    fn open(&self, _index: usize, options: &DeviceOptions) -> Result<Box<dyn Device>> {
        Ok(Box::new(device::SimulatedDevice::new(self.architecture, options)))
    }
}
