//! An image's code, and its routines.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::sync::Arc;

use ferry_contract::{OUTPUT_SYMBOL, OUTPUT_USE_SYMBOL};
use ferry_kernel_output::Output;
use ferry_plugin_api::{Error, ErrorKind, FindingKind, MemoryKind, Result};
use ferry_sim_abi::{Bind, Entry, Span};
use libloading::os::unix::Library;
use parking_lot::Mutex;

use super::fiber::StackPool;
use crate::machine::Machine;
use crate::memory::Origin;

/// What running any of an image's routines needs.
pub struct Code {
    pub machine: Arc<Machine>,
    /// Where a debugger and the symbolizer can read the shared object.
    pub path: String,
    pub bind: Bind,
    /// The size of each team-shared variable. The launch chooses that of the one with `None`.
    pub shared_sizes: Vec<Option<u64>>,
    pub shared_names: Vec<String>,
    pub globals: HashMap<String, Span>,
    /// The pairs of instructions of which a finding has told.
    pub reported: Mutex<HashSet<(FindingKind, [u64; 2])>>,
    /// The addresses that an indirect call may have, sorted.
    pub functions: Vec<u64>,
    pub uses_host_memory: bool,
    pub stacks: StackPool,
    /// Where an image of Ferry 0.1.0 for AMD's GPUs prints.
    pub output: Option<PinnedOutput>,
    // The loader knows a library by its path, so it goes before its file's number is reused.
    pub _library: Library,
    pub _file: File,
}

impl Code {
    /// Prints what kernels have left in the image's ring. Says whether one has stopped itself.
    pub fn print_output(&self) -> bool {
        self.output.as_ref().is_some_and(|pinned| pinned.output.drain().is_err())
    }
}

pub struct PinnedOutput {
    machine: Arc<Machine>,
    start: u64,
    output: Output,
}

impl PinnedOutput {
    const ORIGIN: Origin = Origin::Allocated(MemoryKind::Pinned);

    /// Nothing for an image that never prints that way.
    pub fn for_image(
        machine: &Arc<Machine>,
        globals: &HashMap<String, Span>,
    ) -> Result<Option<Self>> {
        let prints = globals.keys().any(|name| name.starts_with(OUTPUT_USE_SYMBOL));
        let Some(pointer) = globals.get(OUTPUT_SYMBOL).filter(|it| prints && it.bytes == 8) else {
            return Ok(None);
        };
        let start =
            machine.memory.allocate(Output::BYTES as u64, Self::ORIGIN).ok_or_else(|| {
                Error::new(
                    ErrorKind::OutOfMemory,
                    "the machine has no room for the kernels' output",
                )
            })?;
        // SAFETY: the variable is loaded and has that size, and the new memory is freed with `self`.
        let output = unsafe {
            (pointer.start as *mut u64).write_unaligned(start);
            Output::new(start as *mut u8)
        };
        Ok(Some(Self { machine: machine.clone(), start, output }))
    }
}

impl Drop for PinnedOutput {
    fn drop(&mut self) {
        // SAFETY: the image goes with it, so no kernel is running.
        unsafe { self.machine.memory.free(self.start, Self::ORIGIN) };
    }
}

/// A kernel, a constructor or a destructor.
pub struct Routine {
    pub code: Arc<Code>,
    pub entry: Entry,
    /// Whether a barrier must not take a thread that has left for one that has arrived, as a GPU's
    /// does. The device runtime counts on that in Generic mode, and `ompx_bare` code may.
    pub keeps_team_whole: bool,
}
