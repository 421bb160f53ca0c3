//! Decides when LLVM's OpenMP pass runs at the link, and what it sees.
//!
//! That pass makes Generic kernels SPMD, and moves shared locals to the stack. Left to itself it
//! runs three times, and compares each use of the runtime's state with all others in the image,
//! which takes quadratic time. So it runs once with that state hidden, and once when it is folded.

use std::ffi::CStr;

use crate::device::repair::local_tables;
use crate::ir::{Linkage, Module, Passes, Value, Visibility};
use crate::runtime;

const PASS: &str = "openmp-opt-postlink";

/// The pass does nothing to a module without the first.
const FLAG: &CStr = c"openmp";
const HIDDEN_FLAG: &CStr = c"ferry-hidden-openmp";

/// Drops what the image does not need of the runtime, but for what a later pass may call.
pub fn hold_runtime(module: Module, passes: Passes) {
    module.pin(&runtime::called_by_passes(module));
    passes.run(module, "globaldce");
}

pub fn release_runtime(module: Module, passes: Passes) {
    module.unpin(&runtime::called_by_passes(module));
    passes.run(module, "globaldce");
}

/// Without LTO, each object keeps a copy of what it uses.
pub fn release_copy_of_runtime(module: Module, passes: Passes) {
    runtime::called_by_passes(module).into_iter().for_each(Value::make_local);
    release_runtime(module, passes);
}

/// Runs the pass on what it can know of team-shared variables, which is nothing if others may use them.
fn run_blindly(module: Module, passes: Passes) {
    let is_state = |it: &Value| it.is_local() && runtime::is_state(*it);
    let state = Vec::from_iter(module.variables().into_iter().filter(is_state));
    for variable in &state {
        variable.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMHiddenVisibility);
    }
    passes.run(module, PASS);
    state.into_iter().for_each(Value::make_local);
    local_tables::run(module);
}

pub fn settle_modes(module: Module, passes: Passes) {
    run_blindly(module, passes);
}

pub fn run_for_the_last_time(module: Module, passes: Passes) {
    run_blindly(module, passes);
    module.rename_flag(FLAG, HIDDEN_FLAG);
}

pub fn restore_flags(module: Module) {
    module.rename_flag(HIDDEN_FLAG, FLAG);
}
