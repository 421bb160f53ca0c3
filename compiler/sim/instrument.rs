//! Puts a check before each instruction that could go wrong, and replaces those that only a GPU has.

use std::collections::BTreeSet;

use ferry_sim_abi::{Access, Service, SymbolKind};

use super::architecture::Architecture;
use super::guest::Guest;
use super::manifest::Manifest;
use super::support::{self, Support};
use crate::ir::relation::{EQUAL, SIGNED_LESS};
use crate::ir::{Builder, Map, Opcode, Type, Value};

pub struct Instrumenter<'a> {
    architecture: &'a Architecture,
    support: Support,
    /// The function that was added for each intrinsic and each piece of assembly.
    stand_ins: Map<Value, Option<Value>>,
    pub missing: BTreeSet<String>,
    sites: u32,
}

const MOST_STEPS_TO_A_CHOICE: usize = 32;

/// Whether it points to a known place in the function's own frame, which needs no check.
fn is_own(pointer: Value) -> bool {
    match pointer.opcode() {
        Some(Opcode::LLVMAlloca) => pointer.operand(0).is_constant(),
        Some(Opcode::LLVMAddrSpaceCast | Opcode::LLVMGetElementPtr) => {
            pointer.operands()[1..].iter().all(|it| it.is_constant()) && is_own(pointer.operand(0))
        }
        _ => false,
    }
}

/// Whether its values can be taken as integers of their size.
fn has_plain_bits(b: &Builder, ty: Type) -> bool {
    let is_number = |it: Type| it.float_bits().or(it.integer_bits()).is_some_and(|bits| bits >= 8);
    let is_whole = b.stored_size_of(ty).is_power_of_two();
    ty.is_pointer() || is_whole && is_number(if ty.is_vector() { ty.parts()[0] } else { ty })
}

/// Whether the store will leave the bytes as they are.
fn is_silent(b: &Builder, store: Value) -> Value {
    let (value, pointer) = (b.freeze(store.operand(0)), store.operand(1));
    let bits = b.int(8 * b.stored_size_of(value.ty()) as u32);
    let new = if value.ty().is_pointer() { b.to_word(value) } else { b.bitcast(value, bits) };
    let old = b.load(bits, pointer);
    old.set_alignment(1);
    b.compare(old, EQUAL, new)
}

/// The `select` that decides whether a load's value is used, and on which outcome it is. The optimiser
/// makes that of a load under a condition, which is no race while the condition is false.
fn chooser(load: Value) -> Option<(Value, bool)> {
    let orders = |it: &Value| it.is_call() || it.is(Opcode::LLVMFence) || it.is_atomic();
    let mut value = Some(load).filter(|it| it.is(Opcode::LLVMLoad))?;
    for next in std::iter::successors(load.next(), |it| it.next()).take(MOST_STEPS_TO_A_CHOICE) {
        if orders(&next) {
            break;
        }
        if value.users() != [next] {
            continue;
        }
        if next.is(Opcode::LLVMSelect)
            && next.operand(0) != value
            && !next.operand(0).ty().is_vector()
        {
            return Some((next, next.operand(1) == value));
        }
        value = Some(next).filter(|it| it.accessed_pointer().is_none())?;
    }
    None
}

impl<'a> Instrumenter<'a> {
    pub fn new(architecture: &'a Architecture, support: Support) -> Self {
        Self {
            architecture,
            support,
            stand_ins: Map::default(),
            missing: BTreeSet::new(),
            sites: 0,
        }
    }

    /// Starts the function with a check of the stack, and gives the context.
    pub fn enter(&self, function: Value) -> Value {
        let b = Builder::at_start(function);
        b.call(self.support.reserve, &[b.i64(0)])
    }

    /// A number that is not zero, and that nothing else in the module has.
    fn next_site(&mut self) -> u32 {
        self.sites += 1;
        self.sites
    }

    pub fn instrument(&mut self, instructions: &[Value], context: Value, manifest: &mut Manifest) {
        for &instruction in instructions {
            // A debugger takes the first line for the end of the prologue, which stores the parameters.
            if instruction.accessed_pointer().is_some_and(|it| !it.uncast().is(Opcode::LLVMAlloca))
            {
                instruction.borrow_line();
            }
            let (b, support) = (Builder::before(instruction), self.support);
            let request = |service| _ = support.request(&b, context, service, &[]);
            let block = instruction.block();
            match instruction.opcode() {
                // The optimiser makes a block that only repeats out of `while (!plain_flag) {}`.
                Some(Opcode::LLVMBr)
                    if block.first() == instruction && block.successors().contains(&block) =>
                {
                    request(Service::Poll);
                }
                Some(Opcode::LLVMAlloca) => {
                    let element = b.size_of(instruction.allocated_type());
                    let bytes = b.mul(b.resize(instruction.operand(0), 64), element as i64);
                    match bytes.as_integer() {
                        Some(bytes) => manifest.add(SymbolKind::Local, b"", None, bytes as u64),
                        None => _ = b.call(support.reserve, &[bytes]),
                    }
                }
                // A team's threads take turns on one core, and each of its barriers has two of these.
                Some(Opcode::LLVMFence)
                    if TEAM_SCOPES.iter().any(|it| instruction.has_scope(it)) =>
                {
                    support.tell_of_fence(&b, context)
                }
                Some(Opcode::LLVMFence) => {
                    support.tell_of_fence(&b, context);
                    request(Service::Poll);
                    // The x86 back end ignores a fence that has a scope.
                    if !instruction.has_scope("") {
                        b.fence();
                    }
                }
                Some(Opcode::LLVMUDiv | Opcode::LLVMURem) => self.division(&b, instruction, false),
                Some(Opcode::LLVMSDiv | Opcode::LLVMSRem) => self.division(&b, instruction, true),
                Some(Opcode::LLVMFPToSI) => saturate(&b, instruction, "fptosi.sat"),
                Some(Opcode::LLVMFPToUI) => saturate(&b, instruction, "fptoui.sat"),
                Some(Opcode::LLVMUnreachable) => request(Service::Unreachable),
                _ if instruction.is_call() => self.call(&b, context, instruction),
                _ => self.memory(&b, context, instruction),
            }
        }
    }

    /// Gives the arguments of the check, if it needs one.
    fn check(
        &mut self,
        b: &Builder,
        context: Value,
        (pointer, bytes): (Value, Value),
        kind: u32,
        alignment: u32,
    ) -> Option<[Value; 4]> {
        (!is_own(pointer) || !bytes.is_constant()).then(|| {
            let access = b.i32(Access::new(self.next_site(), kind, alignment).0.into());
            let arguments = [context, b.to_word(pointer), b.resize(bytes, 64), access];
            b.call(self.support.access, &arguments);
            arguments
        })
    }

    fn memory(&mut self, b: &Builder, context: Value, access: Value) {
        let Some(pointer) = access.accessed_pointer().filter(|it| !is_own(*it)) else { return };
        let kind = match access.opcode() {
            Some(Opcode::LLVMLoad) => 0,
            Some(Opcode::LLVMStore) => Access::WRITES,
            _ => Access::UPDATES,
        };
        let ty = access.accessed_type();
        let size = b.stored_size_of(ty);
        // The compiler may know of more alignment than the hardware asks for.
        let is_one_access = size.is_power_of_two() && !ty.is_struct() && !ty.is_array();
        let alignment = access.alignment().min(if is_one_access { size as u32 } else { 1 });
        let bytes = b.i64(size as i64);
        let (is_atomic, (acquires, releases)) =
            (access.is_atomic() || access.is_volatile(), access.ordering());
        let note = self.support.note.filter(|_| !is_atomic && (kind == 0 || has_plain_bits(b, ty)));
        let traits = [
            (note.is_some(), Access::NOTED),
            (is_atomic, Access::ATOMIC),
            (acquires, Access::ACQUIRES),
            (releases, Access::RELEASES),
        ];
        let bits = traits.into_iter().filter(|it| it.0).fold(kind, |bits, it| bits | it.1);
        let checked = self.check(b, context, (pointer, bytes), bits, alignment);
        if let Some((note, mut arguments)) = note.zip(checked).filter(|_| size > 0) {
            if kind == Access::WRITES {
                let silent = b.select(is_silent(b, access), b.i32(Access::SILENT.into()), 0);
                arguments[3] = b.or(arguments[3], silent);
            }
            match chooser(access) {
                Some((select, if_true)) => {
                    // No bytes are no access.
                    let (b, none) = (Builder::before(select), b.i64(0));
                    let [first, second] = if if_true { [bytes, none] } else { [none, bytes] };
                    arguments[2] = b.select(b.freeze(select.operand(0)), first, second);
                    b.call(note, &arguments)
                }
                None => b.call(note, &arguments),
            };
        }
        if kind != Access::WRITES && is_atomic {
            self.support.request(b, context, Service::Poll, &[b.to_word(pointer), bytes]);
        }
    }

    /// The CPU would end the whole process with a signal.
    fn division(&self, b: &Builder, division: Value, is_signed: bool) {
        let (dividend, divisor, ty) = (division.operand(0), division.operand(1), division.ty());
        if divisor.as_integer().is_some_and(|divisor| divisor != 0 && divisor != -1) {
            return;
        }
        let mut is_undefined = b.compare(divisor, EQUAL, ty.zero());
        if is_signed {
            // Only the least integer is negative both as it is and when negated.
            let is_least =
                b.compare(b.and(b.sub(ty.zero(), dividend), dividend), SIGNED_LESS, ty.zero());
            is_undefined =
                b.or(is_undefined, b.and(is_least, b.compare(divisor, EQUAL, ty.all_ones())));
        }
        if ty.is_vector() {
            is_undefined = b.math("vector.reduce.or", &[is_undefined]);
        }
        b.call(self.support.divide, &[is_undefined]);
    }

    fn call(&mut self, b: &Builder, context: Value, call: Value) {
        let (called, arguments, support) = (call.called(), call.arguments(), self.support);
        for (index, &argument) in arguments.iter().enumerate() {
            if let Some(ty) = call.copied_type(index) {
                self.check(b, context, (argument, b.i64(b.size_of(ty) as i64)), Access::COPIES, 1);
            }
        }
        let name = if called.is_function() { called.name() } else { String::new() };
        let intrinsic = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next());
        match (intrinsic, &arguments[..]) {
            (Some("memcpy" | "memmove"), &[to, from, bytes, ..]) => {
                self.check(b, context, (from, bytes), Access::COPIES, 1);
                self.check(b, context, (to, bytes), Access::WRITES, 1);
            }
            (Some("memset"), &[to, _, bytes, ..]) => {
                self.check(b, context, (to, bytes), Access::WRITES, 1);
            }
            (Some("trap" | "debugtrap" | "ubsantrap"), _) => {
                _ = support.request(b, context, Service::Trap, &[])
            }
            (Some(clock @ ("readsteadycounter" | "readcyclecounter")), _) => {
                let is_time_of_day = b.i64((clock == "readsteadycounter").into());
                call.replace_with(support.request(b, context, Service::Clock, &[is_time_of_day]));
            }
            _ if called.is_assembly() || name.starts_with(self.architecture.intrinsic_prefix) => {
                if let Some(stand_in) = self.stand_in(call) {
                    let site = b.i64(self.next_site().into());
                    call.replace_with(
                        b.call(stand_in, &[&[context, site], &arguments[..]].concat()),
                    );
                }
            }
            _ if !called.uncast().is_global() => {
                _ = support.request(b, context, Service::Call, &[b.to_word(called)])
            }
            _ => {}
        }
    }

    fn stand_in(&mut self, call: Value) -> Option<Value> {
        let (called, module, support) = (call.called(), call.module(), self.support);
        if let Some(&known) = self.stand_ins.get(&called) {
            return known;
        }
        let (write, what, shown) = if called.is_assembly() {
            let text = called.assembly_text().replace(['\n', '\t'], " ");
            (self.architecture.assembly, text.clone(), format!("the assembly `{text}`"))
        } else {
            let name = called.name();
            (
                self.architecture.intrinsic,
                name[self.architecture.intrinsic_prefix.len()..].into(),
                name,
            )
        };
        let own = call.arguments().into_iter().map(Value::ty);
        let types: Vec<Type> = [module.pointer(), module.int(64)].into_iter().chain(own).collect();
        let name = if called.is_assembly() { "asm" } else { &what };
        let (builder, mut given) = support::new_function(module, name, call.ty(), &types);
        let arguments = given.split_off(2);
        let guest = Guest {
            builder,
            support,
            context: given[0],
            site: given[1],
            arguments,
            result: call.ty(),
        };
        let stand_in =
            write(&guest, &what).map(|result| guest.give(result)).map(|()| guest.this_function());
        if stand_in.is_none() {
            self.missing.insert(shown);
        }
        self.stand_ins.insert(called, stand_in);
        stand_in
    }
}

const TEAM_SCOPES: [&str; 4] = ["workgroup", "workgroup-one-as", "wavefront", "wavefront-one-as"];

/// GPUs clamp a number that the integer cannot hold, and their math libraries count on it.
fn saturate(b: &Builder, conversion: Value, intrinsic: &str) {
    let value = conversion.operand(0);
    conversion.replace_with(b.intrinsic(intrinsic, &[conversion.ty(), value.ty()], &[value]));
}
