//! Events that time a stream's work on the GPU.

use std::time::Duration;

use ferry_plugin_api::Result;

use crate::hip::{Hip, call, query};
use crate::sys::{hipEvent_t, hipStream_t};

/// Each method needs the stream's GPU to be current.
#[derive(Default)]
pub struct Marks {
    recorded: Vec<hipEvent_t>,
    spare: Vec<hipEvent_t>,
}

impl Marks {
    /// # Safety
    /// The stream is alive, and always the same.
    pub unsafe fn record(&mut self, hip: &Hip, stream: hipStream_t) -> Result<()> {
        // SAFETY: the caller's contract, and the event is ours.
        unsafe {
            let event = self.spare.pop().map_or_else(|| query!(hip, hipEventCreate()), Ok)?;
            self.recorded.push(event);
            call!(hip, hipEventRecord(event, stream))
        }
    }

    pub fn take(&mut self, hip: &Hip) -> Result<Vec<Duration>> {
        // SAFETY: both events are ours.
        let between = |from, to| unsafe { query!(hip, hipEventElapsedTime(from, to)) };
        let times = self.recorded.iter().map(|&event| {
            let milliseconds = between(self.recorded[0], event)?;
            Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
        });
        let times = times.collect();
        self.spare.append(&mut self.recorded);
        times
    }

    pub fn destroy(&mut self, hip: &Hip) -> Result<()> {
        let mut events = self.recorded.drain(..).chain(self.spare.drain(..));
        // SAFETY: each is ours, and is forgotten here.
        events.try_for_each(|event| unsafe { call!(hip, hipEventDestroy(event)) })
    }
}
