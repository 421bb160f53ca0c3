//! The pinned memory through which an image of Ferry 0.1.0 prints and stops.

use std::sync::Arc;

use ferry_kernel_output::Output;
use ferry_plugin_api::Result;

use crate::gpu::{Gpu, PINNED};
use crate::hip::{call, query};

pub struct Printer {
    gpu: Arc<Gpu>,
    output: Output,
    pub address: u64,
}

impl Printer {
    pub fn new(gpu: Arc<Gpu>) -> Result<Self> {
        // SAFETY: the memory is new, has that size, and is freed only with `output`.
        let (start, output) = gpu.with(|hip| unsafe {
            let start = query!(hip, hipHostMalloc(Output::BYTES, PINNED))?;
            Ok((start, Output::new(start.cast())))
        })?;
        Ok(Self { gpu, output, address: start as u64 })
    }

    /// Prints what has arrived. Fails if a kernel has stopped itself.
    pub fn drain(&self) -> Result<()> {
        self.output.drain().map_err(|cause| self.gpu.lose(cause))
    }
}

impl Drop for Printer {
    fn drop(&mut self) {
        // SAFETY: its module is gone, and no queue is left to read it.
        let _ = self.gpu.with(|hip| unsafe { call!(hip, hipHostFree(self.address as *mut _)) });
    }
}
