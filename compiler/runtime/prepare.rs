//! Says in the device runtime's IR what Rust cannot say in its source, before it is optimised.
//!
//! The source asks for each by a section name, which goes no further than the build:
//!
//! | Section | Becomes |
//! |---|---|
//! | `.ferry.team` | a variable in team-shared memory; the launch's dynamic memory if it is empty |
//! | `.ferry.host` | a variable that the host can find by name |
//! | `.ferry.private` | a local variable that keeps its name |
//! | `.ferry.called` | a function that is not inlined. For AMD, rustc drops `#[inline(never)]` |
//! | `.ferry.redundant` | the same, and all threads may run it in a sequential part |

use crate::ir::{Module, Value};
use crate::openmp::TEAM_SPACE;

pub fn run(module: Module) {
    let shared = module.variables().into_iter().filter(|it| it.section() == ".ferry.team");
    shared.for_each(move_to_team_memory);
    // rustc exports what another variable points to.
    module
        .variables()
        .into_iter()
        .filter(|it| it.name().starts_with("_R"))
        .for_each(Value::make_local);
    // One runtime serves every GPU of the target.
    module.functions().into_iter().for_each(|function| function.remove_attribute("target-cpu"));
    module.defined_functions().into_iter().for_each(prepare);
}

fn move_to_team_memory(variable: Value) {
    let (module, ty) = (variable.module(), variable.value_type());
    let is_dynamic = module.size_of(ty) == 0;
    let ty = if is_dynamic { module.int(8).array(0) } else { ty };
    let shared = module.declare_variable("", ty, TEAM_SPACE);
    if !is_dynamic {
        shared.set_initializer(ty.undefined());
    }
    shared.set_alignment(variable.alignment());
    // For AMD, rustc has put it in global memory, and casts its address at every use.
    for cast in variable.users().into_iter().filter(|it| it.uncast() == variable) {
        cast.replace_uses(shared.in_space(cast.ty()));
    }
    variable.replace_global(shared);
}

/// Without `convergent`, LLVM may move a call that reaches a barrier into a branch. Without inlining
/// it takes two calls of `omp_get_level` in one function for the same, though a region lies between.
fn prepare(function: Value) {
    let section = function.section();
    function.clear_section();
    function.mark(&["convergent", super::MARK]);
    let is_inlined = section.is_empty() && function.attribute("noinline").is_none();
    function.mark(&[if is_inlined { "alwaysinline" } else { "noinline" }]);
    if section == ".ferry.redundant" {
        function.set_attribute("llvm.assume", "ompx_spmd_amenable");
    }
    // rustc exports what a generic function calls, for other crates.
    if ["_R", "ferry."].iter().any(|prefix| function.name().starts_with(prefix)) {
        function.make_local();
    }
    for call in function.instructions().into_iter().filter(|it| it.is_call()) {
        if call.called().is_assembly() {
            call.set_attribute("llvm.assume", "omp_no_openmp");
        } else if call.is_indirect_call() {
            call.mark(&["convergent"]);
        }
    }
}
