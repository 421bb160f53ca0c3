//! The routines that ask about devices and their mapping tables.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int};

use ferry_plugin_api::DeviceAddress;
use parking_lot::Mutex;

use crate::memory::{host_range, on_device};
use crate::routine::{routine, status};
use crate::the_runtime::runtime;
use ferry_terms::address::HostRange;
use ferry_terms::error::{Error, Result};

const HOST_UID: &str = "HOST";

/// libomp's `omp_get_num_devices` looks this name up, wherever Ferry is in the search order.
#[unsafe(no_mangle)]
extern "C" fn __tgt_get_num_devices() -> c_int {
    runtime().device_count() as c_int
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_num_devices() -> c_int {
    __tgt_get_num_devices()
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_initial_device() -> c_int {
    __tgt_get_num_devices()
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_device_num() -> c_int {
    __tgt_get_num_devices()
}

/// A string that the program may keep for ever.
pub fn lasting(text: &str) -> *const c_char {
    static KEPT: Mutex<BTreeSet<CString>> = Mutex::new(BTreeSet::new());
    let (text, mut kept) = (CString::new(text).unwrap_or_default(), KEPT.lock());
    kept.insert(text.clone());
    kept.get(&text).map_or(std::ptr::null(), |text| text.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_uid_from_device(device: c_int) -> *const c_char {
    if i64::from(device) == ferry_runtime::INVALID_DEVICE {
        return std::ptr::null();
    }
    routine("omp_get_uid_from_device", std::ptr::null(), || {
        Ok(lasting(runtime().named_slot(device.into())?.map_or(HOST_UID, |slot| &slot.info().uid)))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_get_device_from_uid(uid: *const c_char) -> c_int {
    // SAFETY: the specification's contract.
    let uid = unsafe { uid.as_ref().map(|uid| CStr::from_ptr(uid)) }.unwrap_or_default().to_bytes();
    let uids = runtime().slots().map(|slot| &*slot.info().uid);
    let number = uids.chain([HOST_UID]).position(|known| known.as_bytes() == uid);
    number.map_or(ferry_runtime::INVALID_DEVICE as c_int, |number| number as c_int)
}

#[unsafe(no_mangle)]
extern "C" fn omp_target_is_present(host: usize, device: c_int) -> c_int {
    routine("omp_target_is_present", 0, || {
        let is_mapped = on_device(device, |device| device.is_present(host))?;
        Ok((host != 0 && is_mapped.unwrap_or(true)).into())
    })
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_mapped_ptr(host: usize, device: c_int) -> usize {
    routine("omp_get_mapped_ptr", 0, || {
        Ok(match on_device(device, |device| device.mapped_address(host))? {
            Some(Some(address)) => address.0 as usize,
            Some(None) if !runtime().requires_unified_memory() => 0,
            _ => host,
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn omp_target_is_accessible(start: usize, bytes: usize, device: c_int) -> c_int {
    routine("omp_target_is_accessible", 0, || {
        let is_shared = on_device(device, |device| {
            if device.needs_help_to_unify() {
                return Ok(
                    device.reaches(start) && device.reaches(start.wrapping_add(bytes.max(1) - 1))
                );
            }
            Ok(runtime().requires_unified_memory()
                || device.driver().shares(start as *const u8, bytes))
        })?;
        let is_range = start != 0 && HostRange::new(start, bytes).is_some();
        Ok((is_range && is_shared.unwrap_or(true)).into())
    })
}

fn needs_device(done: Option<()>) -> Result<()> {
    done.ok_or_else(|| Error::new("the device is the host, which has no mapping table"))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_target_associate_ptr(
    host: usize,
    storage: usize,
    bytes: usize,
    offset: usize,
    device: c_int,
) -> c_int {
    status("omp_target_associate_ptr", || {
        let range = host_range(host, bytes)?;
        let address = crate::memory::side(storage, device)?.offset(offset)?.address;
        needs_device(on_device(device, |device| {
            // SAFETY: the specification's contract.
            unsafe { device.associate(range, DeviceAddress(address as u64)) }
        })?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn omp_target_disassociate_ptr(host: usize, device: c_int) -> c_int {
    status("omp_target_disassociate_ptr", || {
        needs_device(on_device(device, |device| device.disassociate(host))?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn __tgt_set_info_flag(bits: u32) {
    // Reading the settings later would put their bits back.
    runtime().program.settings();
    runtime().program.listeners.set_info_bits(bits);
}

#[unsafe(no_mangle)]
extern "C" fn ompx_dump_mapping_tables() {
    for device in runtime().started_devices() {
        ferry_observe::dump_table(device.subject());
    }
}
