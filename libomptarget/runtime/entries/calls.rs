//! The memory through which a device's kernels call the host, set up when an image first needs it.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst};

use ferry_calls::{Listener, Port, RpcServer, Server};
use ferry_contract::channel::{self, Turns};
use ferry_contract::last_words::LastWords;
use ferry_mapping::Memory;
use ferry_plugin_api::{DeviceAddress, MemoryKind};
use ferry_process::pages;
use ferry_terms::error::{Context, Error, Result};

use crate::device::Device;

/// Zeros that both sides can use, for good. They are Ferry's own and not the driver's, which would take
/// them away at its exit or a reset, under the thread that listens.
///
/// # Safety
/// Zeros are a `T`.
unsafe fn share<T>(device: &Device) -> Result<(&'static T, DeviceAddress)> {
    let failure = || "cannot pin memory for the kernels' calls";
    let pages =
        pages::map(size_of::<T>(), pages::PAGE_BYTES).ok_or_else(|| Error::new(failure()))?;
    // SAFETY: the caller's contract, and the pages are never unmapped.
    unsafe {
        let address = device.driver().pin(pages.start as *mut u8, pages.len()).context(failure)?;
        Ok((&*(pages.start as *const T), address))
    }
}

pub fn last_words(device: &Device) -> Result<DeviceAddress> {
    // SAFETY: it holds only integers.
    let (words, address) = unsafe { share::<LastWords>(device) }?;
    device.driver().watch_for_stop(&words.has_stopped);
    device.program.last_words.lock().push(words);
    Ok(address)
}

pub struct Channel {
    pub environment: channel::Environment,
    listener: Listener<Server>,
    running: AtomicUsize,
    started: AtomicU64,
    _turns: Memory,
}

impl Channel {
    pub fn new(device: &Device) -> Result<Self> {
        // SAFETY: it holds only integers.
        let (channel, address) = unsafe { share(device) }?;
        let turns = device.engine.allocate(MemoryKind::Device, size_of::<Turns>());
        let turns = turns.context(|| "cannot allocate memory for the kernels' calls")?;
        // SAFETY: it has just been allocated.
        unsafe { device.engine.fill(turns.address(), 0, size_of::<Turns>()) }?;
        let listener = Listener::new(Server::new(channel, device.program));
        device.program.servers.lock().push(listener.service);
        let environment = channel::Environment { channel: address.0, turns: turns.address().0 };
        let (running, started) = Default::default();
        Ok(Self { environment, listener, running, started, _turns: turns })
    }

    /// `run` starts code that may call, and waits for it. Its calls have been carried out on return.
    pub fn attend(&self, run: impl FnOnce() -> Result<()>) -> Result<()> {
        self.listener.keep_listening()?;
        let turn = self.started.fetch_add(1, SeqCst);
        let had_company = self.running.fetch_add(1, SeqCst) != 0;
        let is_shared = || had_company || self.started.load(SeqCst) != turn + 1;
        let result = run().and_then(|()| self.listener.service.finish(is_shared()));
        self.running.fetch_sub(1, SeqCst);
        result
    }
}

/// Serves one image with LLVM's device runtime at a time, since each has locks of its own.
pub struct Rpc {
    pub client: [u64; 5],
    pub listener: Listener<RpcServer>,
}

impl Rpc {
    pub fn new(device: &Device) -> Result<Self> {
        // SAFETY: it holds only integers.
        let (port, address) = unsafe { share::<Port>(device) }?;
        let server = RpcServer::new(port, device.program);
        Ok(Self { client: RpcServer::client(address.0), listener: Listener::new(server) })
    }
}
