//! Plugins, their devices, and the code loaded on them.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use crate::{
    DeviceAddress, DeviceInfo, Error, ErrorKind, Fence, Finding, MemoryKind, Queue, Reached, Result,
};

/// A started driver.
pub trait Plugin: Send + Sync {
    /// Never empty: a plugin with no device fails to start.
    fn devices(&self) -> &[DeviceInfo];

    /// Starts the device at `index` of [`Plugin::devices`].
    fn open(&self, index: usize, options: &DeviceOptions) -> Result<Box<dyn Device>>;
}

#[derive(Clone, Debug, Default)]
pub struct DeviceOptions {
    /// The number by which the program knows this device.
    pub number: u32,
    /// For each device thread. `None` leaves the driver's choice.
    pub stack_bytes: Option<usize>,
    /// For the driver's own `malloc` inside kernels.
    pub heap_bytes: Option<usize>,
    pub jit: JitOptions,
    pub simulation: SimulationOptions,
}

/// How bitcode images get compiled.
#[derive(Clone, Debug, Default)]
pub struct JitOptions {
    /// The one folder to take LLVM's tools from. `None` searches for them.
    pub llvm_folder: Option<PathBuf>,
    /// That of `libomptarget`, under which the compiler stage is.
    pub library_folder: PathBuf,
    /// `None` keeps nothing.
    pub cache_folder: Option<PathBuf>,
    /// The most that the cache's entries may take together. Zero keeps nothing.
    pub cache_bytes: u64,
}

/// How a simulated device schedules its threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct SimulationOptions {
    /// Picks the order in which threads run. `None` runs them in turn, and teams in parallel.
    pub seed: Option<u64>,
    /// How long every thread of a kernel may spin on memory that nothing changes before that
    /// counts as a deadlock. The host or another kernel might yet change it. `None` is for ever.
    pub patience: Option<Duration>,
    /// `None` is the machine's.
    pub memory_bytes: Option<u64>,
    /// Looks for [`Finding`]s.
    pub watches: bool,
}

pub trait Device: Send + Sync {
    /// `bytes` is not zero. The memory is not cleared.
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<DeviceAddress>;

    /// # Safety
    /// `address` came from [`Device::allocate`] with this `kind`, and nothing uses it any more.
    unsafe fn free(&self, kind: MemoryKind, address: DeviceAddress) -> Result<()>;

    /// Puts [`MemoryKind::Device`] memory at exactly these addresses, for good, and says whether they
    /// were free. The ranges ascend, and do not overlap.
    fn allocate_at(&self, _ranges: &[Range<u64>]) -> Result<bool> {
        Err(Error::new(ErrorKind::Unsupported, "this kind of device cannot choose its addresses"))
    }

    /// Makes the program's own memory behave as [`MemoryKind::Pinned`], and gives its address for
    /// kernels.
    ///
    /// # Safety
    /// The range stays allocated until [`Device::unpin`], and overlaps no other pinned range.
    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<DeviceAddress>;

    /// # Safety
    /// `start` was given to [`Device::pin`], and no queued work uses the range.
    unsafe fn unpin(&self, start: *mut u8) -> Result<()>;

    /// How much [`MemoryKind::Managed`] memory could move to the device now. Zero where none would, or
    /// where the host could not use it while a kernel runs.
    fn room_for_managed(&self) -> Result<u64> {
        Ok(0)
    }

    /// Puts [`MemoryKind::Managed`] memory, as if from [`Device::allocate`], in the place of the caller's
    /// own. Says whether it could. Either way the range holds zeros, as it did before.
    ///
    /// # Safety
    /// The range is of private pages that nothing uses meanwhile. Its ends are multiples of
    /// [`MANAGED_ALIGNMENT`](crate::MANAGED_ALIGNMENT), and that many bytes follow it, which go with it.
    unsafe fn manage(&self, _start: *mut u8, _bytes: usize) -> Result<bool> {
        Ok(false)
    }

    /// Whether a kernel can use this host range even if its image does not ask for host memory, as
    /// when the range is pinned or managed, whoever made it so.
    fn shares(&self, start: *const u8, bytes: usize) -> bool;

    /// Whether a copy can use this range as the device's, whoever allocated it. A plugin that cannot
    /// tell says yes.
    fn has(&self, _start: DeviceAddress, _bytes: usize) -> bool {
        true
    }

    /// Fails if the device has lost its memory, pinned memory too. It is cheap.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// A kernel that stops itself sets this, since on some devices it then seems to end as any other.
    fn watch_for_stop(&self, _has_stopped: &'static AtomicU64) {}

    /// What lies at an address, whoever allocated it. `None` is the host's ordinary, pageable memory.
    fn kind_at(&self, _address: usize) -> Option<MemoryKind> {
        None
    }

    /// Those of the kernels that have ended since the last call.
    fn take_findings(&self) -> Vec<Finding> {
        Vec::new()
    }

    /// A fence behind all that the process has queued on the device, other libraries' work too.
    fn signal_everything(&self) -> Result<Fence> {
        Ok(Arc::new(Reached))
    }

    /// Each load has globals of its own.
    ///
    /// # Safety
    /// The image's code is trusted, as the program's own is.
    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>>;

    fn create_queue(&self) -> Result<Box<dyn Queue>>;

    /// How many teams of this size one multiprocessor holds at once. At least one.
    fn resident_teams(&self, kernel: &Kernel, threads: u32, shared_bytes: u32) -> Result<u32>;

    fn native_handles(&self) -> NativeHandles;
}

/// The driver's own names for a device, for programs that call the driver too. Zero where the
/// plugin has no such thing.
#[derive(Clone, Copy, Debug, Default)]
pub struct NativeHandles {
    pub device: usize,
    pub context: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    Elf,
    Bitcode,
    Ptx,
}

#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    pub format: ImageFormat,
    pub bytes: &'a [u8],
    /// Its kernels may use any host address, as `requires unified_shared_memory` lets them.
    pub uses_host_memory: bool,
    /// For code that runs in the process: names of functions that it may call, each with the
    /// address to call in place of the process's own.
    pub substitutes: &'a [(&'a str, usize)],
}

/// An image, loaded on one device. No queued work may use it when it is dropped.
pub trait Module: Send + Sync {
    fn kernel(&self, name: &str) -> Result<Kernel>;

    fn global(&self, name: &str) -> Result<Global>;

    /// Runs the image's constructors to their end, unless loading it did. Called once, after the
    /// runtime has set the globals that they may read.
    fn construct(&self) -> Result<()> {
        Ok(())
    }

    /// Runs the image's destructors to their end, unless dropping it will. Called at most once.
    fn destruct(&self) -> Result<()> {
        Ok(())
    }
}

/// Valid for as long as its [`Module`].
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    /// Whatever the plugin needs to launch it.
    pub handle: usize,
    /// The largest team that the kernel's registers and bounds allow.
    pub max_threads: u32,
    /// It may print into a buffer, which the wait after its launch has to flush.
    pub buffers_output: bool,
    /// Of each thread.
    pub registers: Option<u32>,
    pub resources: Option<KernelResources>,
}

/// What the metadata of an AMD kernel says that it uses.
#[derive(Clone, Copy, Debug)]
pub struct KernelResources {
    pub lds_bytes: u32,
    pub sgprs: u32,
    pub vgprs: u32,
    pub sgpr_spills: u32,
    pub vgpr_spills: u32,
}

/// Valid for as long as its [`Module`].
#[derive(Clone, Copy, Debug)]
pub struct Global {
    pub address: DeviceAddress,
    pub bytes: usize,
}
