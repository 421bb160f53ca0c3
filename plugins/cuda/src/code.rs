//! A cubin or PTX, loaded by the driver.

use std::collections::HashSet;
use std::ffi::{CStr, CString, c_void};
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;

use cudarc::driver::sys::{CUfunction_attribute, CUjit_option, CUmodule};
use ferry_plugin_api::{DeviceAddress, Error, ErrorKind, Global, Kernel, Module, Result};
use object::{Object, ObjectSymbol};

use crate::context::Context;
use crate::driver::{Driver, call, query};

pub struct Code {
    pub context: Arc<Context>,
    handle: CUmodule,
    prints: bool,
    /// A cubin's, which spare the driver a failed look-up: `compute-sanitizer` reports each.
    symbols: Option<HashSet<String>>,
}

// SAFETY: the driver lets any thread use a module.
unsafe impl Send for Code {}
// SAFETY: as above.
unsafe impl Sync for Code {}

impl Code {
    pub fn load_cubin(context: Arc<Context>, cubin: &[u8]) -> Result<Self> {
        let mut code = Self::load(context, cubin)?;
        code.symbols = object::File::parse(cubin).ok().map(|file| {
            file.symbols().filter_map(|symbol| Some(symbol.name().ok()?.to_owned())).collect()
        });
        Ok(code)
    }

    pub fn load_ptx(context: Arc<Context>, ptx: &[u8]) -> Result<Self> {
        Self::load(context, &[ptx, &[0]].concat())
    }

    /// `code` is a cubin, or PTX that ends in a zero byte.
    fn load(context: Arc<Context>, code: &[u8]) -> Result<Self> {
        let mut log = [0u8; 2048];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), (log.len() - 1) as *mut c_void];
        // SAFETY: the code is whole, and there is a value for each option.
        let loaded = context.with(|driver| unsafe {
            let code = code.as_ptr().cast();
            query!(driver, cuModuleLoadDataEx(code, 2, options.as_mut_ptr(), values.as_mut_ptr()))
        });
        let handle = loaded.map_err(|error| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            Error::new(error.kind, format!("{error}\n{log}").trim_end())
        })?;
        let imports = |name: &str| memchr::memmem::find(code, name.as_bytes()).is_some();
        let prints = imports("vprintf") || imports("__assertfail");
        Ok(Self { context, handle, prints, symbols: None })
    }

    fn look_up<T>(&self, name: &str, get: impl FnOnce(&Driver, &CStr) -> Result<T>) -> Result<T> {
        let missing = || Error::new(ErrorKind::MissingSymbol, format!("the image has no `{name}`"));
        if self.symbols.as_ref().is_some_and(|symbols| !symbols.contains(name)) {
            return Err(missing());
        }
        let c_name = CString::new(name).map_err(|_| missing())?;
        let found = self.context.with(|driver| get(driver, &c_name));
        found
            .map_err(|error| if error.kind == ErrorKind::MissingSymbol { missing() } else { error })
    }
}

impl Module for Code {
    fn kernel(&self, name: &str) -> Result<Kernel> {
        let bound = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
        let registers = CUfunction_attribute::CU_FUNC_ATTRIBUTE_NUM_REGS;
        // SAFETY: the module is loaded, and the name ends in a zero byte.
        self.look_up(name, |driver, name| unsafe {
            let function = query!(driver, cuModuleGetFunction(self.handle, name.as_ptr()))?;
            let max_threads = query!(driver, cuFuncGetAttribute(bound, function))? as u32;
            Ok(Kernel {
                handle: function as usize,
                max_threads,
                buffers_output: self.prints,
                registers: Some(query!(driver, cuFuncGetAttribute(registers, function))? as u32),
                resources: None,
            })
        })
    }

    fn global(&self, name: &str) -> Result<Global> {
        let mut bytes = 0;
        // SAFETY: the module is loaded, and the name ends in a zero byte.
        let address = self.look_up(name, |driver, name| unsafe {
            query!(driver, cuModuleGetGlobal_v2(&mut bytes, self.handle, name.as_ptr()))
        })?;
        Ok(Global { address: DeviceAddress(address), bytes })
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        self.context.unloaded_modules.fetch_add(1, Release);
        // SAFETY: no queued work uses the module. If the driver has shut down, it is gone already.
        let _ = self.context.with(|driver| unsafe { call!(driver, cuModuleUnload(self.handle)) });
    }
}
