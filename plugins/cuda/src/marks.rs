//! Events that time a stream's work on the GPU.

use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::sys::{CUevent, CUstream};
use ferry_plugin_api::Result;

use crate::context::Context;
use crate::driver::{call, query};

pub struct Marks {
    context: Arc<Context>,
    /// Made as they are needed, and used again after each [`Marks::take`].
    events: Vec<CUevent>,
    recorded: usize,
}

impl Marks {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context, events: Vec::new(), recorded: 0 }
    }

    /// # Safety
    /// The stream is of this context.
    pub unsafe fn record(&mut self, stream: CUstream) -> Result<()> {
        // SAFETY: the caller's contract, and the events are ours.
        self.context.with(|driver| unsafe {
            if self.recorded == self.events.len() {
                self.events.push(query!(driver, cuEventCreate(0))?);
            }
            call!(driver, cuEventRecord(self.events[self.recorded], stream))
        })?;
        self.recorded += 1;
        Ok(())
    }

    pub fn take(&mut self) -> Result<Vec<Duration>> {
        let events = &self.events[..std::mem::take(&mut self.recorded)];
        self.context.with(|driver| {
            let since_first = |&event| {
                if event == events[0] {
                    return Ok(Duration::ZERO);
                }
                // SAFETY: both events are ours.
                let milliseconds = unsafe { query!(driver, cuEventElapsedTime(events[0], event)) }?;
                Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
            };
            events.iter().map(since_first).collect()
        })
    }
}

impl Drop for Marks {
    fn drop(&mut self) {
        for &event in &self.events {
            // SAFETY: it is ours. If the driver has shut down, it is gone already.
            let _ = self.context.with(|driver| unsafe { call!(driver, cuEventDestroy_v2(event)) });
        }
    }
}
