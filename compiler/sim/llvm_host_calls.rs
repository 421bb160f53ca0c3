//! Has each lane call the host alone, in an image with LLVM 22's device runtime.
//!
//! ```text
//! lanes = activemask()            ->     lanes = 1 << laneid
//! lock(port, lanes)
//! ```
//!
//! That runtime lets any of the lanes hand over the packets of all, and does not wait until the others
//! have written theirs. A GPU mostly keeps them in step, but the simulator runs one after another.

use ferry_contract::RPC_CLIENT_SYMBOL;

use crate::ir::{Builder, Module, Opcode, Value};

pub fn run(module: Module) {
    let Some(client) = module.variable(RPC_CLIENT_SYMBOL) else { return };
    for lanes in module.calls_of("llvm.nvvm.activemask") {
        if decides_lock(lanes, client) {
            let b = Builder::before(lanes);
            let lane = b.intrinsic("nvvm.read.ptx.sreg.laneid", &[], &[]);
            lanes.replace_with(b.shl(b.i32(1), lane));
        }
    }
}

/// Whether the bit that an atomic update sets in the client is computed from it.
fn decides_lock(value: Value, client: Value) -> bool {
    value.users().into_iter().any(|user| match user.opcode() {
        Some(Opcode::LLVMAtomicRMW) => is_within(user.operand(0), client),
        Some(
            Opcode::LLVMLShr
            | Opcode::LLVMShl
            | Opcode::LLVMAnd
            | Opcode::LLVMZExt
            | Opcode::LLVMTrunc,
        ) => decides_lock(user, client),
        _ => false,
    })
}

fn is_within(pointer: Value, variable: Value) -> bool {
    let pointer = pointer.uncast();
    pointer == variable
        || pointer.is(Opcode::LLVMGetElementPtr) && is_within(pointer.operand(0), variable)
}
