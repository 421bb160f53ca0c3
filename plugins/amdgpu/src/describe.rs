//! What HIP tells of its GPUs.

use std::ffi::CStr;

use ferry_plugin_api::{Capabilities, DeviceInfo, Error, ErrorKind, Result, Target, TargetId};

use crate::hip::{Hip, call, query};
use crate::sys::*;

/// For a ROCm that does not tell. It is that of the GPUs from gfx10 on, and of gfx942.
const USUAL_CLOCK_KILOHERTZ: u32 = 100_000;

pub fn all(hip: &Hip, count: i32) -> Result<Vec<DeviceInfo>> {
    let mut devices: Vec<DeviceInfo> = Vec::new();
    for ordinal in 0..count {
        let mut device = describe(hip, ordinal)?;
        // The partitions of one GPU may share its serial number.
        let earlier = devices.iter().filter(|it| it.uid.starts_with(&device.uid)).count();
        if earlier > 0 {
            device.uid += &format!("/{earlier}");
        }
        devices.push(device);
    }
    Ok(devices)
}

fn text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned()
}

fn target_id(hip: &Hip, ordinal: i32) -> Result<TargetId> {
    // SAFETY: the ordinal is below the count, and each version gets its own structure.
    let name = unsafe {
        match hip.version()? {
            (..=5, _) => query!(hip, optional hipGetDeviceProperties(ordinal))?.gcnArchName,
            _ => query!(hip, optional hipGetDevicePropertiesR0600(ordinal))?.gcnArchName,
        }
    };
    text(&name).parse().map_err(|cause| {
        Error::new(ErrorKind::Unavailable, format!("AMD's GPU {ordinal} is unknown: {cause}"))
    })
}

/// As `rocminfo` prints it, or by its place for a GPU without a serial number.
fn uid(hip: &Hip, ordinal: i32) -> Result<String> {
    // SAFETY: the ordinal is below the count.
    let serial = unsafe { query!(hip, hipDeviceGetUuid(ordinal)) }?.bytes;
    if serial.iter().all(u8::is_ascii_hexdigit) {
        return Ok(format!("GPU-{}", serial.escape_ascii()));
    }
    let mut place = [0u8; 32];
    // SAFETY: as above, and the last byte is left zero.
    unsafe { call!(hip, hipDeviceGetPCIBusId(place.as_mut_ptr().cast(), 31, ordinal)) }?;
    Ok(format!("PCI-{}", text(&place)))
}

pub fn attribute(hip: &Hip, ordinal: i32, which: hipDeviceAttribute_t) -> Result<u32> {
    // SAFETY: HIP checks both arguments.
    unsafe { query!(hip, hipDeviceGetAttribute(which, ordinal)) }.map(|value| value as u32)
}

fn describe(hip: &Hip, ordinal: i32) -> Result<DeviceInfo> {
    let mut name = [0u8; 257];
    // SAFETY: the ordinal is below the count, and the name's last byte is left zero.
    let memory_bytes = unsafe {
        call!(hip, hipDeviceGetName(name.as_mut_ptr().cast(), 256, ordinal))?;
        query!(hip, hipDeviceTotalMem(ordinal))? as u64
    };
    let (name, id) = (text(&name), target_id(hip, ordinal)?);
    let attribute = |which| attribute(hip, ordinal, which);
    let max_threads_per_team = attribute(hipDeviceAttributeMaxThreadsPerBlock)?;
    let kilohertz = attribute(hipDeviceAttributeWallClockRate).ok().filter(|&rate| rate > 0);
    Ok(DeviceInfo {
        // The name comes from a list in libdrm, which lags behind new boards.
        name: if name.is_empty() { format!("AMD {}", id.processor) } else { name },
        uid: uid(hip, ordinal)?,
        target: Target::Amdgpu(id),
        memory_bytes,
        capabilities: Capabilities {
            warp_size: attribute(hipDeviceAttributeWarpSize)?,
            max_threads_per_team,
            // The hardware counts a grid in threads, with 32 bits.
            max_teams: u32::MAX / max_threads_per_team.max(1),
            multiprocessors: attribute(hipDeviceAttributeMultiprocessorCount)?,
            max_threads_per_multiprocessor: attribute(
                hipDeviceAttributeMaxThreadsPerMultiProcessor,
            )?,
            clock_frequency: u64::from(kilohertz.unwrap_or(USUAL_CLOCK_KILOHERTZ)) * 1000,
            reaches_pageable_memory: attribute(hipDeviceAttributePageableMemoryAccess)? != 0,
            is_the_host: false,
            checks_bounds: false,
            has_own_heap: false,
        },
    })
}
