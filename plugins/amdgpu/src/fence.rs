//! Fences, which are events.

use std::sync::Arc;

use ferry_plugin_api::{Result, Signal, poll_until};

use crate::gpu::Gpu;
use crate::hip::{call, query};
use crate::printer::Printer;
use crate::sys::*;

pub struct Event {
    gpu: Arc<Gpu>,
    pub handle: hipEvent_t,
    /// A kernel that has stopped itself says so there, and may never end.
    printers: Vec<Arc<Printer>>,
}

// SAFETY: HIP lets any thread use an event.
unsafe impl Send for Event {}
// SAFETY: as above.
unsafe impl Sync for Event {}

impl Event {
    /// # Safety
    /// The stream is alive, and of this GPU.
    pub unsafe fn record(
        gpu: &Arc<Gpu>,
        stream: hipStream_t,
        printers: Vec<Arc<Printer>>,
    ) -> Result<Self> {
        // SAFETY: the caller's contract.
        gpu.with(|hip| unsafe {
            let event = Self { gpu: gpu.clone(), handle: query!(hip, hipEventCreate())?, printers };
            call!(hip, hipEventRecord(event.handle, stream)).map(|()| event)
        })
    }
}

impl Signal for Event {
    fn is_reached(&self) -> Result<bool> {
        // SAFETY: the event is ours.
        let status = self.gpu.with(|hip| Ok(unsafe { (hip.functions.hipEventQuery)(self.handle) }));
        self.printers.iter().try_for_each(|printer| printer.drain())?;
        self.gpu.has_ended("hipEventQuery", status?)
    }

    fn wait(&self) -> Result<()> {
        poll_until(|| self.is_reached())?;
        // SAFETY: the event is ours. Only this is documented to make the device's writes visible.
        self.gpu.with(|hip| unsafe { call!(hip, hipEventSynchronize(self.handle)) })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it is ours, and HIP keeps what a stream still waits for.
        let _ = self.gpu.with(|hip| unsafe { call!(hip, hipEventDestroy(self.handle)) });
    }
}
