//! Passes a Fortran loop's clauses to the device runtime, from the note that `flang/schedules.cpp` left.
//!
//! ```text
//! !$omp do schedule(static, 4)    loop(body, n, 0)                   loop(body, n, 4)
//!                                 body: ferry.schedule(0, 4, 1)  ->
//! ```
//!
//! A note has the teams' chunk, the threads', and whether they wait at the end.

use ferry_contract::WITHOUT_BARRIER;

use crate::ir::relation::{AT_LEAST, EQUAL};
use crate::ir::{Builder, Module, Opcode, Value};
use crate::openmp::{self, fortran::Loop};
use crate::refusal::{Refusal, Result};

const NOTE: &str = "ferry.schedule";
/// The place of their number among the arguments of a loop that threads share.
const THREADS: usize = 4;
const OPEN: i64 = 0;
/// One chunk for each.
const EVEN_SHARE: i64 = -1;
/// One for all of the loop, which keeps `ordered` in order.
const ALL: i64 = -2;

pub fn run(module: Module) -> Result {
    for it in Loop::all(module) {
        if let Some(note) = it.body.instructions().into_iter().find(|it| it.calls(NOTE)) {
            pass_on(it, note)
                .ok_or_else(|| Refusal::at(it.call, "the size of this loop's chunks is lost"))?;
        }
    }
    if openmp::is_fortran(module) {
        // One thread has all of an `ordered` loop. libomp would wait for the others' turns.
        let calls = [NOTE, "__kmpc_ordered", "__kmpc_end_ordered"].map(|it| module.calls_of(it));
        calls.concat().into_iter().for_each(Value::erase);
    }
    module.function(NOTE).into_iter().for_each(Value::delete);
    Ok(())
}

fn pass_on(it: Loop, note: Value) -> Option<()> {
    let (b, ty) = (Builder::before(it.call), it.count.ty());
    let bits = ty.integer_bits()?;
    let share = |whole: Value, members: Value| {
        let members = b.resize(members, bits);
        b.select(b.compare(whole, AT_LEAST, 1), b.add(b.div(b.sub(whole, 1), members), 1), 1)
    };
    let given = |value: Value| Some(b.resize(outside(&b, it, value)?, bits));
    let of_teams = match note.operand(0).as_integer() {
        Some(OPEN) => None,
        Some(EVEN_SHARE) => {
            Some(share(it.count, b.call_named("omp_get_num_teams", b.int(32), &[])))
        }
        _ => Some(given(note.operand(0))?),
    };
    let of_threads = match note.operand(1).as_integer() {
        Some(OPEN) => None,
        // Left to choose, the teams take one iteration for each of their threads at a time.
        Some(EVEN_SHARE) if it.team_chunk.is_some() && of_teams.is_none() => Some(ty.integer(1)),
        Some(EVEN_SHARE) => Some(share(of_teams.unwrap_or(it.count), it.call.operand(THREADS))),
        Some(ALL) => Some(b.select(b.compare(it.count, EQUAL, 0), ty.integer(1), it.count)),
        _ => Some(given(note.operand(1))?),
    };
    for (place, chunk) in
        [it.team_chunk.zip(of_teams), it.thread_chunk.zip(of_threads)].into_iter().flatten()
    {
        it.call.set_operand(place, chunk);
    }
    if note.operand(2).is_zero() {
        it.call
            .set_operand(it.flags(), b.or(it.call.operand(it.flags()), i64::from(WITHOUT_BARRIER)));
    }
    Some(())
}

/// A constant, or a value that the body loads from its captures.
fn outside(b: &Builder, it: Loop, value: Value) -> Option<Value> {
    if value.is_constant() {
        return Some(value);
    }
    let (base, offset) = b.base_and_offset(value.is(Opcode::LLVMLoad).then(|| value.operand(0))?);
    (base == it.body.parameters()[1]).then(|| b.load(value.ty(), b.offset(it.captures, offset)))
}
