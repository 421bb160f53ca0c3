//! Gives the host's own version of a region the scalars that a device would have got.
//!
//! ```text
//! do i = 1, n              bases[0] = i                     bases[0] = i
//!   !$omp target nowait    task: if (launch(bases))    ->   task: if (launch(bases))
//!                                  region(&i)                       region(&bases[0])
//! ```
//!
//! flang's would read `i` when the task runs, and would write the original.

use ferry_contract::map_type::LITERAL;

use crate::ir::{Builder, Module, Value};
use crate::openmp;
use crate::openmp::mapping::{self, ITEM_BYTES, LAUNCH};

pub fn run(module: Module) {
    if openmp::is_fortran(module) {
        module.calls_of(LAUNCH).into_iter().for_each(|launch| _ = mend(launch));
    }
}

fn mend(launch: Value) -> Option<()> {
    let (fallback, parameters) = (mapping::fallback(launch)?, mapping::parameters(launch)?);
    let (b, bases) = (Builder::before(fallback), mapping::launch_bases(launch)?);
    // The bounds that the host has worked out come first.
    let places = (0..fallback.arguments().len()).rev();
    for (place, (index, bits)) in places.zip(parameters.into_iter().rev()) {
        if bits & LITERAL != 0 {
            fallback.set_operand(place, b.offset(bases, index as i64 * ITEM_BYTES));
        }
    }
    Some(())
}
