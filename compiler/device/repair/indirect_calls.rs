//! Lets a kernel call through an address that the host took.
//!
//! ```text
//! f(x)          call f(x)                  -> call lookup(f)(x)
//! shape->area() table = load shape         -> table = lookup(load shape)
//!               call (load table[2])(shape)
//! ```
//!
//! The host runtime gives each image a sorted list of the host's addresses of `declare target
//! indirect` functions and of tables of virtual functions, with the device's. `lookup` leaves any
//! other address as it is.

use std::mem::offset_of;

use ferry_contract::{DEVICE_ENVIRONMENT_SYMBOL, DeviceEnvironment, IndirectCall};

use crate::ir::relation::{EQUAL, LESS};
use crate::ir::{Builder, Linkage, Module, Opcode, Set, Value, Visibility};
use crate::openmp::{self, Side, locals};
use crate::runtime;

pub const LOOKUP: &str = "__llvm_omp_indirect_call_lookup";

/// A table has the offsets of virtual bases before its type's record and its offset to the top.
const LAST_BASE_OFFSET: i64 = -24;

pub fn run(module: Module) {
    let own = module.defined_functions().into_iter().filter(|it| !runtime::owns(*it));
    let mut tables = Vec::new();
    for instruction in own.flat_map(Value::instructions) {
        if instruction.is_indirect_call() {
            let called = instruction.called();
            find_tables(called, &instruction.arguments(), &mut tables);
            instruction.set_called(translate(&Builder::before(instruction), called));
        } else {
            tables.extend(table_of_base_offset(instruction));
        }
    }
    let mut done = Set::default();
    for table in tables.into_iter().filter(|it| done.insert(*it)) {
        let users = table.users();
        let translated = translate(&Builder::after(table), table);
        users.into_iter().for_each(|user| user.replace_operand(table, translated));
    }
    if let Some(lookup) = module.function(LOOKUP).filter(|it| it.is_declaration())
        && Side::of(module) == Side::HostDevice
    {
        define_lookup(lookup);
    }
}

fn translate(b: &Builder, address: Value) -> Value {
    let generic = b.cast_pointer(address, b.pointer());
    let found = openmp::call_runtime(b, LOOKUP, b.pointer(), &[generic]);
    // The list never changes while a kernel runs.
    found.mark(&["memory", "nosync", "willreturn"]);
    b.cast_pointer(found, address.ty())
}

/// The load of a pointer from which `entry` is at some distance.
fn table_at(entry: Value) -> Option<Value> {
    match entry.opcode()? {
        Opcode::LLVMGetElementPtr => table_at(entry.operand(0)),
        Opcode::LLVMLoad => Some(entry),
        _ => None,
    }
}

/// A pointer to a member function is either virtual or not, so it has a `phi`.
fn find_tables(called: Value, arguments: &[Value], tables: &mut Vec<Value>) {
    let choices = if called.is(Opcode::LLVMPHI) { called.operands() } else { vec![called] };
    let entries = choices.into_iter().filter(|it| it.is(Opcode::LLVMLoad));
    let is_of_object = |table: &Value| arguments.iter().take(2).any(|it| *it == table.operand(0));
    tables.extend(entries.filter_map(|entry| table_at(entry.operand(0))).filter(is_of_object));
}

fn table_of_base_offset(load: Value) -> Option<Value> {
    let is_offset = load.is(Opcode::LLVMLoad) && load.ty().integer_bits() == Some(64);
    let entry = is_offset.then(|| load.operand(0)).filter(|it| it.is(Opcode::LLVMGetElementPtr))?;
    let is_before = entry.operand(1).as_integer().is_some_and(|it| it <= LAST_BASE_OFFSET);
    table_at(entry).filter(|table| is_before && locals::origin(*table) == *table)
}

/// The host devices have no device runtime to supply it. Without it their kernels would call the
/// host's functions, which use the host's variables.
fn define_lookup(lookup: Value) {
    let module = lookup.module();
    let (word, wanted) = (module.int(64), lookup.parameters()[0]);
    let record = word.array(size_of::<DeviceEnvironment>() / size_of::<u64>());
    let environment = module.add_variable(DEVICE_ENVIRONMENT_SYMBOL, record.zero(), 0);
    environment.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMProtectedVisibility);
    lookup.export(Linkage::LLVMLinkOnceAnyLinkage, Visibility::LLVMHiddenVisibility);

    let [start, search, probe, found, absent] = [(); 5].map(|()| lookup.add_block());
    let b = Builder::at_end(start);
    let field = |ty, record, offset: usize| b.load(ty, b.offset(record, offset as i64));
    let calls = field(b.pointer(), environment, offset_of!(DeviceEnvironment, indirect_calls));
    let count = field(word, environment, offset_of!(DeviceEnvironment, indirect_call_count));
    b.jump(search);

    b.go_to(search);
    let (low, high) = (b.phi(word, &[(b.i64(0), start)]), b.phi(word, &[(count, start)]));
    b.branch(b.compare(low, LESS, high), probe, absent);

    b.go_to(probe);
    let middle = b.shr(b.add(low, high), 1);
    let call = b.offset(calls, b.mul(middle, size_of::<IndirectCall>() as i64));
    let host = field(b.pointer(), call, offset_of!(IndirectCall, host));
    let is_later = b.compare(host, LESS, wanted);
    low.add_incoming(b.select(is_later, b.add(middle, 1), low), probe);
    high.add_incoming(b.select(is_later, high, middle), probe);
    b.branch(b.compare(host, EQUAL, wanted), found, search);

    b.go_to(found);
    b.give(field(b.pointer(), call, offset_of!(IndirectCall, device)));
    b.go_to(absent);
    b.give(wanted);
}
