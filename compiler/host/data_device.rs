//! Ends a `target data` region on the device where it began.
//!
//! ```text
//! #pragma omp target data map(x)    begin(default, x)     began = omp_get_default_device()
//! omp_set_default_device(1);        ...                -> begin(default, x)
//!                                   end(default, x)       ...
//!                                                         end(began, x)
//! ```
//!
//! While the default is unchanged the call still asks for that, so that its messages say so.

use super::initial_device;
use crate::ir::relation::EQUAL;
use crate::ir::{Builder, Map, Module, Value};
use crate::openmp::locals;
use crate::openmp::mapping::{Argument, BEGIN_DATA, DEFAULT_DEVICE, END_DATA};

pub fn run(module: Module) {
    // The two calls of one region share their arrays.
    let arrays = |call: Value| locals::object_of(call.operand(Argument::Bases as usize));
    let by_default = |name| {
        let device = |call: &Value| call.operand(Argument::Device as usize).as_integer();
        module.calls_of(name).into_iter().filter(move |it| device(it) == Some(DEFAULT_DEVICE))
    };
    let begins: Map<Value, Value> = by_default(BEGIN_DATA).map(|it| (arrays(it), it)).collect();
    for end in by_default(END_DATA) {
        if let Some(&begin) = begins.get(&arrays(end)).filter(|_| locals::is_local(arrays(end))) {
            tie(begin, end);
        }
    }
}

fn tie(begin: Value, end: Value) {
    let default =
        |b: &Builder| b.resize_as(b.call_named("omp_get_default_device", b.int(32), &[]), 64, true);
    let b = Builder::before(begin);
    let began_on = b.local_with(default(&b));

    let b = Builder::before(end);
    let began_on = b.load(b.int(64), began_on);
    let is_unchanged = b.compare(began_on, EQUAL, default(&b));
    let by_number = initial_device::unambiguous(end, began_on);
    let b = Builder::before(end);
    end.set_operand(
        Argument::Device as usize,
        b.select(is_unchanged, b.i64(DEFAULT_DEVICE), by_number),
    );
}
