//! Sees to it that no GPU's code is built without the compiler stage.
//!
//! Each function that the stage has repaired is marked, and the link refuses OpenMP code that is
//! not. The device runtime calls a function that nobody defines, and only the stage removes the call.

use crate::ir::{Module, Value};
use crate::openmp::kernel::START;
use crate::openmp::region::PARALLEL;
use crate::openmp::{Side, mapping};
use crate::refusal::{Refusal, Result};
use crate::runtime::NEEDS_THE_STAGE;

const MARK: &str = "ferry-repaired";

fn has_mark(function: Value) -> bool {
    function.attribute(MARK).is_some()
}

pub fn is_marked(module: Module) -> bool {
    module.functions().into_iter().any(has_mark)
}

pub fn mark(module: Module) {
    let functions = match Side::of(module) {
        Side::Host => {
            mapping::calls_with_device(module).into_iter().map(|it| it.0.function()).collect()
        }
        _ => module.defined_functions(),
    };
    functions.into_iter().for_each(|function| function.mark(&[MARK]));
}

pub fn check(module: Module) -> Result {
    module.calls_of(NEEDS_THE_STAGE).into_iter().for_each(Value::erase);
    let callers = [START, PARALLEL].into_iter().flat_map(|name| module.calls_of(name));
    match callers.map(Value::function).find(|it| !has_mark(*it)) {
        None => Ok(()),
        Some(function) => {
            let cause =
                format!("`{}` was compiled without Ferry's compiler stage", function.name());
            Err(Refusal::new(cause).advise(
                "Compile its file again with this `ferry cc`, `c++` or `fc`, or with its `ferry flags`.",
            ))
        }
    }
}
