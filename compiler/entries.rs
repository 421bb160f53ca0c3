//! The table of entries, from which the host runtime learns of a file.

use ferry_image::{TableEntry, table_entries};

use crate::ir::{Linkage, Module, Value, Visibility};

const SECTION: &std::ffi::CStr = c"llvm_offload_entries";
const ADDRESS_FIELD: usize = 4;
const NAME_FIELD: usize = 5;

/// Several files may add the same one.
pub fn add(global: Value, name: &str, (language, flags): (u16, u32), bytes: u64) -> Value {
    let module = global.module();
    let text = module.add_constant("", module.text(name.as_bytes()));
    let [version, language] = [1, language.into()].map(|it| module.int(16).integer(it));
    let (flags, zero, bytes) = (module.i32(flags.into()), module.i64(0), module.i64(bytes as i64));
    let fields = [zero, version, language, flags, global, text, bytes, zero, zero];
    let value = module.record(&fields.map(Value::ty)).aggregate(&fields);
    let entry = module.add_variable(&format!("{name}.entry"), value, 0);
    entry.set_section(SECTION);
    entry.set_alignment(8);
    entry.make_constant();
    entry.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMProtectedVisibility);
    entry
}

fn all(module: Module) -> impl Iterator<Item = Value> {
    module.variables().into_iter().filter(|it| it.section().as_bytes() == SECTION.to_bytes())
}

fn field(entry: Value, place: usize) -> Option<Value> {
    entry.initializer()?.elements().get(place).copied()
}

pub fn remove(global: Value) {
    let module = global.module();
    for entry in all(module).filter(|it| field(*it, ADDRESS_FIELD) == Some(global)) {
        let text = field(entry, NAME_FIELD);
        module.unpin(&[entry]);
        entry.delete();
        text.into_iter().for_each(Value::delete);
    }
}

pub fn rename(module: Module, renamed: impl Fn(&str) -> Option<String>) {
    for text in all(module).filter_map(|it| field(it, NAME_FIELD)) {
        if let Some(name) = text.initializer().and_then(|it| renamed(&it.as_text()?)) {
            text.replace_global(module.add_constant("", module.text(name.as_bytes())));
        }
    }
}

/// Only the section's bounds refer to them, which is not enough for lld's `--gc-sections`.
pub fn keep_through_the_link(module: Module) {
    module.pin(&Vec::from_iter(all(module)));
}

/// The clauses of the file's `requires` directives.
pub fn requirements(module: Module) -> u64 {
    let bytes = |field: Value| {
        let number = field.as_integer().unwrap_or(0).to_le_bytes();
        number.into_iter().take(module.size_of(field.ty()) as usize)
    };
    let table = Vec::from_iter(
        all(module).filter_map(Value::initializer).flat_map(Value::elements).flat_map(bytes),
    );
    let clauses = |entry| if let TableEntry::Requires(bits) = entry { bits } else { 0 };
    table_entries(&table).map(clauses).fold(0, |all, bits| all | bits)
}
