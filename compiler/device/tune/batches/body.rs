//! Finds a loop from its step, and checks that a batch could run its code.

use crate::device::tune::notes::{self, Step};
use crate::ir::{Block, Opcode, Value};

const UNKNOWN: &str = "the optimiser has reshaped the loop";
const NOT_STRAIGHT: &str = "it has an inner loop, a `switch` or another way out";

pub struct Body {
    pub note: Value,
    pub step: Step,
    pub before: Block,
    /// Each comes after all that lead to it.
    pub blocks: Vec<Block>,
    pub after: Block,
}

/// It tells LLVM something, and does nothing.
pub fn is_hint(instruction: Value) -> bool {
    ["llvm.assume", "llvm.lifetime.", "llvm.experimental.noalias."]
        .iter()
        .any(|it| instruction.calls_prefix(it))
}

/// Its result follows from its arguments, whatever they are.
pub fn is_arithmetic(call: Value) -> bool {
    let is_plain = |it: Value| {
        it.attribute("speculatable").is_some()
            && it.attribute("convergent").is_none()
            && it.is_declaration()
            && !it.name().starts_with("llvm.amdgcn.mbcnt")
    };
    notes::is_arithmetic(call)
        || call.callee().is_some_and(is_plain) && !call.arguments().is_empty()
}

impl Body {
    pub fn of(note: Value, most_instructions: usize) -> Result<Self, &'static str> {
        let step = Step::of(note).filter(|it| it.iteration.is(Opcode::LLVMPHI)).ok_or(UNKNOWN)?;
        let (before, latch) = match step.iteration.incoming()[..] {
            [(_, before), (next, latch)] | [(next, latch), (_, before)] if next == note => {
                (before, latch)
            }
            _ => return Err(UNKNOWN),
        };
        let header = step.iteration.block();
        let after = match latch.successors()[..] {
            [back, after] | [after, back] if back == header && after != header => after,
            _ => return Err(UNKNOWN),
        };
        let blocks = in_order(header, latch, most_instructions)?;
        let body = Self { note, step, before, blocks, after };
        if [step.stride, step.last, step.is_shared].iter().any(|it| body.holds(*it))
            || before.successors().len() != 1
        {
            return Err(UNKNOWN);
        }
        let obstacle = body.instructions().filter(|it| *it != note).find_map(obstacle);
        obstacle.map_or(Ok(body), Err)
    }

    pub fn header(&self) -> Block {
        self.blocks[0]
    }

    pub fn latch(&self) -> Block {
        self.blocks[self.blocks.len() - 1]
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    pub fn holds(&self, value: Value) -> bool {
        value.is_instruction() && self.blocks.contains(&value.block())
    }
}

fn in_order(
    header: Block,
    latch: Block,
    most_instructions: usize,
) -> Result<Vec<Block>, &'static str> {
    let (mut blocks, mut pending, mut length) = (Vec::new(), vec![header], 0);
    while !pending.is_empty() {
        let is_ready =
            |it: &Block| *it == header || it.predecessors().iter().all(|it| blocks.contains(it));
        let block = pending.swap_remove(pending.iter().position(is_ready).ok_or(NOT_STRAIGHT)?);
        length += block.instructions().len();
        if length > most_instructions {
            return Err("its body is long");
        } else if !block.terminator().is(Opcode::LLVMBr) {
            return Err(NOT_STRAIGHT);
        }
        blocks.push(block);
        for next in block.successors().into_iter().filter(|_| block != latch) {
            pending.extend((!pending.contains(&next)).then_some(next));
        }
    }
    if blocks.last() == Some(&latch) { Ok(blocks) } else { Err(NOT_STRAIGHT) }
}

fn obstacle(instruction: Value) -> Option<&'static str> {
    let is_access = instruction.accessed_pointer().is_some();
    let is_blind_update = instruction.is(Opcode::LLVMAtomicRMW) && instruction.users().is_empty();
    if instruction.is_call() {
        (!is_hint(instruction) && !is_arithmetic(instruction)).then_some("it makes a call")
    } else if instruction.is(Opcode::LLVMFence)
        || is_access && (instruction.is_volatile() || instruction.is_atomic() && !is_blind_update)
    {
        Some("it may wait for another thread")
    } else {
        instruction.is(Opcode::LLVMAlloca).then_some("it allocates on its stack")
    }
}
