//! A stand-in for `libamdhip64.so`, for testing the plugin with no AMD GPU.
//!
//! - It is ROCm 5.2, 6.3 or 7.0, by the name under which it is opened.
//! - It returns the error that HIP returns. Where HIP would abort, hang or read stray memory, it
//!   prints the rule that was broken, and aborts.
//! - It is as late as HIP may be: no work starts before someone waits for its stream.
//! - It holds each launch against the code object's metadata, which `llvm-readelf` reads for it.
//! - It cannot run AMD's machine code. The simulator runs a *twin*: the same source, as bitcode.
//!
//! | Variable | Is |
//! |---|---|
//! | `HIP_STAND_IN_TWIN` | The twin's file |
//! | `HIP_STAND_IN_GPUS` | Target IDs with commas between. Two gfx90a by default |
//! | `HIP_STAND_IN_TRACE` | If set, each launch is described on standard error |

#![allow(non_snake_case, non_upper_case_globals)]

mod devices;
mod memory;
mod metadata;
mod modules;
mod streams;

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ferry_image::Code;
use ferry_plugin_amdgpu::sys::*;
use ferry_plugin_api::{Device, DeviceOptions, JitOptions};

const hipErrorInvalidConfiguration: hipError_t = 9;
const hipErrorInvalidPitchValue: hipError_t = 12;
const hipErrorInvalidDevice: hipError_t = 101;
const hipErrorInvalidHandle: hipError_t = 400;

type Outcome<T = ()> = Result<T, hipError_t>;

fn require(holds: bool, otherwise: hipError_t) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise) }
}

macro_rules! rule {
    ($holds:expr, $($text:tt)*) => {
        if !$holds {
            eprintln!("HIP stand-in: {}", format_args!($($text)*));
            std::process::abort();
        }
    };
}

/// Exports each function, which returns an [`Outcome`] here and a `hipError_t` to its caller.
macro_rules! api {
    ($(fn $name:ident($($parameter:ident: $kind:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $kind),*) -> hipError_t {
            let run = |()| -> $crate::Outcome { $body; Ok(()) };
            $crate::enter(stringify!($name)).and_then(run).err().unwrap_or(hipSuccess)
        }
    )*};
}
use {api, rule};

struct Machine {
    version: i32,
    gpus: Vec<String>,
    jit: JitOptions,
    twin: Vec<u8>,
    /// Runs the kernels of every GPU.
    simulator: Box<dyn Device>,
}

static MACHINE: LazyLock<Machine> = LazyLock::new(|| {
    let gpus = std::env::var("HIP_STAND_IN_GPUS");
    let gpus = gpus.as_deref().unwrap_or("gfx90a:sramecc+:xnack-,gfx90a:sramecc+:xnack-");
    let twin = std::env::var_os("HIP_STAND_IN_TWIN");
    let twin = twin.map(|file| std::fs::read(file).expect("a twin")).unwrap_or_default();
    let llvm_folder = std::env::var_os("FERRY_LLVM_BIN").map(Into::into);
    let library_folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../build/stage/lib").into();
    let jit = JitOptions { llvm_folder, library_folder, ..JitOptions::default() };
    let plugin = ferry_plugin_sim::start().expect("the simulator starts");
    let code = Code::identify(&twin);
    let index = plugin.devices().iter().position(|info| code.runs_on(info.target));
    let options = DeviceOptions { jit: jit.clone(), ..DeviceOptions::default() };
    Machine {
        version: match own_name().chars().last() {
            Some('5') => 50_221_153,
            Some('6') => 60_342_134,
            _ => 70_051_831,
        },
        gpus: gpus.split_terminator(',').map(String::from).collect(),
        simulator: plugin.open(index.unwrap_or(0), &options).expect("the simulator opens"),
        jit,
        twin,
    }
});

fn is_rocm_5() -> bool {
    MACHINE.version < 60_000_000
}

fn is_rocm_7() -> bool {
    MACHINE.version >= 70_000_000
}

fn own_name() -> String {
    // SAFETY: zeros are a `Dl_info`, and an address in this library has a file's name.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(own_name as *const _, &mut found);
        CStr::from_ptr(found.dli_fname).to_string_lossy().into_owned()
    }
}

thread_local!(static CURRENT: Cell<c_int> = const { Cell::new(0) });

static HAS_SHUT_DOWN: AtomicBool = AtomicBool::new(false);

/// HIP shuts down in the destructor of a static object.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_OPENING: extern "C" fn() = {
    extern "C" fn shut_down() {
        HAS_SHUT_DOWN.store(true, Relaxed);
    }
    extern "C" fn on_opening() {
        // SAFETY: the library is never closed.
        unsafe { libc::atexit(shut_down) };
    }
    on_opening
};

fn enter(function: &str) -> Outcome {
    rule!(!HAS_SHUT_DOWN.load(Relaxed), "{function} was called after HIP had shut down");
    match function {
        _ if !MACHINE.gpus.is_empty() => Ok(()),
        "hipInit" if is_rocm_5() => Err(hipErrorInvalidDevice),
        _ => Err(hipErrorNoDevice),
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(_status: hipError_t) -> *const c_char {
    c"hipErrorOfTheStandIn".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(_status: hipError_t) -> *const c_char {
    c"refused".as_ptr()
}
