//! The calls through which clang's code shares out a loop.

use crate::ir::{Block, Module, Opcode, Set, Value};
use crate::openmp::locals;
use crate::openmp::region::REDUCE_THREADS;

pub const START_TEAMS: &str = "__kmpc_distribute_static_init_";
pub const START_THREADS: &str = "__kmpc_for_static_init_";
const NEXT_CHUNK: &str = "__kmpc_dispatch_next_";

/// Of the calls that start a static schedule, by their place.
#[derive(Clone, Copy)]
pub enum Argument {
    Schedule = 2,
    First = 4,
    Last = 5,
    Stride = 6,
    Chunk = 8,
}

pub fn static_starts(module: Module) -> Vec<Value> {
    [START_TEAMS, START_THREADS].map(|prefix| module.calls_of_prefix(prefix)).concat()
}

/// The local in which the call says whether its caller runs the loop's last iteration.
pub fn last_iteration_flag(call: Value) -> Option<Value> {
    let places = [(START_TEAMS, 3), (START_THREADS, 3), (NEXT_CHUNK, 2)];
    places.into_iter().find(|it| call.calls_prefix(it.0)).map(|it| call.operand(it.1).uncast())
}

/// Code after a loop that only one thread runs, to give a reduction's or a `lastprivate`
/// variable's value to the original.
pub struct Epilogue {
    /// The call or the load that picks the thread.
    pub test: Value,
    pub blocks: Set<Block>,
    pub after: Block,
}

pub fn epilogues(function: Value) -> Vec<Epilogue> {
    let instructions = function.instructions();
    let flags: Set<Value> = instructions.iter().filter_map(|it| last_iteration_flag(*it)).collect();
    let mut tests = Vec::from_iter(flags.into_iter().flat_map(locals::loads_of));
    tests.extend(instructions.into_iter().filter(|it| it.calls(REDUCE_THREADS)));
    let epilogue = |test: Value| {
        let comparison = test.users().into_iter().find(|it| it.is(Opcode::LLVMICmp))?;
        let branch = comparison.users().into_iter().find(|it| it.condition().is_some())?;
        let [first, after] = branch.block().successors()[..] else { return None };
        Some(Epilogue { test, blocks: first.reachable(Some(after)), after })
    };
    tests.into_iter().filter_map(epilogue).collect()
}
