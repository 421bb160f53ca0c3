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

use ferry_contract::execution_mode;

use super::generic_mode::make_generic;
use crate::ir::relation::{AT_MOST, EQUAL};
use crate::ir::{Builder, Module, Opcode, Set, Value};
use crate::openmp::fortran::{self, LOOP_OF_TEAMS, LoopArgument, Trail};
use crate::openmp::kernel::{self, Kernel, Setting};
use crate::openmp::locals::is_lifetime_marker;
use crate::openmp::loops::START_TEAMS;
use crate::openmp::region::{PARALLEL, Region};
use crate::openmp::{self, STACK_SPACE};
use crate::refusal::{Refusal, Result};

pub fn run(module: Module) -> Result {
    if !openmp::is_fortran(module) {
        return Ok(());
    }
    let is_unguarded =
        |it: &Kernel| it.get(Setting::ExecutionMode) == execution_mode::GENERIC_SPMD.into();
    kernel::all(module).into_iter().filter(is_unguarded).try_for_each(repair)
}

fn repair(kernel: Kernel) -> Result {
    let parts = fortran::parts_of(kernel.start.function());
    let code = Vec::from_iter(parts.iter().flat_map(|it| it.instructions()));
    let regions = Vec::from_iter(
        code.iter().filter(|it| it.calls(PARALLEL)).filter_map(|it| Region::of(*it)),
    );
    let locals = code.iter().filter(|it| it.is(Opcode::LLVMAlloca));
    let trails = Vec::from_iter(locals.map(|&local| (local, Trail::of(local))));
    let own = Set::from_iter(trails.iter().flat_map(|it| it.1.pointers.iter().copied()));
    if code.iter().all(|it| is_unseen(*it, &own, &parts))
        && (regions.is_empty() || !trails.iter().any(|it| it.1.is_written_in_region))
    {
        return Ok(());
    }
    let (captured, trails): (Vec<_>, Vec<_>) =
        trails.into_iter().filter(|it| it.1.is_captured && !regions.is_empty()).unzip();
    trails.iter().try_for_each(leave_stack_space)?;
    code.iter().filter(|it| it.calls_prefix(LOOP_OF_TEAMS)).for_each(|it| write_out_loop(*it));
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
    const HARMLESS: [&str; 6] = [
        kernel::START,
        kernel::END,
        PARALLEL,
        LOOP_OF_TEAMS,
        "__kmpc_global_thread_num",
        "omp_get_team_num",
    ];
    if let Some(pointer) = instruction.accessed_pointer() {
        return own.contains(&pointer)
            || instruction.is(Opcode::LLVMLoad) && !instruction.is_atomic();
    }
    !instruction.is_call()
        || is_lifetime_marker(instruction)
        || HARMLESS.iter().any(|it| instruction.calls_prefix(it))
        || instruction
            .callee()
            .is_some_and(|it| parts.contains(&it) || it.attribute("speculatable").is_some())
        || instruction.calls_prefix("llvm.mem") && own.contains(&instruction.operand(0))
}

/// LLVM's OpenMP pass does not look into a body that the runtime calls. flang passes no chunk size.
fn write_out_loop(call: Value) {
    const ONE_CHUNK_EACH: i64 = 92;
    let [body, captures, count] = [LoopArgument::Body, LoopArgument::Captures, LoopArgument::Count]
        .map(|it| call.operand(it as usize));
    let (b, before, after) = (Builder::before(call), call.block(), call.split_before());
    before.terminator().erase();
    b.go_to(before);
    b.require(b.xor(b.compare(count, EQUAL, 0), 1), after);
    let values = [b.i32(0), count.ty().zero(), b.sub(count, 1), count.ty().integer(1)];
    let [is_last, first, last, stride] = values.map(|value| b.local_with(value));
    let start = format!("{START_TEAMS}{}u", b.size_of(count.ty()));
    let (location, one) = (call.operand(0), count.ty().integer(1));
    let arguments =
        [location, b.i32(0), b.i32(ONE_CHUNK_EACH), is_last, first, last, stride, one, one];
    b.call_named(&start, b.void(), &arguments);
    let [first, last] = [first, last].map(|it| b.load(count.ty(), it));

    let (from, test) = (b.block(), b.this_function().add_block());
    b.jump(test);
    b.go_to(test);
    let iteration = b.phi(count.ty(), &[(first, from)]);
    b.require(b.compare(iteration, AT_MOST, last), after);
    b.call(body.uncast(), &[iteration, captures]);
    iteration.add_incoming(b.add(iteration, 1), b.block());
    b.jump(test);
    call.erase();
}
