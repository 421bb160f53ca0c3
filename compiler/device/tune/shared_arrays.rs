//! Gives a team one copy of an array of integers that it reduces, in shared memory.
//!
//! ```text
//! #pragma omp target teams distribute parallel for reduction(+: bins[:256])
//!
//! own[256] = {0}                        shared[256] = {0}
//! for (...) own[k]++              ->    for (...) atomic shared[k]++
//! reduce(own, bins)                     atomic bins[:] += shared[:]
//! ```
//!
//! Integers give the same result in any order. Floating-point numbers would differ from run to run.

use super::reduction_pairs::{self, Pair};
use crate::ir::relation::LESS;
use crate::ir::{AtomicOperation, Builder, Module, Opcode, Type, Value};
use crate::openmp::flow::{self, Effect};
use crate::openmp::kernel::Setting;
use crate::openmp::loops::Epilogue;
use crate::openmp::{self, TEAM_SPACE, locals};
use crate::runtime::{SPMD_BARRIER, THREAD_NUMBER, TRUE_TEAM_SIZE};

/// A thread's own copy of less is as fast, and has no other thread in its way.
const LEAST_BYTES: u64 = 128;
const MOST_BYTES: u64 = 32 << 10;

struct Array {
    /// The thread's copy.
    own: Value,
    element: Type,
    length: u64,
    operator: Opcode,
    original: Value,
    /// The stores that give the private copies their first value.
    fills: [Value; 2],
    updates: Vec<Update>,
}

/// `*p = *p operator value`
struct Update {
    load: Value,
    store: Value,
}

pub fn run(module: Module) {
    for pair in reduction_pairs::all(module).into_iter().filter(|it| it.difference().is_none()) {
        let bytes: u64 =
            pair.of_threads.copies().into_iter().filter_map(locals::constant_bytes_of).sum();
        let (call, tell) =
            (pair.of_threads.call, "each thread has a copy of the reduction's array");
        if bytes < LEAST_BYTES || pair.kernel.regions().len() != 1 {
            continue;
        } else if bytes > MOST_BYTES {
            call.remark(false, &format!("{tell}, since it is too large for shared memory"));
        } else if let Some(arrays) = read(&pair) {
            call.remark(
                true,
                "each team keeps one copy of the reduction's array, in shared memory",
            );
            share(&pair, &arrays);
        } else {
            call.remark(
                false,
                &format!(
                    "{tell}, since not all uses are `+=`, `++`, `&=`, `|=` or `^=` on integers"
                ),
            );
        }
    }
}

fn atomic_form(operator: Opcode) -> Option<AtomicOperation> {
    Some(match operator {
        Opcode::LLVMAdd => AtomicOperation::LLVMAtomicRMWBinOpAdd,
        Opcode::LLVMSub => AtomicOperation::LLVMAtomicRMWBinOpSub,
        Opcode::LLVMAnd => AtomicOperation::LLVMAtomicRMWBinOpAnd,
        Opcode::LLVMOr => AtomicOperation::LLVMAtomicRMWBinOpOr,
        Opcode::LLVMXor => AtomicOperation::LLVMAtomicRMWBinOpXor,
        _ => return None,
    })
}

fn read(pair: &Pair) -> Option<Vec<Array>> {
    let last = Epilogue::of(pair.of_teams.call)?;
    let code = last.after.function().instructions().into_iter();
    let results = Vec::from_iter(
        code.filter(|it| it.is(Opcode::LLVMStore) && last.blocks.contains(&it.block())),
    );
    let copies = pair.of_threads.copies().into_iter().zip(pair.of_teams.copies());
    let is_ending =
        |at: Value| [&last, &pair.epilogue].iter().any(|it| it.blocks.contains(&at.block()));
    let array = |((own, of_team), result): ((Value, Value), &Value)| {
        let (combined, place) = (result.operand(0), result.operand(1));
        let (element, operator) = (combined.ty(), combined.opcode()?);
        atomic_form(operator).filter(|_| matches!(element.integer_bits(), Some(32 | 64)))?;
        let original = if place.is(Opcode::LLVMPHI) { place.operand(0) } else { place };
        let (fill, updates) = uses_of(own, operator, is_ending)?;
        let (team_fill, by_team) = uses_of(of_team, operator, is_ending)?;
        let length = locals::constant_bytes_of(own)? / own.module().size_of(element);
        let is_usable = by_team.is_empty()
            && combined.operands().iter().all(|it| it.is(Opcode::LLVMLoad))
            && updates.iter().all(|it| it.load.ty() == element)
            && !(original.is_instruction() && is_ending(original));
        is_usable.then_some(Array {
            own,
            element,
            length,
            operator,
            original,
            fills: [fill, team_fill],
            updates,
        })
    };
    (results.len() == pair.of_teams.length()).then(|| copies.zip(&results).map(array).collect())?
}

/// The store that fills a private copy, and its updates, if nothing else uses it.
fn uses_of(
    copy: Value,
    operator: Opcode,
    is_ending: impl Fn(Value) -> bool,
) -> Option<(Value, Vec<Update>)> {
    let (mut fills, mut updates, mut loads) = (Vec::new(), Vec::new(), Vec::new());
    for found in flow::uses_of(copy, is_ending) {
        let at = found.instruction;
        match found.effect {
            Effect::Stopped | Effect::Captures => {}
            // It goes into the reduction's list.
            Effect::Reads if at.is(Opcode::LLVMStore) => {}
            Effect::Reads => loads.push(at),
            Effect::Writes if at.is(Opcode::LLVMStore) && at.operand(0).is_constant() => {
                fills.push(at)
            }
            Effect::Writes if at.is(Opcode::LLVMStore) => updates.push(Update::of(at, operator)?),
            _ => return None,
        }
    }
    updates.sort_by_key(|it| it.store);
    updates.dedup_by_key(|it| it.store);
    let [fill] = fills[..] else { return None };
    loads.iter().all(|load| updates.iter().any(|it| it.load == *load)).then_some((fill, updates))
}

impl Update {
    fn of(store: Value, operator: Opcode) -> Option<Self> {
        let value = store.operand(0);
        let fits = value.is(operator) || operator == Opcode::LLVMAdd && value.is(Opcode::LLVMSub);
        let load = fits.then(|| value.operand(0)).filter(|it| it.is(Opcode::LLVMLoad))?;
        let is_update = load.operand(0) == store.operand(1)
            && load.users() == [value]
            && value.users() == [store];
        is_update.then_some(Self { load, store })
    }

    fn make_atomic(&self) {
        let value = self.store.operand(0);
        let operation = value.opcode().and_then(atomic_form).expect("`of` has checked it");
        Builder::before(self.store).update(operation, self.store.operand(1), value.operand(1));
        [self.store, value, self.load].into_iter().for_each(Value::erase);
    }
}

fn share(pair: &Pair, arrays: &[Array]) {
    let (end, module) = (pair.of_teams.call, pair.of_teams.call.module());
    let start = end.function().entry().terminator();
    barrier(end);
    for array in arrays {
        let ty = array.element.array(array.length as usize);
        let shared = module.add_variable("ferry.reduced", ty.undefined(), TEAM_SPACE);
        shared.set_alignment(locals::SHARED_ALIGNMENT);
        let (shared, identity) = (shared.in_space(module.pointer()), array.fills[0].operand(0));
        array.fills.into_iter().for_each(Value::erase);
        array.updates.iter().for_each(Update::make_atomic);
        locals::replace(array.own, shared);
        for_each_element(start, array, |b, at| _ = b.store(identity, b.offset(shared, at)));
        for_each_element(end, array, |b, at| {
            let operation = atomic_form(array.operator).expect("`read` has checked it");
            b.update(
                operation,
                b.offset(array.original, at),
                b.load(array.element, b.offset(shared, at)),
            );
        });
    }
    barrier(start);
    [pair.of_threads.call, end].into_iter().for_each(|call| call.replace_with(call.ty().zero()));
    // The kernel uses no record now, but should still fill the device only once.
    pair.kernel.set(Setting::ReductionRecordBytes, 1);
}

fn barrier(at: Value) {
    let b = Builder::before(at);
    b.call_named(SPMD_BARRIER, b.void(), &[b.pointer().zero(), b.i32(0)])
        .mark(&["convergent", "nounwind"]);
}

/// Has the team's threads share a loop before `at`. `body` gets each element's offset.
fn for_each_element(at: Value, array: &Array, body: impl Fn(&Builder, Value)) {
    let (b, before) = (Builder::before(at), at.block());
    let [first, stride] =
        [THREAD_NUMBER, TRUE_TEAM_SIZE].map(|it| openmp::call_runtime(&b, it, b.int(32), &[]));
    let (after, test) = (at.split_before(), at.function().add_block());
    before.set_successor(0, test);
    b.go_to(test);
    let index = b.phi(first.ty(), &[(first, before)]);
    b.require(b.compare(index, LESS, array.length as i64), after);
    body(&b, b.mul(b.resize(index, 64), b.size_of(array.element) as i64));
    index.add_incoming(b.add(index, stride), b.block());
    b.jump(test);
}
