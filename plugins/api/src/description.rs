//! What a device is, and what it can do.

use std::fmt;

use crate::TargetId;

/// The code that a device runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Shared objects for the processor that Ferry runs on.
    Cpu,
    /// An NVIDIA GPU, by its compute capability: 90 for `sm_90`.
    Nvptx {
        capability: u32,
    },
    Amdgpu(TargetId),
    /// The simulator, which runs bitcode for NVIDIA GPUs.
    SimulatedNvptx,
    /// The simulator, which runs bitcode for the AMD GPUs that have this many lanes.
    SimulatedAmdgpu {
        lanes: u32,
    },
}

impl Target {
    pub const SIMULATED: [Self; 3] = [
        Self::SimulatedNvptx,
        Self::SimulatedAmdgpu { lanes: 64 },
        Self::SimulatedAmdgpu { lanes: 32 },
    ];

    pub fn is_simulated(self) -> bool {
        matches!(self, Self::SimulatedNvptx | Self::SimulatedAmdgpu { .. })
    }
}

/// The name that `ferry cc --for` takes.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("host"),
            Self::Nvptx { capability } => write!(f, "sm_{capability}"),
            Self::Amdgpu(id) => id.fmt(f),
            Self::SimulatedNvptx => f.write_str("sim"),
            Self::SimulatedAmdgpu { lanes: 64 } => f.write_str("sim-amdgpu"),
            Self::SimulatedAmdgpu { lanes } => write!(f, "sim-amdgpu{lanes}"),
        }
    }
}

/// What is known of a device without starting it.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    pub name: String,
    /// Differs between the devices of a machine, and stays the same between runs.
    pub uid: String,
    pub target: Target,
    pub memory_bytes: u64,
    pub capabilities: Capabilities,
}

#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    pub warp_size: u32,
    pub max_threads_per_team: u32,
    pub max_teams: u32,
    pub multiprocessors: u32,
    pub max_threads_per_multiprocessor: u32,
    /// Ticks a second of the clock that kernels read.
    pub clock_frequency: u64,
    /// Kernels can use any of the process's memory, as `requires unified_shared_memory` needs.
    pub reaches_pageable_memory: bool,
    /// Its memory is the process's, and a kernel is one call, which starts its own teams and threads.
    /// Any other device works beside the host, and each copy to it has a fixed cost.
    pub is_the_host: bool,
    /// The driver gives kernels a `malloc`.
    pub has_own_heap: bool,
    /// It stops a kernel that leaves an allocation, so each should be one of the driver's own.
    pub checks_bounds: bool,
}
