//! Writes out each of flang's loops that has no schedule, with the [notes](super::notes) that batches need.
//!
//! ```text
//! !$omp ... parallel do    __kmpc_distribute_for_static_loop(body, n)  ->  for (i = first; i < n; i = step(i + stride))
//!                                                                            body(i)
//! ```

use ferry_contract::{ACROSS_TEAMS, WITHOUT_BARRIER};

use super::notes::{self, Step};
use crate::ir::relation::{AT_LEAST, AT_MOST};
use crate::ir::{Builder, Module, Opcode, Passes, Value};
use crate::openmp;
use crate::openmp::fortran::Loop;
use crate::openmp::kernel::{self, Kernel, Setting};
use crate::openmp::loops::{self, START_THREADS};
use crate::openmp::region::{BARRIER, REDUCE_THREADS};
use crate::runtime::{ADD_BINS, NEVER_MEETS, SHARING_THREADS};

pub fn run(module: Module, passes: Passes) {
    if !openmp::is_fortran(module) {
        return;
    }
    kernel::all(module).into_iter().filter(|it| it.is_spmd()).for_each(tune_combined);
    let is_open = |it: &Loop| {
        let mut chunks = it.team_chunk.into_iter().chain(it.thread_chunk);
        it.thread_chunk.is_some() && chunks.all(|place| it.call.operand(place).is_zero())
    };
    Loop::all(module).into_iter().filter(is_open).for_each(write_out);
    passes.run(module, "always-inline,function(sroa)");
}

fn tune_combined(kernel: Kernel) {
    let [region] = kernel.regions()[..] else { return };
    let code = Vec::from_iter(
        kernel::outlined_from(region.body).into_iter().flat_map(Value::instructions),
    );
    let calls = |name| code.iter().any(|it| it.calls(name));
    if calls(ADD_BINS) {
        // The host runtime then starts as few teams as for any other reduction.
        kernel.set(Setting::ReductionRecordBytes, kernel.get(Setting::ReductionRecordBytes).max(1));
    } else if !calls(REDUCE_THREADS)
        && !calls(BARRIER)
        && code.iter().filter_map(|it| Loop::of(*it)).any(|it| it.team_chunk.is_some())
    {
        region.body.mark(&[NEVER_MEETS]);
    }
}

fn write_out(it: Loop) {
    const SINGLE_CHUNKS: i64 = 33;
    let Loop { call, count, .. } = it;
    let (b, after) = loops::in_place_of(call, count);
    let schedule = SINGLE_CHUNKS | it.team_chunk.map_or(0, |_| ACROSS_TEAMS.into());
    let (first, stride) =
        loops::start(&b, START_THREADS, schedule, call, count, count.ty().integer(1));
    let threads = openmp::call_runtime(&b, SHARING_THREADS, b.int(32), &[]);
    let (last, is_shared) = (b.sub(count, 1), b.compare(threads, AT_LEAST, 2));
    b.require(b.compare(first, AT_MOST, last), after);

    let (from, body) = (b.block(), b.this_function().add_block());
    b.jump(body);
    b.go_to(body);
    let iteration = b.phi(count.ty(), &[(first, from)]);
    b.call(it.body, &[iteration, it.captures]);
    let next = b.math("uadd.sat", &[iteration, stride]);
    let next = Step { next, iteration, stride, last, is_shared }.write(&b);
    iteration.add_incoming(next, body);
    b.branch(b.compare(next, AT_MOST, last), body, after);

    let flags = call.operand(it.flags()).as_integer().unwrap_or(0);
    if it.team_chunk.is_none() && flags & i64::from(WITHOUT_BARRIER) == 0 {
        Builder::before(call)
            .call_named(BARRIER, b.void(), &[call.operand(0), b.i32(0)])
            .mark(&["convergent"]);
    }
    call.remark(true, "the threads share one flat loop");
    call.erase();
    it.body.mark(&["alwaysinline"]);
    if count.ty().integer_bits() == Some(64) {
        note_quotients(it.body.parameters()[0]);
        // `flang/wide_nests.cpp` has left these.
        let is_counter = |it: &Value| it.is(Opcode::LLVMTrunc) && it.has_no_signed_wrap();
        it.body.instructions().into_iter().filter(is_counter).for_each(notes::note_counter);
    }
}

/// `collapse` takes the iteration apart, from the innermost counter on.
fn note_quotients(number: Value) {
    let user =
        |opcode| number.users().into_iter().find(|it| it.is(opcode) && it.operand(0) == number);
    let Some((rest, division)) = user(Opcode::LLVMURem).zip(user(Opcode::LLVMUDiv)) else { return };
    if rest.operand(1) != division.operand(1) || rest.next() != Some(division) {
        return;
    }
    note_quotients(division);
    let b = Builder::after(division);
    rest.replace_with(b.sub(number, b.mul(division, division.operand(1))));
    notes::note_quotient(division);
}
