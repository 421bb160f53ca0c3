//! Makes `target update` move the elements that a section with gaps selects, or refuses it.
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
//!
//! Where clang takes a section for one piece, it evaluates neither the steps nor the inner lengths.
//! Then only the item's name shows them.

use ferry_contract::map_type::{EXACTLY_STRIDED, STRIDED};
use ferry_image::subscripts;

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
    let types_array = locals::object_of(call.operand(Argument::Types as usize));
    let mut types = mapping::constants(types_array);
    let names = mapping::constants(call.operand(Argument::Names as usize));
    if names.len() < types.len() {
        return Err(Refusal::at(call, "the compiler does not name the items of this update")
            .advise("Ferry needs their names to check their steps. Add -gline-tables-only."));
    }
    for (index, kind) in types.iter_mut().enumerate() {
        let bits = kind.as_integer().unwrap_or(0) as u64;
        let name = mapping::expression(names[index]).unwrap_or_default();
        if bits & STRIDED == 0 {
            check_is_one_piece(call, &name)?;
        } else if bits & EXACTLY_STRIDED == 0 {
            pass_first_element(call, index).ok_or_else(|| {
                Refusal::at(call, format!("the compiler does not tell where `{name}` starts"))
                    .advise("Update one contiguous part at a time.")
            })?;
            *kind = kind.ty().integer((bits | EXACTLY_STRIDED) as i64);
        }
    }
    if let Some(old) = types_array.initializer() {
        types_array.set_initializer(old.ty().aggregate(&types));
    }
    Ok(())
}

fn check_is_one_piece(call: Value, name: &str) -> Result {
    let written = subscripts(name);
    let has_many = |subscript: &Vec<&str>| subscript.get(1).is_some_and(|&length| length != "1");
    let has_step =
        |it: &Vec<&str>| has_many(it) && it.get(2).is_some_and(|&step| !["", "1"].contains(&step));
    if written.iter().any(has_step) {
        let cause = format!("the compiler drops the step of `{name}`, since it is not a constant");
        return Err(Refusal::at(call, cause).advise(
            "Write the step as a number, or update one element or row at a time in a loop.",
        ));
    }
    let is_part =
        |it: &Vec<&str>| !["", "0"].contains(&it[0]) || it.get(1).is_none_or(|&n| n == "1");
    let mut inner = written.iter().skip_while(|it| !has_many(it)).skip(1);
    if inner.any(is_part) {
        let cause = format!("the compiler takes `{name}` for whole rows, and drops the gaps");
        return Err(Refusal::at(call, cause)
            .advise("Update one row at a time in a loop, or write [:] for a whole row."));
    }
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
