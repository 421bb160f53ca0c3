//! Removes the look-ups of `indirect_calls` where the address cannot be the host's.
//!
//! ```text
//! lookup(@function)  ->  @function
//! ```
//!
//! So LLVM can still inline a function that was passed as an argument, or a virtual one of an
//! object that the kernel made.

use crate::device::repair::indirect_calls::LOOKUP;
use crate::device::repair::virtual_tables::TABLE_PREFIX;
use crate::ir::{Module, Value};
use crate::openmp::KERNEL_PREFIX;

/// At the link, for an image that has nothing that the host could name.
pub fn run(module: Module) {
    // Each such function and table has a variable that holds its address.
    let is_entry = |variable: Value| {
        let holds_address = variable.initializer().is_some_and(|it| it.uncast().is_global());
        holds_address
            && [KERNEL_PREFIX, TABLE_PREFIX].iter().any(|it| variable.name().starts_with(it))
    };
    if !module.variables().into_iter().any(is_entry) {
        module.calls_of(LOOKUP).into_iter().for_each(|call| call.replace_with(call.operand(0)));
    }
}

pub fn run_on(function: Value) -> bool {
    if function.module().function(LOOKUP).is_none() {
        return false;
    }
    let is_own = |call: &Value| function.module().base_and_offset(call.operand(0)).0.is_global();
    let calls = function.instructions().into_iter().filter(|it| it.calls(LOOKUP));
    calls.filter(is_own).map(|call| call.replace_with(call.operand(0))).count() > 0
}
