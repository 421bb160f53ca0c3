//! Lets the lanes of an AMD wavefront share a lock.
//!
//! They run in lock-step, so the lane that gets a lock cannot go on while others spin for it. No
//! runtime can mend that from inside `omp_set_lock`. So the whole section goes into a loop:
//!
//! ```text
//! do {
//!   mine = __ferry_start_turn(lock);   // true for one of the lanes that want this lock
//!   if (mine) { omp_set_lock(lock); ...; omp_unset_lock(lock); }
//! } while (!__ferry_end_turn(mine));
//! ```
//!
//! Where there is no such section, the runtime stops a kernel whose lanes would wait for ever.

use crate::ir::{Block, Builder, Map, Module, Opcode, Set, Value};
use crate::openmp::Gpu;
use crate::runtime::{self, END_TURN, START_TURN};

const SETTERS: [&str; 2] = ["omp_set_lock", "omp_set_nest_lock"];
/// These are taken to succeed, at once or in a loop that tries again. Code that may go on without
/// the lock then has a way that never gives it back, and is left as it is.
const TESTERS: [&str; 2] = ["omp_test_lock", "omp_test_nest_lock"];
const UNSETTERS: [&str; 2] = ["omp_unset_lock", "omp_unset_nest_lock"];

/// Lanes that take turns would each come to one of these alone.
const BARRIERS: [&str; 2] = ["__kmpc_barrier", "__kmpc_cancel_barrier"];

/// The blocks from where a thread takes a lock to where it holds none again.
struct Section {
    /// Without the block that takes the first lock. Each with the number held at its start.
    blocks: Map<Block, i32>,
    /// Those that give back the last lock.
    exits: Vec<Block>,
}

/// Each call for a lock, by the block that it ends, with how it changes the number held.
type Calls = Map<Block, (Value, i32)>;

pub fn run(module: Module) {
    if Gpu::of(module) == Some(Gpu::Amd) {
        module.defined_functions().into_iter().filter(|it| !runtime::owns(*it)).for_each(repair);
    }
}

fn calls_any(instruction: Value, names: &[&str]) -> bool {
    instruction.callee().is_some_and(|callee| names.contains(&&*callee.name()))
}

fn repair(function: Value) {
    let instructions = function.instructions();
    // clang has threads enter a `critical` one at a time. flang does not.
    let counts_critical = !instructions.iter().any(|it| it.calls("__kmpc_syncwarp"));
    let change = |call: Value| {
        let takes = calls_any(call, &SETTERS) || calls_any(call, &TESTERS);
        let takes = takes || counts_critical && call.calls_prefix("__kmpc_critical");
        let gives =
            calls_any(call, &UNSETTERS) || counts_critical && call.calls("__kmpc_end_critical");
        i32::from(takes) - i32::from(gives)
    };
    let (mut calls, mut starts) = (Calls::default(), Vec::new());
    for call in instructions.into_iter().filter(|it| change(*it) != 0) {
        let block = call.block();
        call.next().expect("a GPU has no exceptions").split_before();
        calls.insert(block, (call, change(call)));
        starts.extend((change(call) > 0).then_some(block));
    }
    let sections = Vec::from_iter(starts.iter().filter_map(|&it| Some((it, section(&calls, it)?))));
    for start in starts {
        if sections.iter().any(|(_, outer)| outer.blocks.contains_key(&start)) {
            continue;
        }
        match sections.iter().find(|it| it.0 == start) {
            Some((_, section)) => put_in_loop(&calls, start, section),
            None => replace_spinning(calls[&start].0),
        }
    }
}

/// Nothing unless every way from `start` gives the locks back, and none joins it from elsewhere.
fn section(calls: &Calls, start: Block) -> Option<Section> {
    let tests = |block| calls.get(&block).is_some_and(|it| calls_any(it.0, &TESTERS));
    let mut found = Section { blocks: Map::default(), exits: Vec::new() };
    let mut pending = vec![(start.successors()[0], 1)];
    while let Some((block, held)) = pending.pop() {
        // It leads nowhere, so others may share it.
        if block.terminator().is(Opcode::LLVMUnreachable) {
            continue;
        }
        let tries_again = held == 1 && tests(start) && tests(block);
        if tries_again && block == start {
            continue;
        }
        let after = if tries_again { held } else { held + calls.get(&block).map_or(0, |it| it.1) };
        match found.blocks.insert(block, held) {
            Some(before) if before == held => {}
            Some(_) => return None,
            None if block == start || block.successors().is_empty() => return None,
            None if block.instructions().iter().any(|it| calls_any(*it, &BARRIERS)) => return None,
            None if after == 0 => found.exits.push(block),
            None => pending.extend(block.successors().into_iter().map(|it| (it, after))),
        }
    }
    let is_outside = |block: Block| {
        block != start && (!found.blocks.contains_key(&block) || found.exits.contains(&block))
    };
    let is_joined = found.blocks.keys().flat_map(|block| block.predecessors()).any(is_outside);
    (!is_joined && !found.exits.is_empty()).then_some(found)
}

fn put_in_loop(calls: &Calls, start: Block, section: &Section) {
    let (call, function) = (calls[&start].0, start.function());
    // Lanes with different locks go together, unless they might then meet at another.
    let is_nested = section.blocks.keys().any(|block| calls.get(block).is_some_and(|it| it.1 > 0));
    let head = call.split_before();
    let b = Builder::before(call);
    let lock =
        if is_nested || !call.calls_prefix("omp_") { b.pointer().zero() } else { call.operand(0) };
    let mine = b.call_named(START_TURN, b.int(1), &[lock]);
    let held = call.split_before();
    let latch = head.terminator().split_before();
    head.terminator().erase();
    Builder::at_end(head).branch(mine, held, latch);

    let jump = latch.terminator();
    let b = Builder::before(jump);
    let way_out = b.phi(b.int(32), &[(b.i32(0), head)]);
    let leaves = b.call_named(END_TURN, b.int(1), &[mine]);
    [mine, leaves].iter().for_each(|call| call.mark(&["convergent", "nounwind"]));
    jump.erase();
    let done = function.add_block();
    Builder::at_end(latch).branch(leaves, done, head);
    let switch = Builder::at_end(done).switch(way_out, section.exits[0].successors()[0]);
    for (exit, number) in section.exits.iter().zip(0..) {
        switch.add_case(b.i32(number), exit.successors()[0]);
        exit.set_successor(0, latch);
        way_out.add_incoming(b.i32(number), *exit);
    }

    // What the section computes no longer comes before all its later uses.
    let inside: Set<Block> = section.blocks.keys().copied().chain([held]).collect();
    let blocks = function.blocks().into_iter().filter(|block| inside.contains(block));
    for instruction in Vec::from_iter(blocks.flat_map(Block::instructions)) {
        if instruction.users().iter().any(|user| !inside.contains(&user.block())) {
            instruction.keep_in_memory();
        }
    }
}

/// `while (!omp_test_lock(lock));` is `omp_set_lock`, which knows when it cannot succeed.
fn replace_spinning(call: Value) {
    let after = call.block().successors()[0];
    let inverted = |it: &Value| {
        let is_simple = it.is(Opcode::LLVMICmp) || it.is(Opcode::LLVMXor);
        (is_simple && it.operand(1).is_constant()).then(|| it.operand(0))
    };
    let decides =
        std::iter::successors(after.terminator().condition(), inverted).any(|it| it == call);
    let is_idle = |block: &Block| {
        let has_effect = |it: &Value| match it.accessed_pointer() {
            Some(pointer) => !it.is(Opcode::LLVMLoad) && !pointer.uncast().is(Opcode::LLVMAlloca),
            None => it.is_call() && *it != call,
        };
        !block.instructions().iter().any(has_effect)
    };
    let leads_back = |mut block: Block| {
        let mut seen = Set::default();
        while block != call.block()
            && seen.insert(block)
            && is_idle(&block)
            && let [next] = block.successors()[..]
        {
            block = next;
        }
        block == call.block() && is_idle(&block)
    };
    if call.calls(TESTERS[0]) && decides && after.successors().into_iter().any(leads_back) {
        let b = Builder::before(call);
        b.call_named(SETTERS[0], b.void(), &call.arguments()).mark(&["convergent"]);
        call.replace_with(call.ty().integer(1));
    }
}
