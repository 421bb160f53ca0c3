//! Whether an iteration would use the same memory on any thread of its team.

use petgraph::algo::dominators::{self, Dominators};
use petgraph::graphmap::DiGraphMap;

use super::body::{self, Body};
use crate::device::tune::notes;
use crate::ir::{Block, Opcode, Set, Value};

/// Parts of the names of the intrinsics that tell a team's place and size.
const OF_TEAM: [&str; 5] = [".ntid.", "ctaid.", ".workgroup.id.", ".implicitarg.", ".dispatch.ptr"];

pub fn is_same_for_all_threads(body: &Body) -> bool {
    let edges = |from: Block| from.successors().into_iter().map(move |to| (from, to));
    let function = body.note.function();
    let graph = DiGraphMap::<_, ()>::from_edges(function.blocks().into_iter().flat_map(edges));
    let dominators = dominators::simple_fast(&graph, function.entry());

    let branches = body.blocks.iter().filter(|it| **it != body.latch());
    let mut pending = Vec::from_iter(body.instructions().filter_map(Value::accessed_pointer));
    pending.extend(branches.filter_map(|it| it.terminator().condition()));
    let (mut seen, mut reads_earlier) = (Set::from_iter([body.step.iteration, body.note]), false);
    while let Some(value) = pending.pop() {
        if value.is_constant() || !seen.insert(value) {
            continue;
        }
        let is_known = match value.opcode() {
            None => function.is_kernel(),
            Some(Opcode::LLVMAlloca) => false,
            Some(Opcode::LLVMPHI) if !body.holds(value) => {
                deciding(value.block(), body, &dominators).map(|it| pending.extend(it)).is_some()
            }
            _ if value.accessed_pointer().is_some() => {
                reads_earlier |= !body.holds(value);
                !value.is_atomic() && !value.is_volatile()
            }
            _ if value.is_call() => {
                let name = value.called().name();
                body::is_arithmetic(value)
                    || name.starts_with("llvm.") && OF_TEAM.iter().any(|it| name.contains(it))
            }
            _ => true,
        };
        if !is_known {
            return false;
        }
        pending.extend(value.is_instruction().then(|| value.operands()).into_iter().flatten());
    }
    !reads_earlier || !may_have_taken_turns(body)
}

/// The conditions that decide by which way a thread enters `block`.
fn deciding(block: Block, body: &Body, dominators: &Dominators<Block>) -> Option<Vec<Value>> {
    let leads_back = |from: &Block| {
        dominators.dominators(*from).is_some_and(|mut all| all.any(|it| it == block))
            && body.after.reachable(Some(block)).contains(from)
    };
    // A team's threads meet a worksharing loop in the same round of a loop around it.
    if matches!(block.predecessors()[..], [one, other] if leads_back(&one) != leads_back(&other)) {
        return Some(Vec::new());
    }
    let between = block.earlier(Some(dominators.immediate_dominator(block)?));
    let forks = between.into_iter().filter(|it| it.successors().len() > 1).map(Block::terminator);
    forks.map(|it| it.condition().or(it.is(Opcode::LLVMSwitch).then(|| it.operand(0)))).collect()
}

/// Under a lock, each thread can read a number of its own from one address.
fn may_have_taken_turns(body: &Body) -> bool {
    body.header().earlier(None).into_iter().flat_map(Block::instructions).any(|it| {
        it.is_call() && !it.calls_prefix("llvm.") && !it.calls_prefix(notes::PREFIX)
            || it.accessed_pointer().is_some() && it.is_atomic() && !it.users().is_empty()
    })
}
