//! Finds the `nowait` constructs whose tasks the runtime may try to run at once.

use super::telling::{Effect, effect};
use crate::ir::{Module, Opcode, Value};
use crate::openmp::mapping::{LAUNCH, UPDATE_PREFIX};

/// Each of libomp's functions, and the runtime's that takes its place.
pub const STAND_INS: [(&str, &str); 3] = [
    ("__kmpc_omp_target_task_alloc", "__ferry_new_task"),
    ("__kmpc_omp_task", "__ferry_start_task"),
    ("__kmpc_omp_task_with_deps", "__ferry_start_task_with_deps"),
];

/// A task with destructors, a priority or an event needs libomp's own record.
const UNUSUAL_FLAGS: i64 = 0x8 | 0x20 | 0x40;

pub struct Task {
    /// The function that is its code.
    pub entry: Value,
    /// The call that creates it, and those that start it.
    pub calls: Vec<Value>,
}

pub fn find(module: Module) -> Vec<Task> {
    let read = |creation: Value| {
        let (flags, entry) = (creation.operand(2).as_integer()?, creation.operand(5));
        let may_escape = |it: &Value| {
            effect(*it) != Effect::Nothing || it.is(Opcode::LLVMPHI) || it.is(Opcode::LLVMSelect)
        };
        let mut calls = Vec::from_iter(creation.users().into_iter().filter(may_escape));
        let is_start = |call: &Value| STAND_INS[1..].iter().any(|(name, _)| call.calls(name));
        let is_usual =
            flags & UNUSUAL_FLAGS == 0 && !calls.is_empty() && calls.iter().all(is_start);
        calls.push(creation);
        if is_usual && entry.is_function() && is_only_a_construct(entry) {
            return Some(Task { entry, calls });
        }
        creation.remark(false, "this `nowait` construct goes through a host thread, since its task does more than launch it");
        None
    };
    module.calls_of(STAND_INS[0].0).into_iter().filter_map(read).collect()
}

/// Whether the code can run twice: every way through it is one construct, with only arithmetic before
/// it, and nothing after it unless it fails.
fn is_only_a_construct(entry: Value) -> bool {
    let constructs = entry.instructions().into_iter().filter(|it| effect(*it) == Effect::Construct);
    let [construct] = Vec::from_iter(constructs)[..] else { return false };
    let blocks =
        entry.entry().reachable(Some(construct.block())).into_iter().chain([construct.block()]);
    let mut before =
        blocks.flat_map(|it| it.instructions().into_iter().take_while(|it| *it != construct));
    (construct.calls(LAUNCH) || construct.calls_prefix(UPDATE_PREFIX))
        && before.all(|it| is_arithmetic(it) && !it.is(Opcode::LLVMRet))
        && construct.next().is_some_and(|next| can_just_return(next, 3))
}

fn is_arithmetic(instruction: Value) -> bool {
    effect(instruction) == Effect::Nothing
        && (!instruction.is_call() || instruction.calls_prefix("llvm."))
}

/// The host's version of a region runs into the way that a launch takes, so that is the shortest.
fn can_just_return(from: Value, most_blocks: usize) -> bool {
    let is_idle =
        |it: Value| !it.is(Opcode::LLVMStore) && is_arithmetic(it) && !it.calls_prefix("llvm.mem");
    let next = || from.block().successors().into_iter();
    most_blocks > 0
        && std::iter::successors(Some(from), |it| it.next()).all(is_idle)
        && (from.block().terminator().is(Opcode::LLVMRet)
            || next().any(|block| can_just_return(block.first(), most_blocks - 1)))
}
