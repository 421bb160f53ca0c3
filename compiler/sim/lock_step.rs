//! Marks where the lanes of a warp that runs in lock-step come together.
//!
//! Such a GPU runs one side of a branch and then the other, and leaves a loop only when all lanes
//! have. That is the same as always running the lanes that are earliest in the code, if the blocks
//! are numbered so that a loop comes before all that follows it, and going round again comes last
//! in the loop. So each lane stops with its number before whatever could show the order, and the
//! scheduler lets the earliest go on. Between those places the lanes run by themselves.

use ferry_sim_abi::Service;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::architecture::Architecture;
use super::support::Support;
use crate::ir::{Block, Builder, Map, Opcode, Set, Value};

/// The numbers of a loop's start and end.
struct Loop {
    head: usize,
    start: i64,
    end: i64,
    blocks: Set<usize>,
}

/// What in an instruction could show which lanes are there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meeting {
    Here,
    InCall,
}

pub struct LockStep<'a> {
    architecture: &'a Architecture,
    /// The functions in which lanes may meet.
    meeting: Set<Value>,
    last_number: i64,
}

/// A function's code, by the index of each block.
struct Numbering {
    code: Vec<Vec<Value>>,
    firsts: Vec<i64>,
    loops: Vec<Loop>,
}

impl<'a> LockStep<'a> {
    pub fn new(architecture: &'a Architecture, functions: &[Value]) -> Self {
        let mut this = Self { architecture, meeting: Set::default(), last_number: 0 };
        if architecture.lock_step.is_none() {
            return this;
        }
        let meets = |function: &Value| {
            function.instructions().iter().any(|it| this.meeting_in(*it).is_some())
        };
        let mut found = Vec::from_iter(functions.iter().copied().filter(meets));
        while let Some(function) = found.pop() {
            if this.meeting.insert(function) {
                found.extend(function.call_sites().into_iter().map(Value::function));
            }
        }
        this
    }

    fn meeting_in(&self, instruction: Value) -> Option<Meeting> {
        if instruction.accessed_pointer().is_some() {
            let is_watched = instruction.is(Opcode::LLVMLoad) && instruction.is_volatile();
            return (is_watched || instruction.is_atomic()).then_some(Meeting::Here);
        }
        let Some(callee) = instruction.callee() else {
            return instruction.is_indirect_call().then_some(Meeting::InCall);
        };
        match callee.name().strip_prefix(self.architecture.intrinsic_prefix) {
            Some(name) => self.architecture.lock_step?(name).then_some(Meeting::Here),
            None => self.meeting.contains(&callee).then_some(Meeting::InCall),
        }
    }

    fn take_numbers(&mut self, count: usize) -> i64 {
        self.last_number += count as i64;
        self.last_number + 1 - count as i64
    }

    /// Gives each block of `graph` the number of its first instruction, and finds the loops.
    fn number(&mut self, graph: &DiGraphMap<usize, ()>, numbering: &mut Numbering) {
        // The components come with the last to run first.
        for members in kosaraju_scc(graph).into_iter().rev() {
            if let [alone] = members[..]
                && !graph.contains_edge(alone, alone)
            {
                numbering.firsts[alone] = self.take_numbers(numbering.code[alone].len());
                continue;
            }
            let blocks: Set<usize> = members.iter().copied().collect();
            let is_entered = |&block: &usize| {
                let mut before = graph.neighbors_directed(block, petgraph::Incoming);
                before.any(|it| !blocks.contains(&it))
            };
            let head = members.iter().copied().filter(is_entered).min().unwrap_or(members[0]);
            let mut body = DiGraphMap::new();
            for &from in &members {
                body.add_node(from);
                for to in graph.neighbors(from).filter(|to| *to != head && blocks.contains(to)) {
                    body.add_edge(from, to, ());
                }
            }
            let start = self.take_numbers(1);
            self.number(&body, numbering);
            numbering.loops.push(Loop { head, start, end: self.take_numbers(1), blocks });
        }
    }

    pub fn mark(&mut self, function: Value, support: Support, context: Value) {
        if !self.meeting.contains(&function) {
            return;
        }
        let blocks = function.blocks();
        let index: Map<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let mut graph = DiGraphMap::new();
        for (to, block) in blocks.iter().enumerate() {
            graph.add_node(to);
            graph.extend(block.predecessors().iter().rev().map(|from| (index[from], to)));
        }
        let code = Vec::from_iter(blocks.iter().map(|block| block.instructions()));
        let mut numbering = Numbering { firsts: vec![0; code.len()], code, loops: Vec::new() };
        self.number(&graph, &mut numbering);

        let Numbering { code, firsts, loops } = numbering;
        let meets = |block: &Vec<Value>| block.iter().any(|it| self.meeting_in(*it).is_some());
        let has_meeting = Vec::from_iter(code.iter().map(meets));
        for Loop { head, start, end, blocks: members } in loops {
            if members.iter().any(|&block| has_meeting[block]) {
                let b = Builder::before(blocks[head].first_after_phis());
                let arrival = |from: Block| {
                    (b.i64(if members.contains(&index[&from]) { end } else { start }), from)
                };
                let place = b.phi(
                    b.int(64),
                    &Vec::from_iter(blocks[head].predecessors().into_iter().map(arrival)),
                );
                support.request(&b, context, Service::Converge, &[place]);
            }
        }
        for (instructions, first) in code.into_iter().zip(firsts) {
            for (instruction, number) in instructions.into_iter().zip(first..) {
                let ask =
                    |b: Builder, service| support.request(&b, context, service, &[b.i64(number)]);
                match self.meeting_in(instruction) {
                    Some(Meeting::Here) => _ = ask(Builder::before(instruction), Service::Converge),
                    Some(Meeting::InCall) => {
                        ask(Builder::before(instruction), Service::Enter);
                        ask(Builder::after(instruction), Service::Leave);
                    }
                    None => {}
                }
            }
        }
    }
}
