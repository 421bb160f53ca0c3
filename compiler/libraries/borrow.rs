//! Gives an image what it lacks from the units of shared libraries, and drops the rest of those.
//!
//! ```text
//! call @f         ->    call @f$lent$sm_90$MARK
//! load @factor    ->    load (load @__ferry_borrowed_addresses[0])
//! ```

use std::collections::BTreeSet;

use ferry_contract::lending::{ADDRESSES_SYMBOL, NAMES_SYMBOL};

use super::{LENT, LENT_VARIABLE, UNIT_NOTE};
use crate::ir::{Builder, Linkage, Map, Module, Opcode, Passes, Value, Visibility};
use crate::openmp::Gpu;

struct Lent {
    global: Value,
    name: String,
    processor: String,
    mark: String,
}

fn all_lent(module: Module) -> Vec<Lent> {
    let read = |global: Value| {
        let whole = global.name();
        let [name, processor, mark] =
            Vec::from_iter(whole.split(LENT).map(String::from)).try_into().ok()?;
        Some(Lent { global, name, processor, mark })
    };
    [module.functions(), module.variables(), module.aliases()]
        .concat()
        .into_iter()
        .filter_map(read)
        .collect()
}

/// How well code for one processor serves another, if it does. A file or an image of variables names none.
fn fit(processor: &str, wanted: &str) -> Option<u32> {
    let capability =
        |name: &str| name.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse::<u32>().ok();
    if processor.is_empty() || wanted.is_empty() || processor == wanted {
        return Some(u32::MAX);
    }
    capability(processor).filter(|it| Some(*it) <= capability(wanted))
}

fn bind(module: Module, lent: &[Lent], wanted: &str) {
    let mut best: Map<&str, (u32, Value)> = Map::default();
    for Lent { global, name, processor, .. } in lent {
        // Of equals, the first library's wins.
        if let Some(fit) =
            fit(processor, wanted).filter(|&fit| best.get(&**name).is_none_or(|it| it.0 < fit))
        {
            best.insert(name, (fit, *global));
        }
        global.make_local();
    }
    for (name, (_, global)) in best {
        if let Some(open) =
            module.function(name).or_else(|| module.variable(name)).filter(|it| it.is_declaration())
        {
            open.replace_uses(global.in_space(open.ty()));
        }
    }
}

/// Gives their names in the libraries' images. One that a constant names stays missing.
fn redirect(module: Module, variables: Vec<(String, String)>, space: u32) -> Vec<String> {
    let open = |(own, theirs): (String, String)| {
        Some((module.variable(&own).filter(|it| it.is_declaration())?, theirs))
    };
    let variables = Vec::from_iter(variables.into_iter().filter_map(open));
    if variables.is_empty() {
        return Vec::new();
    }
    let addresses =
        module.add_variable(ADDRESSES_SYMBOL, module.int(64).array(variables.len()).zero(), space);
    addresses.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMProtectedVisibility);
    for (index, (variable, _)) in variables.iter().enumerate() {
        variable.unfold_constant_users();
        for user in variable.users().into_iter().filter(|it| it.is_instruction()) {
            let is_phi = user.is(Opcode::LLVMPHI);
            let b = if is_phi { Builder::at_start(user.function()) } else { Builder::before(user) };
            let address = b.load(b.pointer(), b.offset(addresses, module.i64(8 * index as i64)));
            user.replace_operand(*variable, b.cast_pointer(address, variable.ty()));
        }
    }
    variables.into_iter().map(|it| it.1).collect()
}

pub fn run(module: Module, passes: Passes) {
    module.remove_note(UNIT_NOTE);
    let mut variables = Vec::new();
    for note in module.variables() {
        if let Some(theirs) = note.name().strip_prefix(LENT_VARIABLE) {
            variables.extend(note.initializer().map(|it| (it.uncast().name(), theirs.to_owned())));
            note.delete();
        }
    }
    let lent = all_lent(module);
    if lent.is_empty() && variables.is_empty() {
        return;
    }
    // NVIDIA's link has no `-mcpu`.
    let mut kernels = module.functions().into_iter().filter(|it| it.is_kernel());
    let of_kernel = kernels.find_map(|it| it.attribute("target-cpu"));
    bind(module, &lent, &of_kernel.unwrap_or_else(|| passes.linked_processor()));
    let held = crate::runtime::called_by_passes(module);
    module.pin(&held);
    passes.run(module, "globaldce");
    module.unpin(&held);

    let mut marks = BTreeSet::new();
    for Lent { global, name, mark, .. } in all_lent(module) {
        global.set_name(name);
        marks.insert(mark);
    }
    let space = Gpu::of(module).map_or(0, Gpu::global_space);
    let names = String::from_iter(
        redirect(module, variables, space).iter().chain(&marks).map(|it| format!("{it}\n")),
    );
    if !names.is_empty() {
        let table = module.add_variable(NAMES_SYMBOL, module.text(names.as_bytes()), space);
        table.make_constant();
        table.export(Linkage::LLVMWeakODRLinkage, Visibility::LLVMProtectedVisibility);
    }
}
