//! Lets another file give a common block, or a tentative definition under `-fcommon`, its first value.
//!
//! ```text
//! @block = common global zeroinitializer  ->  weak
//! ```
//!
//! LLVM's link for NVIDIA's GPUs keeps the first that is not weak, and would drop a later `block data`.

use crate::ir::{Linkage, Module};

pub fn run(module: Module) {
    for variable in module.variables() {
        if variable.linkage() == Linkage::LLVMCommonLinkage {
            variable.export(Linkage::LLVMWeakAnyLinkage, variable.visibility());
        }
    }
}
