//! What the driver tells of a GPU without a context on it.

use std::ffi::CStr;

use cudarc::driver::sys::CUdevice_attribute::*;
use ferry_plugin_api::{Capabilities, DeviceInfo, Result, Target};
use uuid::Uuid;

use crate::driver::{Driver, call, query};

pub fn describe(driver: &Driver, ordinal: i32) -> Result<DeviceInfo> {
    let mut name = [0u8; 256];
    // SAFETY: the ordinal is below the count, and the name's last byte is left zero.
    let (device, uuid, memory_bytes) = unsafe {
        let device = query!(driver, cuDeviceGet(ordinal))?;
        call!(driver, cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
        let uuid = query!(driver, cuDeviceGetUuid_v2(device))?;
        (device, uuid, query!(driver, cuDeviceTotalMem_v2(device))?)
    };
    let attribute = |which| {
        // SAFETY: `device` is valid.
        unsafe { query!(driver, cuDeviceGetAttribute(which, device)) }.map(|value| value as u32)
    };
    Ok(DeviceInfo {
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
        // As `nvidia-smi -L` prints it.
        uid: format!("GPU-{}", Uuid::from_bytes(uuid.bytes.map(|byte| byte as _))),
        target: Target::Nvptx {
            capability: attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? * 10
                + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        },
        memory_bytes: memory_bytes as u64,
        capabilities: Capabilities {
            warp_size: attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
            max_threads_per_team: attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            max_teams: attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            max_threads_per_multiprocessor: attribute(
                CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
            )?,
            // `%globaltimer` counts nanoseconds.
            clock_frequency: 1_000_000_000,
            reaches_pageable_memory: attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS)? != 0,
            is_the_host: false,
            checks_bounds: false,
            has_own_heap: true,
        },
    })
}
