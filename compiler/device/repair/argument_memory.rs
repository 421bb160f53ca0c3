//! Keeps the calls of a function that writes only through its parameters.
//!
//! ```text
//! void set(int *p) { *p = 1; }    set(&global)    memory(argmem: write)    ->    memory(write)
//! ```
//!
//! LLVM's OpenMP pass puts the global in the parameter's place, and leaves the attribute. The function
//! then seems to write nothing, and its call goes. The optimiser finds the true effects again later.

use crate::ir::Module;

/// The attribute has two bits for each kind of memory. These are the places of two kinds.
const ARGUMENTS: u32 = 0;
const OTHER: u32 = 6;

pub fn run(module: Module) {
    for function in module.defined_functions().into_iter().filter(|it| it.is_local()) {
        if let Some(effects) = function.number_attribute("memory") {
            let widened = effects | (effects >> ARGUMENTS & 3) << OTHER;
            function.set_attribute("memory", &widened.to_string());
        }
    }
}
