//! A program's image: its code, and the constructors and destructors of its globals.

use std::sync::Arc;

use ferry_plugin_api::{Global, Kernel, Module, Result};

use crate::code::Code;
use crate::context::Context;
use crate::lifetime_kernels::{self, Phase};

pub struct CudaModule {
    code: Code,
    /// The symbols that hold the addresses of constructors and destructors.
    lifetime_symbols: Vec<String>,
}

impl CudaModule {
    pub fn load_cubin(context: Arc<Context>, cubin: &[u8]) -> Result<Self> {
        let lifetime_symbols = lifetime_kernels::symbols_of_cubin(cubin)?;
        Ok(Self { code: Code::load_cubin(context, cubin)?, lifetime_symbols })
    }

    pub fn load_ptx(context: Arc<Context>, ptx: &[u8]) -> Result<Self> {
        let lifetime_symbols = lifetime_kernels::symbols_of_ptx(ptx);
        Ok(Self { code: Code::load_ptx(context, ptx)?, lifetime_symbols })
    }
}

impl Module for CudaModule {
    fn kernel(&self, name: &str) -> Result<Kernel> {
        self.code.kernel(name)
    }

    fn global(&self, name: &str) -> Result<Global> {
        self.code.global(name)
    }

    fn construct(&self) -> Result<()> {
        lifetime_kernels::run(&self.code, Phase::CONSTRUCT, &self.lifetime_symbols)
    }

    fn destruct(&self) -> Result<()> {
        lifetime_kernels::run(&self.code, Phase::DESTRUCT, &self.lifetime_symbols)
    }
}
