//! Refuses atomics on a scalar that the threads should share, and of which each gets a copy.
//!
//! ```text
//! int next = 0;
//! #pragma omp target teams distribute parallel for
//! for (...) {
//!   #pragma omp atomic capture
//!   slot = next++;
//! ```
//!
//! `next` is `firstprivate` on `target` and shared within it, but clang passes it by value to each
//! team. The device's code is the same as for a variable that the user made private, so only the
//! host's tells them apart. `clang/shared_scalars.cpp` mends a construct that has no teams.

use ferry_contract::map_type::{IMPLICIT, LITERAL};

use crate::ir::{Module, Opcode, Value};
use crate::openmp::flow::{self, Effect, Within};
use crate::openmp::mapping::{self, LAUNCH};
use crate::openmp::{self, KERNEL_PREFIX, locals};
use crate::refusal::{Refusal, Result};

pub fn run(module: Module) -> Result {
    if openmp::is_fortran(module) {
        return Ok(());
    }
    module.calls_of(LAUNCH).into_iter().try_for_each(check)
}

fn check(launch: Value) -> Result {
    let fallback = mapping::fallback(launch).and_then(Value::callee);
    let items = mapping::parameters(launch).zip(mapping::launch_names(launch));
    let Some((fallback, (items, names))) = fallback.zip(items) else { return Ok(()) };
    for ((index, bits), parameter) in items.into_iter().zip(fallback.parameters()) {
        if bits & LITERAL != 0
            && let Some(atomic) = lost_update(parameter, Within::default(), bits & IMPLICIT != 0)
        {
            let name = mapping::item_name(names, index);
            let cause = format!("the threads share {name}, but the compiler gives each a copy");
            return Err(Refusal::at(atomic, cause)
                .advise("Name it in map(to: ...), or in map(...) to get its value back."));
        }
    }
    Ok(())
}

/// An atomic on a copy of the parameter, whose effect the region can see.
fn lost_update(parameter: Value, within: Within, is_implicit: bool) -> Option<Value> {
    let copy = stored_in(parameter)?;
    let uses = flow::uses_of(copy, |_| false);
    let is_copied = is_implicit && (within.teams || within.parallel);
    let shared = Vec::from_iter(uses.iter().filter(|it| is_copied || it.within.teams));
    let passed = |read: Value| passed_on(read, within);
    let is_read =
        shared.iter().any(|it| it.effect == Effect::Reads && passed(it.instruction).is_none());
    let updates = shared.iter().filter(|it| it.effect == Effect::Updates).map(|it| it.instruction);
    let mut seen = updates.filter(|update| is_read || !update.users().is_empty());
    seen.next().or_else(|| {
        let reads = uses.iter().filter(|it| it.effect == Effect::Reads);
        let mut receivers = reads.filter_map(|it| passed(it.instruction));
        receivers.find_map(|(parameter, within)| lost_update(parameter, within, is_implicit))
    })
}

fn stored_in(value: Value) -> Option<Value> {
    let store = value.users().into_iter().find(|it| it.is(Opcode::LLVMStore))?;
    Some(store.operand(1)).filter(|it| locals::is_local(*it))
}

/// The parameter of an inner construct that gets the value. A narrow one goes through a word.
fn passed_on(read: Value, within: Within) -> Option<(Value, Within)> {
    let words = stored_in(read).map(locals::loads_of).unwrap_or_default();
    words.into_iter().chain([read]).find_map(|word| {
        let call = word.users().into_iter().find(|it| it.is_call())?;
        let place = call.arguments().into_iter().position(|it| it == word)?;
        let (parameter, within) = flow::receiver(call, place, within)?;
        parameter.function().name().starts_with(KERNEL_PREFIX).then_some((parameter, within))
    })
}
