//! Pairs each table of virtual functions on the host with the device's, for `indirect_calls`.
//!
//! ```text
//! host:    an offload entry {&_ZTV6Square, "__ferry_table_ZTV6Square", its size}
//! device:  __ferry_table_ZTV6Square = &_ZTV6Square
//! ```
//!
//! The host runtime passes over an entry that the image lacks.

use std::hash::{DefaultHasher, Hash, Hasher};

use ferry_image::{OPENMP, VIRTUAL_TABLE};

use super::indirect_calls::LOOKUP;
use crate::ir::{Linkage, Module, Value, Visibility};
use crate::openmp::Side;
use crate::runtime;

pub const TABLE_PREFIX: &str = "__ferry_table";

pub fn run(module: Module) {
    let is_table = |it: &Value| {
        it.name().starts_with("_ZTV")
            && !it.is_declaration()
            && it.linkage() != Linkage::LLVMAvailableExternallyLinkage
    };
    for table in module.variables().into_iter().filter(is_table) {
        let name = shared_name(table);
        let variable = match Side::of(module) {
            Side::Host => add_entry(table, &name),
            _ => module.add_variable(&name, table, table.ty().address_space()),
        };
        variable.make_constant();
        variable.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMProtectedVisibility);
    }
}

/// Two files can each have a class of their own with one name.
fn shared_name(table: Value) -> String {
    let mut file = DefaultHasher::new();
    table.module().source_file().hash(&mut file);
    let suffix = if table.is_local() { format!("_{:x}", file.finish()) } else { String::new() };
    format!("{TABLE_PREFIX}{}{suffix}", table.name().replace('.', "_"))
}

fn add_entry(table: Value, name: &str) -> Value {
    let module = table.module();
    let text = module.add_constant("", module.text(name.as_bytes()));
    let [version, language] = [1, OPENMP.into()].map(|it| module.int(16).integer(it));
    let (flags, bytes) = (module.i32(VIRTUAL_TABLE.into()), module.size_of(table.value_type()));
    let (zero, bytes) = (module.i64(0), module.i64(bytes as i64));
    let fields = [zero, version, language, flags, table, text, bytes, zero, zero];
    let value = module.record(&fields.map(Value::ty)).aggregate(&fields);
    let entry = module.add_variable(&format!("{name}.entry"), value, 0);
    entry.set_section(c"llvm_offload_entries");
    entry.set_alignment(8);
    entry
}

/// An image with no call through a pointer then needs none of the virtual functions.
pub fn drop_if_unused(module: Module) {
    if module.calls_of(LOOKUP).iter().all(|call| runtime::owns(call.function())) {
        let holders =
            module.variables().into_iter().filter(|it| it.name().starts_with(TABLE_PREFIX));
        holders.for_each(Value::make_local);
    }
}
