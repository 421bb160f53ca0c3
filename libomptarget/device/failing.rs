//! `FERRY_FAIL_CALL`: stands between the runtime and a plugin, and makes one call fail.
//!
//! It is in the released library, so that the recovery that is tested is the one that users get.

use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use ferry_plugin_api::ErrorKind::{BadImage, Driver, Fault, OutOfMemory};
use ferry_plugin_api::{
    Device, DeviceAddress, DeviceOptions, Error, ErrorKind, Global, Image, Kernel, Launch,
    MemoryKind, Module, NativeHandles, Piece, Place, Plugin, Queue, Rect, RectSide, Result,
};

use crate::settings::settings;

pub fn open(plugin: &dyn Plugin, index: usize, options: &DeviceOptions) -> Result<Box<dyn Device>> {
    if settings().failing_call.is_none() {
        return plugin.open(index, options);
    }
    count("open", Driver)?;
    Ok(Box::new(Failing(plugin.open(index, options)?)))
}

fn count(call: &str, kind: ErrorKind) -> Result<()> {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let number = CALLS.fetch_add(1, Relaxed) + 1;
    log::trace!("call {number} is {call}");
    if settings().failing_call != Some(number) {
        return Ok(());
    }
    log::warn!("FERRY_FAIL_CALL makes call {number}, {call}, fail");
    Err(Error::new(kind, format!("FERRY_FAIL_CALL made {call} fail")))
}

/// Keeps the figure by which a leak shows.
fn hold(change: i64) {
    static HELD: AtomicI64 = AtomicI64::new(0);
    log::debug!("{} allocations and pins are held", HELD.fetch_add(change, Relaxed) + change);
}

struct Failing<T: ?Sized>(Box<T>);

/// Each method fails before it reaches the plugin, or else passes its arguments on.
macro_rules! fail_or_forward {
    ($($kind:ident: fn $name:ident($($argument:ident: $type:ty),*);)*) => {$(
        unsafe fn $name(&mut self, $($argument: $type),*) -> Result<()> {
            count(stringify!($name), $kind)?;
            // SAFETY: the caller's contract is the plugin's.
            unsafe { self.0.$name($($argument),*) }
        }
    )*};
}

impl Device for Failing<dyn Device> {
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<DeviceAddress> {
        count("allocate", OutOfMemory)?;
        self.0.allocate(kind, bytes).inspect(|_| hold(1))
    }

    unsafe fn free(&self, kind: MemoryKind, address: DeviceAddress) -> Result<()> {
        hold(-1);
        // SAFETY: the caller's contract is the plugin's.
        unsafe { self.0.free(kind, address) }.and(count("free", Driver))
    }

    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<DeviceAddress> {
        count("pin", OutOfMemory)?;
        // SAFETY: the caller's contract is the plugin's.
        unsafe { self.0.pin(start, bytes) }.inspect(|_| hold(1))
    }

    unsafe fn unpin(&self, start: *mut u8) -> Result<()> {
        hold(-1);
        // SAFETY: the caller's contract is the plugin's.
        unsafe { self.0.unpin(start) }.and(count("unpin", Driver))
    }

    fn shares(&self, start: *const u8, bytes: usize) -> bool {
        self.0.shares(start, bytes)
    }

    fn has(&self, start: DeviceAddress, bytes: usize) -> bool {
        self.0.has(start, bytes)
    }

    fn is_pageable(&self, start: *const u8) -> bool {
        self.0.is_pageable(start)
    }

    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>> {
        count("load", BadImage)?;
        // SAFETY: the caller's contract is the plugin's.
        Ok(Box::new(Failing(unsafe { self.0.load(image) }?)))
    }

    fn create_queue(&self) -> Result<Box<dyn Queue>> {
        count("create_queue", Driver)?;
        Ok(Box::new(Failing(self.0.create_queue()?)))
    }

    fn resident_teams(&self, kernel: &Kernel, threads: u32, shared_bytes: u32) -> Result<u32> {
        count("resident_teams", Driver)?;
        self.0.resident_teams(kernel, threads, shared_bytes)
    }

    fn native_handles(&self) -> NativeHandles {
        self.0.native_handles()
    }
}

impl Module for Failing<dyn Module> {
    fn kernel(&self, name: &str) -> Result<Kernel> {
        count("kernel", Driver).and_then(|()| self.0.kernel(name))
    }

    fn global(&self, name: &str) -> Result<Global> {
        count("global", Driver).and_then(|()| self.0.global(name))
    }

    fn construct(&self) -> Result<()> {
        count("construct", Fault).and_then(|()| self.0.construct())
    }

    fn destruct(&self) -> Result<()> {
        count("destruct", Fault).and_then(|()| self.0.destruct())
    }
}

impl Queue for Failing<dyn Queue> {
    fail_or_forward! {
        Driver: fn copy(to: Place, from: Place, bytes: usize);
        Driver: fn copy_rect(to: RectSide, from: RectSide, rect: Rect);
        Driver: fn scatter(pieces: &[Piece]);
        Driver: fn gather(pieces: &[Piece]);
        Driver: fn fill(start: DeviceAddress, value: u8, bytes: usize);
        Driver: fn launch(launch: &Launch<'_>);
    }

    /// As with a driver, the work has ended by the time that its failure is known.
    fn wait(&mut self) -> Result<()> {
        self.0.wait().and(count("wait", Fault))
    }

    fn mark(&mut self) -> Result<()> {
        count("mark", Driver).and_then(|()| self.0.mark())
    }

    fn take_marks(&mut self) -> Result<Vec<Duration>> {
        count("take_marks", Driver).and_then(|()| self.0.take_marks())
    }

    fn native_handle(&self) -> usize {
        self.0.native_handle()
    }
}
