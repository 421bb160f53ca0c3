//! Lets `ptxas` spend registers on a kernel whose inner loop is mostly single-precision arithmetic.
//!
//! ```text
//! .maxntid 128    ->    .maxntid 128  .minnctapersm 1
//! ```
//!
//! Left to itself it saves registers so that more teams fit, which hides the wait for memory. Such a
//! loop gains more from having many of its own instructions under way.

use crate::ir::{Block, Module, Opcode, Value};
use crate::openmp::Gpu;

const GLOBAL_SPACE: u32 = 1;

const FEWEST_OPERATIONS: usize = 32;
const OPERATIONS_FOR_EACH_LOAD: usize = 4;

pub fn run(module: Module) {
    if Gpu::of(module) != Some(Gpu::Nvidia) {
        return;
    }
    let is_open = |it: &Value| it.is_kernel() && it.attribute("nvvm.minctasm").is_none();
    for kernel in module.defined_functions().into_iter().filter(is_open) {
        if kernel.blocks().into_iter().any(is_loop_of_arithmetic) {
            kernel.set_attribute("nvvm.minctasm", "1");
        }
    }
}

fn is_loop_of_arithmetic(block: Block) -> bool {
    let code = if block.successors().contains(&block) { block.instructions() } else { Vec::new() };
    let is_arithmetic = |it: &&Value| {
        it.ty().float_bits() == Some(32) && !it.is(Opcode::LLVMPHI) && !it.is(Opcode::LLVMLoad)
    };
    let operations = code.iter().filter(is_arithmetic).count();
    let loads = code.iter().filter(|it| it.is(Opcode::LLVMLoad)).count();
    let writes_results = code
        .iter()
        .any(|it| it.is(Opcode::LLVMStore) && it.operand(1).ty().address_space() == GLOBAL_SPACE);
    operations >= FEWEST_OPERATIONS.max(OPERATIONS_FOR_EACH_LOAD * loads) && !writes_results
}
