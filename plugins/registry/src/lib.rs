//! The one list of plugins, for the runtime, the `ferry` command and the plugin suite.

use std::fmt;
use std::str::FromStr;

use ferry_image::{Code, Gpu};
use ferry_plugin_api::{Plugin, Result, Target};

pub use ferry_plugin_host::DEVICE_COUNT as HOST_DEVICE_COUNT;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PluginKind {
    Cuda,
    Amdgpu,
    Sim,
    Host,
}

impl PluginKind {
    /// In the order that their devices are numbered, so that device 0 runs a GPU's code if any does.
    pub const ALL: [Self; 4] = [Self::Cuda, Self::Amdgpu, Self::Sim, Self::Host];

    /// As `ferry run --on` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Amdgpu => "amdgpu",
            Self::Sim => "sim",
            Self::Host => "host",
        }
    }

    /// Whether to look for a device of this kind, when the user has not chosen one.
    pub fn may_run(self, code: &Code) -> bool {
        match self {
            Self::Cuda => {
                matches!(
                    code,
                    Code::Cubin(_)
                        | Code::Ptx(_)
                        | Code::Bitcode { gpu: Gpu::Nvidia(_), for_gpu: true, .. }
                )
            }
            Self::Amdgpu => matches!(code, Code::AmdCodeObject(_)),
            Self::Sim => matches!(code, Code::Bitcode { for_simulator: true, .. }),
            Self::Host => code.runs_on(Target::Cpu),
        }
    }

    /// A GPU's driver refuses a child of the process that started it.
    pub fn survives_fork(self) -> bool {
        matches!(self, Self::Sim | Self::Host)
    }

    pub fn may_lack_pageable_memory(self) -> bool {
        matches!(self, Self::Cuda | Self::Amdgpu)
    }

    /// For a device whose kernels cannot use pageable memory.
    pub fn unified_memory_advice(self) -> &'static str {
        match self {
            Self::Amdgpu => "Other memory needs HSA_XNACK=1, on a GPU that has xnack.",
            _ => "Other memory needs a driver with HMM or ATS.",
        }
    }

    /// What cannot wait for [`PluginKind::start`], in a program that has code for this kind.
    pub fn anticipate(self) {
        match self {
            Self::Cuda => ferry_plugin_cuda::postpone_shutdown(),
            Self::Amdgpu => ferry_plugin_amdgpu::postpone_shutdown(),
            Self::Sim | Self::Host => {}
        }
    }

    pub fn start(self) -> Result<Box<dyn Plugin>> {
        match self {
            Self::Cuda => ferry_plugin_cuda::start(),
            Self::Amdgpu => ferry_plugin_amdgpu::start(),
            Self::Sim => ferry_plugin_sim::start(),
            Self::Host => ferry_plugin_host::start(),
        }
    }
}

impl fmt::Display for PluginKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for PluginKind {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let found =
            Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| format!("expected one of {}", Self::ALL.map(Self::name).join(", ")))
    }
}
