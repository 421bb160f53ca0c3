//! What the front end's code shows of a loop, kept until the link as calls that LLVM cannot see into.

use crate::ir::{Builder, Module, Opcode, Value};

pub const PREFIX: &str = "ferry.note.";
const STEP: &str = "ferry.note.step.";
const SIGNED_QUOTIENT: &str = "ferry.note.quotient.signed";
const COUNTER: &str = "ferry.note.counter.";
const QUOTIENT: &str = "ferry.note.quotient";

/// The step of a loop whose iterations may be given to any of a team's threads.
#[derive(Clone, Copy)]
pub struct Step {
    /// The note's own value: `iteration + stride`, or else a number past `last`.
    pub next: Value,
    pub iteration: Value,
    pub stride: Value,
    pub last: Value,
    /// An `i1`: whether the team has more than one thread.
    pub is_shared: Value,
}

fn note(b: &Builder, name: &str, arguments: &[Value]) -> Value {
    let call = b.call_named(name, arguments[0].ty(), arguments);
    call.called().mark(&["memory", "nocallback", "nofree", "nosync", "nounwind", "willreturn"]);
    call.called().set_attribute("llvm.assume", "omp_no_openmp,ompx_spmd_amenable");
    call
}

impl Step {
    pub fn write(self, b: &Builder) -> Value {
        let Self { next, iteration, stride, last, is_shared } = self;
        let name = format!("{STEP}{}", b.size_of(next.ty()));
        let call = note(b, &name, &[next, iteration, stride, last, is_shared]);
        // LLVM would put a `freeze` between it and the counter.
        call.called().mark_result("noundef");
        call
    }

    pub fn of(call: Value) -> Option<Self> {
        let arguments = call.calls_prefix(STEP).then(|| call.arguments())?;
        let [next, iteration, stride, last, is_shared] = arguments[..] else { return None };
        Some(Self { next, iteration, stride, last, is_shared })
    }
}

pub fn steps(module: Module) -> Vec<Value> {
    module.calls_of_prefix(STEP)
}

/// Notes that a division's dividend is at most its loop's last iteration.
pub fn note_quotient(division: Value) {
    let name = if division.is(Opcode::LLVMSDiv) { SIGNED_QUOTIENT } else { QUOTIENT };
    division.replace_with(note(&Builder::before(division), name, &division.operands()));
}

/// Keeps LLVM from working out each subscript anew from the wide number that a counter was cut from.
pub fn note_counter(counter: Value) {
    let b = Builder::after(counter);
    let call = note(&b, &format!("{COUNTER}{}", b.size_of(counter.ty())), &[counter]);
    counter.replace_uses(call);
    call.set_operand(0, counter);
}

pub fn is_arithmetic(instruction: Value) -> bool {
    is_quotient(instruction) || instruction.calls_prefix(COUNTER)
}

pub fn is_quotient(instruction: Value) -> bool {
    instruction.calls_prefix(QUOTIENT)
}

/// Shows LLVM the plain loop of a region that has turned out to have one thread.
pub fn remove_lone_steps(function: Value) -> bool {
    let is_used = |bytes: &u8| function.module().function(&format!("{STEP}{bytes}")).is_some();
    if ![4, 8].iter().any(is_used) {
        return false;
    }
    let steps = function.instructions().into_iter().filter_map(|it| Some((it, Step::of(it)?)));
    let remove = |(call, step): (Value, Step)| {
        let b = Builder::before(call);
        let is_plain = step.stride.as_integer() == Some(1);
        call.replace_with(if is_plain { b.add(step.iteration, 1) } else { step.next });
    };
    steps.filter(|(_, step)| step.is_shared.is_zero()).map(remove).count() > 0
}

/// Puts back the arithmetic that each note stands for.
pub fn remove(module: Module) {
    for call in module.calls_of_prefix(PREFIX) {
        let (b, x, y) = (Builder::before(call), call.operand(0), call.operand(1));
        call.replace_with(match is_quotient(call) {
            true if call.calls(SIGNED_QUOTIENT) => b.signed_div(x, y),
            true => b.div(x, y),
            false => x,
        });
    }
    let notes = module.functions().into_iter().filter(|it| it.name().starts_with(PREFIX));
    notes.for_each(Value::delete);
}
