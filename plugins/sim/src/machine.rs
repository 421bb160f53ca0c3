//! The simulated GPU's shape and state.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use ferry_plugin_api::{Finding, JitOptions, SimulationOptions};

use parking_lot::Mutex;

use crate::architecture::Architecture;
use crate::memory::Memory;

// The shape of the device does not follow the machine's cores, so a program gets the same grid,
// and with a seed the same order, on every machine.
pub const THREADS_PER_MULTIPROCESSOR: u32 = 1024;
const TEAMS_PER_MULTIPROCESSOR: u32 = 16;

pub fn teams_per_multiprocessor(threads: u32) -> u32 {
    (THREADS_PER_MULTIPROCESSOR / threads.max(1)).clamp(1, TEAMS_PER_MULTIPROCESSOR)
}

/// What a device shares with its modules.
pub struct Machine {
    pub architecture: &'static Architecture,
    pub jit: JitOptions,
    pub options: SimulationOptions,
    pub memory: Memory,
    pub stack_bytes: u64,
    pub cores: usize,
    pub started: std::time::Instant,
    pub has_stopped: OnceLock<&'static AtomicU64>,
    pub findings: Mutex<Vec<Finding>>,
}
