//! Lets a kernel on a host device know that it is on one.
//!
//! Its image would bind these routines to libomp's, which answer for the host. The answer cannot
//! be kept for each thread, since libomp runs a kernel's teams on any of its threads. So each host
//! device has functions of its own, and its copy of an image is bound to them.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use ferry_plugin_registry::HOST_DEVICE_COUNT;

use super::started::Device;

static NUMBERS: [AtomicI32; HOST_DEVICE_COUNT] = [const { AtomicI32::new(0) }; HOST_DEVICE_COUNT];

const ROUTINES: [extern "C" fn() -> c_int; HOST_DEVICE_COUNT] =
    [device_number::<0>, device_number::<1>, device_number::<2>, device_number::<3>];

extern "C" fn device_number<const INDEX: usize>() -> c_int {
    NUMBERS[INDEX].load(Relaxed)
}

extern "C" fn is_initial_device() -> c_int {
    0
}

pub fn substitutes(device: &Device) -> Vec<(&'static str, usize)> {
    if !device.is_the_host() {
        return Vec::new();
    }
    NUMBERS[device.index_in_plugin].store(device.number() as i32, Relaxed);
    vec![
        ("omp_get_device_num", ROUTINES[device.index_in_plugin] as usize),
        ("omp_is_initial_device", is_initial_device as *const () as usize),
    ]
}
