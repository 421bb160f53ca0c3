//! Keeps an absent `optional` argument absent in a region.
//!
//! ```text
//! real, optional :: w(:)    if (present) copy = w's descriptor       copy = 0
//! !$omp target              kernel(&copy)                       ->   if (present) copy = w's descriptor
//!                                                                    kernel(present ? &copy : null)
//! ```
//!
//! flang otherwise maps what the stack happened to hold, and the region sees the array as present.
//! An argument without a descriptor is already null, but keeps its size.

use ferry_contract::map_type::MAY_BE_ABSENT;

use crate::ir::{Block, Builder, Map, Module, Opcode, Value};
use crate::openmp::{self, KERNEL_PREFIX, locals, mapping};

pub fn run(module: Module) {
    if !openmp::is_fortran(module) {
        return;
    }
    for types in
        module.variables().into_iter().filter(|it| it.name().starts_with(".offload_maptypes"))
    {
        mapping::change_types(types, |bits| bits | MAY_BE_ABSENT);
    }
    let mut addresses = Map::default();
    let blocks = module.defined_functions().into_iter().flat_map(Value::blocks);
    for (test, copying) in Vec::from_iter(blocks.filter_map(conditional_copy)) {
        let (copy, b) = (copying.operand(0), Builder::before(test));
        let address = *addresses.entry(copy).or_insert_with(|| pass_by_address(copy));
        b.store(copy.allocated_type().zero(), copy);
        b.store(b.pointer().zero(), address);
        Builder::before(copying).store(copy, address);
    }
}

/// The branch and the `memcpy`, if a block only fills a local descriptor that is a list item.
fn conditional_copy(block: Block) -> Option<(Value, Value)> {
    let (&[copying, _], &[from]) = (&block.instructions()[..], &block.predecessors()[..]) else {
        return None;
    };
    let copy = copying.calls_prefix("llvm.memcpy").then(|| copying.operand(0))?;
    let is_skipped = from.successors() == [block, *block.successors().first()?];
    let is_item = copy.is(Opcode::LLVMAlloca)
        && copy.allocated_type().is_struct()
        && !list_entries(copy).is_empty();
    (is_skipped && is_item).then(|| (from.terminator(), copying))
}

/// The stores of a local's address into a construct's arrays, each with that array and its offset there.
fn list_entries(copy: Value) -> Vec<(Value, Value, i64)> {
    let stores =
        copy.users().into_iter().filter(|it| it.is(Opcode::LLVMStore) && it.operand(0) == copy);
    let placed = stores.map(|store| {
        let (list, offset) = copy.module().base_and_offset(store.operand(1));
        (store, list, offset)
    });
    placed.filter(|it| it.1.is(Opcode::LLVMAlloca) && it.1.allocated_type().is_array()).collect()
}

/// Makes the regions take the descriptor's address from the local that this gives.
fn pass_by_address(copy: Value) -> Value {
    let address = Builder::before(copy).local(copy.ty());
    let current = |user: Value| Builder::before(user).load(copy.ty(), address);
    let entries = list_entries(copy);
    for &(store, list, offset) in &entries {
        // The whole descriptor is the first of its items.
        if !entries.iter().any(|it| it.1 == list && it.2 < offset) {
            store.set_operand(0, current(store));
        }
    }
    // The host's own version of the region gets it directly, or in a task's struct.
    for user in copy.users() {
        let holder = || locals::object_of(user.operand(1));
        let is_for_task = user.is(Opcode::LLVMStore)
            && user.operand(0) == copy
            && holder().is(Opcode::LLVMAlloca)
            && holder().allocated_type().is_struct();
        if is_for_task || user.calls_prefix(KERNEL_PREFIX) {
            user.replace_operand(copy, current(user));
        }
    }
    address
}
