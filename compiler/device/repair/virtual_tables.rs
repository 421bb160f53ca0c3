//! Pairs each table of virtual functions on the host with the device's, for `indirect_calls`.
//!
//! ```text
//! host:    an offload entry {&_ZTV6Square, "__ferry_table_ZTV6Square", its size}
//! device:  __ferry_table_ZTV6Square = &_ZTV6Square
//! ```
//!
//! The host runtime passes over an entry that the image lacks.

use ferry_image::{OPENMP, VIRTUAL_TABLE};

use super::indirect_calls::LOOKUP;
use crate::ir::{Linkage, Module, Value, Visibility};
use crate::openmp::Side;
use crate::{entries, holders, runtime};

pub const TABLE_PREFIX: &str = "__ferry_table";

pub fn run(module: Module) {
    let is_table = |it: &Value| {
        it.name().starts_with("_ZTV")
            && !it.is_declaration()
            && it.linkage() != Linkage::LLVMAvailableExternallyLinkage
    };
    // Two files can each have a class of their own with one name.
    let local_suffix = format!("_{:x}", holders::key_of_file(module));
    for table in module.variables().into_iter().filter(is_table) {
        let suffix = if table.is_local() { &local_suffix } else { "" };
        let name = format!("{TABLE_PREFIX}{}{suffix}", table.name().replace('.', "_"));
        let variable = match Side::of(module) {
            Side::Host => {
                let bytes = module.size_of(table.value_type());
                entries::add(table, &name, (OPENMP, VIRTUAL_TABLE), bytes)
            }
            _ => module.add_variable(&name, table, table.ty().address_space()),
        };
        variable.make_constant();
        variable.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMProtectedVisibility);
    }
}

/// An image with no call through a pointer then needs none of the virtual functions.
pub fn drop_if_unused(module: Module) {
    if module.calls_of(LOOKUP).iter().all(|call| runtime::owns(call.function())) {
        let holders =
            module.variables().into_iter().filter(|it| it.name().starts_with(TABLE_PREFIX));
        holders.for_each(Value::make_local);
    }
}
