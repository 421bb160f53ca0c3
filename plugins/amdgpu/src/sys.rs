//! The part of HIP's and HSA's interface that the plugin uses, under their own names.
//!
//! Each declaration is also kept as data, which `test/amdgpu` holds against the real headers.

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::mem::offset_of;

use libloading::os::unix::Library;

pub type hipDevice_t = c_int;
pub type hipCtx_t = *mut c_void;
pub type hipDeviceptr_t = *mut c_void;
pub type hipEvent_t = *mut c_void;
pub type hipFunction_t = *mut c_void;
pub type hipModule_t = *mut c_void;
pub type hipStream_t = *mut c_void;

// Integers, since a Rust enum could not hold the codes of a newer version.
pub type hipError_t = c_uint;
pub type hipDeviceAttribute_t = c_uint;
pub type hipLimit_t = c_uint;
pub type hipMemcpyKind = c_uint;
pub type hsa_status_t = c_uint;
pub type hsa_amd_event_type_t = c_uint;

pub type hsa_amd_system_event_callback_t =
    extern "C" fn(event: &hsa_amd_event_t, data: *mut c_void) -> hsa_status_t;

macro_rules! sizes {
    ($($name:ident),*) => { &[$((stringify!($name), size_of::<$name>())),*] };
}

/// The types that are passed by value, or that HIP writes whole.
pub const SIZES: &[(&str, usize)] = sizes! {
    hipDevice_t, hipCtx_t, hipDeviceptr_t, hipEvent_t, hipFunction_t, hipModule_t, hipStream_t,
    hipError_t, hipDeviceAttribute_t, hipLimit_t, hipMemcpyKind, hsa_status_t,
    hsa_amd_event_type_t, hipUUID, hipPointerAttribute_t, hipDeviceProp_t, hipDeviceProp_tR0600
};

macro_rules! constants {
    ($($kind:ty { $($name:ident = $value:expr),* $(,)? })*) => {
        $($(pub const $name: $kind = $value;)*)*
        /// The type, the name and the value.
        pub const CONSTANTS: &[(&str, &str, u64)] =
            &[$($((stringify!($kind), stringify!($name), $name as u64),)*)*];
    };
}

constants! {
    hipError_t {
        hipSuccess = 0,
        hipErrorInvalidValue = 1,
        hipErrorOutOfMemory = 2,
        hipErrorNoDevice = 100,
        hipErrorInvalidImage = 200,
        hipErrorNoBinaryForGpu = 209,
        hipErrorInvalidKernelFile = 218,
        hipErrorSharedObjectSymbolNotFound = 302,
        hipErrorSharedObjectInitFailed = 303,
        hipErrorNotFound = 500,
        hipErrorNotReady = 600,
        hipErrorIllegalAddress = 700,
        hipErrorAssert = 710,
        hipErrorLaunchFailure = 719,
        hipErrorNotSupported = 801,
    }
    hipDeviceAttribute_t {
        hipDeviceAttributeMaxThreadsPerBlock = 56,
        hipDeviceAttributeMaxThreadsPerMultiProcessor = 57,
        hipDeviceAttributeMultiprocessorCount = 63,
        hipDeviceAttributePageableMemoryAccess = 65,
        hipDeviceAttributeMaxSharedMemoryPerBlock = 74,
        hipDeviceAttributeWarpSize = 87,
        hipDeviceAttributeWallClockRate = 10017,
    }
    hipLimit_t { hipLimitStackSize = 0 }
    hipMemcpyKind { hipMemcpyDefault = 4 }
    c_uint {
        hipHostMallocPortable = 1,
        hipHostMallocMapped = 2,
        hipHostMallocCoherent = 0x4000_0000,
        hipHostRegisterPortable = 1,
        hipHostRegisterMapped = 2,
        hipMemAttachGlobal = 1,
        hipStreamNonBlocking = 1,
    }
    usize {
        HIP_LAUNCH_PARAM_BUFFER_POINTER = 1,
        HIP_LAUNCH_PARAM_BUFFER_SIZE = 2,
        HIP_LAUNCH_PARAM_END = 3,
    }
    hsa_status_t { HSA_STATUS_ERROR = 0x1000 }
    hsa_amd_event_type_t { HSA_AMD_GPU_MEMORY_FAULT_EVENT = 0 }
    u32 {
        HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT = 1,
        HSA_AMD_MEMORY_FAULT_READ_ONLY = 2,
        HSA_AMD_MEMORY_FAULT_HOST_ONLY = 8,
    }
}

#[repr(C)]
pub struct hipUUID {
    pub bytes: [u8; 16],
}

/// ROCm 6 renumbered the first field, which is therefore not read.
#[repr(C)]
pub struct hipPointerAttribute_t {
    _memory_type: c_uint,
    pub device: c_int,
    pub devicePointer: *mut c_void,
    /// Null for a GPU's own memory.
    pub hostPointer: *mut c_void,
    _rest: u64,
}

/// ROCm 5's. All else in it is also an attribute, whose numbers never changed.
#[repr(C, align(8))]
pub struct hipDeviceProp_t {
    _before: [u8; 396],
    pub gcnArchName: [u8; 256],
    _after: [u8; 140],
}

/// From ROCm 6 on.
#[repr(C, align(8))]
pub struct hipDeviceProp_tR0600 {
    _before: [u8; 1160],
    pub gcnArchName: [u8; 256],
    _after: [u8; 56],
}

/// As far as a memory fault fills it in.
#[repr(C)]
pub struct hsa_amd_event_t {
    pub event_type: hsa_amd_event_type_t,
    pub memory_fault: hsa_amd_gpu_memory_fault_info_t,
}

#[repr(C)]
pub struct hsa_amd_gpu_memory_fault_info_t {
    _agent: u64,
    pub virtual_address: u64,
    pub fault_reason_mask: u32,
}

macro_rules! fields {
    ($($structure:ident.$($field:ident).+),* $(,)?) => {{
        const fn size_of_field<S, F>(_: fn(&S) -> &F) -> usize {
            size_of::<F>()
        }
        &[$((
            stringify!($structure),
            stringify!($($field).+),
            offset_of!($structure, $($field).+),
            size_of_field(|it: &$structure| &it.$($field).+),
        )),*]
    }};
}

/// The structure, the field, its offset and its size.
pub const FIELDS: &[(&str, &str, usize, usize)] = fields! {
    hipUUID.bytes,
    hipPointerAttribute_t.device,
    hipPointerAttribute_t.devicePointer,
    hipPointerAttribute_t.hostPointer,
    hipDeviceProp_t.gcnArchName,
    hipDeviceProp_tR0600.gcnArchName,
    hsa_amd_event_t.event_type,
    hsa_amd_event_t.memory_fault.virtual_address,
    hsa_amd_event_t.memory_fault.fault_reason_mask,
};

macro_rules! functions {
    (
        required { $($name:ident($($parameter:ty),*) -> $result:ty;)* }
        optional { $($extra:ident($($extra_parameter:ty),*) -> $extra_result:ty;)* }
    ) => {
        #[allow(clippy::type_complexity)]
        pub struct Functions {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
            $(pub $extra: Option<unsafe extern "C" fn($($extra_parameter),*) -> $extra_result>,)*
        }

        /// The name, the parameters and the result.
        pub const SIGNATURES: &[(&str, &[&str], &str)] = &[
            $((stringify!($name), &[$(stringify!($parameter)),*], stringify!($result)),)*
            $((stringify!($extra), &[$(stringify!($extra_parameter)),*], stringify!($extra_result)),)*
        ];

        impl Functions {
            /// Fails with the names of all the required functions that are missing.
            pub fn resolve(library: &'static Library) -> Result<Self, Vec<&'static str>> {
                // SAFETY: each signature is that of the headers, and the library stays open.
                unsafe {
                    let lacks = |name: &&str| library.get::<*const ()>(*name).is_err();
                    let missing = |_| Vec::from_iter([$(stringify!($name)),*].into_iter().filter(lacks));
                    Ok(Self {
                        $($name: *library.get(stringify!($name)).map_err(missing)?,)*
                        $($extra: library.get(stringify!($extra)).ok().map(|it| *it),)*
                    })
                }
            }
        }
    };
}

functions! {
    required {
        hipInit(c_uint) -> hipError_t;
        hipRuntimeGetVersion(*mut c_int) -> hipError_t;
        hipGetErrorName(hipError_t) -> *const c_char;
        hipGetErrorString(hipError_t) -> *const c_char;

        hipGetDeviceCount(*mut c_int) -> hipError_t;
        hipGetDevice(*mut c_int) -> hipError_t;
        hipSetDevice(c_int) -> hipError_t;
        hipDeviceGetName(*mut c_char, c_int, hipDevice_t) -> hipError_t;
        hipDeviceGetUuid(*mut hipUUID, hipDevice_t) -> hipError_t;
        hipDeviceGetPCIBusId(*mut c_char, c_int, c_int) -> hipError_t;
        hipDeviceTotalMem(*mut usize, hipDevice_t) -> hipError_t;
        hipDeviceGetAttribute(*mut c_int, hipDeviceAttribute_t, c_int) -> hipError_t;
        hipDeviceGetLimit(*mut usize, hipLimit_t) -> hipError_t;

        hipMalloc(*mut *mut c_void, usize) -> hipError_t;
        hipMallocManaged(*mut *mut c_void, usize, c_uint) -> hipError_t;
        hipFree(*mut c_void) -> hipError_t;
        hipHostMalloc(*mut *mut c_void, usize, c_uint) -> hipError_t;
        hipHostFree(*mut c_void) -> hipError_t;
        hipHostRegister(*mut c_void, usize, c_uint) -> hipError_t;
        hipHostUnregister(*mut c_void) -> hipError_t;
        hipHostGetDevicePointer(*mut *mut c_void, *mut c_void, c_uint) -> hipError_t;
        hipPointerGetAttributes(*mut hipPointerAttribute_t, *const c_void) -> hipError_t;

        hipModuleLoadData(*mut hipModule_t, *const c_void) -> hipError_t;
        hipModuleUnload(hipModule_t) -> hipError_t;
        hipModuleGetFunction(*mut hipFunction_t, hipModule_t, *const c_char) -> hipError_t;
        hipModuleGetGlobal(*mut hipDeviceptr_t, *mut usize, hipModule_t, *const c_char)
            -> hipError_t;
        hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, hipFunction_t, c_int, usize)
            -> hipError_t;

        hipStreamCreateWithFlags(*mut hipStream_t, c_uint) -> hipError_t;
        hipStreamDestroy(hipStream_t) -> hipError_t;
        hipStreamQuery(hipStream_t) -> hipError_t;
        hipStreamSynchronize(hipStream_t) -> hipError_t;
        hipStreamWaitEvent(hipStream_t, hipEvent_t, c_uint) -> hipError_t;
        hipDeviceSynchronize() -> hipError_t;
        hipEventQuery(hipEvent_t) -> hipError_t;
        hipEventSynchronize(hipEvent_t) -> hipError_t;
        hipEventCreate(*mut hipEvent_t) -> hipError_t;
        hipEventDestroy(hipEvent_t) -> hipError_t;
        hipEventRecord(hipEvent_t, hipStream_t) -> hipError_t;
        hipEventElapsedTime(*mut f32, hipEvent_t, hipEvent_t) -> hipError_t;

        hipMemcpyAsync(*mut c_void, *const c_void, usize, hipMemcpyKind, hipStream_t) -> hipError_t;
        hipMemcpy2DAsync(
            *mut c_void, usize, *const c_void, usize, usize, usize, hipMemcpyKind, hipStream_t
        ) -> hipError_t;
        hipMemsetAsync(*mut c_void, c_int, usize, hipStream_t) -> hipError_t;
        hipModuleLaunchKernel(
            hipFunction_t, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, hipStream_t,
            *mut *mut c_void, *mut *mut c_void
        ) -> hipError_t;
    }
    optional {
        // ROCm 5 needs the first, and later versions the second.
        hipGetDeviceProperties(*mut hipDeviceProp_t, c_int) -> hipError_t;
        hipGetDevicePropertiesR0600(*mut hipDeviceProp_tR0600, c_int) -> hipError_t;
        // 5.2 does not have it yet.
        hipDeviceSetLimit(hipLimit_t, usize) -> hipError_t;
        // Deprecated, and only for `interop`.
        hipCtxGetCurrent(*mut hipCtx_t) -> hipError_t;
        // From the library below HIP.
        hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t, *mut c_void)
            -> hsa_status_t;
    }
}
