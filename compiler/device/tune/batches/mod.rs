//! Has a thread run several iterations of a short loop at once, so that their loads are in flight together.
//!
//! ```text
//! for (; i <= last; i += s)          for (; i + 3 * s <= last; i += 4 * s) {
//!   y[i] = 2 * x[i];           ->      a = x[i], b = x[i + s], c = x[i + 2 * s], d = x[i + 3 * s];
//!                                      y[i] = 2 * a, y[i + s] = 2 * b, ...
//!                                    }
//!                                    for (; i <= last; i += s) ...
//! ```
//!
//! Whether `x` and `y` overlap does not matter. The iterations might have gone to different threads, so
//! only a program with a race can tell, or one that gives each thread memory of its own. A batch also
//! works out the counters of `collapse` in 32 bits, and is passed over if they do not fit.

mod body;
mod interleave;
mod sameness;
mod spacing;

use std::collections::BTreeMap;

use ferry_contract::{batches, kernel_table::key};

use super::notes;
use crate::device::link::kernel_table;
use crate::ir::{Module, Opcode, Passes, Value};
use body::Body;

/// A longer body hides the wait for its loads by itself, and would take many registers.
const MOST_INSTRUCTIONS: usize = 120;
/// The most bytes that a batch may load.
const MOST_BYTES: u64 = 160;
const SIZES: [u32; 2] = [4, 2];

/// A loop that is known to be shorter has too few iterations for each thread.
const FEWEST_ITERATIONS: i64 = 1024;

pub fn run(module: Module, passes: Passes) {
    if notes::steps(module).is_empty() {
        return;
    }
    passes.run(module, "function(loop-simplify,lcssa)");
    let mut rows = BTreeMap::new();
    for note in notes::steps(module) {
        match Body::of(note, MOST_INSTRUCTIONS).and_then(|body| Ok((size_for(&body)?, body))) {
            Ok((size, body)) => {
                note.remark(true, &format!("each thread runs {size} iterations at once"));
                rows.insert(key(&note.function().name_bytes()), size.to_le_bytes().into());
                interleave::add_loop(&body, size as usize);
            }
            Err(why) => note
                .remark(false, &format!("each thread runs one iteration at a time, since {why}")),
        }
    }
    notes::remove(module);
    passes.run(module, "function(early-cse,instcombine<no-verify-fixpoint>,adce)");
    kernel_table::write(module, batches::SYMBOL, batches::VERSION, rows);
}

fn size_for(body: &Body) -> Result<u32, &'static str> {
    if body.step.last.as_integer().is_some_and(|it| (0..FEWEST_ITERATIONS).contains(&it)) {
        return Err("the loop is short");
    }
    let accesses = Vec::from_iter(body.instructions().filter(|it| it.accessed_pointer().is_some()));
    let is_load = |it: &&Value| it.is(Opcode::LLVMLoad);
    if !accesses.iter().all(|it| is_load(&it)) && !sameness::is_same_for_all_threads(body) {
        return Err("it may use memory that belongs to the thread");
    }
    // A warp then already has several lines under way for each access, and more only crowd the cache.
    if spacing::leaves_gaps(body) {
        return Err("its accesses are spread out");
    }
    // The batch loads only once from an address that stays the same.
    let loads = accesses.iter().filter(is_load).filter(|it| body.holds(it.operand(0)));
    let bytes: u64 = loads.map(|it| it.module().size_of(it.ty())).sum();
    let fits = |size: &u32| u64::from(*size) * bytes <= MOST_BYTES;
    SIZES.into_iter().find(fits).ok_or("one iteration has loads enough")
}
