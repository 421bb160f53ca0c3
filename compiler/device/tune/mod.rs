//! The passes that make a device's code faster.

pub mod batches;
pub mod captured_values;
pub mod flat_loops;
pub mod fortran_captures;
pub mod fortran_loops;
pub mod independent_loops;
pub mod kept_reductions;
pub mod math_calls;
pub mod needless_lookups;
pub mod notes;
mod own_state;
mod reduction_pairs;
pub mod register_budget;
pub mod restricted;
pub mod shared_arrays;
pub mod simd_loops;
pub mod single_chunks;
pub mod subscripts;
pub mod team_bounds;
pub mod team_state;

use crate::ir::Module;

/// `ferry cc --no-tuning` has clang put this on every function.
pub fn is_turned_off(module: Module) -> bool {
    module.functions().into_iter().any(|it| it.attribute(ferry_contract::UNTUNED).is_some())
}

/// Does so for flang.
pub fn take_setting(module: Module) {
    if std::env::var_os(ferry_contract::UNTUNED_VARIABLE).is_some() {
        module.defined_functions().iter().for_each(|it| it.mark(&[ferry_contract::UNTUNED]));
    }
}
