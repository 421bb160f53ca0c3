//! Does each piece of work as it is queued.

use std::ffi::c_void;

use ferry_plugin_api::{DeviceAddress, Error, ErrorKind, Launch, Place, Queue, Result};
use libffi::low::{self, CodePtr, ffi_cif, ffi_type, types};

/// Keeps libffi's argument lists between launches, so that a launch allocates nothing.
#[derive(Default)]
pub struct HostQueue {
    types: Vec<*mut ffi_type>,
    values: Vec<*mut c_void>,
}

// SAFETY: the lists are refilled by each launch, and mean nothing between launches.
unsafe impl Send for HostQueue {}

fn pointer(place: Place) -> *mut u8 {
    match place {
        Place::Host(pointer) => pointer,
        Place::Device(address) => address.0 as *mut u8,
    }
}

const DIRECT_ARGUMENTS: usize = 12;

/// libffi takes longer than all the rest of a small region.
///
/// # Safety
/// `kernel` takes `arguments`. On x86-64 and AArch64, words beyond those do it no harm.
unsafe fn call_directly(kernel: usize, arguments: &[u64]) {
    type Widest = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64);
    let [a, b, c, d, e, f, g, h, i, j, k, l]: [u64; DIRECT_ARGUMENTS] =
        std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
    // SAFETY: the caller's contract.
    unsafe { std::mem::transmute::<usize, Widest>(kernel)(a, b, c, d, e, f, g, h, i, j, k, l) }
}

impl Queue for HostQueue {
    unsafe fn copy(&mut self, to: Place, from: Place, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { pointer(to).copy_from_nonoverlapping(pointer(from), bytes) };
        Ok(())
    }

    unsafe fn fill(&mut self, start: DeviceAddress, value: u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the range.
        unsafe { (start.0 as *mut u8).write_bytes(value, bytes) };
        Ok(())
    }

    unsafe fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        let count = launch.arguments.len();
        if count <= DIRECT_ARGUMENTS {
            // SAFETY: the caller vouches that the kernel takes these arguments.
            unsafe { call_directly(launch.kernel.handle, launch.arguments) };
            return Ok(());
        }
        self.types.resize(count, &raw mut types::uint64);
        self.values.clear();
        self.values.extend(launch.arguments.iter().map(|value| &raw const *value as *mut c_void));

        let mut signature = ffi_cif::default();
        let (abi, returns) = (low::ffi_abi_FFI_DEFAULT_ABI, &raw mut types::void);
        // SAFETY: `types` has `count` entries, and outlives `signature`.
        unsafe { low::prep_cif(&mut signature, abi, count, returns, self.types.as_mut_ptr()) }
            .map_err(|cause| Error::new(ErrorKind::Driver, format!("libffi: {cause:?}")))?;
        let code = CodePtr(launch.kernel.handle as *mut c_void);
        // SAFETY: the caller vouches that the kernel takes these arguments.
        unsafe { low::call::<()>(&mut signature, code, self.values.as_mut_ptr()) };
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    fn native_handle(&self) -> usize {
        0
    }
}
