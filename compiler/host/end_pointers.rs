//! Lets a region use a pointer that is just past the end of mapped data.
//!
//! ```text
//! #pragma omp target map(begin[0:n])     types[end] = PARAMETER  ->  PARAMETER | MAY_BE_END
//! for (p = begin; p != end; p++)         x = alloca 4 bytes      ->  5 bytes, if x is mapped
//! ```
//!
//! The spare byte keeps the next variable on the stack from being taken for the end of `x`.

use ferry_contract::map_type::{LITERAL, MAY_BE_END, PARAMETER};

use crate::ir::{Builder, Module, Opcode, Set, Value};
use crate::openmp::mapping::{self, LAUNCH};
use crate::openmp::{self, locals};

pub fn run(module: Module) {
    if openmp::is_fortran(module) {
        return;
    }
    for types in module.calls_of(LAUNCH).into_iter().filter_map(mapping::launch_types) {
        let is_address = |bits| bits & (PARAMETER | LITERAL) == PARAMETER;
        mapping::change_types(
            types,
            |bits| if is_address(bits) { bits | MAY_BE_END } else { bits },
        );
    }
    let constructs = ["__tgt_target_", "__kmpc_omp_target_task_alloc"];
    let constructs = constructs.into_iter().flat_map(|name| module.calls_of_prefix(name));
    let mut seen = Set::default();
    for function in constructs.map(Value::function).filter(|it| seen.insert(*it)) {
        let mut mapped =
            Vec::from_iter(function.instructions().into_iter().filter_map(listed_local));
        let mut seen = Set::default();
        mapped.retain(|it| seen.insert(*it));
        mapped.into_iter().for_each(add_spare_byte);
    }
}

/// The local of fixed size whose address an instruction puts in a local array, as for a list item.
fn listed_local(store: Value) -> Option<Value> {
    let [item, list] = [0, 1].map(|index| {
        let object = store.is(Opcode::LLVMStore).then(|| locals::object_of(store.operand(index)));
        object.filter(|it| it.is(Opcode::LLVMAlloca))
    });
    list.filter(|it| it.allocated_type().is_array())?;
    item.filter(|it| it.operand(0).as_integer() == Some(1))
}

fn add_spare_byte(local: Value) {
    let b = Builder::before(local);
    let larger = b.local(b.int(8).array(b.size_of(local.allocated_type()) as usize + 1));
    larger.set_alignment(local.alignment());
    local.replace_with(larger);
}
