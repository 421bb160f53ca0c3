//! What an image defines, and what it says of its kernels.

mod bitcode;
mod machine_code;
mod ptx;

use std::collections::{HashMap, HashSet};
use std::mem::offset_of;

use ferry_contract::{KERNEL_ENVIRONMENT_SUFFIX, KernelConfiguration};

pub use self::bitcode::Definitions;
use crate::field;

#[derive(Default)]
pub struct Contents {
    symbols: HashSet<String>,
    kernels: HashMap<String, KernelFacts>,
}

/// Each kind of image tells only some.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KernelFacts {
    /// One of [`ferry_contract::execution_mode`].
    pub mode: u8,
    pub max_threads: Option<u32>,
    /// Each thread's own. AMD calls them vector registers.
    pub registers: Option<u32>,
    pub scalar_registers: Option<u32>,
    pub spilled_registers: Option<u32>,
    pub shared_bytes: Option<u64>,
    /// Also `None` if the kernel recurses, or calls through a pointer.
    pub stack_bytes: Option<u32>,
}

impl Contents {
    pub fn defines(&self, name: &str) -> bool {
        self.symbols.contains(name)
    }

    pub fn kernel(&self, name: &str) -> Option<KernelFacts> {
        self.defines(name).then(|| self.kernels.get(name).copied().unwrap_or_default())
    }

    fn facts(&mut self, kernel: &str) -> &mut KernelFacts {
        self.kernels.entry(kernel.into()).or_default()
    }

    /// `value` gives the symbol's first bytes, and is called only if they matter.
    fn define<V: AsRef<[u8]>>(&mut self, name: &str, value: impl FnOnce() -> Option<V>) {
        self.symbols.insert(name.into());
        let Some(kernel) = name.strip_suffix(KERNEL_ENVIRONMENT_SUFFIX) else { return };
        let Some(value) = value() else { return };
        let (value, facts) = (value.as_ref(), self.facts(kernel));
        [facts.mode] = field(value, offset_of!(KernelConfiguration, execution_mode)).unwrap_or([0]);
        let bound = field(value, offset_of!(KernelConfiguration, max_threads));
        facts.bound_threads(bound.map_or(0, i32::from_le_bytes).max(0) as u32);
    }
}

impl KernelFacts {
    /// Zero is no bound.
    fn bound_threads(&mut self, bound: u32) {
        self.max_threads = self.max_threads.into_iter().chain([bound]).filter(|&it| it > 0).min();
    }
}
