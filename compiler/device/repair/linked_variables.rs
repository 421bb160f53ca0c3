//! Has a device's procedures use the mapped copy of a `declare target link` variable.
//!
//! ```text
//! f = g    load @g  ->  load (load @g_decl_tgt_ref_ptr)
//! ```
//!
//! flang does so only in a region itself. Under unified memory all `declare target` variables are such.

use crate::ir::{Builder, Module, Opcode};
use crate::openmp::{self, POINTER_SUFFIX};

pub fn run(module: Module) {
    if !openmp::is_fortran(module) {
        return;
    }
    for pointer in module.variables() {
        let name = pointer.name();
        let Some(variable) = name.strip_suffix(POINTER_SUFFIX).and_then(|it| module.variable(it))
        else {
            continue;
        };
        variable.unfold_constant_users();
        for user in variable.users().into_iter().filter(|it| it.is_instruction()) {
            let is_phi = user.is(Opcode::LLVMPHI);
            let b = if is_phi { Builder::at_start(user.function()) } else { Builder::before(user) };
            user.replace_operand(
                variable,
                b.cast_pointer(b.load(b.pointer(), pointer), variable.ty()),
            );
        }
    }
}
