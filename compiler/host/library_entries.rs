//! Tells the host runtime where the program's own C++ and Fortran libraries are, for a kernel's output.
//!
//! ```text
//! print *, x    ->    an entry {&_FortranAioOutputDescriptor, "_FortranAioOutputDescriptor"}, and so on
//! ```
//!
//! They may be linked statically, and then have no names at run time. The host has a copy of each
//! region, so a file that writes in a kernel also does so here.

use ferry_contract::call;
use ferry_image::FERRY;

use crate::entries;
use crate::ir::{Module, Value};
use crate::openmp::POINTER_SUFFIX;

pub fn run(module: Module) {
    let is_named = |name: &&str| {
        module
            .variable(name)
            .or_else(|| module.variable(&format!("{name}{POINTER_SUFFIX}")))
            .is_some()
    };
    let (mut variables, mut functions) = (Vec::new(), Vec::new());
    if call::CXX_STREAMS.iter().any(is_named) {
        variables.extend(call::CXX_STREAMS);
        functions.extend(call::CXX_OUTPUTS);
    }
    if call::FORTRAN_STATEMENTS.iter().any(|name| module.function(name).is_some()) {
        functions.extend(call::FORTRAN_STATEMENTS.into_iter().chain(call::FORTRAN_SPECIFIERS));
        functions.extend([
            call::FORTRAN_OUTPUT,
            call::FORTRAN_GET_MESSAGE,
            call::FORTRAN_END_STATEMENT,
        ]);
    }
    let variables = variables.into_iter().map(|name| {
        module.variable(name).unwrap_or_else(|| module.declare_variable(name, module.int(8), 0))
    });
    let functions = functions.into_iter().map(|name| {
        module
            .function(name)
            .unwrap_or_else(|| module.add_function(name, module.void().function(&[])))
    });
    let statements =
        module.calls_of_prefix(call::FORTRAN_BEGIN_PREFIX).into_iter().map(Value::called);
    for global in variables.chain(functions).chain(statements) {
        if module.variable(&format!("{}.entry", global.name())).is_none() {
            entries::add(global, &global.name(), (FERRY, 0), 0);
        }
    }
}
