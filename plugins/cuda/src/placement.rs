//! Has the driver put managed memory at an address that the program already uses.
//!
//! It has no call for that. But for each large allocation it asks the system for free addresses, with an
//! `mmap` that allows no access, and so it is given these.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

use ferry_plugin_api::{DeviceAddress, Error, ErrorKind, MANAGED_ALIGNMENT, Result};

use crate::driver::LIBRARY;

thread_local! {
    /// The start and the size, until the driver has taken them.
    static OFFER: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
}

unsafe extern "C" fn map(
    start: *mut c_void,
    bytes: usize,
    access: c_int,
    flags: c_int,
    file: c_int,
    offset: i64,
) -> *mut c_void {
    let is_reservation =
        start.is_null() && access == libc::PROT_NONE && flags & libc::MAP_ANONYMOUS != 0;
    let fits = |&(_, size): &(usize, usize)| {
        is_reservation && (size..=size + MANAGED_ALIGNMENT).contains(&bytes)
    };
    // SAFETY: the driver asked for this call, and the offered range is for it to replace.
    unsafe {
        let Some((offered, _)) = OFFER.get().filter(fits) else {
            return libc::mmap(start, bytes, access, flags, file, offset);
        };
        OFFER.set(None);
        libc::mmap(offered as *mut c_void, bytes, access, flags | libc::MAP_FIXED, file, offset)
    }
}

static IS_HOOKED: LazyLock<bool> = LazyLock::new(|| {
    // SAFETY: `map` has the signature of `mmap`, and Ferry's library is never unloaded.
    let replace =
        |driver: plthook::ObjectFile| unsafe { driver.replace("mmap", map as *const c_void) };
    plthook::ObjectFile::open_file(LIBRARY).and_then(replace).map(|mut it| it.discard()).is_ok()
});

/// # Safety
/// As for [`ferry_plugin_api::Device::manage`].
pub unsafe fn allocate_at(
    start: usize,
    bytes: usize,
    allocate: impl FnOnce() -> Result<DeviceAddress>,
) -> Result<Placement> {
    OFFER.set(IS_HOOKED.then_some((start, bytes)));
    let allocated = allocate();
    let is_taken = *IS_HOOKED && OFFER.take().is_none();
    match allocated {
        Ok(address) if address.0 == start as u64 => Ok(Placement::There),
        _ if !is_taken => Ok(Placement::Elsewhere(allocated.ok())),
        Ok(_) => Err(Error::new(ErrorKind::Driver, "the driver has put it at another address")),
        Err(cause) => Err(cause),
    }
}

pub enum Placement {
    There,
    /// The range is untouched.
    Elsewhere(Option<DeviceAddress>),
}
