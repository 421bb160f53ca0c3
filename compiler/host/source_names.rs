//! Keeps lines and names out of a program that is built with `-g0`.
//!
//! The other passes need them, so `ferry` has clang track them even then.

use crate::ir::{Module, Value};
use crate::openmp;

const UNKNOWN: &[u8] = b";unknown;unknown;0;0;;";

pub fn run(module: Module) {
    if module.emits_debug_info() || openmp::is_fortran(module) {
        return;
    }
    // `#pragma omp error` has its line in any case.
    let is_for_error = |text: Value| {
        let records = text.users().into_iter().flat_map(Value::users);
        records.flat_map(Value::users).any(|user| user.calls("__kmpc_error"))
    };
    let mut unknown = None;
    for variable in module.variables().into_iter().filter(|it| it.name_bytes().is_empty()) {
        let text = variable.initializer().and_then(Value::as_text).unwrap_or_default();
        if text.starts_with(';') && text.ends_with(";;") && !is_for_error(variable) {
            let unknown =
                *unknown.get_or_insert_with(|| module.add_constant("", module.text(UNKNOWN)));
            variable.replace_global(unknown);
        }
    }
}
