//! Rewrites the instructions of a function.
//!
//! A check is a call that goes before the instruction. It adds no block and no numbered value, so
//! the rest of the function stands as it is.

use std::collections::HashSet;

use super::syntax::{self, Call};
use super::{Output, lock_step, manifest::Listed};
use crate::abi::{Access, Service, SymbolKind};
use crate::architecture::Signature;

const CONTEXT: &str = "ptr %ferry.context";

fn request(service: u32, a: &str, b: &str) -> String {
    format!("call i64 @ferry.sim.request({CONTEXT}, i32 {service}, i64 {a}, i64 {b}, i64 0, i64 0)")
}

pub struct Function<'a> {
    output: &'a mut Output,
    /// Pointers to a known place in the function's own frame, which need no check.
    locals: HashSet<String>,
    /// The `!dbg` of the instruction at hand, which its checks share.
    location: String,
    started: bool,
    /// The label of the block at hand, until it has an instruction.
    empty_block: Option<String>,
}

impl<'a> Function<'a> {
    pub fn new(output: &'a mut Output) -> Self {
        Self {
            output,
            locals: HashSet::new(),
            location: String::new(),
            started: false,
            empty_block: None,
        }
    }

    /// Gives `None` for a line that is not as `opt` prints it.
    pub fn line(&mut self, line: &str) -> Option<()> {
        let Some(instruction) = line.strip_prefix("  ").filter(|text| !text.starts_with(' '))
        else {
            if let Some((label, _)) = line.split_once(':').filter(|_| !line.starts_with(' ')) {
                self.empty_block = Some(format!("label %{label}"));
            }
            self.output.line(&syntax::without_debug_address_space(line));
            return Some(());
        };
        if !std::mem::replace(&mut self.started, true) {
            self.output.line("%ferry.context = call ptr @ferry.sim.reserve(i64 0)");
        }
        self.location = syntax::debug_location(line).into();
        let (name, operation) = syntax::assignment(instruction).unwrap_or(("", instruction));
        let operation = syntax::skip(operation, &["tail", "musttail", "notail"]);
        let (opcode, operands) = operation.split_once([' ', ',']).unwrap_or((operation, ""));
        let (mut replacement, empty_block) = (None, self.empty_block.take());
        match opcode {
            // The optimiser makes a block that only repeats out of `while (!plain_flag) {}`.
            "br" if empty_block.is_some_and(|own| syntax::fields(operands).contains(&&*own)) => {
                self.request(Service::Poll, "0", "0");
            }
            "alloca" => self.alloca(name, operands)?,
            "addrspacecast" | "getelementptr" => self.derive(name, opcode, operands),
            "load" | "store" | "atomicrmw" | "cmpxchg" => self.memory(opcode, operands)?,
            // A team's threads take turns on one core, and each of its barriers has two of these.
            "fence" if operands.contains("(\"workgroup") || operands.contains("(\"wavefront") => {}
            "fence" => {
                self.request(Service::Poll, "0", "0");
                // The x86 back end ignores a fence that has a scope.
                replacement = operands.starts_with("syncscope(").then(|| "fence seq_cst".into());
            }
            "udiv" | "urem" | "sdiv" | "srem" => self.division(opcode, operands)?,
            "fptosi" | "fptoui" => replacement = Some(self.saturate(opcode, operands)?),
            "unreachable" => self.request(Service::Unreachable, "0", "0"),
            "call" => replacement = self.call(operation),
            _ => {}
        }
        match replacement {
            Some(operation) if name.is_empty() => self.output.line(&operation),
            Some(operation) => self.output.line(&format!("{name} = {operation}")),
            None => self.output.line(line),
        }
        Some(())
    }

    fn emit(&mut self, instruction: &str) {
        self.output.text.extend([instruction, &self.location, "\n"]);
    }

    fn value(&mut self, operation: &str) -> String {
        let name = format!("%ferry.{}", self.output.next_site());
        self.emit(&format!("{name} = {operation}"));
        name
    }

    fn request(&mut self, service: Service, a: &str, b: &str) {
        self.value(&request(service as u32, a, b));
    }

    fn widen(&mut self, (kind, value): (&str, &str)) -> String {
        match kind {
            "i64" => value.into(),
            _ if kind.starts_with("ptr") => self.value(&format!("ptrtoint {kind} {value} to i64")),
            _ => self.value(&format!("zext {kind} {value} to i64")),
        }
    }

    fn check(&mut self, address: &str, bytes: &str, kind: u32, alignment: u32) {
        let access = Access::new(self.output.next_site(), kind, alignment).0;
        self.emit(&format!(
            "call preserve_allcc void @ferry.sim.access({CONTEXT}, i64 {address}, i64 {bytes}, \
             i32 {access})"
        ));
    }

    fn alloca(&mut self, name: &str, operands: &str) -> Option<()> {
        let fields = syntax::fields(operands);
        let kind = fields.first()?;
        let count =
            fields.get(1).copied().filter(|field| field.starts_with('i')).unwrap_or("i32 1");
        if count.contains('%') {
            let count = self.widen(syntax::typed(count));
            let element = syntax::size_of(kind, "i32 1");
            let bytes = self.value(&format!("mul i64 {count}, {element}"));
            self.value(&format!("call ptr @ferry.sim.reserve(i64 {bytes})"));
        } else {
            let size = syntax::size_of(kind, count);
            self.output.symbols.push(Listed { size, ..Listed::new(SymbolKind::Local, "") });
            self.locals.insert(name.into());
        }
        Some(())
    }

    fn derive(&mut self, name: &str, opcode: &str, operands: &str) {
        let fields = syntax::fields(operands);
        let (pointer, indices) = match (opcode, &fields[..]) {
            ("addrspacecast", [pointer, ..]) => (pointer, &[][..]),
            (_, [_, pointer, indices @ ..]) => (pointer, indices),
            _ => return,
        };
        let base = syntax::words(syntax::typed(pointer).1);
        if base.first().is_some_and(|base| self.locals.contains(*base))
            && !indices.iter().any(|index| index.contains('%'))
        {
            self.locals.insert(name.into());
        }
    }

    fn memory(&mut self, opcode: &str, operands: &str) -> Option<()> {
        let plain = syntax::skip(operands, &["atomic", "volatile", "weak"]);
        let fields = syntax::fields(plain);
        let (first, second) = (*fields.first()?, *fields.get(1)?);
        let (value, pointer, kind) = match opcode {
            "load" => (first, second, 0),
            "store" => (first, second, Access::WRITES),
            "atomicrmw" => (second, first.split_once(' ')?.1, Access::UPDATES),
            _ => (second, first, Access::UPDATES),
        };
        let (pointer_kind, mut pointer) = syntax::typed(pointer);
        if matches!(opcode, "load" | "store") && operands.starts_with("atomic") {
            pointer = pointer.rsplit_once(' ')?.0;
            pointer = pointer.rsplit_once(" syncscope(").map_or(pointer, |(pointer, _)| pointer);
        }
        if self.locals.contains(pointer) {
            return Some(());
        }
        let value_kind = syntax::typed(value).0;
        let known_bytes = syntax::stored_bytes(value_kind);
        let bytes =
            known_bytes.map_or_else(|| syntax::size_of(value_kind, "i32 1"), |n| n.to_string());
        // The compiler may know of more alignment than the hardware asks for.
        let stated = fields.iter().find_map(|field| field.strip_prefix("align ")?.parse().ok());
        let natural = known_bytes.filter(|bytes| bytes.is_power_of_two());
        let alignment = stated.unwrap_or(1).min(natural.unwrap_or(1));
        let address = self.widen((pointer_kind, pointer));
        self.check(&address, &bytes, kind, alignment);
        if kind == Access::UPDATES || (opcode == "load" && plain.len() < operands.len()) {
            self.request(Service::Poll, &address, &bytes);
        }
        Some(())
    }

    /// The CPU would end the whole process with a signal.
    fn division(&mut self, opcode: &str, operands: &str) -> Option<()> {
        let fields = syntax::fields(syntax::skip(operands, &["exact"]));
        let ((kind, dividend), divisor) = (syntax::typed(fields.first()?), *fields.get(1)?);
        if divisor.parse::<i128>().is_ok_and(|divisor| divisor != 0 && divisor != -1) {
            return Some(());
        }
        let lanes = kind.strip_prefix('<').and_then(|vector| vector.split_once(' '));
        let truth = lanes.map_or("i1".into(), |(lanes, _)| format!("<{lanes} x i1>"));
        let mut undefined = self.value(&format!("icmp eq {kind} {divisor}, zeroinitializer"));
        if opcode.starts_with('s') {
            // Only the least integer is negative both as it is and when negated.
            let negated = self.value(&format!("sub {kind} zeroinitializer, {dividend}"));
            let both = self.value(&format!("and {kind} {negated}, {dividend}"));
            let least = self.value(&format!("icmp slt {kind} {both}, zeroinitializer"));
            let element = syntax::words(kind.trim_matches(['<', '>'])).pop()?;
            let minus_one = lanes.map_or("-1".into(), |_| format!("splat ({element} -1)"));
            let negates = self.value(&format!("icmp eq {kind} {divisor}, {minus_one}"));
            let overflows = self.value(&format!("and {truth} {least}, {negates}"));
            undefined = self.value(&format!("or {truth} {undefined}, {overflows}"));
        }
        if lanes.is_some() {
            undefined = self.value(&format!("call i1 @llvm.vector.reduce.or({truth} {undefined})"));
        }
        self.emit(&format!("call preserve_allcc void @ferry.sim.divide(i1 {undefined})"));
        Some(())
    }

    /// GPUs clamp a number that the integer cannot hold, and their math libraries count on it.
    fn saturate(&self, opcode: &str, operands: &str) -> Option<String> {
        let (value, result) = syntax::fields(operands).first()?.rsplit_once(" to ")?;
        Some(format!("call {result} @llvm.{opcode}.sat({value}){}", self.location))
    }

    /// Gives the call to make in its place, if there is one.
    fn call(&mut self, operation: &str) -> Option<String> {
        let Some(call) = Call::parse(operation) else {
            // The callee is a constant, such as null.
            self.request(Service::Call, "0", "0");
            return None;
        };
        let fields = syntax::fields(call.list);
        let arguments: Vec<_> = fields.iter().map(|field| syntax::argument(field)).collect();
        for (field, argument) in fields.iter().zip(&arguments) {
            let mut attributes = syntax::words(field).into_iter();
            if let Some(kind) = attributes.find_map(|word| word.strip_prefix("byval")) {
                self.check_range(*argument, &syntax::size_of(syntax::inside(kind), "i32 1"), 0);
            }
        }
        let mut parts = call.callee.split('.');
        match (parts.next()?, parts.next(), &arguments[..]) {
            ("@llvm", Some("memcpy" | "memmove"), &[to, from, bytes, ..]) => {
                let bytes = self.widen(bytes);
                self.check_range(from, &bytes, 0);
                self.check_range(to, &bytes, Access::WRITES);
            }
            ("@llvm", Some("memset"), &[to, _, bytes, ..]) => {
                let bytes = self.widen(bytes);
                self.check_range(to, &bytes, Access::WRITES);
            }
            ("@llvm", Some("trap" | "debugtrap" | "ubsantrap"), _) => {
                self.request(Service::Trap, "0", "0");
            }
            ("@llvm", Some(clock @ ("readsteadycounter" | "readcyclecounter")), _) => {
                let is_time_of_day = u8::from(clock == "readsteadycounter").to_string();
                return Some(request(Service::Clock as u32, &is_time_of_day, "0") + &self.location);
            }
            (_, _, &[(_, place)]) if call.callee.starts_with(lock_step::REQUEST) => {
                let service = call.callee[lock_step::REQUEST.len()..].parse().ok()?;
                self.value(&request(service, place, "0"));
                return Some(String::new());
            }
            _ if call.callee.starts_with('%') => {
                let address = self.widen((&call.callee_type(), call.callee));
                self.request(Service::Call, &address, "0");
            }
            _ => {
                let parameters = arguments.iter().map(|&(kind, _)| kind).collect();
                let signature = Signature { result: call.result(), parameters };
                let stand_in = self.output.stand_in(call.callee, &signature)?;
                let site = self.output.next_site();
                let list: String =
                    arguments.iter().map(|(kind, value)| format!(", {kind} {value}")).collect();
                return Some(format!(
                    "call {} {stand_in}({CONTEXT}, i64 {site}{list}){}",
                    signature.result, self.location
                ));
            }
        }
        None
    }

    fn check_range(&mut self, pointer: (&str, &str), bytes: &str, kind: u32) {
        if !self.locals.contains(pointer.1) || bytes.starts_with('%') {
            let address = self.widen(pointer);
            self.check(&address, bytes, kind, 1);
        }
    }
}
