//! A device that runs a GPU's code on the CPU.
//!
//! - It is a compiler's output that runs, not an interpreter. The compiler stage rewrites the
//!   GPU's bitcode, and LLVM's tools make a shared object of it. Nothing is optimised again, so
//!   the loads, stores and barriers are the ones that the GPU would get.
//! - Each GPU thread is a fiber, which runs only the image's code. For all else it suspends with
//!   a request (`ferry_sim_abi`), and the scheduler in `run` answers from its own stack.
//! - A team stays on one OS thread, so team-shared variables are thread-local ones.
//! - What the image would do wrong is caught by checks compiled into it. No signal handler is
//!   installed, so the program's own, and a debugger, are undisturbed.
//! - Nearly all that is particular to one kind of GPU is in the stage, under `compiler/sim`.

mod architecture;
mod compile;
mod device;
mod guarded;
mod machine;
mod memory;
mod module;
mod queue;
mod run;

use ferry_plugin_api::{Device, DeviceInfo, DeviceOptions, Plugin, Result};

use crate::architecture::ARCHITECTURES;

/// A simulated GPU of each kind, in the order of [`ferry_plugin_api::Target::SIMULATED`].
pub fn start() -> Result<Box<dyn Plugin>> {
    compile::processor()?;
    guarded::watch_forks();
    Ok(Box::new(Simulator(ARCHITECTURES.each_ref().map(device::describe))))
}

struct Simulator([DeviceInfo; ARCHITECTURES.len()]);

impl Plugin for Simulator {
    fn devices(&self) -> &[DeviceInfo] {
        &self.0
    }

    fn open(&self, index: usize, options: &DeviceOptions) -> Result<Box<dyn Device>> {
        Ok(Box::new(device::SimulatedDevice::new(&ARCHITECTURES[index], options)))
    }
}
