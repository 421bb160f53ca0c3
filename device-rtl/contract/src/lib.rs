//! The memory that the host runtime and a device runtime both touch.
//!
//! A program built for LLVM's runtime carries LLVM's device runtime and still runs on Ferry, so
//! these layouts are LLVM's. A program built for Ferry carries the device runtime of the release
//! that built it, so a layout here never changes: what is new gets a symbol of its own.

#![no_std]

pub mod ahead;
pub mod batches;
pub mod call;
pub mod channel;
pub mod format;
pub mod kernel_table;
pub mod last_words;
pub mod lending;
pub mod llvm;
pub mod map_type;
pub mod output;

pub use output::{OUTPUT_SYMBOL, OUTPUT_USE_SYMBOL};

/// A `u32` that only Ferry's device runtime defines. It holds [`RUNTIME_VERSION`].
pub const RUNTIME_VERSION_SYMBOL: &str = "__ferry_rtl_version";
pub const RUNTIME_VERSION: u32 = 1;

/// What a lock or a `critical` holds while it is set. The simulator knows them by it.
pub const HELD_LOCK: u32 = u32::from_le_bytes(*b"held");

/// Marks bitcode that was built `--for sim`. Without the second too, it is for the simulator alone.
/// Each is a `u32` that holds [`MARK_VERSION`].
pub const FOR_SIMULATOR_SYMBOL: &str = "__ferry_for_sim";
pub const FOR_GPU_SYMBOL: &str = "__ferry_for_gpu";
pub const MARK_VERSION: u32 = 1;

/// `ferry` sets this environment variable for flang, to CUDA's math library. The stage links it.
pub const LIBDEVICE_VARIABLE: &str = "FERRY_INTERNAL_LIBDEVICE";

/// It sets this one for `--no-tuning`, since flang has no option that marks functions.
pub const UNTUNED_VARIABLE: &str = "FERRY_INTERNAL_UNTUNED";

/// PTX that has this variable must go through `nvlink`, which marks its stacks as unmeasured.
pub const OPEN_STACK_SYMBOL: &str = "__ferry_has_open_stack";

/// The attribute of functions that the stage is not to tune.
pub const UNTUNED: &str = "ferry-untuned";

/// These bytes come just before each function by which a program passes `malloc` and its like to Ferry.
pub const HEAP_PREFIX: [u8; 16] = *b"ferry heap 1\0\0\0\0";

/// The stage sets this bit in the last argument of a loop of flang's, after which no thread waits.
pub const WITHOUT_BARRIER: u8 = 2;

/// The stage sets this bit in a loop's schedule, so that the threads of all teams share the loop.
pub const ACROSS_TEAMS: u32 = 1 << 16;

/// LLVM's device runtime calls the host through this.
pub const RPC_CLIENT_SYMBOL: &str = "__llvm_rpc_client";

/// A [`DeviceEnvironment`]. An image that never reads it may lack it.
pub const DEVICE_ENVIRONMENT_SYMBOL: &str = "__omp_rtl_device_environment";

/// A `u64` of nanoseconds since 1970, from which a clock that tells the date counts for `omp_get_wtime`.
pub const CLOCK_START_SYMBOL: &str = "__ferry_clock_start";

/// Follows a kernel's name to give the name of its [`KernelEnvironment`].
pub const KERNEL_ENVIRONMENT_SUFFIX: &str = "_kernel_environment";

/// Written by the host, once, when it loads an image.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceEnvironment {
    /// The bits of `LIBOMPTARGET_DEVICE_RTL_DEBUG`.
    pub debug_kind: u32,
    pub device_count: u32,
    pub device_number: u32,
    /// `LIBOMPTARGET_SHARED_MEMORY_SIZE`.
    pub dynamic_shared_bytes: u32,
    /// Ticks a second of the clock behind `omp_get_wtime`.
    pub clock_frequency: u64,
    /// The device address of an array of [`IndirectCall`], sorted by `host`.
    pub indirect_calls: u64,
    pub indirect_call_count: u64,
    /// How many warps the device can hold at once.
    pub resident_warps: u64,
}

/// A `declare target indirect` function, or a word of a table of virtual functions, by its address
/// on each side.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndirectCall {
    pub host: u64,
    pub device: u64,
}

/// The values of [`KernelConfiguration::execution_mode`].
pub mod execution_mode {
    pub const BARE: u8 = 0;
    pub const GENERIC: u8 = 1;
    pub const SPMD: u8 = 2;
    /// Written as a generic kernel, and made SPMD by the optimiser.
    pub const GENERIC_SPMD: u8 = 3;

    /// As LLVM prints it.
    #[inline]
    pub fn name(mode: u8) -> &'static str {
        match mode {
            BARE => "BARE",
            GENERIC => "Generic",
            GENERIC_SPMD => "Generic-SPMD",
            _ => "SPMD",
        }
    }
}

/// What the compiler knows of one kernel. A bound of zero or less is no bound.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct KernelConfiguration {
    pub uses_generic_state_machine: u8,
    pub may_nest_parallelism: u8,
    pub execution_mode: u8,
    pub min_threads: i32,
    pub max_threads: i32,
    pub min_teams: i32,
    pub max_teams: i32,
    /// The bytes that one team adds to a reduction across teams.
    pub reduction_record_bytes: i32,
    /// How many such records LLVM's device runtime needs, whatever the number of teams.
    pub reduction_record_count: i32,
}

impl KernelConfiguration {
    /// From the start of a kernel's environment.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let bytes: &[u8; size_of::<Self>()] = bytes.first_chunk()?;
        // SAFETY: there are enough bytes, and any are a configuration.
        Some(unsafe { bytes.as_ptr().cast::<Self>().read_unaligned() })
    }
}

/// Emitted by the compiler beside each kernel.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct KernelEnvironment {
    pub configuration: KernelConfiguration,
    pub source_location: u64,
    pub dynamic_environment: u64,
}

/// One of a kernel's arguments points to this if the kernel reduces across teams.
///
/// It belongs to the launch. The counters are zero when the kernel starts and the kernel leaves
/// them zero, so the host can use it again with no copy.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct LaunchEnvironment {
    pub reduction_counters: [u32; 2],
    /// For Ferry's device runtime, room for one record for each team of the launch.
    pub reduction_records: u64,
}

/// What LLVM's own device runtime takes instead, if its [`llvm::Convention`] says so. A kernel with
/// dynamic shared memory gets one too.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct SizedLaunchEnvironment {
    pub reduction_records: u64,
    pub shared_memory_elsewhere: u64,
    pub finished_teams: u32,
    pub shared_bytes: u32,
    pub shared_memory_fallback: u64,
}

impl SizedLaunchEnvironment {
    /// The argument of a kernel that needs none.
    pub const ABSENT: u64 = !0;
}

/// A [`HeapEnvironment`]. Only Ferry's device runtime has one.
pub const HEAP_ENVIRONMENT_SYMBOL: &str = "__ferry_heap";

/// An image in which no symbol's name starts with this, local ones included, never allocates.
pub const HEAP_USE_SYMBOL: &str = "__ferry_heap_cursors";

/// The memory behind `malloc` in kernels. Written by the host, once, when it loads an image.
///
/// All of a device's images may be given the same, so that one can free what another allocated.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct HeapEnvironment {
    /// The device address of a `u64` for each page, which the host sets to zero.
    pub page_states: u64,
    /// The device address of the first page, a multiple of [`HeapEnvironment::PAGE_BYTES`].
    pub pages: u64,
    pub page_count: u64,
}

impl HeapEnvironment {
    pub const PAGE_BYTES: usize = 2048;
}

/// The address and the size of what LLVM 19's device runtime allocates from, where the driver has no
/// heap for kernels.
pub const LLVM_POOL_SYMBOL: &str = "__omp_rtl_device_memory_pool";
