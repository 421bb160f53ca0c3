//! Folds away the runtime's team-shared variables that a kernel gives only one value.
//!
//! ```text
//! store SPMD, EXECUTION_MODE
//! ...                                 ->   ...
//! if (load EXECUTION_MODE == GENERIC)      if (SPMD == GENERIC)
//! ```
//!
//! The runtime is written so that the order of the accesses does not matter: a variable has one
//! value in a kernel, unless the kernel uses a rare feature. A store that no load can see goes too.
//! Each kernel is judged alone, so the time is linear, and one kernel's features cost no other.

use super::own_state;
use crate::device::calls::{Root, Roots};
use crate::ir::{Map, Module, Opcode, Passes, Set, Value};
use crate::openmp::Gpu;
use crate::runtime;

const SIMPLIFY: &str =
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg),globaldce";

pub fn run(module: Module, passes: Passes) {
    passes.run(module, "always-inline");
    if Gpu::of(module) == Some(Gpu::Nvidia) {
        // A bound on the team's size shows that `num_threads` leaves no thread idle.
        passes.run(module, "function(nvvm-intr-range)");
    }
    passes.run(module, SIMPLIFY);
    while fold_all(module) {
        passes.run(module, SIMPLIFY);
    }
}

/// For what LLVM's optimiser has since left unread.
pub fn run_again(module: Module, passes: Passes) {
    if fold_all(module) {
        passes.run(module, SIMPLIFY);
    }
}

/// Says whether it changed anything.
fn fold_all(module: Module) -> bool {
    let mut roots = Roots::new(module);
    let state = module.variables().into_iter().filter(|it| it.is_local() && runtime::is_state(*it));
    state.filter(|variable| fold(*variable, &mut roots)).count() > 0
}

/// Nothing if the variable is used in any other way.
fn loads_and_stores(pointer: Value, found: &mut Vec<Value>) -> Option<()> {
    for user in pointer.users() {
        if user.is(Opcode::LLVMAddrSpaceCast) || user.is(Opcode::LLVMGetElementPtr) {
            loads_and_stores(user, found)?;
        } else {
            let is_plain = user.is(Opcode::LLVMLoad)
                || user.is(Opcode::LLVMStore) && user.operand(0) != pointer;
            found.push(Some(user).filter(|_| is_plain)?);
        }
    }
    Some(())
}

/// Whether `value` is `constant`, given that each of `loads` is.
fn is_always(value: Value, constant: Value, loads: &Set<Value>, seen: &mut Set<Value>) -> bool {
    if value == constant || loads.contains(&value) && value.ty() == constant.ty() {
        return true;
    }
    let mut holds = |operand: Value| is_always(operand, constant, loads, seen);
    match value.opcode() {
        Some(Opcode::LLVMAnd) if constant.is_zero() => value.operands().into_iter().any(holds),
        Some(Opcode::LLVMSelect) => holds(value.operand(1)) && holds(value.operand(2)),
        Some(Opcode::LLVMPHI) => {
            !seen.insert(value)
                || value.operands().into_iter().all(|it| is_always(it, constant, loads, seen))
        }
        _ => false,
    }
}

/// Says whether it changed anything.
fn fold(variable: Value, roots: &mut Roots) -> bool {
    let mut accesses = Vec::new();
    if loads_and_stores(variable, &mut accesses).is_none() {
        return false;
    }
    if own_state::move_to_stack(variable, &accesses, roots) {
        return true;
    }
    let (loads, stores): (Vec<_>, Vec<_>) =
        accesses.into_iter().partition(|it| it.is(Opcode::LLVMLoad));
    let mut stored: Map<Root, Vec<Value>> = Map::default();
    for &store in &stores {
        roots
            .of(store)
            .iter()
            .for_each(|root| stored.entry(*root).or_default().push(store.operand(0)));
    }
    let all_loads = Set::from_iter(loads.iter().copied());
    let only_value = |(root, values): (&Root, &Vec<Value>)| {
        let constant = *values.iter().find(|it| it.as_integer().is_some() || it.is_zero())?;
        let is_kept = |value: &Value| is_always(*value, constant, &all_loads, &mut Set::default());
        values.iter().all(is_kept).then_some(((*root)?, constant))
    };
    let values: Map<Value, Value> = stored.iter().filter_map(only_value).collect();

    let (mut readers, mut has_changed) = (Set::<Root>::default(), false);
    for load in loads {
        let mut seen = roots.of(load).iter().map(|root| values.get(&(*root)?).copied());
        match seen
            .next()
            .flatten()
            .filter(|it| it.ty() == load.ty() && seen.all(|other| other == Some(*it)))
        {
            Some(value) => {
                load.replace_with(value);
                has_changed = true;
            }
            None => readers.extend(roots.of(load)),
        }
    }
    for store in stores {
        let is_seen =
            |root: &Root| readers.contains(root) || root.is_none() || readers.contains(&None);
        if !roots.of(store).iter().any(is_seen) {
            store.erase();
            has_changed = true;
        }
    }
    has_changed
}
