//! Gives the host a descriptor that leads to the device's data, inside `use_device_addr`.
//!
//! ```text
//! !$omp target data use_device_addr(a)    begin(bases)            begin(bases)
//!                                         a = *bases[0]      ->   copy = a's descriptor
//!                                                                 copy.address = the device's
//!                                                                 a = copy
//! ```
//!
//! flang asks for the device's copy of the descriptor, and reads that on the host.

use ferry_contract::map_type::{ALWAYS, IMPLICIT, RETURNED, THROUGH_POINTER, parent_of};

use crate::ir::{Builder, Module, Opcode, Value};
use crate::openmp::mapping::{self, Argument, BEGIN_DATA, ITEM_BYTES};
use crate::openmp::{self, locals};

// Of a descriptor: a head, each dimension, and then perhaps a derived type's addendum.
const RANK_AT: i64 = 20;
const HAS_ADDENDUM_AT: i64 = 23;
const HEAD_BYTES: i64 = 24;
const DIMENSION_BYTES: i64 = 24;
const ADDENDUM_BYTES: i64 = 16;
const MOST_DIMENSIONS: i64 = 15;

pub fn run(module: Module) {
    if openmp::is_fortran(module) {
        module.calls_of(BEGIN_DATA).into_iter().for_each(|call| _ = repair(call));
    }
}

fn repair(call: Value) -> Option<()> {
    let types = mapping::constants(call.operand(Argument::Types as usize));
    let types = Vec::from_iter(types.iter().map(|it| it.as_integer().unwrap_or(0) as u64));
    types.iter().find(|bits| *bits & RETURNED != 0)?;
    let bases = locals::object_of(call.operand(Argument::Bases as usize));
    let stores = locals::stores_into(bases);
    let base_of =
        |index: usize| stores.iter().find(|it| it.0 == index as i64 * ITEM_BYTES).map(|it| it.1);
    let b = Builder::after(call);
    for (index, &bits) in types.iter().enumerate().filter(|(_, bits)| *bits & RETURNED != 0) {
        // An allocatable's items end with its data. A dummy argument has one, which is always copied.
        let is_data = bits & THROUGH_POINTER != 0;
        if !is_data && bits & ALWAYS == 0 {
            continue;
        }
        let copy = leading_to_device(&b, base_of(index)?.operand(0), call);
        let first = parent_of(bits).filter(|_| is_data).unwrap_or(index);
        for store in (first..=index).filter_map(base_of) {
            let slot = store.operand(1);
            slot.users()
                .into_iter()
                .filter(|it| it.is(Opcode::LLVMLoad))
                .for_each(|it| it.replace_uses(copy));
            // The end of the region gets the same list.
            b.store(store.operand(0), slot);
        }
    }
    Some(())
}

fn leading_to_device(b: &Builder, descriptor: Value, call: Value) -> Value {
    let byte_at = |offset| b.resize(b.load(b.int(8), b.offset(descriptor, offset)), 64);
    let addendum = b.mul(b.and(byte_at(HAS_ADDENDUM_AT), 1), ADDENDUM_BYTES);
    let bytes = b.add(b.add(b.mul(byte_at(RANK_AT), DIMENSION_BYTES), addendum), HEAD_BYTES);
    let most = HEAD_BYTES + MOST_DIMENSIONS * DIMENSION_BYTES + ADDENDUM_BYTES;
    let copy = b.local(b.int(64).array((most / ITEM_BYTES) as usize));
    b.copy(copy, descriptor, bytes);

    // As `use_device_ptr` would, the runtime overwrites a list of one base: the copy's first word.
    let (starts, sizes) = (b.local_with(b.load(b.pointer(), copy)), b.local_with(b.i64(0)));
    let (types, none) = (b.local_with(b.i64((RETURNED | IMPLICIT) as i64)), b.pointer().zero());
    let (location, device) = (call.operand(0), call.operand(Argument::Device as usize));
    b.call(call.called(), &[location, device, b.i32(1), copy, starts, sizes, types, none, none]);
    copy
}
