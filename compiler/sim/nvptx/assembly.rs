//! Inline PTX, as far as the math library uses it: one instruction that is also an intrinsic, a
//! run of 32-bit integer arithmetic with carries, or a choice by a floating-point comparison.

use super::{arithmetic, threads};
use crate::ir::relation::UNEQUAL;
use crate::ir::{FloatRelation, Map, Type, Value};
use crate::sim::guest::Guest;

pub fn translate(g: &Guest, text: &str) -> Option<Value> {
    let text = text.trim();
    let block = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(text);
    let statements: Vec<(&str, Vec<&str>)> = block
        .split(';')
        .map(str::trim)
        .filter(|statement| !statement.is_empty() && !statement.starts_with(".reg"))
        .map(|statement| {
            let (opcode, operands) = statement.split_once(' ').unwrap_or((statement, ""));
            let operands = operands.split([',', ' ', '{', '}']).filter(|word| !word.is_empty());
            (opcode, operands.collect())
        })
        .collect();
    match &statements[..] {
        [] => g.pass_through(),
        [(opcode, operands)] => {
            as_intrinsic(g, opcode, operands).or_else(|| as_block(g, &statements))
        }
        _ => as_block(g, &statements),
    }
}

fn as_intrinsic(g: &Guest, opcode: &str, operands: &[&str]) -> Option<Value> {
    if let ("mov.u32" | "mov.u64", ["$0", register]) = (opcode, operands) {
        let register = register.strip_prefix('%')?.trim_start_matches('%');
        let register = register.replace("lanemask_", "lanemask.");
        return threads::intrinsic(g, &format!("read.ptx.sreg.{register}"));
    }
    if opcode == "nanosleep.u32" {
        return threads::intrinsic(g, "nanosleep");
    }
    let count = g.arguments.len() + usize::from(!g.result.is_void());
    if !operands.iter().copied().eq((0..count).map(|n| format!("${n}"))) {
        return None;
    }
    match opcode {
        "activemask.b32" => threads::intrinsic(g, "activemask"),
        "exit" | "membar.cta" | "membar.gl" | "membar.sys" => threads::intrinsic(g, opcode),
        _ if opcode.ends_with(".f32") || opcode.ends_with(".f64") => {
            arithmetic::intrinsic(g, opcode)
        }
        _ => None,
    }
}

fn as_block(g: &Guest, statements: &[(&str, Vec<&str>)]) -> Option<Value> {
    let results = match g.result {
        ty if ty.is_void() => Vec::new(),
        ty if ty.is_struct() => ty.parts(),
        ty => vec![ty],
    };
    let inputs =
        g.arguments.iter().zip(results.len()..).map(|(value, n)| (format!("${n}"), *value));
    let mut block = Block { g, registers: inputs.collect(), carry: None };
    for (opcode, operands) in statements {
        block.statement(opcode, operands)?;
    }
    let read = |(n, ty): (usize, &Type)| block.read(&format!("${n}"), *ty);
    let values: Vec<Value> = results.iter().enumerate().map(read).collect::<Option<_>>()?;
    Some(if g.result.is_struct() {
        g.compose(g.result, &values)
    } else {
        values.first().copied().unwrap_or(g.nothing())
    })
}

/// PTX's `ltu` also holds for a NaN, and its `lt` does not.
fn float_relation(name: &str) -> Option<FloatRelation> {
    use FloatRelation::*;
    let (relation, holds_for_nan) = name.strip_suffix('u').map_or((name, false), |it| (it, true));
    let both = match relation {
        "eq" => [LLVMRealOEQ, LLVMRealUEQ],
        "ne" => [LLVMRealONE, LLVMRealUNE],
        "lt" => [LLVMRealOLT, LLVMRealULT],
        "le" => [LLVMRealOLE, LLVMRealULE],
        "gt" => [LLVMRealOGT, LLVMRealUGT],
        "ge" => [LLVMRealOGE, LLVMRealUGE],
        _ => return None,
    };
    Some(both[usize::from(holds_for_nan)])
}

struct Block<'a> {
    g: &'a Guest,
    /// The latest value of each.
    registers: Map<String, Value>,
    /// The carry or the borrow, as an `i64`.
    carry: Option<Value>,
}

impl Block<'_> {
    fn read(&self, operand: &str, ty: Type) -> Option<Value> {
        let literal = || operand.parse::<u32>().ok().map(|number| self.g.i32(number.into()));
        self.registers.get(operand).copied().or_else(literal).filter(|value| value.ty() == ty)
    }

    fn read_wide(&self, operand: &str) -> Option<Value> {
        Some(self.g.resize(self.read(operand, self.g.int(32))?, 64))
    }

    fn read_floats(&self, suffix: &str, operands: [&str; 2]) -> Option<(Value, Value)> {
        let bits = suffix.strip_prefix('f')?.parse().ok().filter(|bits| [32, 64].contains(bits))?;
        let [x, y] = operands.map(|operand| self.read(operand, self.g.float(bits)));
        x.zip(y)
    }

    fn statement(&mut self, opcode: &str, operands: &[&str]) -> Option<()> {
        let g = self.g;
        let value = match (opcode, operands) {
            ("mov.b64", &[_, second, third]) => match self.read(third, g.int(64)) {
                Some(whole) => {
                    self.registers.insert(second.into(), g.resize(g.shr(whole, 32), 32));
                    g.resize(whole, 32)
                }
                None => g.or(g.shl(self.read_wide(third)?, 32), self.read_wide(second)?),
            },
            ("bfind.shiftamt.u32", &[_, from]) => {
                let from = self.read(from, g.int(32))?;
                g.select(g.compare(from, UNEQUAL, 0), g.math("ctlz", &[from, g.int(1).zero()]), -1)
            }
            (_, &[_, x, y]) if opcode.starts_with("setp.") => {
                let (relation, suffix) = opcode["setp.".len()..].split_once('.')?;
                let (x, y) = self.read_floats(suffix, [x, y])?;
                g.compare_floats(x, float_relation(relation)?, y)
            }
            (_, &[_, x, y, test]) if opcode.starts_with("selp.") => {
                let (x, y) = self.read_floats(&opcode["selp.".len()..], [x, y])?;
                g.select(self.read(test, g.int(1))?, x, y)
            }
            (_, [_, from @ ..]) => self.arithmetic(opcode.strip_suffix(".u32")?, from)?,
            _ => return None,
        };
        self.registers.insert(operands[0].into(), value);
        Some(())
    }

    /// Works in 64 bits, where bit 32 of a sum is its carry, and of a difference its borrow.
    fn arithmetic(&mut self, opcode: &str, from: &[&str]) -> Option<Value> {
        let g = self.g;
        let (opcode, sets_carry) =
            opcode.strip_suffix(".cc").map_or((opcode, false), |o| (o, true));
        let (operation, half) = opcode.split_once('.').unwrap_or((opcode, ""));
        let mut terms: Vec<Value> =
            from.iter().map(|operand| self.read_wide(operand)).collect::<Option<_>>()?;
        match (operation, half, &terms[..]) {
            ("add" | "addc" | "sub" | "subc", "", [_, _]) => {}
            ("mul", "lo" | "hi", &[x, y]) | ("mad" | "madc", "lo" | "hi", &[x, y, _]) => {
                let product = g.mul(x, y);
                let part = if half == "lo" {
                    g.and(product, i64::from(u32::MAX))
                } else {
                    g.shr(product, 32)
                };
                terms.splice(..2, [part]);
            }
            _ => return None,
        }
        if operation.ends_with('c') {
            terms.push(self.carry?);
        }
        let combine = |x, y| if operation.starts_with("sub") { g.sub(x, y) } else { g.add(x, y) };
        let total = terms.into_iter().reduce(combine)?;
        if sets_carry {
            self.carry = Some(g.and(g.shr(total, 32), 1));
        }
        Some(g.resize(total, 32))
    }
}
