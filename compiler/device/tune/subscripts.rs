//! Moves out of an element's address all that is the same for the whole kernel.
//!
//! ```text
//! a(i, j - 1) + a(i, j + 1)    p = a + (j - 2) * n + i - 1        shared = j * n + i
//!                              q = a + j * n + i - 1          ->  p = (a - 2 * n - 1) + shared
//!                                                                 q = (a - 1) + shared
//! ```
//!
//! flang multiplies each subscript out in 64 bits, which takes a GPU several instructions.

use crate::ir::{Block, Builder, Map, Module, Opcode, Passes, Value};
use crate::openmp::{self, kernel};

/// Each term is a product of values, as their places in [`Addresses::factors`], and its coefficient.
type Sum = std::collections::BTreeMap<Vec<usize>, i64>;

const MOST_DEPTH: usize = 10;
const MOST_TERMS: usize = 16;

const WANTED: &str = "ferry-wide-subscripts";

/// As a file is compiled. C's subscripts mostly have 32 bits, and are best left so.
pub fn choose(module: Module) {
    if openmp::is_fortran(module) {
        kernel::all(module).iter().for_each(|it| it.entry().mark(&[WANTED]));
    }
}

pub fn run(module: Module, passes: Passes) {
    let kernels =
        module.defined_functions().into_iter().filter(|it| it.attribute(WANTED).is_some());
    if kernels.flat_map(Value::blocks).filter(|it| tune(*it)).count() > 0 {
        passes.run(module, "function(early-cse,adce,loop-mssa(licm))");
    }
}

/// Says whether it changed anything.
fn tune(block: Block) -> bool {
    let (mut addresses, mut has_changed) = (Addresses::default(), false);
    for access in block.instructions() {
        let Some(pointer) = access.accessed_pointer() else { continue };
        let (base, offset) = addresses.of(pointer, MOST_DEPTH);
        let is_fixed = |term: &Vec<usize>| term.iter().all(|it| addresses.factors[*it].1);
        let (fixed, varying): (Sum, Sum) = offset.into_iter().partition(|it| is_fixed(&it.0));
        // Otherwise there is no multiplication to save.
        if varying.keys().all(|term| term.len() < 2) {
            continue;
        }
        let b = Builder::before(access);
        let start = b.offset(base, addresses.write(&b, &fixed));
        access.replace_operand(pointer, b.offset(start, addresses.write(&b, &varying)));
        has_changed = true;
    }
    has_changed
}

fn constant(number: i64) -> Sum {
    add(Sum::new(), &Sum::from([(Vec::new(), number)]), 1)
}

fn add(mut left: Sum, right: &Sum, times: i64) -> Sum {
    for (term, coefficient) in right {
        let sum = left.entry(term.clone()).or_default();
        *sum = sum.wrapping_add(coefficient.wrapping_mul(times));
    }
    left.retain(|_, coefficient| *coefficient != 0);
    left
}

fn multiply(left: &Sum, right: &Sum) -> Sum {
    left.iter().fold(Sum::new(), |product, (term, coefficient)| {
        let joined = right.iter().map(|(other, coefficient)| {
            let mut factors = [&term[..], other].concat();
            factors.sort_unstable();
            (factors, *coefficient)
        });
        add(product, &joined.collect(), *coefficient)
    })
}

/// Whether it follows from the kernel's arguments alone.
fn is_fixed(value: Value, depth: usize) -> bool {
    let is_arithmetic = value.is_instruction()
        && !value.is(Opcode::LLVMPHI)
        && value.accessed_pointer().is_none()
        && (!value.is_call() || value.calls_prefix("llvm.smax."));
    !value.is_instruction()
        || is_arithmetic && depth > 0 && value.operands().iter().all(|it| is_fixed(*it, depth - 1))
}

#[derive(Default)]
struct Addresses {
    /// Each counts as extended by its sign, and is there with whether it [`is_fixed`].
    factors: Vec<(Value, bool)>,
    sums: Map<Value, Sum>,
}

impl Addresses {
    /// A base, and the bytes from there.
    fn of(&mut self, pointer: Value, depth: usize) -> (Value, Sum) {
        let is_step = pointer.is_instruction() && pointer.is(Opcode::LLVMGetElementPtr);
        if depth == 0 || !is_step || pointer.operands().len() != 2 {
            return (pointer, Sum::new());
        }
        let (base, offset) = self.of(pointer.operand(0), depth - 1);
        let size = pointer.module().size_of(pointer.indexed_type()) as i64;
        (base, add(offset, &self.sum(pointer.operand(1), MOST_DEPTH), size))
    }

    fn sum(&mut self, value: Value, depth: usize) -> Sum {
        if let Some(known) = self.sums.get(&value) {
            return known.clone();
        }
        let sum = self.take_apart(value, depth).filter(|it| it.len() <= MOST_TERMS).unwrap_or_else(
            || {
                self.factors.push((value, is_fixed(value, MOST_DEPTH)));
                Sum::from([(vec![self.factors.len() - 1], 1)])
            },
        );
        self.sums.insert(value, sum.clone());
        sum
    }

    fn take_apart(&mut self, value: Value, depth: usize) -> Option<Sum> {
        use Opcode::*;
        if let Some(number) = value.as_integer() {
            return Some(constant(number));
        }
        let opcode = value.opcode().filter(|_| depth > 0 && !is_fixed(value, MOST_DEPTH))?;
        let mut operand = |place| self.sum(value.operand(place), depth - 1);
        // A narrower operation that may wrap is not the same in 64 bits.
        let is_exact = || value.ty().integer_bits() == Some(64) || value.has_no_signed_wrap();
        Some(match opcode {
            LLVMSExt => operand(0),
            LLVMAdd if is_exact() => add(operand(0), &operand(1), 1),
            LLVMSub if is_exact() => add(operand(0), &operand(1), -1),
            LLVMMul if is_exact() => multiply(&operand(0), &operand(1)),
            LLVMShl if is_exact() => {
                let bits = value.operand(1).as_integer()?.try_into().ok()?;
                add(Sum::new(), &operand(0), 1_i64.checked_shl(bits)?)
            }
            _ => return None,
        })
    }

    /// The element's size is taken out, so that two narrow factors are multiplied as such.
    fn write(&self, b: &Builder, sum: &Sum) -> Value {
        let bits = sum.values().map(|it| it.trailing_zeros()).min().unwrap_or(0);
        let total = sum.iter().fold(b.i64(0), |total, (term, coefficient)| {
            let factors = term.iter().map(|it| b.resize_as(self.factors[*it].0, 64, true));
            b.add(total, factors.fold(b.i64(coefficient >> bits), |product, it| b.mul(product, it)))
        });
        b.mul(total, 1_i64 << bits)
    }
}
