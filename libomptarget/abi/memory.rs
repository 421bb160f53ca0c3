//! The routines that allocate, copy and fill device memory.

use std::ffi::{c_int, c_void};

use ferry_plugin_api::{DeviceAddress, MemoryKind};

use crate::routine::{routine, status};
use crate::the_runtime::runtime;
use ferry_process::libomp::{self, Dependence};
use ferry_runtime::{Device, Side};
use ferry_terms::address::{HostRange, size};
use ferry_terms::error::{Context, Error, Result};

/// Runs `work` for a device, and gives `None` for the host.
pub fn on_device<T>(number: c_int, work: impl FnOnce(&Device) -> Result<T>) -> Result<Option<T>> {
    let run = |device: &Device| work(device).map_err(|error| error.on_device(device.number()));
    runtime().named_device(number.into())?.map(run).transpose()
}

pub fn host_range(start: usize, bytes: usize) -> Result<HostRange> {
    let range = HostRange::new(start, bytes).filter(|range| start != 0 && !range.is_empty());
    range
        .ok_or_else(|| Error::new(format!("{bytes} bytes at {start:#x} are not a range of memory")))
}

pub fn side(address: usize, number: c_int) -> Result<Side> {
    // With unified memory, the device's address for host data is the host's.
    let holds_it = |device: &&Device| {
        !runtime().requires_unified_memory()
            || device.driver().has(DeviceAddress(address as u64), 1)
    };
    Ok(Side { device: runtime().named_device(number.into())?.filter(holds_it), address })
}

fn allocate(name: &str, kind: MemoryKind, bytes: usize, number: c_int) -> usize {
    routine(name, 0, || {
        if bytes == 0 {
            return runtime().named_slot(number.into()).map(|_| 0);
        }
        match on_device(number, |device| device.allocate(kind, bytes))? {
            Some(address) => Ok(address.0 as usize),
            None => Some(ferry_unified::heap::allocate_for_program(bytes) as usize)
                .filter(|&address| address != 0)
                .ok_or_else(|| Error::new(format!("cannot allocate {} on the host", size(bytes)))),
        }
    })
}

/// # Safety
/// Nothing uses the memory any more. For the host, `address` is from [`allocate`].
unsafe fn free(name: &str, address: usize, number: c_int) {
    if address == 0 {
        return;
    }
    status(name, || {
        // SAFETY: the caller's contract.
        let free = |device: &Device| unsafe { device.free(DeviceAddress(address as u64)) };
        if on_device(number, free)?.is_none() {
            // SAFETY: the caller's contract.
            unsafe { libc::free(address as *mut c_void) };
        }
        Ok(())
    });
}

macro_rules! allocators {
    ($($kind:ident: $allocate:ident, $free:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $allocate(bytes: usize, device: c_int) -> usize {
            allocate(stringify!($allocate), MemoryKind::$kind, bytes, device)
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $free(address: usize, device: c_int) {
            // SAFETY: the specification's contract.
            unsafe { free(stringify!($free), address, device) }
        }
    )*};
}

allocators! {
    Device: omp_target_alloc, omp_target_free;
    Device: llvm_omp_target_alloc_device, llvm_omp_target_free_device;
    Pinned: llvm_omp_target_alloc_host, llvm_omp_target_free_host;
    Managed: llvm_omp_target_alloc_shared, llvm_omp_target_free_shared;
}

/// Team-shared memory exists only inside a kernel on a GPU.
#[unsafe(no_mangle)]
extern "C" fn llvm_omp_target_dynamic_shared_alloc() -> usize {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn llvm_omp_target_lock_mem(start: usize, bytes: usize, device: c_int) -> usize {
    routine("llvm_omp_target_lock_mem", 0, || {
        let range = host_range(start, bytes)?;
        let lock = |device: &Device| {
            // SAFETY: the routine's contract.
            unsafe { device.engine.pins.lock(range) }.context(|| "cannot lock memory")
        };
        Ok(on_device(device, lock)?.map_or(start, |address| address.0 as usize))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn llvm_omp_target_unlock_mem(start: usize, device: c_int) {
    let unlock = |device: &Device| {
        // SAFETY: the routine's contract.
        unsafe { device.engine.pins.unlock(start) }.context(|| "cannot unlock memory")
    };
    status("llvm_omp_target_unlock_mem", || on_device(device, unlock).map(drop));
}

/// Runs `work` as a target task. By then nobody is left to be told of a failure, so it is fatal.
///
/// # Safety
/// `objects` has `count` of `omp_depend_t`.
pub unsafe fn defer(
    name: &'static str,
    (count, objects): (c_int, *const *const Dependence),
    work: impl FnOnce() -> Result<()> + Send + 'static,
) -> Result<()> {
    if count < 0 || count > 0 && objects.is_null() {
        return Err(Error::new(format!("the list of {count} dependences is not valid")));
    }
    // SAFETY: the caller's contract.
    let dependences = unsafe { Dependence::of_objects(count as usize, objects) };
    libomp::defer(dependences, move || {
        work().unwrap_or_else(|error| runtime().program.stop(&error.at(name)))
    });
    Ok(())
}

/// Checks now what it can, and gives the copy to run now or later.
///
/// # Safety
/// The program vouches for both ranges until the copy has run.
unsafe fn prepare_copy(
    [to, from]: [(usize, usize, c_int); 2],
    bytes: usize,
) -> Result<impl FnOnce() -> Result<()> + Send + 'static> {
    let (to_side, from_side) = (side(to.0, to.2)?, side(from.0, from.2)?);
    let sides = match bytes {
        0 => None,
        _ => Some((to_side.offset(to.1)?, from_side.offset(from.1)?)),
    };
    // SAFETY: the caller's contract.
    Ok(move || sides.map_or(Ok(()), |(to, from)| unsafe { ferry_runtime::copy(to, from, bytes) }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_target_memcpy(
    to: usize,
    from: usize,
    bytes: usize,
    to_offset: usize,
    from_offset: usize,
    to_device: c_int,
    from_device: c_int,
) -> c_int {
    let sides = [(to, to_offset, to_device), (from, from_offset, from_device)];
    // SAFETY: the specification's contract.
    status("omp_target_memcpy", || unsafe { prepare_copy(sides, bytes) }?())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_target_memcpy_async(
    to: usize,
    from: usize,
    bytes: usize,
    to_offset: usize,
    from_offset: usize,
    to_device: c_int,
    from_device: c_int,
    count: c_int,
    objects: *const *const Dependence,
) -> c_int {
    const NAME: &str = "omp_target_memcpy_async";
    let sides = [(to, to_offset, to_device), (from, from_offset, from_device)];
    // SAFETY: the specification's contract.
    status(NAME, || unsafe { defer(NAME, (count, objects), prepare_copy(sides, bytes)?) })
}

/// # Safety
/// The program vouches for the range until the fill has run.
unsafe fn prepare_fill(
    start: usize,
    value: c_int,
    bytes: usize,
    device: c_int,
) -> Result<impl FnOnce() -> Result<()> + Send + 'static> {
    let side = side(start, device)?;
    let side = (bytes != 0).then(|| side.offset(0)).transpose()?;
    // SAFETY: the caller's contract.
    Ok(move || side.map_or(Ok(()), |side| unsafe { side.fill(value as u8, bytes) }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_target_memset(
    start: usize,
    value: c_int,
    bytes: usize,
    device: c_int,
) -> usize {
    routine("omp_target_memset", 0, || {
        // SAFETY: the specification's contract.
        unsafe { prepare_fill(start, value, bytes, device) }?().map(|()| start)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_target_memset_async(
    start: usize,
    value: c_int,
    bytes: usize,
    device: c_int,
    count: c_int,
    objects: *const *const Dependence,
) -> usize {
    const NAME: &str = "omp_target_memset_async";
    // SAFETY: the specification's contract.
    routine(NAME, 0, || unsafe {
        defer(NAME, (count, objects), prepare_fill(start, value, bytes, device)?).map(|()| start)
    })
}
