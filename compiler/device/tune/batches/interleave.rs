//! Writes the loop that runs a batch: a copy of the body for each iteration, taking turns.
//!
//! The copies have no branches in common, so both sides of each are run. What must not run in vain is
//! put under its own condition.

use super::body::{self, Body};
use crate::device::tune::notes;
use crate::ir::relation::{AT_LEAST, AT_MOST};
use crate::ir::{Block, Builder, Map, Opcode, Value};

/// One iteration of a batch.
#[derive(Default)]
struct Iteration {
    values: Map<Value, Value>,
    /// When each block runs, unless it always does.
    conditions: Map<Block, Value>,
    /// How many of the body's instructions have been written.
    progress: usize,
}

impl Iteration {
    fn get(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    /// When the way from one block to the next is taken.
    fn takes(&self, b: &Builder, from: Block, to: Block) -> Value {
        let runs = self.conditions.get(&from).copied().unwrap_or(b.int(1).all_ones());
        match (from.terminator().condition(), &from.successors()[..]) {
            (Some(test), &[then, otherwise]) if then != otherwise => {
                b.select(runs, b.xor(self.get(test), i64::from(to != then)), 0)
            }
            _ => runs,
        }
    }
}

/// The new loop comes first, and leaves the last few iterations to the old one.
pub fn add_loop(body: &Body, size: usize) {
    let (step, header, latch) = (body.step, body.header(), body.latch());
    let b = Builder::before(body.before.terminator());
    let narrowed = fits_32_bits(&b, body);
    let has_room = b.compare(step.stride, AT_MOST, b.div(step.stride.ty().all_ones(), size as i64));
    let is_allowed = narrowed.into_iter().fold(b.and(step.is_shared, has_room), |x, y| b.and(x, y));
    let span = b.mul(step.stride, size as i64 - 1);

    let test = header.function().add_block();
    body.before.set_successor(0, test);
    let (b, mut copies) =
        (Builder::at_end(test), Vec::from_iter((0..size).map(|_| Iteration::default())));
    for old in header.phis() {
        let new = b.phi(old.ty(), &[(old.incoming_from(body.before), body.before)]);
        old.replace_incoming(body.before, new, test);
        copies[0].values.insert(old, new);
    }
    let first = copies[0].get(step.iteration);
    b.require(b.and(is_allowed, b.compare(b.sub(step.last, first), AT_LEAST, span)), header);
    for (index, copy) in copies.iter_mut().enumerate() {
        let nth = |index: usize| b.add(first, b.mul(step.stride, index as i64));
        copy.values.extend((index > 0).then(|| (step.iteration, nth(index))));
        copy.values.extend((index + 1 < size).then(|| (body.note, nth(index + 1))));
    }
    Writer { b: &b, body, is_narrowed: narrowed.is_some() }.interleave(&mut copies);

    let (last, end) = (&copies[size - 1], b.block());
    for old in header.phis() {
        copies[0].get(old).add_incoming(last.get(old.incoming_from(latch)), end);
    }
    for result in body.after.phis() {
        result.add_incoming(last.get(result.incoming_from(latch)), end);
    }
    b.branch(last.takes(&b, latch, header), test, body.after);
}

/// `None` if there is no division to narrow, or no way to know beforehand.
fn fits_32_bits(b: &Builder, body: &Body) -> Option<Value> {
    let quotients = body.instructions().filter(|it| notes::is_quotient(*it));
    let divisors = Vec::from_iter(quotients.map(|it| it.operand(1)));
    (!divisors.is_empty() && !divisors.iter().any(|it| body.holds(*it))).then(|| {
        let bits = divisors.iter().fold(body.step.last, |x, y| b.or(x, b.freeze(*y)));
        b.compare(bits, AT_MOST, i64::from(i32::MAX))
    })
}

struct Writer<'a> {
    b: &'a Builder,
    body: &'a Body,
    is_narrowed: bool,
}

impl Writer<'_> {
    fn interleave(&self, copies: &mut [Iteration]) {
        let (header, latch) = (self.body.header(), self.body.latch());
        let is_carried = |it: &Value| it.is(Opcode::LLVMPHI) && it.block() == header;
        let code = Vec::from_iter(self.body.instructions().filter(|it| !is_carried(it)));
        while copies.iter().any(|it| it.progress < code.len()) {
            for index in 0..copies.len() {
                // A reduction's sum, say, comes from the copy before.
                for phi in header.phis().into_iter().filter(|_| index > 0) {
                    let source = phi.incoming_from(latch);
                    if self.is_ready(&copies[index - 1], source) {
                        let value = copies[index - 1].get(source);
                        copies[index].values.entry(phi).or_insert(value);
                    }
                }
                let copy = &mut copies[index];
                let Some(&next) = code.get(copy.progress) else { continue };
                if next.operands().into_iter().all(|it| self.is_ready(copy, it)) {
                    self.write(copy, next);
                    copy.progress += 1;
                }
            }
        }
    }

    fn is_ready(&self, copy: &Iteration, value: Value) -> bool {
        !self.body.holds(value) || copy.values.contains_key(&value)
    }

    fn write(&self, copy: &mut Iteration, old: Value) {
        let (b, block) = (self.b, old.block());
        if old == block.first() && self.may_be_skipped(block) {
            let ways = block.predecessors().into_iter().map(|from| copy.takes(b, from, block));
            let runs = ways.reduce(|x, y| b.or(x, y));
            copy.conditions.extend(runs.map(|it| (block, it)));
        }
        if old.is(Opcode::LLVMBr) || body::is_hint(old) || copy.values.contains_key(&old) {
            return;
        }
        let new = if old.is(Opcode::LLVMPHI) {
            old.incoming().into_iter().fold(old.ty().undefined(), |other, (value, from)| {
                b.select(copy.takes(b, from, block), copy.get(value), other)
            })
        } else if self.is_narrowed && notes::is_quotient(old) {
            let [x, y] = [0, 1].map(|it| b.resize(copy.get(old.operand(it)), 32));
            b.resize(b.div(x, y), 64)
        } else {
            self.write_under(copy.conditions.get(&block).copied(), copy, old)
        };
        copy.values.insert(old, new);
    }

    fn may_be_skipped(&self, block: Block) -> bool {
        let mut parts = self.body.blocks.split(|it| *it == block);
        let (earlier, later) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        earlier.iter().flat_map(|it| it.successors()).any(|it| later.contains(&it))
    }

    fn write_under(&self, condition: Option<Value>, copy: &Iteration, old: Value) -> Value {
        use Opcode::{LLVMSDiv, LLVMSRem, LLVMUDiv, LLVMURem};
        let b = self.b;
        let can_fail = old.accessed_pointer().is_some()
            || matches!(old.opcode(), Some(LLVMSDiv | LLVMSRem | LLVMUDiv | LLVMURem));
        let Some(condition) = condition.filter(|_| can_fail) else {
            let new = b.copy_of(old, |it| copy.get(it));
            condition.inspect(|_| new.allow_any_operands());
            return new;
        };
        let (from, join) = (b.block(), b.this_function().add_block());
        b.require(condition, join);
        let new = b.copy_of(old, |it| copy.get(it));
        b.jump(join);
        b.go_to(join);
        if old.users().is_empty() {
            return new;
        }
        b.phi(new.ty(), &[(new, new.block()), (new.ty().undefined(), from)])
    }
}
