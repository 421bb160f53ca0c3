//! Marks an image for NVIDIA's GPUs in which the size of some kernel's stack cannot be known.
//!
//! ```text
//! f() { f(); }    ->    @__ferry_has_open_stack
//! ```
//!
//! `nvlink` records that, and the host runtime then makes room. `ptxas` alone records too small a size.

use ferry_contract::OPEN_STACK_SYMBOL;
use petgraph::algo::is_cyclic_directed;

use crate::device::calls;
use crate::ir::{Linkage, Module, Opcode, Value, Visibility};
use crate::openmp::Gpu;

pub fn run(module: Module) {
    let is_open = |it: Value| {
        it.is_indirect_call() || it.is(Opcode::LLVMAlloca) && !it.operand(0).is_constant()
    };
    if Gpu::of(module) == Some(Gpu::Nvidia)
        && (module.instructions().any(is_open) || is_cyclic_directed(&calls::graph(module)))
    {
        let mark = module.add_variable(OPEN_STACK_SYMBOL, module.i32(1), 0);
        mark.export(Linkage::LLVMWeakODRLinkage, Visibility::LLVMHiddenVisibility);
    }
}
