//! A GPU's primary context, made current only for as long as a call needs it.

use std::sync::Arc;

use cudarc::driver::sys::{CUcontext, CUdevice};
use ferry_plugin_api::Result;

use crate::driver::{Driver, call, query};

pub struct Context {
    driver: Arc<Driver>,
    pub device: CUdevice,
    pub handle: CUcontext,
}

// SAFETY: a context may be current on any number of threads.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub fn retain(driver: Arc<Driver>, ordinal: i32) -> Result<Self> {
        // SAFETY: the driver has started, and checks the ordinal.
        unsafe {
            let device = query!(driver, cuDeviceGet(ordinal))?;
            let handle = query!(driver, cuDevicePrimaryCtxRetain(device))?;
            Ok(Self { driver, device, handle })
        }
    }

    /// Runs `work` with this context current, then gives the thread its own back.
    ///
    /// A thread that had none keeps this one. That makes its next call cheaper, and the CUDA
    /// runtime then takes this GPU for its default, as programs that mix the two expect.
    #[inline]
    pub fn with<T>(&self, work: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        let driver = &*self.driver;
        // SAFETY: the driver has started.
        let previous = unsafe { query!(driver, cuCtxGetCurrent()) }?;
        if previous == self.handle {
            return work(driver);
        }
        // SAFETY: the context is retained.
        unsafe { call!(driver, cuCtxSetCurrent(self.handle)) }?;
        let result = work(driver);
        if previous.is_null() {
            return result;
        }
        // SAFETY: it was current on this thread a moment ago.
        let restored = unsafe { call!(driver, cuCtxSetCurrent(previous)) };
        result.and_then(|value| restored.map(|()| value))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: balances `retain`. All that used the context held it in an `Arc`.
        unsafe { (self.driver.cuDevicePrimaryCtxRelease_v2)(self.device) };
    }
}
