//! Fences, which are events that keep no time.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::sys::{CUevent, CUevent_flags};
use ferry_plugin_api::{Fence, Result, Signal};

use crate::context::Context;
use crate::driver::{Driver, call, query};

/// Creating an event takes longer than recording it.
const MOST_SPARE: usize = 256;

pub struct Fences {
    context: Arc<Context>,
    spare: Mutex<Vec<usize>>,
}

pub struct Event {
    fences: Arc<Fences>,
    handle: usize,
}

impl Fences {
    pub fn new(context: Arc<Context>) -> Arc<Self> {
        Arc::new(Self { context, spare: Mutex::default() })
    }

    fn spare(&self) -> MutexGuard<'_, Vec<usize>> {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn signal(
        self: &Arc<Self>,
        record: impl FnOnce(&Driver, CUevent) -> Result<()>,
    ) -> Result<Fence> {
        let (spare, flags) = (self.spare().pop(), CUevent_flags::CU_EVENT_DISABLE_TIMING as u32);
        self.context.with(|driver| {
            // SAFETY: the context is current, and the flag is valid.
            let fresh = || unsafe { query!(driver, cuEventCreate(flags)) }.map(|it| it as usize);
            let event = Event { fences: self.clone(), handle: spare.map_or_else(fresh, Ok)? };
            record(driver, event.handle())?;
            Ok(Arc::new(event) as Fence)
        })
    }

    fn destroy(&self, handle: usize) {
        // SAFETY: it is ours. If the driver has shut down, it is gone already.
        let _ = self.context.with(|it| unsafe { call!(it, cuEventDestroy_v2(handle as CUevent)) });
    }
}

impl Drop for Fences {
    fn drop(&mut self) {
        self.spare().iter().for_each(|&handle| self.destroy(handle));
    }
}

impl Event {
    pub fn handle(&self) -> CUevent {
        self.handle as CUevent
    }
}

impl Signal for Event {
    fn is_reached(&self) -> Result<bool> {
        // SAFETY: the event is ours.
        self.fences.context.with(|driver| unsafe {
            driver.has_ended("cuEventQuery", (driver.cuEventQuery)(self.handle()))
        })
    }
}

impl Drop for Event {
    /// A stream waits for the event as it was then, so it may be recorded again at once.
    fn drop(&mut self) {
        let mut spare = self.fences.spare();
        if spare.len() < MOST_SPARE {
            return spare.push(self.handle);
        }
        drop(spare);
        self.fences.destroy(self.handle);
    }
}
