//! Whose code an address is in.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ferry_process::dynamic_linker::{File, find_in_files, with_file_at};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// Or one of its libraries that offload.
    Program,
    Library,
    OpenMp,
    /// Ferry, a driver or the dynamic linker, whose memory no kernel uses.
    Runtime,
}

const RUNTIMES: [&str; 7] = [
    "libomptarget.",
    "ld-linux",
    "libcuda.",
    "libnvidia-",
    "libamdhip64.",
    "libamd_comgr.",
    "libhsa",
];
const OPENMP: [&str; 2] = ["libomp.", "libomp-"];

static PROGRAM: OnceLock<Range<usize>> = OnceLock::new();

/// A later one counts first.
static KNOWN: [OnceLock<(Range<usize>, Caller)>; 256] = [const { OnceLock::new() }; _];
static KNOWN_COUNT: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub fn program() -> &'static Range<usize> {
    PROGRAM.get_or_init(|| find_in_files(|file| Some(file.extent())).unwrap_or_default())
}

fn remember(file: &File<'_>, caller: Caller) -> Caller {
    KNOWN.get(KNOWN_COUNT.fetch_add(1, Relaxed)).map(|place| place.set((file.extent(), caller)));
    caller
}

pub fn add_library(address: usize) {
    if at(address) != Caller::Program {
        with_file_at(address, |file| remember(file, Caller::Program));
    }
}

#[inline]
pub fn at(address: usize) -> Caller {
    if program().contains(&address) { Caller::Program } else { in_library(address) }
}

fn in_library(address: usize) -> Caller {
    let mut known = KNOWN.iter().take(KNOWN_COUNT.load(Relaxed)).rev().filter_map(OnceLock::get);
    let by_name = |file: &File<'_>| {
        let name = file.name.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let is_among = |names: &[&str]| names.iter().any(|it| name.starts_with(it.as_bytes()));
        let caller = if is_among(&OPENMP) { Caller::OpenMp } else { Caller::Library };
        remember(file, if is_among(&RUNTIMES) { Caller::Runtime } else { caller })
    };
    let found = known.find(|(range, _)| range.contains(&address)).map(|it| it.1);
    found.or_else(|| with_file_at(address, by_name)).unwrap_or(Caller::Library)
}
