//! What the passes know of `device-rtl`, and the passes that make bitcode of it.

pub mod export;
pub mod prepare;

use ferry_contract::RUNTIME_VERSION_SYMBOL;

use crate::ir::{Module, Value};
use crate::openmp::TEAM_SPACE;

pub const RUN_REGION: &str = "__ferry_run_region";
pub const NOTE_LAST_ITERATION: &str = "__ferry_note_last_iteration";
pub const RAN_LAST_ITERATION: &str = "__ferry_ran_last_iteration";
pub const ALLOCATE_FRAME: &str = "__ferry_alloc_frame";
pub const FREE_FRAME: &str = "__ferry_free_frame";
pub const START_TURN: &str = "__ferry_start_turn";
pub const END_TURN: &str = "__ferry_end_turn";
pub const ADD_BINS: &str = "__ferry_add_bins";
pub const SHARING_THREADS: &str = "__ferry_sharing_threads";
pub const ATOMIC_LOAD: &str = "__atomic_load";
pub const ATOMIC_COMPARE_EXCHANGE: &str = "__atomic_compare_exchange";
pub const SPMD_BARRIER: &str = "__kmpc_barrier_simple_spmd";
pub const TEAM_SIZE: &str = "__kmpc_get_hardware_num_threads_in_block";
/// LLVM takes the above for the kernel's bound, which a launch may stay under.
pub const TRUE_TEAM_SIZE: &str = "__ferry_team_size";
pub const THREAD_NUMBER: &str = "__kmpc_get_hardware_thread_id_in_block";

/// On the body of a kernel's only region, if its threads meet at no barrier.
pub const NEVER_MEETS: &str = "ferry-never-meets";

/// Nobody defines it, so a link without the stage fails with this name.
pub const NEEDS_THE_STAGE: &str = "__ferry_link_needs_the_flags_that_ferry_flags_prints";

/// LLVM's passes and Ferry's add calls of these, after the compiler or the linker has taken from
/// the runtime what the code seems to need.
const CALLED_BY_PASSES: [&str; 25] = [
    "__kmpc_alloc_shared",
    "__kmpc_barrier",
    "__kmpc_barrier_simple_generic",
    "__kmpc_copyprivate",
    "__kmpc_free_shared",
    "__kmpc_get_shared_variables",
    "__kmpc_get_warp_size",
    "__kmpc_global_thread_num",
    "__kmpc_kernel_end_parallel",
    "__kmpc_kernel_parallel",
    "__kmpc_target_init",
    "__llvm_omp_indirect_call_lookup",
    "omp_get_thread_num",
    ALLOCATE_FRAME,
    ATOMIC_COMPARE_EXCHANGE,
    ATOMIC_LOAD,
    FREE_FRAME,
    NOTE_LAST_ITERATION,
    RAN_LAST_ITERATION,
    RUN_REGION,
    SHARING_THREADS,
    SPMD_BARRIER,
    TEAM_SIZE,
    THREAD_NUMBER,
    TRUE_TEAM_SIZE,
];

/// On each of the runtime's functions.
const MARK: &str = "ferry-runtime";

pub fn called_by_passes(module: Module) -> Vec<Value> {
    let functions = CALLED_BY_PASSES.into_iter().filter_map(|name| module.function(name));
    functions.filter(|it| !it.is_declaration()).collect()
}

/// Without LTO, clang puts it into each object before any pass runs.
pub fn is_linked_into(module: Module) -> bool {
    module.variable(RUNTIME_VERSION_SYMBOL).is_some()
}

pub fn owns(function: Value) -> bool {
    function.attribute(MARK).is_some()
}

/// Whether it is one of the runtime's team-shared variables.
pub fn is_state(variable: Value) -> bool {
    variable.ty().address_space() == TEAM_SPACE && variable.name().starts_with("__ferry_")
}

/// Whether it is an array in which each thread writes only its own element.
pub fn is_per_thread(variable: Value) -> bool {
    let names = ["CONTROLS", "LEVEL", "PARTIAL_SIZE", "RAN_LAST"];
    variable.name().strip_prefix("__ferry_").is_some_and(|it| names.contains(&it))
}
