//! Makes `target update` move the elements that a section with gaps selects.
//!
//! ```text
//! #pragma omp target update from(m[i][1:3:2])
//!
//! bases[0] = m
//! starts[0] = &m[i][1]                        bases[0] = &m[i][1]
//! starts[0] = &{1, 3, 16}, {0, 1, 8}       -> starts[0] = &{dimensions, 3, 16}, {0, 1, 8}
//! types[0] = FROM | STRIDED                   types[0] = FROM | STRIDED | EXACTLY_STRIDED
//! ```
//!
//! clang's offsets leave out `[i]`, and do not tell a row's size from its step. It does work out the
//! first element's address, and then overwrites it. For `nowait` it leaves the dimensions on a stack
//! that may be gone when the task runs, so the task gets a copy.

use ferry_contract::map_type::{EXACTLY_STRIDED, STRIDED};

use crate::ir::{Builder, Module, Value};
use crate::openmp::mapping::{self, Argument, ITEM_BYTES, UPDATE_PREFIX};
use crate::openmp::{self, locals};
use crate::refusal::{Refusal, Result};

pub fn run(module: Module) -> Result {
    if openmp::is_fortran(module) {
        return Ok(());
    }
    module.calls_of_prefix(UPDATE_PREFIX).into_iter().try_for_each(update)
}

fn update(call: Value) -> Result {
    let types = call.operand(Argument::Types as usize);
    for (index, kind) in mapping::constants(types).into_iter().enumerate() {
        if kind.as_integer().unwrap_or(0) as u64 & STRIDED != 0 {
            pass_first_element(call, index).ok_or_else(|| {
                let name = mapping::item_name(call.operand(Argument::Names as usize), index);
                Refusal::at(call, format!("the compiler drops the steps of {name}")).advise(
                    "Give each dimension of a variable-length array a subscript, as in v[1:2:2][:].",
                )
            })?;
        }
    }
    mapping::change_types(types, |it| if it & STRIDED != 0 { it | EXACTLY_STRIDED } else { it });
    Ok(())
}

fn pass_first_element(call: Value, index: usize) -> Option<()> {
    let offset = index as i64 * ITEM_BYTES;
    let stores_of = |array| {
        let all = locals::stores_into(array).into_iter();
        Vec::from_iter(all.filter(|it| it.0 == offset).map(|it| it.1))
    };
    let [bases, starts] = mapping::filled_arrays(call)?;
    let (&[base], &[first, pointer]) = (&stores_of(bases)[..], &stores_of(starts)[..]) else {
        return None;
    };
    let axes = Some(locals::object_of(pointer.operand(0))).filter(|it| locals::is_local(*it))?;
    // The last is the element's size, which clang gives as zero if that is a variable-length array.
    let (_, element) = locals::stores_into(axes).into_iter().max_by_key(|it| it.0)?;
    element.operand(0).as_integer().filter(|&bytes| bytes != 0)?;
    let b = Builder::before(pointer);
    b.store(first.operand(0), base.operand(1));
    b.store(b.i64(axes.allocated_type().length() as i64 - 1), axes);
    if call.function() != pointer.function() {
        let bytes = locals::bytes_of(&b, axes);
        let copy = b.call_named("malloc", b.pointer(), &[bytes]);
        b.copy(copy, axes, bytes);
        pointer.set_operand(0, copy);
        let b = Builder::after(call);
        let copy = b.load(b.pointer(), b.offset(call.operand(Argument::Starts as usize), offset));
        b.call_named("free", b.void(), &[copy]);
    }
    Some(())
}
