//! Decides when LLVM's OpenMP pass runs, and what it sees.
//!
//! That pass makes Generic kernels SPMD, and moves shared locals to the stack. At the link it would
//! run three times, and compare each use of the runtime's state with all others in the image,
//! which takes quadratic time. So it runs once with that state hidden, and once when it is folded.

use std::ffi::CStr;

use crate::device::repair::{argument_memory, local_tables};
use crate::ir::{Linkage, Module, Passes, Value, Visibility};
use crate::openmp::Side;
use crate::openmp::locals::ALLOCATE;
use crate::openmp::mapping::LAUNCH;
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
    argument_memory::run(module);
    passes.run(module, PASS);
    state.into_iter().for_each(Value::make_local);
    local_tables::run(module);
}

/// The pass knows the `__kmpc_` functions by name. Looking into them, it would join what it has
/// learnt of each caller with all the others.
pub fn settle_modes(module: Module, passes: Passes) {
    let is_known = |it: &Value| runtime::owns(*it) && it.name().starts_with("__");
    let known = Vec::from_iter(module.defined_functions().into_iter().filter(is_known));
    module.pin(&known);
    known.iter().for_each(|function| function.mark(&["optnone"]));
    run_blindly(module, passes);
    known.iter().for_each(|function| function.remove_attribute("optnone"));
    module.unpin(&known);
    module.pin(&runtime::called_by_passes(module));
}

pub fn run_for_the_last_time(module: Module, passes: Passes) {
    run_blindly(module, passes);
    module.rename_flag(FLAG, HIDDEN_FLAG);
}

/// As a file is compiled, the pass runs again for each function, and each time goes through all the
/// file's calls of the runtime. On offloaded code all it gains then is to move locals to the stack.
pub fn skip_for_each_function(module: Module) {
    let is_offloaded = Side::of(module) != Side::Host || module.function(LAUNCH).is_some();
    if is_offloaded && module.calls_of(ALLOCATE).is_empty() {
        module.rename_flag(FLAG, HIDDEN_FLAG);
    }
}

pub fn restore_flags(module: Module) {
    module.rename_flag(HIDDEN_FLAG, FLAG);
}
