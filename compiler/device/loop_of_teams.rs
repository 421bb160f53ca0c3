//! Writes out the loop of a lone `distribute` of flang's.
//!
//! LLVM's OpenMP pass does not look into a body that the runtime calls.

use crate::ir::Value;
use crate::ir::relation::{AT_MOST, EQUAL};
use crate::openmp::fortran::Loop;
use crate::openmp::loops::{self, START_TEAMS};

/// Does nothing to any other instruction.
pub fn write_out(call: Value) {
    const CHUNKED: i64 = 91;
    let Some(it @ Loop { team_chunk: Some(place), thread_chunk: None, .. }) = Loop::of(call) else {
        return;
    };
    let (b, after) = loops::in_place_of(call, it.count);
    let chunk = b.select(
        b.compare(call.operand(place), EQUAL, 0),
        it.count.ty().integer(1),
        call.operand(place),
    );
    let (first, stride) = loops::start(&b, START_TEAMS, CHUNKED, call, it.count, chunk);
    let [first, stride, chunk, last] =
        [first, stride, chunk, b.sub(it.count, 1)].map(|it| b.resize(it, 64));

    let (from, test) = (b.block(), b.this_function().add_block());
    b.jump(test);
    b.go_to(test);
    let round = b.phi(b.int(64), &[(b.i64(0), from)]);
    let chunks = b.div(round, chunk);
    let iteration = b.add(b.add(first, b.mul(chunks, stride)), b.sub(round, b.mul(chunks, chunk)));
    b.require(b.compare(iteration, AT_MOST, last), after);
    b.call(
        it.body,
        &[b.resize(iteration, it.count.ty().integer_bits().unwrap_or(64)), it.captures],
    );
    round.add_incoming(b.add(round, 1), b.block());
    b.jump(test);
    call.erase();
}
