//! Mends how a reduction's values pass between threads, which is in words and then smaller pieces.
//!
//! ```text
//! struct { char at[11]; } x;       x = alloca, align 1            x = alloca, align 8
//! reduction(merge: x)              shuffle: load i64 x, align 8
//!                                  shuffle: store i32 to[10]   -> store i8 to[10]
//!                                  gather:  load i8 x[0]          load i8 x[10]
//!                                  memcpy record.x, align 8       align 1
//! ```

use crate::ir::{Builder, Module, Opcode, Value};
use crate::openmp::locals;
use crate::openmp::region::Reduction;

const WORD_BYTES: u32 = 8;

pub fn run(module: Module) {
    for reduction in Reduction::all(module) {
        let shuffle = reduction.shuffle.instructions();
        // Another lane's values arrive in the locals of the function that shuffles.
        for local in
            reduction.copies().iter().chain(&shuffle).filter(|it| it.is(Opcode::LLVMAlloca))
        {
            local.set_alignment(local.alignment().max(WORD_BYTES));
        }
        shuffle.into_iter().filter(|it| it.calls("__kmpc_shuffle_int32")).for_each(narrow);
        let items = reduction.item_sizes();
        for access in reduction.gather.instructions() {
            place_piece(access, &items);
        }
        let copying = reduction.record_copiers().into_iter().flat_map(Value::instructions);
        copying.filter(|it| it.calls_prefix("llvm.memcpy")).for_each(admit_record_alignment);
    }
}

/// The teams' records lie one after another, and their fields have only their own alignment.
fn admit_record_alignment(copy: Value) {
    let module = copy.module();
    for side in [0, 1] {
        let (record, offset) = module.base_and_offset(copy.operand(side));
        if record.is(Opcode::LLVMGetElementPtr) {
            let steps =
                offset as u64 | module.size_of(record.indexed_type()) | u64::from(WORD_BYTES);
            copy.set_argument_alignment(side, 1 << steps.trailing_zeros());
        }
    }
}

fn narrow(shuffle: Value) {
    let sent = shuffle.operand(0);
    let is_widened = sent.is(Opcode::LLVMSExt) || sent.is(Opcode::LLVMZExt);
    let Some(bits) = is_widened.then(|| sent.operand(0).ty().integer_bits()).flatten() else {
        return;
    };
    for store in shuffle.users().into_iter().filter(|it| it.is(Opcode::LLVMStore)) {
        store.set_operand(0, Builder::before(store).resize(shuffle, bits));
        store.set_alignment(bits.div_ceil(8));
    }
}

/// A piece of two bytes or of one comes after all the larger ones.
fn place_piece(access: Value, items: &[(i64, u64)]) -> Option<()> {
    let (module, item) = (access.module(), access.accessed_pointer()?);
    let bytes = Some(module.size_of(access.accessed_type())).filter(|&bytes| bytes < 4)?;
    let entry = item.uncast().is(Opcode::LLVMLoad).then(|| item.uncast().operand(0))?;
    let (mut list, mut place) = module.base_and_offset(entry);
    // In Fortran the list leads to an array's descriptor.
    if locals::origin(list).is(Opcode::LLVMLoad) {
        (list, place) = module.base_and_offset(locals::origin(list).operand(0));
    }
    let (_, size) = items.iter().find(|it| it.0 == place && locals::origin(list).is_parameter())?;
    access.replace_operand(
        item,
        Builder::before(access).offset(item, (size - size % (2 * bytes)) as i64),
    );
    Some(())
}
