//! Keeps a thread's own part of the runtime's state in a register.
//!
//! ```text
//! LEVEL[thread] = 1; ...; if (LEVEL[thread] > 0)    ->    level = 1; ...; if (level > 0)
//! ```
//!
//! So LLVM sees that a nested region has one thread, and what `omp_get_thread_num` gives.

use crate::device::calls::{Root, Roots};
use crate::ir::{Builder, Map, Opcode, Set, Value};
use crate::runtime;

/// In each kernel that uses one element, and calls nothing that uses any. Says whether there was one.
pub fn move_to_stack(variable: Value, accesses: &[Value], roots: &mut Roots) -> bool {
    if !runtime::is_per_thread(variable) {
        return false;
    }
    let (mut own, mut with_callees) = (Map::<Value, Vec<Value>>::default(), Set::<Root>::default());
    for &access in accesses {
        match access.function() {
            kernel if kernel.is_kernel() => own.entry(kernel).or_default().push(access),
            _ => with_callees.extend(roots.of(access)),
        }
    }
    own.retain(|kernel, accesses| {
        let place = |it: &Value| (it.accessed_pointer().map(Value::uncast), it.accessed_type());
        // A thread stores only to its own.
        !with_callees.contains(&Some(*kernel))
            && accesses.iter().any(|it| it.is(Opcode::LLVMStore))
            && accesses.iter().all(|it| place(it) == place(&accesses[0]))
    });
    for (kernel, accesses) in &own {
        let local = Builder::at_start(*kernel).local(accesses[0].accessed_type());
        accesses.iter().for_each(|it| it.set_operand(it.is(Opcode::LLVMStore).into(), local));
    }
    !own.is_empty()
}
