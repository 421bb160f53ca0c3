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
//! With every value in memory, as LLVM's `reg2mem` leaves them, that only changes branches.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use regex_lite::{Captures, Regex};

/// These are taken to succeed, at once or in a loop that tries again. Code that may go on without
/// the lock then has a way that never gives it back, and is left as it is.
const TESTERS: [&str; 2] = ["omp_test_lock", "omp_test_nest_lock"];

/// Lanes that take turns would each come to one of these alone.
const BARRIERS: [&str; 2] = ["__kmpc_barrier", "__kmpc_cancel_barrier"];

/// The functions that take a lock and that give it back.
pub struct Locks {
    takers: Vec<&'static str>,
    givers: Vec<&'static str>,
}

/// One of a function's blocks. A call for a lock is the last thing that its block does.
struct Block {
    label: String,
    lines: Vec<String>,
    successors: Vec<usize>,
    /// How it changes the number of locks that the thread holds.
    change: i32,
}

impl Block {
    fn calls(&self, names: &[&str]) -> bool {
        self.lines.iter().filter_map(|line| callee(line)).any(|name| names.contains(&name))
    }
}

/// The blocks from where a thread takes a lock to where it holds none again.
struct Section {
    /// Without the block that takes the first lock. Each with the number held at its start.
    blocks: BTreeMap<usize, i32>,
    /// Those that give back the last lock.
    exits: Vec<usize>,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are constants")
}

fn callee(line: &str) -> Option<&str> {
    Some(line.split_once("call ")?.1.split_once('@')?.1.split_once('(')?.0)
}

impl Locks {
    /// Nothing if a module with these symbols takes no lock.
    pub fn of(mentions: impl Fn(&str) -> bool) -> Option<Self> {
        let mut takers = vec!["omp_set_lock", "omp_set_nest_lock"];
        let mut givers = vec!["omp_unset_lock", "omp_unset_nest_lock"];
        // clang has threads enter a `critical` one at a time. flang does not.
        if !mentions("__kmpc_syncwarp") {
            takers.extend(["__kmpc_critical", "__kmpc_critical_with_hint"]);
            givers.push("__kmpc_end_critical");
        }
        takers.extend(TESTERS);
        takers.iter().any(|name| mentions(name)).then_some(Self { takers, givers })
    }

    /// `opt` runs the given passes on a module.
    pub fn give_lanes_turns(
        &self,
        module: &str,
        opt: impl Fn(&str, &str) -> Result<String>,
    ) -> Result<String> {
        let rename = |module: &str, old: &str, new: &str| {
            let attributes = pattern(r"(?m)^attributes .*$");
            attributes.replace_all(module, |found: &Captures| found[0].replace(old, new)).into()
        };
        // `opt` would leave a function with this attribute as it is.
        let module: String = rename(module, " optnone", " \"ferry-optnone\"");
        // The first run leaves no `phi` to name a block, and the second sees the new blocks.
        let module = opt("reg2mem", &self.split_blocks(&opt("reg2mem", &module)?))?;
        let function = pattern(r"(?m)^(define .*\n)((?:[^}\n].*\n|\n)*)");
        let module = function.replace_all(&module, |found: &Captures| {
            format!("{}{}", &found[1], self.rewire(&found[2]))
        });
        let declarations = "declare zeroext i1 @__ferry_start_turn(ptr) convergent nounwind\n\
                            declare zeroext i1 @__ferry_end_turn(i1 zeroext) convergent nounwind\n";
        opt("mem2reg", &(rename(&module, " \"ferry-optnone\"", " optnone") + declarations))
    }

    fn change(&self, line: &str) -> i32 {
        match callee(line) {
            Some(name) if self.takers.contains(&name) => 1,
            Some(name) if self.givers.contains(&name) => -1,
            _ => 0,
        }
    }

    fn split_blocks(&self, module: &str) -> String {
        let split = |(number, line)| match self.change(line) {
            0 => format!("{line}\n"),
            _ => format!("{line}\n  br label %ferry.split.{number}\nferry.split.{number}:\n"),
        };
        module.lines().enumerate().map(split).collect()
    }

    fn parse(&self, body: &str) -> Vec<Block> {
        let empty = |label: &str| Block {
            label: label.into(),
            lines: Vec::new(),
            successors: Vec::new(),
            change: 0,
        };
        let mut blocks = vec![empty("")];
        for line in body.lines().filter(|line| !line.is_empty()) {
            if let Some((label, _)) = line.split_once(':').filter(|_| !line.starts_with(' ')) {
                blocks.push(empty(label));
            }
            let block = blocks.last_mut().expect("there is a first block");
            block.lines.push(line.into());
            block.change += self.change(line);
        }
        let numbers: HashMap<_, _> = blocks.iter().map(|it| it.label.clone()).zip(0..).collect();
        let target = pattern(r#"label %("[^"]*"|[-\w.$]+)"#);
        for block in &mut blocks {
            let targets = block.lines.iter().flat_map(|line| target.captures_iter(line));
            block.successors = targets.filter_map(|it| numbers.get(&it[1]).copied()).collect();
        }
        blocks
    }

    fn rewire(&self, body: &str) -> String {
        if !body.lines().any(|line| self.change(line) > 0) {
            return body.into();
        }
        let mut blocks = self.parse(body);
        let takers = (0..blocks.len()).filter(|&start| blocks[start].change > 0);
        let sections: Vec<_> = takers.filter_map(|it| Some((it, section(&blocks, it)?))).collect();
        for (start, section) in &sections {
            if !sections.iter().any(|(_, outer)| outer.blocks.contains_key(start)) {
                self.put_in_loop(&mut blocks, *start, section);
            }
        }
        blocks.iter().flat_map(|block| &block.lines).flat_map(|line| [line, "\n"]).collect()
    }

    fn put_in_loop(&self, blocks: &mut [Block], start: usize, section: &Section) {
        let [head, held, latch, done, mine, exit, leaves] =
            ["head", "held", "latch", "done", "mine", "exit", "leaves"]
                .map(|part| format!("ferry.{part}.{start}"));
        let (mut arrivals, mut cases, mut first_target) = (Vec::new(), String::new(), None);
        for (number, &block) in section.exits.iter().enumerate() {
            let target = blocks[blocks[block].successors[0]].label.clone();
            let block = &mut blocks[block];
            *block.lines.last_mut().expect("it has a branch") = format!("  br label %{latch}");
            arrivals.push(format!("[ {number}, %{} ]", block.label));
            cases += &format!(" i32 {number}, label %{target}");
            first_target.get_or_insert(target);
        }
        let is_nested = section.blocks.keys().any(|&block| blocks[block].change > 0);
        let lines = &mut blocks[start].lines;
        let call = lines.iter().position(|line| self.change(line) > 0).expect("it takes a lock");
        // Lanes with different locks go together, unless they might then meet at another.
        let argument = pattern(r"@omp_\w+\(ptr [^%@]*?(%[-\w.$]+)\)");
        let lock = argument.captures(&lines[call]).filter(|_| !is_nested);
        let lock = lock.map_or("null".into(), |found| found[1].to_owned());
        lines[call].insert_str(
            0,
            &format!(
                "  br label %{head}
{latch}:
  %{exit} = phi i32 [ 0, %{head} ], {}
  %{leaves} = call zeroext i1 @__ferry_end_turn(i1 zeroext %{mine})
  br i1 %{leaves}, label %{done}, label %{head}
{done}:
  switch i32 %{exit}, label %{} [{cases} ]
{head}:
  %{mine} = call zeroext i1 @__ferry_start_turn(ptr {lock})
  br i1 %{mine}, label %{held}, label %{latch}
{held}:
",
                arrivals.join(", "),
                first_target.expect("a section has an exit")
            ),
        );
    }
}

/// Nothing unless every way from `start` gives the locks back, and none joins it from elsewhere.
fn section(blocks: &[Block], start: usize) -> Option<Section> {
    let mut found = Section { blocks: BTreeMap::new(), exits: Vec::new() };
    let mut pending = vec![(blocks[start].successors[0], 1)];
    while let Some((number, held)) = pending.pop() {
        let block = &blocks[number];
        // It leads nowhere, so others may share it.
        if block.lines.last()?.trim_start().starts_with("unreachable") {
            continue;
        }
        let tries_again = held == 1 && blocks[start].calls(&TESTERS) && block.calls(&TESTERS);
        if tries_again && number == start {
            continue;
        }
        let after = if tries_again { held } else { held + block.change };
        match found.blocks.insert(number, held) {
            Some(before) if before == held => {}
            Some(_) => return None,
            None if number == start || block.successors.is_empty() => return None,
            None if block.calls(&BARRIERS) => return None,
            None if after == 0 => found.exits.push(number),
            None => pending.extend(block.successors.iter().map(|&it| (it, after))),
        }
    }
    let is_within = |number: &usize| found.blocks.contains_key(number);
    let mut outside = (0..blocks.len())
        .filter(|number| *number != start && (!is_within(number) || found.exits.contains(number)));
    let is_joined = outside.any(|number| blocks[number].successors.iter().any(is_within));
    (!is_joined && !found.exits.is_empty()).then_some(found)
}
