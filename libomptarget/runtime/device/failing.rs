//! `FERRY_FAIL_CALL`: stands between the runtime and a plugin, and makes one call fail.
//!
//! It is in the released library, so that the recovery that is tested is the one that users get.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use ferry_plugin_api::ErrorKind::{BadImage, Driver, Fault, OutOfMemory};
use ferry_plugin_api::{
    Device, DeviceAddress, Error, ErrorKind, Fence, Global, Image, Kernel, Launch, MemoryKind,
    Module, NativeHandles, Piece, Place, Queue, Rect, RectSide, Result, Signal,
};

/// Counts the calls of all devices.
#[derive(Default)]
pub struct Failures {
    failing_call: AtomicU64,
    calls: AtomicU64,
    held: AtomicI64,
}

impl Failures {
    pub fn open(
        &'static self,
        failing_call: Option<u64>,
        open: impl FnOnce() -> Result<Box<dyn Device>>,
    ) -> Result<Box<dyn Device>> {
        let Some(number) = failing_call else { return open() };
        self.failing_call.store(number, Relaxed);
        self.count("open", Driver)?;
        Ok(Box::new(Failing(open()?, self)))
    }

    fn count(&self, call: &str, kind: ErrorKind) -> Result<()> {
        let number = self.calls.fetch_add(1, Relaxed) + 1;
        log::trace!("call {number} is {call}");
        if self.failing_call.load(Relaxed) != number {
            return Ok(());
        }
        log::warn!("FERRY_FAIL_CALL makes call {number}, {call}, fail");
        Err(Error::new(kind, format!("FERRY_FAIL_CALL made {call} fail")))
    }

    /// Keeps the figure by which a leak shows.
    fn hold(&self, change: i64) {
        log::debug!(
            "{} allocations and pins are held",
            self.held.fetch_add(change, Relaxed) + change
        );
    }
}

struct Failing<T>(T, &'static Failures);

impl Signal for Failing<Fence> {
    fn is_reached(&self) -> Result<bool> {
        self.1.count("is_reached", Fault).and_then(|()| self.0.is_reached())
    }

    fn wait(&self) -> Result<()> {
        self.0.wait().and(self.1.count("wait_on_host", Fault))
    }
}

/// Each method fails before it reaches the plugin, or else passes its arguments on.
macro_rules! fail_or_forward {
    ($($kind:ident: fn $name:ident($($argument:ident: $type:ty),*);)*) => {$(
        unsafe fn $name(&mut self, $($argument: $type),*) -> Result<()> {
            self.1.count(stringify!($name), $kind)?;
            // SAFETY: the caller's contract is the plugin's.
            unsafe { self.0.$name($($argument),*) }
        }
    )*};
}

impl Device for Failing<Box<dyn Device>> {
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<DeviceAddress> {
        self.1.count("allocate", OutOfMemory)?;
        self.0.allocate(kind, bytes).inspect(|_| self.1.hold(1))
    }

    unsafe fn free(&self, kind: MemoryKind, address: DeviceAddress) -> Result<()> {
        self.1.hold(-1);
        // SAFETY: the caller's contract is the plugin's.
        unsafe { self.0.free(kind, address) }.and(self.1.count("free", Driver))
    }

    fn allocate_at(&self, ranges: &[std::ops::Range<u64>]) -> Result<bool> {
        self.1.count("allocate_at", OutOfMemory).and_then(|()| self.0.allocate_at(ranges))
    }

    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<DeviceAddress> {
        self.1.count("pin", OutOfMemory)?;
        // SAFETY: the caller's contract is the plugin's.
        unsafe { self.0.pin(start, bytes) }.inspect(|_| self.1.hold(1))
    }

    unsafe fn unpin(&self, start: *mut u8) -> Result<()> {
        self.1.hold(-1);
        // SAFETY: the caller's contract is the plugin's.
        unsafe { self.0.unpin(start) }.and(self.1.count("unpin", Driver))
    }

    fn room_for_managed(&self) -> Result<u64> {
        self.1.count("room_for_managed", Driver).and_then(|()| self.0.room_for_managed())
    }

    unsafe fn manage(&self, start: *mut u8, bytes: usize) -> Result<bool> {
        self.1.count("manage", Driver)?;
        // SAFETY: the caller's contract is the plugin's.
        unsafe { self.0.manage(start, bytes) }.inspect(|&is_managed| self.1.hold(is_managed.into()))
    }

    fn shares(&self, start: *const u8, bytes: usize) -> bool {
        self.0.shares(start, bytes)
    }

    fn has(&self, start: DeviceAddress, bytes: usize) -> bool {
        self.0.has(start, bytes)
    }

    fn check(&self) -> Result<()> {
        self.0.check()
    }

    fn watch_for_stop(&self, has_stopped: &'static AtomicU64) {
        self.0.watch_for_stop(has_stopped);
    }

    fn take_findings(&self) -> Vec<ferry_plugin_api::Finding> {
        self.0.take_findings()
    }

    fn kind_at(&self, address: usize) -> Option<MemoryKind> {
        self.0.kind_at(address)
    }

    fn signal_everything(&self) -> Result<Fence> {
        self.1.count("signal_everything", Driver).and_then(|()| self.0.signal_everything())
    }

    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>> {
        self.1.count("load", BadImage)?;
        // SAFETY: the caller's contract is the plugin's.
        Ok(Box::new(Failing(unsafe { self.0.load(image) }?, self.1)))
    }

    fn create_queue(&self) -> Result<Box<dyn Queue>> {
        self.1.count("create_queue", Driver)?;
        Ok(Box::new(Failing(self.0.create_queue()?, self.1)))
    }

    fn resident_teams(&self, kernel: &Kernel, threads: u32, shared_bytes: u32) -> Result<u32> {
        self.1.count("resident_teams", Driver)?;
        self.0.resident_teams(kernel, threads, shared_bytes)
    }

    fn native_handles(&self) -> NativeHandles {
        self.0.native_handles()
    }
}

impl Module for Failing<Box<dyn Module>> {
    fn kernel(&self, name: &str) -> Result<Kernel> {
        self.1.count("kernel", Driver).and_then(|()| self.0.kernel(name))
    }

    fn global(&self, name: &str) -> Result<Global> {
        self.1.count("global", Driver).and_then(|()| self.0.global(name))
    }

    fn construct(&self) -> Result<()> {
        self.1.count("construct", Fault).and_then(|()| self.0.construct())
    }

    fn destruct(&self) -> Result<()> {
        self.1.count("destruct", Fault).and_then(|()| self.0.destruct())
    }
}

impl Queue for Failing<Box<dyn Queue>> {
    fail_or_forward! {
        Driver: fn copy(to: Place, from: Place, bytes: usize);
        Driver: fn copy_rect(to: RectSide, from: RectSide, rect: Rect);
        Driver: fn scatter(pieces: &[Piece]);
        Driver: fn gather(pieces: &[Piece]);
        Driver: fn fill(start: DeviceAddress, value: u8, bytes: usize);
        Driver: fn launch(launch: &Launch<'_>);
        Driver: fn launch_or_hold(launch: &Launch<'_>);
    }

    /// As with a driver, the work has ended by the time that its failure is known.
    fn wait(&mut self) -> Result<()> {
        self.0.wait().and(self.1.count("wait", Fault))
    }

    fn migrate(&mut self, start: DeviceAddress, bytes: usize, to_device: bool) -> Result<()> {
        self.1.count("migrate", Driver).and_then(|()| self.0.migrate(start, bytes, to_device))
    }

    fn is_idle(&mut self) -> Result<bool> {
        self.1.count("is_idle", Fault).and_then(|()| self.0.is_idle())
    }

    fn signal(&mut self) -> Result<Fence> {
        self.1.count("signal", Driver)?;
        Ok(Arc::new(Failing(self.0.signal()?, self.1)))
    }

    fn wait_for(&mut self, fence: &Fence) -> Result<()> {
        self.1.count("wait_for", Driver)?;
        self.0.wait_for(fence.downcast::<Failing<Fence>>().map_or(fence, |it| &it.0))
    }

    fn mark(&mut self) -> Result<()> {
        self.1.count("mark", Driver).and_then(|()| self.0.mark())
    }

    fn pause(&mut self) -> Result<()> {
        self.1.count("pause", Driver).and_then(|()| self.0.pause())
    }

    fn take_marks(&mut self) -> Result<Vec<Duration>> {
        self.1.count("take_marks", Driver).and_then(|()| self.0.take_marks())
    }

    fn native_handle(&self) -> usize {
        self.0.native_handle()
    }
}
