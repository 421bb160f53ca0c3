//! Keeps `target in_reduction` regions from losing each other's updates.
//!
//! ```text
//! #pragma omp target nowait in_reduction(+: sum)
//!
//! task on one of libomp's helpers {         task of the team {
//!   own = this thread's copy of sum    ->     critical { launch(&sum) }
//!   launch(&sum)                            }
//! }
//! ```
//!
//! clang maps the original variable and not the copy, so the regions must take turns. In a team of
//! one, other tasks use the original too, so no helper may run beside them.

use crate::ir::{Builder, Linkage, Module, Opcode, Set, Value, Visibility};
use crate::openmp::mapping::LAUNCH;

const LOCK: &str = "ferry.in_reduction.lock";

pub fn run(module: Module) {
    let copies = module.calls_of("__kmpc_task_reduction_get_th_data").into_iter();
    let tasks = Set::from_iter(copies.filter(|it| it.users().is_empty()).map(Value::function));
    for launch in module.calls_of(LAUNCH).into_iter().filter(|it| tasks.contains(&it.function())) {
        take_turns(launch);
        let entries = launch.function().call_sites().into_iter().map(Value::function);
        let creations = entries.flat_map(Value::users);
        creations.filter(|it| it.calls("__kmpc_omp_target_task_alloc")).for_each(keep_in_team);
    }
}

/// Until the task ends, since the region runs on the host if the launch fails.
fn take_turns(launch: Value) {
    let (b, place) = (Builder::at_start(launch.function()), launch.operand(0));
    let lock = b.variable(LOCK).unwrap_or_else(|| {
        let lock = b.add_variable(LOCK, b.int(64).array(4).zero(), 0);
        lock.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMDefaultVisibility);
        lock
    });
    let thread = b.call_named("__kmpc_global_thread_num", b.int(32), &[place]);
    b.call_named("__kmpc_critical", b.void(), &[place, thread, lock]);
    for end in launch.function().instructions().into_iter().filter(|it| it.is(Opcode::LLVMRet)) {
        Builder::before(end).call_named("__kmpc_end_critical", b.void(), &[place, thread, lock]);
    }
}

fn keep_in_team(creation: Value) {
    let arguments = creation.arguments();
    let without_device = &arguments[..arguments.len() - 1];
    let b = Builder::before(creation);
    creation.replace_with(b.call_named("__kmpc_omp_task_alloc", b.pointer(), without_device));
}
