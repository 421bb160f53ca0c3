//! Leaves [notes](super::notes) in each loop whose iterations no program can tie to a thread.
//!
//! ```text
//! #pragma omp for collapse(2)
//!
//! i = iteration / columns      ->  i = quotient(iteration, columns)
//! iteration += stride          ->  iteration = step(iteration + stride, ...)
//! ```
//!
//! Those are the loops with no `schedule`. clang's plugin has marked an explicit one as `monotonic`.

use ferry_contract::ACROSS_TEAMS;

use super::notes::{self, Step};
use crate::ir::relation::AT_LEAST;
use crate::ir::{Builder, Module, Opcode, Value};
use crate::openmp::loops::{self, Argument, START_THREADS};
use crate::openmp::{self, locals};
use crate::runtime::SHARING_THREADS;

pub fn run(module: Module) {
    let is_wanted = |it: &Value| loops::has_single_chunks(*it) && !loops::has_modifier(*it);
    for start in module.calls_of_prefix(START_THREADS).into_iter().filter(is_wanted) {
        let schedule = start.operand(Argument::Schedule as usize).as_integer();
        let is_flat = schedule.is_some_and(|it| it & i64::from(ACROSS_TEAMS) != 0);
        match loops::steps(start)[..] {
            [step] if is_flat => _ = note_step(start, step),
            // A chunk's two ends.
            [first, last] if last.operand(1) == start.operand(Argument::Last as usize) => {
                last.set_operand(0, note_step(start, first))
            }
            _ => continue,
        }
        note_quotients(start);
    }
}

fn note_step(start: Value, store: Value) -> Value {
    let (last, b) = (loops::last_iteration(start), Builder::before(start));
    let threads = openmp::call_runtime(&b, SHARING_THREADS, b.int(32), &[]);
    let is_shared = b.compare(threads, AT_LEAST, 2);
    let (b, next) = (Builder::before(store), store.operand(0));
    let iteration = b.load(next.ty(), store.operand(1));
    let note = Step { next, iteration, stride: next.operand(1), last, is_shared }.write(&b);
    store.set_operand(0, note);
    note
}

/// Only the front end's own code can name the iteration.
fn note_quotients(start: Value) {
    let firsts = locals::loads_of(start.operand(Argument::First as usize));
    let stores = firsts.into_iter().flat_map(Value::users).filter(|it| it.is(Opcode::LLVMStore));
    let last = start.operand(Argument::Last as usize);
    let counter = stores.map(|it| it.operand(1)).find(|it| *it != last);
    let mut pending = counter.map(locals::loads_of).unwrap_or_default();
    pending.retain(|it| it.ty().integer_bits() == Some(64));
    while let Some(value) = pending.pop() {
        for user in value.users().into_iter().filter(|it| it.operand(0) == value) {
            match user.opcode() {
                Some(Opcode::LLVMSub) => pending.push(user),
                Some(Opcode::LLVMSDiv | Opcode::LLVMUDiv) => notes::note_quotient(user),
                _ => {}
            }
        }
    }
}
