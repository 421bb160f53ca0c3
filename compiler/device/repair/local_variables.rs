//! Pairs the `declare target` variables that are `static`, `save` or hidden with the device's.
//!
//! ```text
//! host:    an offload entry {&count, "__ferry_address_of_KEY_count", its size}
//! device:  __ferry_address_of_KEY_count = &count
//! ```
//!
//! The compilers give them no entry, so `target update` and `map(always)` would miss the device's variable.

use ferry_contract::lending::POINTER_PREFIX;
use ferry_image::OPENMP;

use crate::ir::{Module, Value, Visibility};
use crate::openmp::{self, Side, TEAM_SPACE};
use crate::{entries, holders};

pub fn run(module: Module) {
    let key = holders::key_of_file(module);
    let names = openmp::offloaded_names(module);
    for variable in names.iter().filter_map(|it| module.variable(it)).filter(|it| is_unpaired(*it))
    {
        let name = match variable.is_local() {
            true => format!("{POINTER_PREFIX}{key:x}_{}", variable.name().replace('.', "_")),
            false => variable.name(),
        };
        match Side::of(module) {
            Side::Host => {
                _ = entries::add(
                    variable,
                    &name,
                    (OPENMP, 0),
                    module.size_of(variable.value_type()),
                )
            }
            _ if variable.is_local() => holders::add(variable, &name),
            _ => variable.export(variable.linkage(), Visibility::LLVMProtectedVisibility),
        }
    }
}

fn is_unpaired(variable: Value) -> bool {
    (variable.is_local() || variable.visibility() == Visibility::LLVMHiddenVisibility)
        && variable.is_writable_variable()
        && !variable.is_declaration()
        && variable.ty().address_space() != TEAM_SPACE
        // An entry of no size is a kernel's.
        && variable.module().size_of(variable.value_type()) > 0
}
