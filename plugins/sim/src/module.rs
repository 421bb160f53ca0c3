//! A compiled image, loaded into the process.

use std::collections::HashMap;
use std::ffi::CStr;
use std::os::fd::AsRawFd;
use std::sync::Arc;

use ferry_contract::{
    KERNEL_ENVIRONMENT_SUFFIX, KernelConfiguration, execution_mode, kernel_table,
};
use ferry_plugin_api::{DeviceAddress, Error, ErrorKind, Global, Kernel, Module, Result};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LOCAL, RTLD_NOW};

use crate::machine::Machine;
use crate::memory::Origin;
use crate::run::{self, Code, PinnedOutput, Routine, Shape, StackPool};
use ferry_sim_abi::{Entry, MANIFEST_SYMBOL, Manifest, Span, Symbol, SymbolKind};

pub struct LoadedModule {
    /// It holds the globals too, also in an image that has no routine.
    code: Arc<Code>,
    kernels: HashMap<String, (Routine, u32)>,
    /// Both in the order to run them.
    constructors: Vec<Routine>,
    destructors: Vec<Routine>,
}

fn cannot_load(error: &dyn std::error::Error) -> Error {
    let cause = error.source().unwrap_or(error);
    Error::new(ErrorKind::BadImage, format!("cannot load the compiled image: {cause}"))
}

impl LoadedModule {
    /// # Safety
    /// `object` came from [`crate::compile`], and its code is trusted.
    pub unsafe fn load(
        machine: &Arc<Machine>,
        object: &[u8],
        uses_host_memory: bool,
    ) -> Result<Self> {
        // A file of its own gives each load its own globals. The path has the process's number and
        // not `self`, so that it means the same to a debugger.
        let file = ferry_jit::file_in_memory("ferry-sim", object).map_err(|e| cannot_load(&e))?;
        let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
        // SAFETY: the system's libraries are fit to load, and the object has no initialisers. It
        // has a manifest, which lasts as long as the library, and so as long as `code`.
        let (library, manifest, symbols) = unsafe {
            // Compiled code calls into these, and its link named no library.
            for name in ["libm.so.6", "libgcc_s.so.1"] {
                Library::open(Some(name), RTLD_NOW | RTLD_GLOBAL)
                    .map_err(|e| cannot_load(&e))?
                    .into_raw();
            }
            let library =
                Library::open(Some(&path), RTLD_NOW | RTLD_LOCAL).map_err(|e| cannot_load(&e))?;
            let manifest =
                &**library.get::<*const Manifest>(MANIFEST_SYMBOL).map_err(|e| cannot_load(&e))?;
            (library, manifest, std::slice::from_raw_parts(manifest.symbols, manifest.symbol_count))
        };
        let of_kind = |kind| symbols.iter().filter(move |symbol| symbol.kind == kind);
        let mut functions: Vec<u64> = of_kind(SymbolKind::Function).map(|f| f.address).collect();
        functions.sort_unstable();
        let shared = symbols
            .iter()
            .filter(|it| matches!(it.kind, SymbolKind::Shared | SymbolKind::DynamicShared));
        let shared_sizes =
            shared.clone().map(|it| (it.kind == SymbolKind::Shared).then_some(it.size));
        let local_bytes =
            of_kind(SymbolKind::Local).map(|local| local.size).fold(0, u64::saturating_add);
        // SAFETY: every symbol has a name.
        let name =
            |symbol: &Symbol| unsafe { CStr::from_ptr(symbol.name) }.to_string_lossy().into_owned();
        let globals: HashMap<_, _> = of_kind(SymbolKind::Global)
            .map(|global| (name(global), Span { start: global.address, bytes: global.size }))
            .collect();
        let code = Arc::new(Code {
            machine: machine.clone(),
            path,
            bind: manifest.bind,
            shared_sizes: shared_sizes.collect(),
            shared_names: shared.map(name).collect(),
            reported: Default::default(),
            functions,
            uses_host_memory,
            stacks: StackPool::new(local_bytes, machine.stack_bytes),
            output: PinnedOutput::for_image(machine, &globals)?,
            globals,
            _library: library,
            _file: file,
        });
        let routine = |symbol: &Symbol| Routine {
            keeps_team_whole: is_spmd(&name(symbol), &code.globals),
            code: code.clone(),
            // SAFETY: this is used for the kinds of symbol whose address is an entry.
            entry: unsafe { std::mem::transmute::<u64, Entry>(symbol.address) },
        };
        let by_priority = |kind| {
            let mut symbols: Vec<_> = of_kind(kind).collect();
            symbols.sort_by_key(|symbol| symbol.size);
            symbols.into_iter().map(routine)
        };
        let module = Self {
            code: code.clone(),
            kernels: of_kind(SymbolKind::Kernel)
                .map(|kernel| (name(kernel), (routine(kernel), kernel.size as u32)))
                .collect(),
            constructors: by_priority(SymbolKind::Constructor).collect(),
            destructors: by_priority(SymbolKind::Destructor).rev().collect(),
        };
        for &span in code.globals.values().filter(|span| span.bytes > 0) {
            machine.memory.admit(span, Origin::Global);
        }
        Ok(module)
    }
}

fn is_spmd(kernel: &str, globals: &HashMap<String, Span>) -> bool {
    // SAFETY: the variable is loaded, and nothing writes it.
    let bytes = |span: &Span| unsafe {
        std::slice::from_raw_parts(span.start as *const u8, span.bytes as usize)
    };
    let configuration = match globals.get(&format!("{kernel}{KERNEL_ENVIRONMENT_SUFFIX}")) {
        Some(own) => KernelConfiguration::read(bytes(own)),
        None => {
            globals.get(kernel_table::SYMBOL).and_then(|it| kernel_table::find(bytes(it), kernel))
        }
    };
    configuration.is_some_and(|it| it.execution_mode & execution_mode::SPMD != 0)
}

fn missing(name: &str) -> Error {
    Error::new(ErrorKind::MissingSymbol, format!("the image has no `{name}`"))
}

impl Module for LoadedModule {
    fn kernel(&self, name: &str) -> Result<Kernel> {
        let (routine, max_threads) = self.kernels.get(name).ok_or_else(|| missing(name))?;
        Ok(Kernel {
            handle: std::ptr::from_ref(routine) as usize,
            max_threads: *max_threads,
            buffers_output: false,
            registers: None,
            resources: None,
        })
    }

    fn global(&self, name: &str) -> Result<Global> {
        let span = self.code.globals.get(name).ok_or_else(|| missing(name))?;
        Ok(Global { address: DeviceAddress(span.start), bytes: span.bytes as usize })
    }

    fn construct(&self) -> Result<()> {
        run_alone(&self.constructors)
    }

    fn destruct(&self) -> Result<()> {
        run_alone(&self.destructors)
    }
}

fn run_alone(routines: &[Routine]) -> Result<()> {
    let shape = Shape { teams: [1; 3], threads: [1; 3], shared_bytes: 0 };
    // SAFETY: constructors and destructors take no arguments.
    routines.iter().try_for_each(|routine| unsafe { run::run(routine, shape, &[]) })
}

impl Drop for LoadedModule {
    fn drop(&mut self) {
        for span in self.code.globals.values() {
            self.code.machine.memory.withdraw(span.start);
        }
    }
}
