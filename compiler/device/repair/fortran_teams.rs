//! Has one thread of each team run the body of flang's `teams distribute`.
//!
//! ```text
//! !$omp target teams distribute        every thread:                 Generic, so one thread:
//! do j = 1, n                            visits(j) += 1        ->      visits(j) += 1
//!   visits(j) = visits(j) + 1            s = alloca                    s = __kmpc_alloc_shared
//!   !$omp parallel do reduction(+: s)    parallel(&s)                  parallel(&s)
//! ```
//!
//! flang calls such a kernel Generic-SPMD, and guards nothing. That is right only if the body writes
//! nothing but its own locals, and its regions only read those. LLVM makes the rest SPMD again where it can.
//!
//! A kernel that flang calls Generic gets the same, since its regions would have one thread.

use super::generic_mode::make_generic;
use crate::device::loop_of_teams;
use crate::ir::{Builder, Module, Opcode, Set, Value};
use crate::openmp::fortran::{self, Loop, Trail};
use crate::openmp::kernel::{self, Kernel};
use crate::openmp::locals::is_lifetime_marker;
use crate::openmp::loops::START_TEAMS;
use crate::openmp::region::{BARRIER, PARALLEL, Region};
use crate::openmp::{self, STACK_SPACE};
use crate::refusal::{Refusal, Result};

pub fn run(module: Module) -> Result {
    if !openmp::is_fortran(module) {
        return Ok(());
    }
    kernel::all(module).into_iter().filter(|it| it.has_sequential_part()).try_for_each(repair)
}

fn repair(kernel: Kernel) -> Result {
    let parts = fortran::parts_of(kernel.start.function());
    let code = parts.iter().flat_map(|it| it.instructions());
    // flang ends a reduction with one, where LLVM may have sent all but one thread away.
    let (barriers, code): (Vec<_>, Vec<_>) = code.partition(|it| it.calls(BARRIER));
    barriers.into_iter().for_each(Value::erase);
    let regions = Vec::from_iter(
        code.iter().filter(|it| it.calls(PARALLEL)).filter_map(|it| Region::of(*it)),
    );
    let locals = code.iter().filter(|it| it.is(Opcode::LLVMAlloca));
    let trails = Vec::from_iter(locals.map(|&local| (local, Trail::of(local))));
    let own = Set::from_iter(trails.iter().flat_map(|it| it.1.pointers.iter().copied()));
    let may_run_on_all = || {
        code.iter().all(|it| is_unseen(*it, &own, &parts))
            && (regions.is_empty() || !trails.iter().any(|it| it.1.is_written_in_region))
    };
    if if kernel.is_generic() { regions.is_empty() } else { may_run_on_all() } {
        return Ok(());
    }
    let (captured, trails): (Vec<_>, Vec<_>) =
        trails.into_iter().filter(|it| it.1.is_captured && !regions.is_empty()).unzip();
    trails.iter().try_for_each(leave_stack_space)?;
    code.into_iter().for_each(loop_of_teams::write_out);
    make_generic(kernel, &regions, &captured)
}

/// For AMD, flang fills a region's struct through an address that can only be on a stack.
fn leave_stack_space(trail: &Trail) -> Result {
    let is_on_stack = |it: &&Value| it.ty().address_space() == STACK_SPACE;
    for &field in trail.pointers.iter().filter(is_on_stack) {
        for access in field.users().into_iter().filter(|it| it.accessed_pointer() == Some(field)) {
            let is_whole = |it: &Value| {
                trail.pointers.contains(it)
                    && !is_on_stack(&it)
                    && !it.is(Opcode::LLVMGetElementPtr)
            };
            let whole = access.function().entry().instructions().into_iter().find(is_whole);
            let whole =
                whole.ok_or_else(|| Refusal::at(access, "a team cannot share this variable"))?;
            let offset = field.module().base_and_offset(field).1;
            access.replace_operand(field, Builder::before(access).offset(whole, offset));
        }
    }
    Ok(())
}

/// Whether every thread may run it.
fn is_unseen(instruction: Value, own: &Set<Value>, parts: &[Value]) -> bool {
    const HARMLESS: [&str; 7] = [
        kernel::START,
        kernel::END,
        PARALLEL,
        START_TEAMS,
        "omp_get_num_teams",
        "__kmpc_global_thread_num",
        "omp_get_team_num",
    ];
    if let Some(pointer) = instruction.accessed_pointer() {
        return own.contains(&pointer)
            || instruction.is(Opcode::LLVMLoad) && !instruction.is_atomic();
    }
    !instruction.is_call()
        || is_lifetime_marker(instruction)
        || Loop::of(instruction).is_some_and(|it| it.thread_chunk.is_none())
        || HARMLESS.iter().any(|it| instruction.calls_prefix(it))
        || instruction
            .callee()
            .is_some_and(|it| parts.contains(&it) || it.attribute("speculatable").is_some())
        || instruction.calls_prefix("llvm.mem") && own.contains(&instruction.operand(0))
}
