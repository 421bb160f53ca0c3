//! Gives all of an `ordered` loop of flang's to one thread, as the runtime does with clang's.
//!
//! ```text
//! !$omp do ordered    __kmpc_for_static_loop(body, n, chunk)  ->  __kmpc_for_static_loop(body, n, n)
//! ```
//!
//! flang does not pass the clause, so the loop is known by the `ordered` region that its body reaches.

use petgraph::visit::{Dfs, Reversed, Walker};

use crate::device::calls::{self, Node};
use crate::ir::{Module, Set};
use crate::openmp::fortran::{self, LOOP_OF_THREADS, LoopArgument};

const CHUNK: usize = 5;

pub fn run(module: Module) {
    let (loops, regions) =
        (module.calls_of_prefix(LOOP_OF_THREADS), module.calls_of("__kmpc_ordered"));
    if loops.is_empty() || regions.is_empty() {
        return;
    }
    let graph = calls::graph(module);
    let mut search = Dfs::empty(&graph);
    search.stack.extend(regions.into_iter().map(|it| Node::Function(it.function())));
    let reaching = Set::from_iter(search.iter(Reversed(&graph)));
    for call in loops {
        if fortran::loop_body(call).is_some_and(|it| reaching.contains(&Node::Function(it))) {
            call.set_operand(CHUNK, call.operand(LoopArgument::Count as usize));
        }
    }
}
