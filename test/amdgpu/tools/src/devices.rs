//! The GPUs, and what they tell of themselves.

use std::ffi::{c_char, c_int, c_uint};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ferry_plugin_amdgpu::sys::*;

use crate::{CURRENT, MACHINE, Outcome, api, hipErrorInvalidDevice, is_rocm_5, require, rule};

pub const MEMORY_BYTES: usize = 1 << 30;
pub const LDS_BYTES: u32 = 64 << 10;
pub const MAX_THREADS: u32 = 1024;

static STACK_BYTES: [AtomicUsize; 8] = [const { AtomicUsize::new(1024) }; _];

pub fn stack_bytes(device: c_int) -> &'static AtomicUsize {
    &STACK_BYTES[device as usize]
}

pub fn target_id(device: c_int) -> Outcome<&'static str> {
    MACHINE.gpus.get(device as usize).map(String::as_str).ok_or(hipErrorInvalidDevice)
}

pub fn lanes(device: c_int) -> Outcome<u32> {
    Ok(if target_id(device)?.starts_with("gfx9") { 64 } else { 32 })
}

/// # Safety
/// `buffer` has `room` bytes.
unsafe fn give_text(text: &str, buffer: *mut c_char, room: c_int) -> Outcome {
    require(text.len() < room as usize, hipErrorInvalidValue)?;
    let bytes = [text.as_bytes(), &[0]].concat();
    // SAFETY: they fit.
    unsafe { buffer.copy_from(bytes.as_ptr().cast(), bytes.len()) };
    Ok(())
}

fn give_target_id(device: c_int, field: &mut [u8; 256]) -> Outcome {
    // SAFETY: the field has that size.
    unsafe { give_text(target_id(device)?, field.as_mut_ptr().cast(), 256) }
}

api! {
    fn hipInit(flags: c_uint) {
        require(flags == 0, hipErrorInvalidValue)?
    }

    fn hipRuntimeGetVersion(version: &mut c_int) {
        *version = MACHINE.version
    }

    fn hipGetDeviceCount(count: &mut c_int) {
        *count = MACHINE.gpus.len() as c_int
    }

    fn hipGetDevice(device: &mut c_int) {
        *device = CURRENT.get()
    }

    fn hipSetDevice(device: c_int) {
        target_id(device)?;
        CURRENT.set(device)
    }

    fn hipCtxGetCurrent(context: &mut usize) {
        *context = 0xc0 + CURRENT.get() as usize
    }

    fn hipDeviceGetName(name: *mut c_char, room: c_int, device: c_int) {
        target_id(device)?;
        // SAFETY: the caller's contract.
        unsafe { give_text("Stand-in", name, room) }?
    }

    // The first two are partitions of one GPU, and the others have no serial number.
    fn hipDeviceGetUuid(uuid: &mut hipUUID, device: c_int) {
        target_id(device)?;
        uuid.bytes = if device < 2 { *b"0123456789abcdef" } else { *b"XX\0\0\0\0\0\0\0\0\0\0\0\0\0\0" }
    }

    fn hipDeviceGetPCIBusId(place: *mut c_char, room: c_int, device: c_int) {
        target_id(device)?;
        // SAFETY: the caller's contract.
        unsafe { give_text(&format!("0000:{device:02x}:00.0"), place, room) }?
    }

    fn hipDeviceTotalMem(bytes: &mut usize, device: c_int) {
        target_id(device)?;
        *bytes = MEMORY_BYTES
    }

    fn hipGetDeviceProperties(properties: &mut hipDeviceProp_t, device: c_int) {
        give_target_id(device, &mut properties.gcnArchName)?
    }

    fn hipGetDevicePropertiesR0600(properties: &mut hipDeviceProp_tR0600, device: c_int) {
        rule!(!is_rocm_5(), "ROCm 5 has no hipGetDevicePropertiesR0600");
        give_target_id(device, &mut properties.gcnArchName)?
    }

    fn hipDeviceGetAttribute(value: &mut c_uint, which: hipDeviceAttribute_t, device: c_int) {
        *value = match which {
            hipDeviceAttributeWarpSize => lanes(device)?,
            hipDeviceAttributeMaxThreadsPerBlock => MAX_THREADS,
            hipDeviceAttributeMaxThreadsPerMultiProcessor => 2048,
            hipDeviceAttributeMultiprocessorCount => 4,
            hipDeviceAttributeMaxSharedMemoryPerBlock => LDS_BYTES,
            hipDeviceAttributePageableMemoryAccess => target_id(device)?.contains("xnack+").into(),
            hipDeviceAttributeWallClockRate if !is_rocm_5() => 1_000_000,
            _ => return Err(hipErrorInvalidValue),
        }
    }

    fn hipDeviceGetLimit(bytes: &mut usize, limit: hipLimit_t) {
        require(limit == hipLimitStackSize, hipErrorInvalidValue)?;
        *bytes = stack_bytes(CURRENT.get()).load(Relaxed)
    }

    fn hipDeviceSetLimit(limit: hipLimit_t, bytes: usize) {
        require(limit == hipLimitStackSize && bytes < 128 << 10, hipErrorInvalidValue)?;
        stack_bytes(CURRENT.get()).store(bytes, Relaxed)
    }
}
