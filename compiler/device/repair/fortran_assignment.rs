//! Refuses to assign a derived type that is more than its bytes, which the device runtime copies.
//!
//! ```text
//! type column; real, allocatable :: v(:); end type
//! y = x                                 _FortranAAssign({&y, column}, {&x, column})
//! ```
//!
//! `y%v` would be the same storage as `x%v`.

use crate::ir::{Module, Opcode, Set, Value};
use crate::openmp::locals;
use crate::refusal::{Refusal, Result};

/// In the name of flang's record of a derived type, before the type's own.
const TYPE_RECORD: &str = "XdtX";
const NEEDS_NO_DESTRUCTION: usize = 12;
const HAS_NO_DEFINED_ASSIGNMENT: usize = 14;

pub fn run(module: Module) -> Result {
    for call in module.calls_of_prefix("_FortranAAssign") {
        let Some(record) = type_record(call).filter(|it| !is_plain(*it)) else { continue };
        let name = record.name();
        let name = name.rsplit(TYPE_RECORD).next().unwrap_or_default();
        let line = call.operand(3).as_integer().unwrap_or_default();
        let cause = format!("a GPU cannot assign type({name}) as a whole, as line {line} does");
        return Err(Refusal::at(call, cause).advise(
            "It has allocatable components, or procedures that must run. Assign each component.",
        ));
    }
    Ok(())
}

fn is_plain(record: Value) -> bool {
    let fields = record.initializer().map(Value::elements).unwrap_or_default();
    let holds = |field: usize| fields.get(field).is_none_or(|it| !it.is_zero());
    holds(NEEDS_NO_DESTRUCTION) && holds(HAS_NO_DEFINED_ASSIGNMENT)
}

/// From a descriptor that the function has built for either side.
fn type_record(call: Value) -> Option<Value> {
    let (mut pending, mut seen) = (vec![call.operand(0), call.operand(1)], Set::default());
    while let Some(value) = pending.pop().map(Value::uncast) {
        if !seen.insert(value) {
            continue;
        }
        if value.name().contains(TYPE_RECORD) {
            return Some(value);
        } else if locals::is_local(value) {
            pending
                .extend(value.users_through_casts().into_iter().filter_map(|it| source(it, value)));
        } else if value.is(Opcode::LLVMInsertValue) || value.is_constant_struct() {
            // The first of a descriptor's fields is its data, which may be of another type.
            pending
                .extend(value.operands().into_iter().filter(|it| !locals::is_local(it.uncast())));
        }
    }
    None
}

/// What an instruction puts in a local.
fn source(instruction: Value, local: Value) -> Option<Value> {
    let (to, from) = match instruction.opcode()? {
        Opcode::LLVMStore => (1, 0),
        _ if instruction.calls_prefix("llvm.memcpy") => (0, 1),
        _ => return None,
    };
    (instruction.operand(to).uncast() == local).then(|| instruction.operand(from))
}
