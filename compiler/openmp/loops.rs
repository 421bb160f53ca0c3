//! The calls through which clang's code shares out a loop.

use crate::ir::relation::UNEQUAL;
use crate::ir::{Block, Builder, Module, Opcode, Set, Value};
use crate::openmp::locals;
use crate::openmp::region::REDUCE_THREADS;

pub const START_TEAMS: &str = "__kmpc_distribute_static_init_";
pub const START_THREADS: &str = "__kmpc_for_static_init_";
const END_THREADS: &str = "__kmpc_for_static_fini";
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

const MODIFIERS: i64 = 3 << 29;

pub fn has_modifier(start: Value) -> bool {
    start.operand(Argument::Schedule as usize).as_integer().is_none_or(|it| it & MODIFIERS != 0)
}

/// Whether the threads, or the teams, are dealt one iteration at a time.
pub fn has_single_chunks(start: Value) -> bool {
    const CHUNKED: [i64; 2] = [33, 91];
    let constant = |argument: Argument| start.operand(argument as usize).as_integer();
    constant(Argument::Chunk) == Some(1)
        && constant(Argument::Schedule).is_some_and(|it| CHUNKED.contains(&(it & 0xff)))
}

/// Writes a load of the whole loop's last iteration, before the call changes it.
pub fn last_iteration(start: Value) -> Value {
    let ty = start.operand(Argument::Chunk as usize).ty();
    Builder::before(start).load(ty, start.operand(Argument::Last as usize))
}

/// Makes room before one of flang's calls for a loop, which is skipped if `count` is zero. Gives the
/// block that follows it.
pub fn in_place_of(call: Value, count: Value) -> (Builder, Block) {
    let (b, before, after) = (Builder::before(call), call.block(), call.split_before());
    before.terminator().erase();
    b.go_to(before);
    b.require(b.compare(count, UNEQUAL, 0), after);
    (b, after)
}

/// Writes the start of a static schedule, and gives the caller's first iteration and its stride.
pub fn start(
    b: &Builder,
    prefix: &str,
    schedule: i64,
    beside: Value,
    count: Value,
    chunk: Value,
) -> (Value, Value) {
    let ty = count.ty();
    let [is_last, first, last, stride] =
        [b.i32(0), ty.zero(), b.sub(count, 1), ty.integer(1)].map(|value| b.local_with(value));
    let (location, step) = (beside.operand(0), ty.integer(1));
    let arguments =
        [location, b.i32(0), b.i32(schedule), is_last, first, last, stride, step, chunk];
    b.call_named(&format!("{prefix}{}u", b.size_of(ty)), b.void(), &arguments);
    (b.load(ty, first), b.load(ty, stride))
}

/// The stores that add the stride of a worksharing loop to a counter.
pub fn steps(start: Value) -> Vec<Value> {
    // Two versions of a loop share their locals.
    let (mut own, mut pending) = (Set::default(), start.block().successors());
    while let Some(block) = pending.pop() {
        let is_end = || block.instructions().iter().any(|it| it.calls(END_THREADS));
        if own.insert(block) && !is_end() {
            pending.extend(block.successors());
        }
    }
    let strides = locals::loads_of(start.operand(Argument::Stride as usize));
    let sums = strides.into_iter().flat_map(Value::users).filter(|it| it.is(Opcode::LLVMAdd));
    let stores = sums.flat_map(Value::users).filter(|it| it.is(Opcode::LLVMStore));
    stores.filter(|it| own.contains(&it.block())).collect()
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
    tests.into_iter().filter_map(Epilogue::of).collect()
}

impl Epilogue {
    pub fn of(test: Value) -> Option<Self> {
        let comparison = test.users().into_iter().find(|it| it.is(Opcode::LLVMICmp))?;
        let branch = comparison.users().into_iter().find(|it| it.condition().is_some())?;
        let [first, after] = branch.block().successors()[..] else { return None };
        Some(Self { test, blocks: first.reachable(Some(after)), after })
    }
}
