//! Runs shared objects on the host's processor, as if each device were a GPU.
//!
//! - Each device has memory and globals of its own, so a missing `map` shows as it would on a GPU.
//! - Work runs at once, on the thread that queues it. There is nothing to overlap it with: the
//!   host and the device are the same cores.

mod constructors;
mod memory_file;
mod module;
mod queue;
mod rebind;

use std::io;

use ferry_plugin_api::{
    ALLOCATION_ALIGNMENT, Capabilities, Device, DeviceAddress, DeviceInfo, DeviceOptions, Error,
    ErrorKind, Image, Kernel, MemoryKind, Module, NativeHandles, Plugin, Queue, Result, Target,
};

/// As many as LLVM's runtime has, so that a program sees the same machine on both.
pub const DEVICE_COUNT: usize = 4;

pub fn start() -> Result<Box<dyn Plugin>> {
    let system = rustix::system::sysinfo();
    let describe = |index| DeviceInfo {
        name: format!("{} host", std::env::consts::ARCH),
        uid: format!("HOST-{index}"),
        target: Target::Cpu,
        memory_bytes: system.totalram * u64::from(system.mem_unit),
        // A kernel is one call. It makes its own teams and threads, through libomp.
        capabilities: Capabilities {
            warp_size: 1,
            max_threads_per_team: 1,
            max_teams: 1,
            multiprocessors: 1,
            max_threads_per_multiprocessor: 1,
            clock_frequency: 1_000_000_000,
            reaches_pageable_memory: true,
            is_the_host: true,
            checks_bounds: false,
            has_own_heap: true,
        },
    };
    Ok(Box::new(HostPlugin { devices: std::array::from_fn(describe) }))
}

struct HostPlugin {
    devices: [DeviceInfo; DEVICE_COUNT],
}

impl Plugin for HostPlugin {
    fn devices(&self) -> &[DeviceInfo] {
        &self.devices
    }

    fn open(&self, _index: usize, _options: &DeviceOptions) -> Result<Box<dyn Device>> {
        Ok(Box::new(HostDevice))
    }
}

struct HostDevice;

impl Device for HostDevice {
    fn allocate(&self, _kind: MemoryKind, bytes: usize) -> Result<DeviceAddress> {
        let mut start = std::ptr::null_mut();
        // SAFETY: the alignment is a power of two, and `start` is writable.
        match unsafe { libc::posix_memalign(&mut start, ALLOCATION_ALIGNMENT, bytes) } {
            0 => Ok(DeviceAddress(start as u64)),
            code => {
                let cause = io::Error::from_raw_os_error(code);
                Err(Error::new(ErrorKind::OutOfMemory, cause.to_string()))
            }
        }
    }

    unsafe fn free(&self, _kind: MemoryKind, address: DeviceAddress) -> Result<()> {
        // SAFETY: the caller had the address from `allocate`.
        unsafe { libc::free(address.0 as *mut _) };
        Ok(())
    }

    unsafe fn pin(&self, start: *mut u8, _bytes: usize) -> Result<DeviceAddress> {
        Ok(DeviceAddress(start as u64))
    }

    unsafe fn unpin(&self, _start: *mut u8) -> Result<()> {
        Ok(())
    }

    fn shares(&self, _start: *const u8, _bytes: usize) -> bool {
        true
    }

    fn has(&self, start: DeviceAddress, bytes: usize) -> bool {
        let slack = start.0 as usize % rustix::param::page_size();
        // SAFETY: this form of `msync` does nothing, but fails if a page is not mapped.
        unsafe {
            libc::msync((start.0 as usize - slack) as *mut _, bytes + slack, libc::MS_ASYNC) == 0
        }
    }

    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>> {
        // SAFETY: the caller trusts the image.
        Ok(Box::new(unsafe { module::HostModule::load(image) }?))
    }

    fn create_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::HostQueue::default()))
    }

    fn resident_teams(&self, _kernel: &Kernel, _threads: u32, _shared_bytes: u32) -> Result<u32> {
        Ok(1)
    }

    fn native_handles(&self) -> NativeHandles {
        NativeHandles::default()
    }
}
