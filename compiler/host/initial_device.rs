//! Tells `omp_initial_device` from no `device` clause.
//!
//! ```text
//! #pragma omp target device(d)    __tgt_target_kernel(d)
//!                              -> __tgt_target_kernel(d == -1 ? omp_get_initial_device() : d)
//! ```
//!
//! The compilers pass -1 for the default device, and refuse a negative constant in the clause.

use crate::ir::relation::EQUAL;
use crate::ir::{Builder, Module, Value};
use crate::openmp::mapping::{self, DEFAULT_DEVICE};

pub fn run(module: Module) {
    for (call, place) in mapping::calls_with_device(module) {
        let device = call.operand(place);
        if !device.is_constant() {
            call.set_operand(place, unambiguous(call, device));
        }
    }
}

/// Writes before `call` the number that the runtime cannot take for the default device.
pub fn unambiguous(call: Value, device: Value) -> Value {
    let is_initial = Builder::before(call).compare(device, EQUAL, DEFAULT_DEVICE);
    // Only asked when needed, since counting the devices starts their drivers.
    let (before, rest) = (call.block(), call.split_before());
    let asks = before.terminator().split_before();
    before.terminator().erase();
    Builder::at_end(before).branch(is_initial, asks, rest);
    let b = Builder::before(asks.terminator());
    let initial = b.call_named("omp_get_initial_device", b.int(32), &[]);
    let initial = b.resize_as(initial, device.ty().integer_bits().unwrap_or(64), true);
    Builder::before(call).phi(device.ty(), &[(device, before), (initial, asks)])
}
