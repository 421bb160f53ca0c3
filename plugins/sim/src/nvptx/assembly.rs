//! Inline PTX, as far as the math library uses it: one instruction that is also an intrinsic, a
//! run of 32-bit integer arithmetic with carries, or a choice by a floating-point comparison.

use std::collections::HashMap;

use crate::architecture::Signature;

pub fn translate(text: &str, signature: &Signature<'_>) -> Option<String> {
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
    if statements.is_empty() && signature.parameters == [signature.result] {
        // It only hides a value from the optimiser.
        return Some(format!("ret {} %a0", signature.result));
    }
    if let [(opcode, operands)] = &statements[..]
        && let Some(body) = as_intrinsic(opcode, operands, signature)
    {
        return Some(body);
    }
    let results: Vec<&str> = match signature.result {
        "void" => Vec::new(),
        kinds => kinds.trim_matches(['{', '}', ' ']).split(", ").collect(),
    };
    let mut block = Block::default();
    for (n, &kind) in signature.parameters.iter().enumerate() {
        block.registers.insert(format!("${}", results.len() + n), (kind, format!("%a{n}")));
    }
    for (opcode, operands) in &statements {
        block.statement(opcode, operands)?;
    }
    let result = match results[..] {
        [] => String::new(),
        [kind] => block.read("$0", kind)?,
        _ => {
            results.iter().enumerate().try_fold(String::from("poison"), |partial, (n, kind)| {
                let value = block.read(&format!("${n}"), kind)?;
                Some(block.value(format!(
                    "insertvalue {} {partial}, {kind} {value}, {n}",
                    signature.result
                )))
            })?
        }
    };
    Some(format!("{}ret {} {result}", block.body, signature.result))
}

fn as_intrinsic(opcode: &str, operands: &[&str], signature: &Signature<'_>) -> Option<String> {
    if let ("mov.u32" | "mov.u64", ["$0", register]) = (opcode, operands) {
        let register = register.strip_prefix('%')?.trim_start_matches('%');
        let register = register.replace("lanemask_", "lanemask.");
        return super::intrinsic(&format!("read.ptx.sreg.{register}"), signature);
    }
    let count = signature.parameters.len() + usize::from(signature.result != "void");
    if !operands.iter().copied().eq((0..count).map(|n| format!("${n}"))) {
        return None;
    }
    match opcode {
        "activemask.b32" => super::intrinsic("activemask", signature),
        "nanosleep.u32" => super::intrinsic("nanosleep", signature),
        "exit" | "membar.cta" | "membar.gl" | "membar.sys" => super::intrinsic(opcode, signature),
        _ if opcode.ends_with(".f32") || opcode.ends_with(".f64") => {
            super::arithmetic::intrinsic(opcode, signature)
        }
        _ => None,
    }
}

fn float_kind(suffix: &str) -> Option<&'static str> {
    match suffix {
        "f32" => Some("float"),
        "f64" => Some("double"),
        _ => None,
    }
}

/// PTX's `ltu`, which also holds for a NaN, is LLVM's `ult`, and its `lt` is `olt`.
fn float_relation(name: &str) -> Option<String> {
    let (relation, order) = name.strip_suffix('u').map_or((name, 'o'), |relation| (relation, 'u'));
    ["eq", "ne", "lt", "le", "gt", "ge"].contains(&relation).then(|| format!("{order}{relation}"))
}

#[derive(Default)]
struct Block<'a> {
    body: String,
    values: u32,
    /// The type and the latest value of each register.
    registers: HashMap<String, (&'a str, String)>,
    /// The carry or the borrow, as an `i64`.
    carry: Option<String>,
}

impl Block<'_> {
    fn value(&mut self, operation: String) -> String {
        self.values += 1;
        self.body += &format!("%v{} = {operation}\n", self.values);
        format!("%v{}", self.values)
    }

    fn read(&self, operand: &str, kind: &str) -> Option<String> {
        match self.registers.get(operand) {
            Some((held, value)) => (*held == kind).then(|| value.clone()),
            None if kind == "i32" => operand.parse::<u32>().ok().map(|number| number.to_string()),
            None => None,
        }
    }

    fn read_wide(&mut self, operand: &str) -> Option<String> {
        let value = self.read(operand, "i32")?;
        Some(self.value(format!("zext i32 {value} to i64")))
    }

    fn write_low(&mut self, register: &str, wide: &str) {
        let value = self.value(format!("trunc i64 {wide} to i32"));
        self.registers.insert(register.into(), ("i32", value));
    }

    fn statement(&mut self, opcode: &str, operands: &[&str]) -> Option<()> {
        match (opcode, operands) {
            ("mov.b64", &[first, second, third]) => match self.read(third, "i64") {
                Some(whole) => {
                    let high = self.value(format!("lshr i64 {whole}, 32"));
                    self.write_low(first, &whole);
                    self.write_low(second, &high);
                }
                None => {
                    let (low, high) = (self.read_wide(second)?, self.read_wide(third)?);
                    let high = self.value(format!("shl i64 {high}, 32"));
                    let whole = self.value(format!("or i64 {high}, {low}"));
                    self.registers.insert(first.into(), ("i64", whole));
                }
            },
            ("bfind.shiftamt.u32", &[to, from]) => {
                let from = self.read(from, "i32")?;
                let zeros = self.value(format!("call i32 @llvm.ctlz(i32 {from}, i1 false)"));
                let none = self.value(format!("icmp eq i32 {from}, 0"));
                let shift = self.value(format!("select i1 {none}, i32 -1, i32 {zeros}"));
                self.registers.insert(to.into(), ("i32", shift));
            }
            (_, &[to, x, y]) if opcode.starts_with("setp.") => {
                let (relation, kind) = opcode["setp.".len()..].split_once('.')?;
                let (relation, kind) = (float_relation(relation)?, float_kind(kind)?);
                let (x, y) = (self.read(x, kind)?, self.read(y, kind)?);
                let holds = self.value(format!("fcmp {relation} {kind} {x}, {y}"));
                self.registers.insert(to.into(), ("i1", holds));
            }
            (_, &[to, x, y, test]) if opcode.starts_with("selp.") => {
                let kind = float_kind(&opcode["selp.".len()..])?;
                let (x, y) = (self.read(x, kind)?, self.read(y, kind)?);
                let test = self.read(test, "i1")?;
                let chosen = self.value(format!("select i1 {test}, {kind} {x}, {kind} {y}"));
                self.registers.insert(to.into(), (kind, chosen));
            }
            (_, [to, from @ ..]) => self.arithmetic(opcode.strip_suffix(".u32")?, to, from)?,
            _ => return None,
        }
        Some(())
    }

    /// Works in 64 bits, where bit 32 of a sum is its carry, and of a difference its borrow.
    fn arithmetic(&mut self, opcode: &str, to: &str, from: &[&str]) -> Option<()> {
        let (opcode, sets_carry) =
            opcode.strip_suffix(".cc").map_or((opcode, false), |o| (o, true));
        let (operation, half) = opcode.split_once('.').unwrap_or((opcode, ""));
        let mut terms: Vec<String> =
            from.iter().map(|operand| self.read_wide(operand)).collect::<Option<_>>()?;
        match (operation, half, &terms[..]) {
            ("add" | "addc" | "sub" | "subc", "", [_, _]) => {}
            ("mul", "lo" | "hi", [x, y]) | ("mad" | "madc", "lo" | "hi", [x, y, _]) => {
                let product = self.value(format!("mul i64 {x}, {y}"));
                let part = self.value(match half {
                    "lo" => format!("and i64 {product}, {}", u32::MAX),
                    _ => format!("lshr i64 {product}, 32"),
                });
                terms.splice(..2, [part]);
            }
            _ => return None,
        }
        if operation.ends_with('c') {
            terms.push(self.carry.clone()?);
        }
        let combine = if operation.starts_with("sub") { "sub" } else { "add" };
        let total =
            terms.into_iter().reduce(|x, y| self.value(format!("{combine} i64 {x}, {y}")))?;
        self.write_low(to, &total);
        if sets_carry {
            let high = self.value(format!("lshr i64 {total}, 32"));
            self.carry = Some(self.value(format!("and i64 {high}, 1")));
        }
        Some(())
    }
}
