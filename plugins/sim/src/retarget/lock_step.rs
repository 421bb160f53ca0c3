//! Marks where the lanes of a warp that runs in lock-step come together.
//!
//! Such a GPU runs one side of a branch and then the other, and leaves a loop only when all lanes
//! have. That is the same as always running the lanes that are earliest in the code, if the blocks
//! are numbered so that a loop comes before all that follows it, and going round again comes last
//! in the loop. So each lane stops with its number before whatever could show the order, and the
//! scheduler lets the earliest go on. Between those places the lanes run by themselves.

use std::collections::{HashMap, HashSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::syntax::{self, Call};
use crate::abi::Service;
use crate::architecture::Architecture;

/// Starts the name of a function that stands for a request. The service's number follows.
pub const REQUEST: &str = "@ferry.sim.service.";

struct Block<'a> {
    /// With its `%`.
    label: String,
    /// One for each branch that leads here.
    predecessors: Vec<&'a str>,
    lines: Vec<&'a str>,
}

/// The numbers of a loop's start and end.
struct Loop {
    start: u64,
    end: u64,
    blocks: Vec<usize>,
}

/// What in an instruction could show which lanes are there.
#[derive(PartialEq, Eq)]
enum Meeting<'a> {
    Here,
    InCallOf(&'a str),
}

struct Marker<'a> {
    architecture: &'a Architecture,
    /// The functions in which lanes may meet.
    meeting: HashSet<&'a str>,
    last_number: u64,
}

pub fn mark(module: &str, architecture: &Architecture) -> String {
    let mut marker = Marker { architecture, meeting: HashSet::new(), last_number: 0 };
    marker.find_meeting_functions(module);
    let (mut lines, mut marked) = (module.lines(), String::with_capacity(module.len()));
    while let Some(line) = lines.next() {
        marked.extend([line, "\n"]);
        if defined_by(line).is_some_and(|name| marker.meeting.contains(name)) {
            let blocks = blocks(lines.by_ref().take_while(|&line| line != "}"));
            marker.write_function(&blocks, &mut marked);
            marked += "}\n";
        }
    }
    marked
}

fn defined_by(line: &str) -> Option<&str> {
    line.starts_with("define ").then(|| Call::parse(line)).flatten().map(|head| head.callee)
}

fn blocks<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Block<'a>> {
    let mut blocks: Vec<Block<'_>> = Vec::new();
    for line in lines.filter(|line| !line.is_empty()) {
        if !line.starts_with(' ') || blocks.is_empty() {
            let (label, predecessors) = line.split_once("; preds = ").unwrap_or((line, ""));
            let label = format!("%{}", label.trim_end().trim_end_matches(':'));
            blocks.push(Block { label, predecessors: syntax::fields(predecessors), lines: vec![] });
        }
        blocks.last_mut().expect("the first line starts one").lines.push(line);
    }
    blocks
}

fn request(service: Service, number: &str, line: &str) -> String {
    let location = syntax::debug_location(line);
    format!("  call void {REQUEST}{}(i64 {number}){location}\n", service as u32)
}

impl<'a> Marker<'a> {
    fn meeting_in<'l>(&self, line: &'l str) -> Option<Meeting<'l>> {
        let instruction = line.strip_prefix("  ")?;
        let operation = syntax::assignment(instruction).map_or(instruction, |(_, it)| it);
        let operation = syntax::skip(operation, &["tail", "notail"]);
        let uses_memory =
            ["atomicrmw ", "cmpxchg ", "load atomic ", "load volatile ", "store atomic "];
        if uses_memory.iter().any(|start| operation.starts_with(start)) {
            return Some(Meeting::Here);
        }
        let callee = Call::parse(operation.strip_prefix("call ")?)?.callee;
        match callee[1..].strip_prefix(self.architecture.intrinsic_prefix) {
            Some(name) => self.architecture.lock_step?(name).then_some(Meeting::Here),
            None => Some(Meeting::InCallOf(callee)),
        }
    }

    fn may_meet(&self, meeting: &Meeting<'_>) -> bool {
        match meeting {
            Meeting::Here => true,
            Meeting::InCallOf(callee) => callee.starts_with('%') || self.meeting.contains(callee),
        }
    }

    fn find_meeting_functions(&mut self, module: &'a str) {
        let (mut callers, mut found) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        let mut function = "";
        for line in module.lines() {
            function = defined_by(line).unwrap_or(function);
            match self.meeting_in(line) {
                Some(meeting) if self.may_meet(&meeting) => found.push(function),
                Some(Meeting::InCallOf(callee)) => {
                    callers.entry(callee).or_default().push(function)
                }
                _ => {}
            }
        }
        while let Some(function) = found.pop() {
            if self.meeting.insert(function) {
                found.extend(callers.remove(function).unwrap_or_default());
            }
        }
    }

    fn take_numbers(&mut self, count: usize) -> u64 {
        self.last_number += count as u64;
        self.last_number + 1 - count as u64
    }

    /// Gives each block of `graph` the number of its first line, and finds the loops by their heads.
    fn number(
        &mut self,
        graph: &DiGraphMap<usize, ()>,
        blocks: &[Block<'_>],
        (firsts, loops): (&mut [u64], &mut HashMap<usize, Loop>),
    ) {
        // The components come with the last to run first.
        for members in kosaraju_scc(graph).into_iter().rev() {
            if let [alone] = members[..]
                && !graph.contains_edge(alone, alone)
            {
                firsts[alone] = self.take_numbers(blocks[alone].lines.len());
                continue;
            }
            let is_member: HashSet<usize> = members.iter().copied().collect();
            let is_entered = |&block: &usize| {
                let mut before = graph.neighbors_directed(block, petgraph::Incoming);
                before.any(|it| !is_member.contains(&it))
            };
            let head = members.iter().copied().filter(is_entered).min().unwrap_or(members[0]);
            let mut body = DiGraphMap::new();
            for &from in &members {
                body.add_node(from);
                for to in graph.neighbors(from).filter(|to| *to != head && is_member.contains(to)) {
                    body.add_edge(from, to, ());
                }
            }
            let start = self.take_numbers(1);
            self.number(&body, blocks, (firsts, loops));
            loops.insert(head, Loop { start, end: self.take_numbers(1), blocks: members });
        }
    }

    fn write_function(&mut self, blocks: &[Block<'_>], marked: &mut String) {
        // The first block may have no label.
        let by_label: HashMap<&str, usize> = blocks.iter().map(|it| &*it.label).zip(0..).collect();
        let index = |label: &str| by_label.get(label).copied().unwrap_or(0);
        let mut graph = DiGraphMap::new();
        for (to, block) in blocks.iter().enumerate() {
            graph.add_node(to);
            graph.extend(block.predecessors.iter().map(|from| (index(from), to)));
        }
        let (mut firsts, mut loops) = (vec![0; blocks.len()], HashMap::new());
        self.number(&graph, blocks, (&mut firsts, &mut loops));

        let meeting = |line| self.meeting_in(line).filter(|it| self.may_meet(it));
        let has_meeting: Vec<bool> =
            blocks.iter().map(|it| it.lines.iter().any(|line| meeting(line).is_some())).collect();
        for (at, block) in blocks.iter().enumerate() {
            let mut own_loop =
                loops.get(&at).filter(|it| it.blocks.iter().any(|&b| has_meeting[b]));
            for (number, &line) in (firsts[at]..).zip(&block.lines) {
                let is_past_phis = line.starts_with("  ") && !line.contains(" = phi ");
                if let Some(Loop { start, end, blocks }) = own_loop.take_if(|_| is_past_phis) {
                    let arrival = |from: &&str| {
                        let repeats = blocks.contains(&index(from));
                        format!("[ {}, {from} ]", if repeats { end } else { start })
                    };
                    let arrivals: Vec<_> = block.predecessors.iter().map(arrival).collect();
                    *marked += &format!("  %ferry.loop.{at} = phi i64 {}\n", arrivals.join(", "));
                    *marked += &request(Service::Converge, &format!("%ferry.loop.{at}"), line);
                }
                let (before, after) = match meeting(line) {
                    Some(Meeting::Here) => (Some(Service::Converge), None),
                    Some(Meeting::InCallOf(_)) => (Some(Service::Enter), Some(Service::Leave)),
                    None => (None, None),
                };
                let ask = |service| request(service, &number.to_string(), line);
                marked.extend(before.map(ask));
                marked.extend([line, "\n"]);
                marked.extend(after.map(ask));
            }
        }
    }
}
