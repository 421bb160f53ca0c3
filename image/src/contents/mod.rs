//! What an image defines, and what it says of its kernels.

mod bitcode;
mod machine_code;
mod ptx;

use std::collections::{HashMap, HashSet};

use ferry_contract::{KERNEL_ENVIRONMENT_SUFFIX, KernelConfiguration, kernel_table};

pub use self::bitcode::Definitions;

#[derive(Default)]
pub struct Contents {
    symbols: HashSet<String>,
    kernels: HashMap<String, KernelFacts>,
    kernel_table: Vec<u8>,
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
        let mut facts = self.kernels.get(name).copied().unwrap_or_default();
        facts.configure(kernel_table::find(&self.kernel_table, name));
        self.defines(name).then_some(facts)
    }

    fn facts(&mut self, kernel: &str) -> &mut KernelFacts {
        self.kernels.entry(kernel.into()).or_default()
    }

    /// `value` gives the symbol's first bytes, and is called only if they matter.
    fn define<V: AsRef<[u8]>>(&mut self, name: &str, value: impl FnOnce() -> Option<V>) {
        let is_new = self.symbols.insert(name.into());
        if let Some(kernel) = name.strip_suffix(KERNEL_ENVIRONMENT_SUFFIX) {
            self.facts(kernel)
                .configure(value().and_then(|it| KernelConfiguration::read(it.as_ref())));
        } else if is_new && name == kernel_table::SYMBOL {
            self.kernel_table = value().map(|it| it.as_ref().to_vec()).unwrap_or_default();
        }
    }
}

impl KernelFacts {
    fn configure(&mut self, configuration: Option<KernelConfiguration>) {
        if let Some(KernelConfiguration { execution_mode, max_threads, .. }) = configuration {
            self.mode = execution_mode;
            self.bound_threads(max_threads.max(0) as u32);
        }
    }

    /// Zero is no bound.
    fn bound_threads(&mut self, bound: u32) {
        self.max_threads = self.max_threads.into_iter().chain([bound]).filter(|&it| it > 0).min();
    }
}
