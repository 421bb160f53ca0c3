//! Makes a unit of the functions and variables that a file offers to others.
//!
//! ```text
//! static int calls;             the file gains    @__ferry_address_of_1a2b = @calls
//! int f(void) { calls++; }      its unit has      f$lent$sm_90$MARK, which uses @__ferry_address_of_1a2b
//! ```
//!
//! A host device needs no unit, since its images are shared objects. There the functions are exported.

use ferry_contract::kernel_table::key;
use ferry_contract::lending::{MARK_PREFIX, POINTER_PREFIX, Unit};

use super::{LENT, LENT_VARIABLE, UNIT_NOTE};
use crate::holders;
use crate::ir::{Linkage, Module, Part, Set, Value, Visibility};
use crate::openmp::{KERNEL_PREFIX, TEAM_SPACE};

/// Besides, every image has its own of these, and of the locks of `critical`.
const OF_THE_COMPILER: [&str; 6] = [KERNEL_PREFIX, "__omp_", "__openmp_", "__ferry_", "llvm.", "."];

fn is_of_the_compiler(global: Value) -> bool {
    OF_THE_COMPILER.iter().any(|it| global.name().starts_with(it))
        || global.name().contains("gomp_critical")
}

fn offered(module: Module) -> Vec<Value> {
    use Linkage::*;
    let is_offered = |it: &Value| {
        let is_for_all = matches!(
            it.linkage(),
            LLVMExternalLinkage | LLVMWeakAnyLinkage | LLVMWeakODRLinkage | LLVMCommonLinkage
        );
        is_for_all
            && !it.is_declaration()
            && !is_of_the_compiler(*it)
            && it.ty().address_space() != TEAM_SPACE
    };
    let all = [module.functions(), module.variables(), module.aliases()].concat();
    all.into_iter().filter(is_offered).collect()
}

pub fn export_functions(module: Module) {
    for global in offered(module).into_iter().filter(|it| !it.is_variable()) {
        global.export(global.linkage(), Visibility::LLVMProtectedVisibility);
    }
}

/// Whether there must be just one of it on a device.
fn is_state(global: Value) -> bool {
    global.is_writable_variable()
        && global.ty().address_space() != TEAM_SPACE
        && !is_of_the_compiler(global)
}

/// The definitions that `roots` lead to: those that can be copied, and the state.
fn reached(roots: &[Value]) -> (Vec<Value>, Vec<Value>) {
    let (mut copied, mut state, mut seen) = (Vec::new(), Vec::new(), Set::default());
    let mut pending = roots.to_vec();
    while let Some(value) = pending.pop() {
        if !value.is_constant()
            || !seen.insert(value)
            || value.is_global() && value.is_declaration()
        {
            continue;
        }
        if is_state(value) {
            state.push(value);
            continue;
        }
        copied.extend(value.is_global().then_some(value));
        match value.is_function() {
            true => pending.extend(value.instructions().into_iter().flat_map(Value::operands)),
            false => pending.extend(value.operands()),
        }
    }
    (copied, state)
}

/// The name by which the host runtime finds a variable in the library's image.
fn expose(variable: Value, file: &str) -> String {
    let is_kept = !variable.is_local() && variable.linkage() != Linkage::LLVMLinkOnceODRLinkage;
    if is_kept && variable.visibility() == Visibility::LLVMProtectedVisibility {
        return variable.name();
    }
    let owner = if variable.is_local() { file } else { "" };
    let name =
        format!("{POINTER_PREFIX}{:x}", key(format!("{owner} {}", variable.name()).as_bytes()));
    holders::add(variable, &name);
    name
}

pub fn run(module: Module) {
    let offered = offered(module);
    let Some(first) = offered.first() else { return };
    let file = format!("{} {}", module.source_file(), first.name());
    let (copied, state) = reached(&offered);
    let names = Vec::from_iter(state.iter().map(|variable| expose(*variable, &file)));

    let mut copies = [&copied[..], &state].concat();
    let part = Part::of(module, &mut copies, copied.len());
    for ((variable, original), name) in copies[copied.len()..].iter().zip(&state).zip(names) {
        if original.is_local() {
            variable.set_name(&name);
        }
        let note = part.0.add_variable(
            &format!("{LENT_VARIABLE}{name}"),
            *variable,
            original.ty().address_space(),
        );
        note.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMProtectedVisibility);
    }
    let unused = [part.0.functions(), part.0.variables()].concat().into_iter();
    unused.filter(|it| it.is_declaration() && it.users().is_empty()).for_each(Value::delete);

    let mark = format!("{MARK_PREFIX}{:x}", key(&part.bitcode()));
    let processor = module.functions().into_iter().find_map(|it| it.attribute("target-cpu"));
    let (processor, offered) = (processor.unwrap_or_default(), Set::from_iter(offered));
    for (copy, original) in copies.iter().zip(&copied) {
        if is_of_the_compiler(*copy) && !copy.is_local() {
            continue;
        }
        if copy.is_function() || copy.is_variable() {
            copy.clear_comdat();
        }
        if offered.contains(original) {
            copy.set_name(format!("{}{LENT}{processor}{LENT}{mark}", original.name()));
            copy.export(Linkage::LLVMWeakODRLinkage, Visibility::LLVMProtectedVisibility);
        } else {
            copy.make_local();
        }
    }
    let (triple, bitcode, mut bytes) = (module.triple(), part.bitcode(), Vec::new());
    Unit { triple: triple.as_bytes(), mark: mark.as_bytes(), bitcode: &bitcode }
        .write(|it| bytes.extend(it));
    module.add_note(UNIT_NOTE, &bytes);
}
