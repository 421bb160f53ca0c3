//! The driver's functions, all resolved at the start.
//!
//! cudarc supplies the structures and constants, but not the calls. Its loader panics at the first
//! use of a missing function, and its `CUresult` is an enum, which cannot hold the codes of a newer
//! driver.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use cudarc::driver::sys::{
    CUDA_KERNEL_NODE_PARAMS_v2_st as NodeParameters, CUDA_MEMCPY3D, CUcontext, CUdevice,
    CUdevice_attribute, CUdeviceptr, CUevent, CUfunction, CUfunction_attribute, CUgraph,
    CUgraphExec, CUgraphNode, CUjit_option, CUlaunchConfig, CUlimit, CUmemAccessDesc,
    CUmemAllocationProp, CUmodule, CUpointer_attribute, CUresult, CUstream, CUuuid,
};
use ferry_plugin_api::{Error, ErrorKind, Result};
use libloading::Library;

pub const LIBRARY: &str = "libcuda.so.1";

/// A `CUresult`, of any version of the driver.
pub type Status = c_uint;

/// A `CUmemcpyAttributes`, which is newer than the oldest driver that is served.
#[repr(C)]
#[derive(Default)]
pub struct CopyAttributes {
    pub access_order: c_uint,
    pub location_hints: [[c_int; 2]; 2],
    pub flags: c_uint,
}

pub type CopyBatch = unsafe extern "C" fn(
    to: *const CUdeviceptr,
    from: *const CUdeviceptr,
    bytes: *const usize,
    count: usize,
    attributes: *const CopyAttributes,
    first_copy_of_each: *const usize,
    attribute_count: usize,
    CUstream,
) -> Status;

macro_rules! driver_functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case, clippy::type_complexity)]
        pub struct Driver {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> Status,)*
            /// From CUDA 12.5 on.
            pub cuCtxRecordEvent: Option<unsafe extern "C" fn(CUcontext, CUevent) -> Status>,
            /// From CUDA 13.0 on.
            pub cuMemcpyBatchAsync_v2: Option<CopyBatch>,
        }

        impl Driver {
            /// Fails with the names of all the functions that are missing.
            fn resolve(library: &Library) -> std::result::Result<Self, Vec<&'static str>> {
                let missing = || {
                    // SAFETY: the symbol is not used.
                    let lacks = |name: &&str| unsafe { library.get::<*const ()>(*name) }.is_err();
                    [$(stringify!($name)),*].into_iter().filter(lacks).collect::<Vec<_>>()
                };
                Ok(Self {
                    // SAFETY: each signature is that of cuda.h.
                    $($name: *unsafe { library.get(stringify!($name)) }.map_err(|_| missing())?,)*
                    // SAFETY: as above.
                    cuCtxRecordEvent: unsafe { library.get("cuCtxRecordEvent") }.ok().map(|it| *it),
                    // SAFETY: as above.
                    cuMemcpyBatchAsync_v2: unsafe { library.get("cuMemcpyBatchAsync_v2") }.ok().map(|it| *it),
                })
            }
        }
    };
}

driver_functions! {
    cuInit(c_uint);
    cuGetErrorName(Status, *mut *const c_char);
    cuGetErrorString(Status, *mut *const c_char);

    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut CUdevice, c_int);
    cuDeviceGetName(*mut c_char, c_int, CUdevice);
    cuDeviceGetUuid_v2(*mut CUuuid, CUdevice);
    cuDeviceTotalMem_v2(*mut usize, CUdevice);
    cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice);

    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDevicePrimaryCtxRelease_v2(CUdevice);
    cuCtxGetCurrent(*mut CUcontext);
    cuCtxSetCurrent(CUcontext);
    cuCtxGetId(CUcontext, *mut u64);
    cuCtxSynchronize();
    cuCtxGetLimit(*mut usize, CUlimit);
    cuCtxSetLimit(CUlimit, usize);

    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemAllocManaged(*mut CUdeviceptr, usize, c_uint);
    cuMemAddressReserve(*mut CUdeviceptr, usize, usize, CUdeviceptr, u64);
    cuMemCreate(*mut u64, usize, *const CUmemAllocationProp, u64);
    cuMemMap(CUdeviceptr, usize, usize, u64, u64);
    cuMemSetAccess(CUdeviceptr, usize, *const CUmemAccessDesc, usize);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemPrefetchAsync(CUdeviceptr, usize, CUdevice, CUstream);
    cuMemFree_v2(CUdeviceptr);
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    cuMemFreeHost(*mut c_void);
    cuMemHostRegister_v2(*mut c_void, usize, c_uint);
    cuMemHostUnregister(*mut c_void);
    cuMemHostGetDevicePointer_v2(*mut CUdeviceptr, *mut c_void, c_uint);
    cuPointerGetAttributes(c_uint, *const CUpointer_attribute, *const *mut c_void, CUdeviceptr);

    cuModuleLoadDataEx(*mut CUmodule, *const c_void, c_uint, *mut CUjit_option, *mut *mut c_void);
    cuModuleUnload(CUmodule);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleGetGlobal_v2(*mut CUdeviceptr, *mut usize, CUmodule, *const c_char);
    cuFuncGetAttribute(*mut c_int, CUfunction_attribute, CUfunction);
    cuFuncSetAttribute(CUfunction, CUfunction_attribute, c_int);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, CUfunction, c_int, usize);

    cuStreamCreate(*mut CUstream, c_uint);
    cuStreamDestroy_v2(CUstream);
    cuStreamQuery(CUstream);
    cuStreamSynchronize(CUstream);
    cuStreamWaitEvent(CUstream, CUevent, c_uint);
    cuEventCreate(*mut CUevent, c_uint);
    cuEventDestroy_v2(CUevent);
    cuEventRecord(CUevent, CUstream);
    cuEventQuery(CUevent);
    cuEventSynchronize(CUevent);
    cuEventElapsedTime(*mut f32, CUevent, CUevent);

    cuGraphCreate(*mut CUgraph, c_uint);
    cuGraphDestroy(CUgraph);
    cuGraphAddKernelNode_v2(*mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const NodeParameters);
    cuGraphInstantiateWithFlags(*mut CUgraphExec, CUgraph, u64);
    cuGraphExecKernelNodeSetParams_v2(CUgraphExec, CUgraphNode, *const NodeParameters);
    cuGraphExecDestroy(CUgraphExec);
    cuGraphLaunch(CUgraphExec, CUstream);

    cuMemcpyHtoDAsync_v2(CUdeviceptr, *const c_void, usize, CUstream);
    cuMemcpyDtoHAsync_v2(*mut c_void, CUdeviceptr, usize, CUstream);
    cuMemcpyAsync(CUdeviceptr, CUdeviceptr, usize, CUstream);
    cuMemcpy3DAsync_v2(*const CUDA_MEMCPY3D, CUstream);
    cuMemsetD8Async(CUdeviceptr, u8, usize, CUstream);
    cuLaunchKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream,
        *mut *mut c_void, *mut *mut c_void
    );
    cuLaunchKernelEx(*const CUlaunchConfig, CUfunction, *mut *mut c_void, *mut *mut c_void);
}

/// Calls a driver function, and names it if it fails.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $driver.check(stringify!($name), ($driver.$name)($($argument),*))
    };
}

/// As `call!`, for a function that returns a value through its first parameter.
macro_rules! query {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let mut value = std::mem::MaybeUninit::zeroed();
        $crate::driver::call!($driver, $name(value.as_mut_ptr() $(, $argument)*))
            .map(|()| value.assume_init())
    }};
}

pub(crate) use {call, query};

impl Driver {
    pub fn open() -> Result<Self> {
        let unavailable = |message| Error::new(ErrorKind::Unavailable, message);
        // SAFETY: the driver's constructors are safe to run.
        let library = unsafe { Library::new(LIBRARY) }.map_err(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            unavailable(format!("NVIDIA's driver was not found ({cause})"))
        })?;
        let driver = Self::resolve(&library).map_err(|missing| {
            let missing = missing.join(", ");
            unavailable(format!(
                "{LIBRARY} lacks {missing}; a driver for CUDA 12.0 or later has all"
            ))
        })?;
        // The driver's threads and exit handlers outlive any user of it.
        std::mem::forget(library);
        Ok(driver)
    }

    #[inline]
    pub fn check(&self, function: &str, status: Status) -> Result<()> {
        log::trace!("{function} gave {status}");
        if status == CUresult::CUDA_SUCCESS as Status {
            return Ok(());
        }
        Err(self.error(function, status))
    }

    /// For the answer of a function that asks whether work has ended.
    #[inline]
    pub fn has_ended(&self, function: &str, status: Status) -> Result<bool> {
        if status == CUresult::CUDA_ERROR_NOT_READY as Status {
            return Ok(false);
        }
        self.check(function, status).map(|()| true)
    }

    #[cold]
    fn error(&self, function: &str, status: Status) -> Error {
        let text = |get: unsafe extern "C" fn(Status, *mut *const c_char) -> Status| {
            let mut text = std::ptr::null();
            // SAFETY: the driver sets `text` to a static string, or to null for an unknown code.
            unsafe {
                get(status, &mut text);
                if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
            }
            .to_string_lossy()
        };
        let (meaning, name) = (text(self.cuGetErrorString), text(self.cuGetErrorName));
        Error::new(classify(status), format!("{meaning} ({function}: {name}, {status})"))
    }
}

fn classify(status: Status) -> ErrorKind {
    use CUresult::*;
    let is = |codes: &[CUresult]| codes.iter().any(|&code| code as Status == status);
    if is(&[CUDA_ERROR_OUT_OF_MEMORY]) {
        ErrorKind::OutOfMemory
    } else if is(&[CUDA_ERROR_NOT_FOUND]) {
        ErrorKind::MissingSymbol
    } else if is(&[CUDA_ERROR_NOT_SUPPORTED]) {
        ErrorKind::Unsupported
    } else if is(&[CUDA_ERROR_DEINITIALIZED, CUDA_ERROR_NO_DEVICE]) {
        ErrorKind::Unavailable
    } else if is(&[
        CUDA_ERROR_INVALID_IMAGE,
        CUDA_ERROR_NO_BINARY_FOR_GPU,
        CUDA_ERROR_INVALID_PTX,
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
    ]) {
        ErrorKind::BadImage
    } else if is(&[
        CUDA_ERROR_ILLEGAL_ADDRESS,
        CUDA_ERROR_ASSERT,
        CUDA_ERROR_HARDWARE_STACK_ERROR,
        CUDA_ERROR_ILLEGAL_INSTRUCTION,
        CUDA_ERROR_MISALIGNED_ADDRESS,
        CUDA_ERROR_INVALID_ADDRESS_SPACE,
        CUDA_ERROR_INVALID_PC,
        CUDA_ERROR_LAUNCH_FAILED,
    ]) {
        ErrorKind::Fault
    } else {
        ErrorKind::Driver
    }
}
