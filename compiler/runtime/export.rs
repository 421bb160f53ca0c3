//! Gives the optimised device runtime the linkage with which it ships.

use crate::ir::{Linkage, Module, Value, Visibility};
use crate::refusal::{Refusal, Result};

/// What the math library or the compiler stage supplies.
const IMPORTS: [&str; 2] = ["__ocml_", super::NEEDS_THE_STAGE];

/// Exports are weak, so that a program may define its own `strlen`, and hidden, so that LTO drops
/// those that it does not use.
pub fn run(module: Module) -> Result {
    let is_supplied =
        |name: &String| IMPORTS.iter().chain(&["llvm."]).any(|it| name.starts_with(it));
    let imports = module.functions().into_iter().filter(|it| it.is_declaration()).map(Value::name);
    let missing = Vec::from_iter(imports.filter(|name| !is_supplied(name)));
    if !missing.is_empty() {
        return Err(Refusal::new(format!("the device runtime calls what no GPU has: {missing:?}")));
    }
    for global in exports(module.functions()).chain(exports(module.variables())) {
        let weak = Linkage::LLVMWeakAnyLinkage;
        match &*global.section() {
            ".ferry.host" => global.export(weak, Visibility::LLVMProtectedVisibility),
            ".ferry.private" => global.make_local(),
            _ => global.export(weak, Visibility::LLVMHiddenVisibility),
        }
        global.clear_section();
        if global.is_variable() {
            global.keep_address();
        }
    }
    Ok(())
}

fn exports(globals: Vec<Value>) -> impl Iterator<Item = Value> {
    globals.into_iter().filter(|it| !it.is_declaration() && !it.is_local())
}

/// Without LTO, clang takes into each object only what that uses, as a copy of its own. Objects
/// must share the runtime's state, and have what the passes will call.
pub fn keep_for_objects(module: Module) {
    module.pin(&Vec::from_iter(exports(module.variables()).chain(super::called_by_passes(module))));
}
