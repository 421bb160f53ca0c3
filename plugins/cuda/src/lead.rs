//! Bounds how many launches the host is ahead of the GPU when it starts a graph.
//!
//! With its queue full the driver waits inside `cuGraphLaunch`, and crashes there if a kernel faults.

use std::sync::Arc;

use cudarc::driver::sys::CUstream;
use ferry_plugin_api::{Fence, Result};

use crate::driver::call;
use crate::fence::Fences;

/// Far fewer than the driver's queue holds.
const MOST_LAUNCHES: usize = 256;

pub struct Lead {
    fences: Arc<Fences>,
    /// Since the last that is known to have ended.
    launches: usize,
    /// Follows that many of them.
    milestone: Option<(Fence, usize)>,
}

impl Lead {
    pub fn new(fences: Arc<Fences>) -> Self {
        Self { fences, launches: 0, milestone: None }
    }

    #[inline]
    pub fn add(&mut self, launches: usize) {
        self.launches += launches;
    }

    /// The stream is idle.
    #[inline]
    pub fn clear(&mut self) {
        (self.launches, self.milestone) = (0, None);
    }

    /// # Safety
    /// The stream is the one whose launches are counted.
    pub unsafe fn shorten(&mut self, stream: CUstream) -> Result<()> {
        loop {
            if self.milestone.is_none() && self.launches >= MOST_LAUNCHES / 2 {
                // SAFETY: the caller's contract.
                let fence = self
                    .fences
                    .signal(|driver, it| unsafe { call!(driver, cuEventRecord(it, stream)) })?;
                self.milestone = Some((fence, self.launches));
            }
            let Some((fence, ended)) = self.milestone.take_if(|_| self.launches > MOST_LAUNCHES)
            else {
                return Ok(());
            };
            fence.wait()?;
            self.launches -= ended;
        }
    }
}
