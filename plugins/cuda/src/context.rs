//! A GPU's primary context, made current only for as long as a call needs it.

use std::ptr::null_mut;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::sys::{
    CUcontext, CUdevice, CUdeviceptr, CUfunction, CUfunction_attribute, CUpointer_attribute,
    CUresult,
};
use ferry_plugin_api::{Error, ErrorKind, Result};

use crate::driver::{Driver, Status, call, query};

pub struct Context {
    pub driver: Arc<Driver>,
    pub device: CUdevice,
    pub handle: CUcontext,
    /// After a reset the handle is the same and this is not.
    id: u64,
    /// Held from reading a limit to raising it, so that no thread lowers another's.
    pub limits: Mutex<()>,
    pub unloaded_modules: AtomicU64,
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
            let (limits, unloaded_modules) = Default::default();
            let mut context = Self { driver, device, handle, id: 0, limits, unloaded_modules };
            call!(context.driver, cuCtxGetId(handle, &mut context.id))?;
            Ok(context)
        }
    }

    /// Runs `work` with this context current, then gives the thread its own back.
    ///
    /// A thread that had none keeps this one. That makes its next call cheaper, and the CUDA
    /// runtime then takes this GPU for its default, as programs that mix the two expect.
    #[inline]
    pub fn with<T>(&self, work: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        let (driver, mut current) = (&*self.driver, 0);
        // SAFETY: null stands for the thread's context.
        if unsafe { (driver.cuCtxGetId)(null_mut(), &mut current) } == 0 && current == self.id {
            return work(driver);
        }
        let previous = self.make_current()?;
        let result = work(driver);
        if previous.is_null() {
            return result;
        }
        // SAFETY: it was current on this thread a moment ago.
        let restored = unsafe { call!(driver, cuCtxSetCurrent(previous)) };
        result.and_then(|value| restored.map(|()| value))
    }

    /// Gives the context that was current.
    fn make_current(&self) -> Result<CUcontext> {
        let (driver, mut id) = (&*self.driver, self.id);
        // SAFETY: the context is retained.
        unsafe {
            // Every stream and module has gone, and the driver crashes on their handles.
            let status = (driver.cuCtxGetId)(self.handle, &mut id);
            if status == CUresult::CUDA_ERROR_CONTEXT_IS_DESTROYED as Status || id != self.id {
                let message = "the program has reset the GPU, which destroyed all that was mapped \
                    and loaded there. Call cudaDeviceReset only before the first target construct \
                    or after the last";
                return Err(Error::new(ErrorKind::Unavailable, message));
            }
            let previous = query!(driver, cuCtxGetCurrent())?;
            call!(driver, cuCtxSetCurrent(self.handle)).map(|()| previous)
        }
    }

    /// The values of two attributes. Both are zero for memory that the driver does not know.
    pub fn attributes_at(&self, address: usize, attributes: [CUpointer_attribute; 2]) -> [u64; 2] {
        let mut values = [0u64; 2];
        let places = values.each_mut().map(|value| std::ptr::from_mut(value).cast());
        // SAFETY: those that are asked for take at most a word, and the host is little-endian.
        let _ = self.with(|driver| unsafe {
            let address = address as CUdeviceptr;
            call!(driver, cuPointerGetAttributes(2, attributes.as_ptr(), places.as_ptr(), address))
        });
        values
    }

    /// Lifts the driver's default limit on a kernel's dynamic shared memory, if `bytes` is over it.
    ///
    /// # Safety
    /// `function` is of a module that is loaded here.
    #[inline]
    pub unsafe fn allow_shared_memory(&self, function: CUfunction, bytes: u32) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let bytes = i32::try_from(bytes).unwrap_or(i32::MAX);
        let _alone = self.limits.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the caller vouches for the function.
        self.with(|driver| unsafe {
            if bytes <= query!(driver, cuFuncGetAttribute(limit, function))? {
                return Ok(());
            }
            call!(driver, cuFuncSetAttribute(function, limit, bytes)).map_err(|cause| {
                let message = format!("a team cannot have {bytes} bytes of shared memory: {cause}");
                Error::new(cause.kind, message)
            })
        })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: balances `retain`. All that used the context held it in an `Arc`.
        unsafe { (self.driver.cuDevicePrimaryCtxRelease_v2)(self.device) };
    }
}
