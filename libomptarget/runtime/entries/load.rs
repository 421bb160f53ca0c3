//! Loads one library's image on one device, and tells its device runtime where it is.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Once, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use ferry_calls::RpcServer;
use ferry_contract::lending::{POINTER_PREFIX, variable_of};
use ferry_contract::llvm::Convention;
use ferry_contract::{
    CLOCK_START_SYMBOL, DEVICE_ENVIRONMENT_SYMBOL, DeviceEnvironment, HEAP_ENVIRONMENT_SYMBOL,
    HEAP_USE_SYMBOL, IndirectCall, KERNEL_ENVIRONMENT_SUFFIX, KernelConfiguration,
    LLVM_POOL_SYMBOL, RPC_CLIENT_SYMBOL, RUNTIME_VERSION_SYMBOL, ahead, batches, call, channel,
    kernel_table, last_words, lending,
};
use ferry_plugin_api::{DeviceAddress, ErrorKind, Global, Image, MemoryKind, Module};

use super::calls::{self, Channel, Rpc};
use super::heap::{Heap, allocate_heap, heap_bytes};
use super::lenders::{Lender, Lenders};
use crate::device::{Device, identity};
use crate::library::Library;
use ferry_engine::Kernel;
use ferry_mapping::Memory;
use ferry_observe::Event;
use ferry_process::once::SlowOnce;
use ferry_terms::address::{HostRange, size};
use ferry_terms::error::{Context, Error, Result};
use parking_lot::Mutex;

/// How long before a program starts its kernels' clock may count from, should the GPU's be behind.
const CLOCK_MARGIN: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// What the images of one device share.
#[derive(Default)]
pub struct Common {
    heap: SlowOnce<Result<Heap>>,
    last_words: SlowOnce<Result<DeviceAddress>>,
    channel: SlowOnce<Result<Channel>>,
    spare_rpcs: Mutex<Vec<Rpc>>,
}

pub struct Loaded {
    pub library: usize,
    module: Box<dyn Module>,
    kernel_table: Vec<u8>,
    reach_table: Vec<u8>,
    batch_table: Vec<u8>,
    /// Until the listeners have been told, with the time when loading it began.
    image: Mutex<Option<(Vec<u8>, Instant)>>,
    constructed: OnceLock<Result<()>>,
    has_every_kernel: AtomicBool,
    destructed: Once,
    /// The runtime's own tables for this image.
    memory: Vec<Memory>,
    common: Arc<Common>,
    calls_host: bool,
    rpc: Option<Rpc>,
    lenders: Vec<Arc<dyn Lender>>,
}

impl Loaded {
    /// Runs none of the image's code, so two threads may do it at once.
    pub fn new(
        device: &Device,
        library: &Library,
        common: &Arc<Common>,
        mut lenders: Lenders<'_>,
    ) -> Result<Self> {
        let began = Instant::now();
        let snapshot = library.snapshot(device.info().target)?;
        let borrowed = lenders.substitutes(&snapshot.image)?;
        let mut substitutes = identity::substitutes(device);
        substitutes.extend(borrowed.iter().map(|(name, address)| (&**name, *address)));
        let image = Image {
            format: snapshot.code.format(),
            bytes: &snapshot.image,
            uses_host_memory: device.program.libraries.requires_unified_memory()
                && !device.needs_help_to_unify(),
            substitutes: &substitutes,
        };
        let failure =
            || format!("cannot load the code of {} for {}", library.path(), snapshot.code);
        // SAFETY: the image is part of the program.
        let module = unsafe { device.driver().load(&image) }.context(failure)?;
        let mut loaded = Self {
            library: library.id,
            module,
            kernel_table: Vec::new(),
            reach_table: Vec::new(),
            batch_table: Vec::new(),
            image: Mutex::default(),
            constructed: OnceLock::new(),
            has_every_kernel: AtomicBool::new(false),
            destructed: Once::new(),
            memory: Vec::new(),
            common: common.clone(),
            calls_host: false,
            rpc: None,
            lenders: Vec::new(),
        };
        loaded.read_tables(device)?;
        let addresses = lenders.addresses(&loaded.bytes_of(device, lending::NAMES_SYMBOL)?)?;
        if !addresses.is_empty() {
            loaded.set(device, lending::ADDRESSES_SYMBOL, &*addresses)?;
        }
        loaded.lenders = lenders.used;
        for (name, value) in &snapshot.references {
            loaded.set(device, name, value)?;
        }
        for (name, address) in library.host_symbols.iter().filter(|_| device.is_the_host()) {
            loaded.set(device, &format!("{}{name}", call::HOST_POINTER_PREFIX), address)?;
        }
        loaded.describe_device(device, library)?;
        loaded.provide(device, image.bytes)?;
        loaded.serve_rpc(device, failure)?;
        if !device.info().capabilities.has_own_heap && loaded.find(LLVM_POOL_SYMBOL)?.is_some() {
            let pool = allocate_heap(device, heap_bytes(device))?;
            loaded.set(device, LLVM_POOL_SYMBOL, &[pool.address().0, heap_bytes(device) as u64])?;
            loaded.memory.push(pool);
        }
        *loaded.image.get_mut() = Some((snapshot.image, began));
        Ok(loaded)
    }

    /// Gives the image only what it uses.
    fn provide(&mut self, device: &Device, image: &[u8]) -> Result<()> {
        fn once<T>(made: &SlowOnce<Result<T>>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
            made.get_or_init(make).as_ref().map_err(Error::clone)
        }
        // Every format has its symbols' names as plain bytes.
        let has = |symbol: &str| memchr::memmem::find(image, symbol.as_bytes()).is_some();
        if has(HEAP_USE_SYMBOL) {
            let heap = once(&self.common.heap, || Heap::new(device))?;
            self.set(device, HEAP_ENVIRONMENT_SYMBOL, &heap.environment)?;
        }
        if has(last_words::USE_SYMBOL) {
            let address = once(&self.common.last_words, || calls::last_words(device))?;
            self.set(device, last_words::SYMBOL, address)?;
        }
        self.calls_host = has(channel::USE_SYMBOL);
        if self.calls_host {
            let channel = once(&self.common.channel, || Channel::new(device))?;
            self.set(device, channel::SYMBOL, &channel.environment)?;
        }
        static CLOCK_START: LazyLock<u64> = LazyLock::new(|| {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            now.saturating_sub(CLOCK_MARGIN).as_nanos() as u64
        });
        self.set(device, CLOCK_START_SYMBOL, &*CLOCK_START)
    }

    fn serve_rpc(&mut self, device: &Device, failure: impl Fn() -> String) -> Result<()> {
        let Some(client) = self.find(RPC_CLIENT_SYMBOL)? else { return Ok(()) };
        if client.bytes != RpcServer::CLIENT_BYTES {
            let cause = format!("Its `{RPC_CLIENT_SYMBOL}` has a layout that Ferry does not know.");
            return Err(Error::new(failure()).note(cause));
        }
        let spare = self.common.spare_rpcs.lock().pop();
        let rpc = spare.map_or_else(|| Rpc::new(device), Ok)?;
        let client = self.rpc.insert(rpc).client;
        self.set(device, RPC_CLIENT_SYMBOL, &client)
    }

    /// `run` starts some of the image's code and waits for it.
    #[inline]
    pub fn attend(&self, run: impl FnOnce() -> Result<()>) -> Result<()> {
        self.rpc.iter().try_for_each(|rpc| rpc.listener.keep_listening())?;
        match self.common.channel.get().filter(|_| self.calls_host) {
            Some(Ok(channel)) => channel.attend(run),
            _ => run(),
        }
    }

    /// Runs the image's constructors, or waits for the thread that is running them.
    pub fn construct(&self, device: &Device, library: &Library) -> Result<()> {
        let construct = || self.module.construct().context(|| "a constructor failed");
        let constructed = self.constructed.get_or_init(|| self.attend(construct));
        // Not sooner: the path takes the dynamic linker's lock, whose holder may be waiting above.
        let failure =
            |it: Error| it.renamed(&format!("a constructor of {} failed", library.path()));
        constructed.clone().map_err(failure)?;
        let image = self.image.lock().take();
        if let Some((image, began)) = image {
            let event =
                Event::ImageLoaded { library: library.id, path: &library.path(), image: &image };
            // SAFETY: the event holds all that it names.
            unsafe { device.tell_of_preparing("loading an image", began, &event) };
        }
        Ok(())
    }

    /// The optimiser drops a variable that the image never reads, so one may be missing.
    fn find(&self, name: &str) -> Result<Option<Global>> {
        match self.module.global(name) {
            Err(cause) if cause.kind == ErrorKind::MissingSymbol => Ok(None),
            found => found.map(Some).context(|| format!("cannot look up `{name}`")),
        }
    }

    fn set<T: ?Sized>(&self, device: &Device, name: &str, value: &T) -> Result<()> {
        let Some(global) = self.find(name)? else { return Ok(()) };
        let bytes = global.bytes.min(size_of_val(value));
        // SAFETY: both sides have that many bytes.
        unsafe { device.write(global.address, std::ptr::from_ref(value).cast(), bytes) }
    }

    /// `T` holds only integers.
    fn get<T: Default>(&self, device: &Device, name: &str) -> Result<Option<T>> {
        let Some(global) = self.find(name)? else { return Ok(None) };
        let (mut value, bytes) = (T::default(), global.bytes.min(size_of::<T>()));
        // SAFETY: both sides have that many bytes.
        unsafe { device.read((&raw mut value).cast(), global.address, bytes) }?;
        Ok(Some(value))
    }

    fn bytes_of(&self, device: &Device, name: &str) -> Result<Vec<u8>> {
        let Some(global) = self.find(name)? else { return Ok(Vec::new()) };
        let mut bytes = vec![0; global.bytes];
        // SAFETY: both sides have that many bytes.
        unsafe { device.read(bytes.as_mut_ptr(), global.address, global.bytes) }.map(|()| bytes)
    }

    fn read_tables(&mut self, device: &Device) -> Result<()> {
        self.kernel_table = self.bytes_of(device, kernel_table::SYMBOL)?;
        if kernel_table::version(&self.kernel_table).is_some_and(|it| it != kernel_table::VERSION) {
            return Err(Error::new("the program was built by a later Ferry than this library's"));
        }
        self.reach_table = self.bytes_of(device, ahead::SYMBOL)?;
        self.batch_table = self.bytes_of(device, batches::SYMBOL)?;
        Ok(())
    }

    fn describe_device(&mut self, device: &Device, library: &Library) -> Result<()> {
        let mut calls = Vec::new();
        for (entry, bytes) in library.indirect_entries() {
            let Some(there) = self.get::<u64>(device, &entry.name)? else { continue };
            // An object may point at any word of a table but the first, and just past its end.
            let offsets = (bytes.min(8)..=bytes).step_by(8);
            let host = entry.address as u64;
            calls.extend(offsets.map(|at| IndirectCall { host: host + at, device: there + at }));
        }
        calls.sort_unstable();
        let mut indirect_calls = 0;
        if !calls.is_empty() {
            let bytes = size_of_val(&*calls);
            let memory = device.engine.allocate(MemoryKind::Device, bytes);
            let memory = memory.context(|| "cannot allocate the table of indirect functions")?;
            // SAFETY: both sides have that many bytes.
            unsafe { device.write(memory.address(), calls.as_ptr().cast(), bytes) }?;
            indirect_calls = memory.address().0;
            self.memory.push(memory);
        }

        let limits = &device.info().capabilities;
        let resident_threads = limits.multiprocessors * limits.max_threads_per_multiprocessor;
        let environment = DeviceEnvironment {
            debug_kind: device.program.settings().device_debug,
            device_count: device.program.host_number() as u32,
            device_number: device.number() as u32,
            dynamic_shared_bytes: device.program.settings().dynamic_shared_bytes,
            clock_frequency: limits.clock_frequency,
            indirect_calls,
            indirect_call_count: calls.len() as u64,
            resident_warps: (resident_threads / limits.warp_size).into(),
        };
        self.set(device, DEVICE_ENVIRONMENT_SYMBOL, &environment)
    }

    pub fn global(
        &self,
        device: &Device,
        name: &str,
        host: HostRange,
        library: &Library,
    ) -> Result<DeviceAddress> {
        let what =
            || format!("the variable `{}` of {} cannot be used", variable_of(name), library.path());
        let global = self.module.global(name).map_err(|cause| {
            let advice = (cause.kind == ErrorKind::MissingSymbol)
                .then_some("Its definition, not only a declaration, must be in `declare target`.");
            Error::new(what()).because(cause).notes(advice.map(String::from))
        })?;
        if name.starts_with(POINTER_PREFIX) {
            return Ok(DeviceAddress(self.get(device, name)?.unwrap_or_default()));
        }
        if global.bytes < host.len() {
            let sizes = format!(
                "It has {} on the host and {} there.",
                size(host.len()),
                size(global.bytes)
            );
            return Err(Error::new(what()).note(sizes));
        }
        Ok(global.address)
    }

    pub fn kernel(
        &self,
        device: &Device,
        name: String,
        convention: &'static Convention,
        library: &Library,
    ) -> Result<Kernel> {
        let handle = self.module.kernel(&name);
        let handle = handle.context(|| format!("a kernel of {} is missing", library.path()))?;
        // A kernel without an environment is bare.
        let configuration: Option<KernelConfiguration> = match device.is_the_host() {
            true => None,
            false => self.get(device, &format!("{name}{KERNEL_ENVIRONMENT_SUFFIX}"))?,
        };
        let configuration = configuration.or_else(|| kernel_table::find(&self.kernel_table, &name));
        let has_our_runtime = self.find(RUNTIME_VERSION_SYMBOL)?.is_some();
        let batch = batches::find(&self.batch_table, &name).unwrap_or(1);
        Ok(Kernel::new(
            name,
            handle,
            configuration.unwrap_or_default(),
            convention,
            has_our_runtime,
        )
        .with_batch(batch))
    }

    /// A driver may load a kernel only when it is asked for, and wait for the running ones to do so.
    pub fn ask_for_every_kernel(&self, library: &Library) {
        if !self.has_every_kernel.load(Ordering::Acquire) {
            // A failure is left for the launch that needs the kernel.
            library.kernel_names().for_each(|name| _ = self.module.kernel(name));
            self.has_every_kernel.store(true, Ordering::Release);
        }
    }

    pub fn reach(&self, kernel: &str) -> Option<ahead::Reach> {
        ahead::find(&self.reach_table, kernel)
    }

    pub fn destruct(&self) {
        self.destructed.call_once(|| {
            if matches!(self.constructed.get(), Some(Ok(()))) {
                // At exit the driver may have shut down already, and the device's memory with it.
                let _ = self.attend(|| self.module.destruct().context(|| "a destructor failed"));
            }
        });
    }
}

impl Lender for Loaded {
    fn address_of(&self, name: &str) -> Result<Option<u64>> {
        Ok(self.find(name)?.map(|global| global.address.0))
    }

    fn pointer_in(&self, device: &Device, name: &str) -> Result<Option<u64>> {
        self.get(device, name)
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        self.destruct();
        self.common.spare_rpcs.lock().extend(self.rpc.take());
    }
}
