//! Keeps `ptxas` from converting a number of which a store takes only some bytes.
//!
//! ```text
//! packed.real = x + y;    add.f64 r, x, y          add.f64 r, x, y
//!                                              ->  mov.b64 s, r
//!                         st.b8 [p], r             st.b8 [p], s
//! ```
//!
//! The first stores the sum rounded to an integer, where PTX asks for its lowest byte. A move in
//! between prevents that, and leaves no instruction.

use crate::ir::{Builder, Module, Opcode, Value};
use crate::openmp::Gpu;

pub fn run(module: Module) {
    if Gpu::of(module) != Some(Gpu::Nvidia) {
        return;
    }
    for store in module.instructions().filter(|it| it.is(Opcode::LLVMStore) && !it.is_atomic()) {
        let (b, mut value) = (Builder::before(store), store.operand(0));
        let kept_bytes = u64::from(store.alignment());
        if value.is(Opcode::LLVMTrunc) && !value.ty().is_vector() {
            value = b.cast(Opcode::LLVMTrunc, moved(&b, value.operand(0), 0), value.ty());
        }
        store.set_operand(0, moved(&b, value, kept_bytes));
    }
}

/// With a move for each number in it that has more than `kept_bytes`.
fn moved(b: &Builder, value: Value, kept_bytes: u64) -> Value {
    let ty = value.ty();
    if value.is_constant() || u64::from(b.alignment_of(ty)) <= kept_bytes {
        return value;
    }
    if ty.is_vector() || ty.is_array() || ty.is_struct() {
        let part = |index| match ty.is_vector() {
            true => b.element(value, index as i64),
            false => b.part(value, index as u32),
        };
        let parts = (0..ty.length()).map(|index| moved(b, part(index), kept_bytes));
        return b.compose(ty, &Vec::from_iter(parts));
    }
    match ty.integer_bits().or(ty.float_bits()) {
        Some(bits @ (16 | 32 | 64)) => {
            let word = b.bitcast(value, b.int(bits));
            b.bitcast(b.intrinsic(&format!("nvvm.move.i{bits}"), &[], &[word]), ty)
        }
        _ => value,
    }
}
