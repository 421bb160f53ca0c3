//! Keeps a device's standard streams its own under `requires unified_shared_memory`.
//!
//! ```text
//! std::cout << x    load _ZSt4cout_decl_tgt_ref_ptr  ->  _ZSt4cout
//! ```
//!
//! clang reaches each `declare target` variable through a pointer to the host's, and those streams
//! lead on into the host's library.

use ferry_contract::call::CXX_STREAMS;

use crate::ir::{Module, Opcode};
use crate::openmp::{Gpu, POINTER_SUFFIX};

pub fn run(module: Module) {
    let space = Gpu::of(module).map_or(0, Gpu::global_space);
    for name in CXX_STREAMS.into_iter().chain(["stdout", "stderr"]) {
        let Some(pointer) = module.variable(&format!("{name}{POINTER_SUFFIX}")) else { continue };
        let declare = || module.declare_variable(name, module.int(8), space);
        let stream = module.variable(name).unwrap_or_else(declare);
        for load in pointer.users_through_casts().into_iter().filter(|it| it.is(Opcode::LLVMLoad)) {
            load.replace_with(stream.in_space(load.ty()));
        }
    }
}
