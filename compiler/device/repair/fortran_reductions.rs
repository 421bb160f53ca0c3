//! Mends flang's reductions of arrays, whose items are descriptors.
//!
//! ```text
//! !$omp ... reduction(+: bins)    other.address = &values       ->  other = *own; other.address = &values
//!                                 a team's record is 8 bytes        it is as large as the array
//! ```
//!
//! flang describes another thread's or team's values by their address alone, and then reads the strides.

use crate::device::calls::Roots;
use crate::ir::{Builder, Module, Opcode, Value};
use crate::openmp::kernel::{self, Setting::ReductionRecordBytes};
use crate::openmp::region::{self, Reduction};
use crate::openmp::{self, locals};

pub fn run(module: Module) {
    if !openmp::is_fortran(module) {
        return;
    }
    let (mut roots, kernels) = (Roots::new(module), kernel::all(module));
    for reduction in Reduction::all(module) {
        admit_alignment(reduction);
        fill_descriptors(reduction.shuffle, 0);
        reduction.record_combiners().into_iter().for_each(|it| fill_descriptors(it, 2));
        let Some(bytes) = record_bytes(reduction) else { continue };
        for kernel in
            kernels.iter().filter(|it| roots.of(reduction.call).contains(&Some(it.entry())))
        {
            kernel.set(ReductionRecordBytes, bytes.max(kernel.get(ReductionRecordBytes)));
        }
    }
}

/// The function makes a second list, and has the thread's own in that parameter.
fn fill_descriptors(function: Value, own_list: usize) {
    let lists = function.instructions().into_iter().filter(|it| it.is(Opcode::LLVMAlloca));
    let entries = lists.filter(|it| it.allocated_type().is_array()).flat_map(locals::stores_into);
    for (place, entry) in Vec::from_iter(entries) {
        let item = entry.operand(0).uncast();
        let Some(address) = region::address_in(item) else { continue };
        let b = Builder::before(address);
        let own = b.load(b.pointer(), b.offset(function.parameters()[own_list], place));
        b.copy(item, own, locals::bytes_of(&b, item));
    }
}

/// The values pass between threads in words, and an array of shorter ones may start anywhere.
fn admit_alignment(reduction: Reduction) {
    let shuffle = reduction.shuffle.instructions();
    let arrays =
        shuffle.iter().filter_map(|it| region::address_in(*it)).map(|it| it.operand(0).uncast());
    let Some(least) = arrays.map(|it| it.module().alignment_of(it.allocated_type())).min() else {
        return;
    };
    for access in shuffle.into_iter().chain(reduction.gather.instructions()) {
        let is_word =
            access.accessed_pointer().is_some() && access.accessed_type().integer_bits().is_some();
        if is_word && !access.is_volatile() {
            access.set_alignment(access.alignment().min(least));
        }
    }
}

/// The size of the type by which the code steps from one team's record to the next.
fn record_bytes(reduction: Reduction) -> Option<i64> {
    let copier = *reduction.record_copiers().first()?;
    let is_step = |it: &Value| {
        it.is(Opcode::LLVMGetElementPtr) && locals::origin(it.operand(0)) == copier.parameters()[0]
    };
    let step = copier.instructions().into_iter().find(is_step)?;
    copier.module().size_of(step.indexed_type()).try_into().ok()
}
