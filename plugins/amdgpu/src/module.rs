//! A code object, loaded by HIP.

use std::collections::{HashMap, HashSet};
use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ferry_contract::{OUTPUT_SYMBOL, OUTPUT_USE_SYMBOL};
use ferry_image::{CodeObject, KernelMetadata};
use ferry_plugin_api::{
    DeviceAddress, Error, ErrorKind, Global, Kernel, Launch, Module, Place, Processor, Queue,
    Result,
};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSymbol, SymbolKind};

use crate::function::Function;
use crate::gpu::Gpu;
use crate::hip::{call, query};
use crate::printer::Printer;
use crate::queue::AmdQueue;
use crate::sys::*;

/// LLVM adds these kernels to an image with constructors or destructors.
const CONSTRUCT: &str = "amdgcn.device.init";
const DESTRUCT: &str = "amdgcn.device.fini";

/// The first ROCm that loads version 6 of the format, which is clang 22's own choice.
const FIRST_FOR_VERSION_6: (i32, i32) = (6, 2);

/// Up to 6.3, HIP looks an image's processor up in a table that has only real ones.
const FIRST_FOR_GENERIC_CODE: (i32, i32) = (6, 4);

pub struct AmdModule {
    gpu: Arc<Gpu>,
    handle: hipModule_t,
    /// HIP goes on reading the image that it was given.
    image: Vec<u8>,
    functions: HashMap<String, Function>,
    /// HIP aborts when it is asked for a variable that the image does not export.
    variables: HashSet<String>,
    /// Of the kernels whose stack the compiler could measure only in part, the largest such part.
    pub largest_unmeasured_stack: Option<u32>,
}

// SAFETY: HIP lets any thread use a module.
unsafe impl Send for AmdModule {}
// SAFETY: as above.
unsafe impl Sync for AmdModule {}

fn bad_image(cause: impl ToString) -> Error {
    Error::new(ErrorKind::BadImage, cause.to_string())
}

fn missing(name: &str) -> Error {
    Error::new(ErrorKind::MissingSymbol, format!("the image has no `{name}`"))
}

/// A copy in which no kernel is of the kind `init` or `fini`. HIP would run those as it loads the
/// image, before the heap, the output and the device's description are there for them.
fn without_lifetime_marks(image: &[u8], code: &CodeObject<'_>) -> Vec<u8> {
    let mut copy = image.to_vec();
    for kernel in code.kernels.iter().filter(|kernel| matches!(kernel.kind, "init" | "fini")) {
        let offset = kernel.kind.as_ptr().addr() - image.as_ptr().addr();
        copy[offset..][..kernel.kind.len()].copy_from_slice(b"none");
    }
    copy
}

fn exported_variables(image: &[u8]) -> Result<HashSet<String>> {
    let file = ElfFile64::<LittleEndian>::parse(image).map_err(bad_image)?;
    let symbols = file.dynamic_symbols();
    let variables = symbols.filter(|it| it.kind() == SymbolKind::Data && it.is_definition());
    Ok(variables.filter_map(|symbol| Some(symbol.name().ok()?.to_owned())).collect())
}

impl AmdModule {
    pub fn load(gpu: Arc<Gpu>, bytes: &[u8]) -> Result<Self> {
        let code = CodeObject::parse(bytes).map_err(bad_image)?;
        let (major, minor) = gpu.hip.version()?;
        let is_generic = matches!(code.target.processor, Processor::Generic { .. });
        if is_generic && (major, minor) < FIRST_FOR_GENERIC_CODE {
            return Err(bad_image(format!(
                "ROCm {major}.{minor} loads no code for a generic architecture. Rebuild it for the \
                 GPU's own, which `ferry devices` gives"
            )));
        }
        if code.version >= 6 && (major, minor) < FIRST_FOR_VERSION_6 {
            return Err(bad_image(format!(
                "it is a code object of version {}, and ROCm {major}.{minor} loads up to 5. Rebuild \
                 it with -mcode-object-version=5",
                code.version
            )));
        }
        let variables = exported_variables(bytes)?;
        let prints = variables.contains(OUTPUT_SYMBOL)
            && memchr::memmem::find(bytes, OUTPUT_USE_SYMBOL.as_bytes()).is_some();
        let printer = prints.then(|| Printer::new(gpu.clone()).map(Arc::new)).transpose()?;
        let function = |it: &KernelMetadata<'_>| {
            (it.name.into(), Function::new(it, (major, minor), printer.clone()))
        };
        let unmeasured = code.kernels.iter().filter(|kernel| kernel.has_unmeasured_stack);

        let image = without_lifetime_marks(bytes, &code);
        // SAFETY: the image is whole, and is kept until the module is unloaded.
        let handle =
            gpu.with(|hip| unsafe { query!(hip, hipModuleLoadData(image.as_ptr().cast())) });
        let module = Self {
            handle: handle.map_err(|cause| {
                let message = format!("ROCm {major}.{minor} refuses it: {cause}");
                Error::new(cause.kind, message)
            })?,
            gpu,
            image,
            functions: code.kernels.iter().map(function).collect(),
            variables,
            largest_unmeasured_stack: unmeasured.map(|kernel| kernel.stack_bytes).max(),
        };
        printer.map_or(Ok(()), |printer| module.set(OUTPUT_SYMBOL, printer.address))?;
        Ok(module)
    }

    fn set(&self, name: &str, mut word: u64) -> Result<()> {
        let (global, mut queue) = (self.global(name)?, AmdQueue::new(self.gpu.clone())?);
        let (from, bytes) =
            (Place::Host((&raw mut word).cast()), global.bytes.min(size_of::<u64>()));
        // SAFETY: both have that many bytes, and `word` outlives the wait.
        unsafe { queue.copy(Place::Device(global.address), from, bytes) }?;
        queue.wait()
    }

    fn run_if_present(&self, name: &str) -> Result<()> {
        if !self.functions.contains_key(name) {
            return Ok(());
        }
        let (kernel, mut queue) = (&self.kernel(name)?, AmdQueue::new(self.gpu.clone())?);
        let alone =
            Launch { kernel, teams: [1; 3], threads: [1; 3], shared_bytes: 0, arguments: &[] };
        // SAFETY: these kernels take no arguments.
        unsafe { queue.launch(&alone) }?;
        queue.wait()
    }
}

impl Module for AmdModule {
    fn kernel(&self, name: &str) -> Result<Kernel> {
        let function = self.functions.get(name).ok_or_else(|| missing(name))?;
        if !function.takes_only_words() {
            let message = format!("`{name}` takes more than pointers and integers");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let c_name = CString::new(name).map_err(|_| missing(name))?;
        // SAFETY: the module is loaded on the current GPU.
        let handle = self.gpu.with(|hip| unsafe {
            query!(hip, hipModuleGetFunction(self.handle, c_name.as_ptr()))
        })?;
        function.handle.store(handle, Relaxed);
        Ok(Kernel {
            handle: std::ptr::from_ref(function) as usize,
            max_threads: function.max_threads,
            buffers_output: function.printer.is_some(),
            registers: Some(function.resources.vgprs),
            resources: Some(function.resources),
        })
    }

    fn global(&self, name: &str) -> Result<Global> {
        let c_name = CString::new(name).ok().filter(|_| self.variables.contains(name));
        let (c_name, mut bytes) = (c_name.ok_or_else(|| missing(name))?, 0);
        // SAFETY: the module is loaded on the current GPU.
        let start = self.gpu.with(|hip| unsafe {
            query!(hip, hipModuleGetGlobal(&mut bytes, self.handle, c_name.as_ptr()))
        })?;
        Ok(Global { address: DeviceAddress(start as u64), bytes })
    }

    fn construct(&self) -> Result<()> {
        self.run_if_present(CONSTRUCT)
    }

    fn destruct(&self) -> Result<()> {
        self.run_if_present(DESTRUCT)
    }
}

impl Drop for AmdModule {
    fn drop(&mut self) {
        // SAFETY: no queued work uses the module.
        let unloaded = self.gpu.with(|hip| unsafe { call!(hip, hipModuleUnload(self.handle)) });
        if unloaded.is_err() {
            std::mem::forget(std::mem::take(&mut self.image));
        }
    }
}
