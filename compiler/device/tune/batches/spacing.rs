//! How far apart the addresses of neighbouring iterations lie.

use super::body::Body;
use crate::ir::{Map, Opcode, Value};

/// Whether a load or store is known to skip memory between iterations, as in an array of structs.
pub fn leaves_gaps(body: &Body) -> bool {
    let mut steps = Map::from_iter([(body.step.iteration, 1_i64)]);
    for instruction in body.instructions() {
        let step_of = |it: Value| if body.holds(it) { steps.get(&it).copied() } else { Some(0) };
        if let Some(step) = instruction.accessed_pointer().and_then(step_of) {
            if step.unsigned_abs() > instruction.module().size_of(instruction.accessed_type()) {
                return true;
            }
        } else if let Some(step) = step(instruction, step_of) {
            steps.insert(instruction, step);
        }
    }
    false
}

/// What a value gains from one iteration to the next, if that is a constant.
fn step(value: Value, step_of: impl Fn(Value) -> Option<i64>) -> Option<i64> {
    use Opcode::*;
    let of = |index| step_of(value.operand(index));
    let constant = || value.operand(1).as_integer();
    match value.opcode()? {
        LLVMSExt | LLVMZExt | LLVMTrunc | LLVMFreeze | LLVMAddrSpaceCast => of(0),
        LLVMAdd | LLVMOr => of(0)?.checked_add(of(1)?),
        LLVMSub => of(0)?.checked_sub(of(1)?),
        LLVMMul => of(0)?.checked_mul(constant()?),
        LLVMShl => of(0)?.checked_mul(2_i64.checked_pow(constant()?.try_into().ok()?)?),
        LLVMGetElementPtr if value.operands().len() == 2 => {
            let size = value.module().size_of(value.indexed_type()).try_into().ok()?;
            of(0)?.checked_add(of(1)?.checked_mul(size)?)
        }
        _ => None,
    }
}
