//! Gives a team one copy of a variable that its threads write.
//!
//! ```text
//! #pragma omp target teams firstprivate(x)     SPMD                  Generic
//! #pragma omp parallel                         x = alloca        ->  x = __kmpc_alloc_shared
//! { atomic x++; barrier; use(x); }             parallel(&x)          parallel(&x)
//! ```
//!
//! In an SPMD kernel every thread runs the code outside the region, and so has its own `x`. That
//! does no harm if the region only reads it, or if one thread writes it as a loop ends: the
//! reduction across teams takes every thread's copy, and `last_iteration` picks the right one.
//! Any other kernel becomes Generic, and LLVM makes it SPMD again where that is safe.

use ferry_contract::execution_mode;

use crate::ir::{Block, Builder, Module, Opcode, Set, Value};
use crate::openmp;
use crate::openmp::flow::{self, Effect, Use};
use crate::openmp::kernel::{self, Kernel, Setting};
use crate::openmp::locals::{self, FREE, SHARED_ALIGNMENT};
use crate::openmp::loops::{self, Epilogue};
use crate::openmp::region::{Argument, Region};
use crate::refusal::{Refusal, Result};

pub fn run(module: Module) -> Result {
    // flang's SPMD kernels pass a struct of addresses, and have only reductions to write.
    if openmp::is_fortran(module) {
        return Ok(());
    }
    kernel::all(module).into_iter().filter(|it| it.is_spmd()).try_for_each(repair)
}

fn repair(kernel: Kernel) -> Result {
    let regions = kernel.regions();
    let bodies = regions.iter().flat_map(|region| kernel::outlined_from(region.body));
    let epilogues = Vec::from_iter(bodies.flat_map(loops::epilogues));
    let is_in_epilogue = |at: Value| epilogues.iter().any(|it| it.blocks.contains(&at.block()));
    let (mut captured, mut needs_sharing) = (Vec::new(), false);
    let sequential = kernel.sequential_functions().into_iter().flat_map(Value::instructions);
    for local in sequential.filter(|it| locals::is_local(*it)) {
        let mut uses = flow::uses_of(local, is_in_epilogue);
        if uses.iter().any(|it| it.effect == Effect::Captures && !it.within.parallel) {
            captured.push(local);
            uses.retain(|it| it.within.parallel);
            needs_sharing |= !is_harmless(&uses, &epilogues);
        }
    }
    if needs_sharing { make_generic(kernel, &regions, &captured) } else { Ok(()) }
}

/// Whether the region's uses of a variable are right though each thread has a copy.
fn is_harmless(uses: &[Use], epilogues: &[Epilogue]) -> bool {
    let of_kind =
        |effect| uses.iter().filter(move |it| it.effect == effect).map(|it| it.instruction.block());
    let mut writers =
        epilogues.iter().filter(|it| of_kind(Effect::Stopped).any(|at| it.blocks.contains(&at)));
    let writes_elsewhere = [Effect::Writes, Effect::Updates, Effect::Escapes]
        .into_iter()
        .flat_map(of_kind)
        .next()
        .is_some();
    match (writes_elsewhere, writers.next(), writers.next()) {
        (false, None, _) => true,
        (false, Some(writer), None) => {
            let later = writer.after.reachable(None);
            let may_follow = |block: Block| {
                later.contains(&block)
                    || block.function() != writer.after.function() && later_calls(&later)
            };
            !later.contains(&writer.test.block()) && !of_kind(Effect::Reads).any(may_follow)
        }
        _ => false,
    }
}

/// Whether the blocks call any function of the program's own.
fn later_calls(blocks: &Set<Block>) -> bool {
    let mut callees =
        blocks.iter().flat_map(|block| block.instructions()).filter_map(Value::callee);
    callees.any(|callee| {
        !callee.name().starts_with("llvm.")
            && callee.name() != FREE
            && callee.name() != "__kmpc_barrier"
    })
}

fn make_generic(kernel: Kernel, regions: &[Region], captured: &[Value]) -> Result {
    kernel.set(Setting::ExecutionMode, execution_mode::GENERIC.into());
    kernel.set(Setting::UsesGenericStateMachine, 1);
    regions.iter().copied().for_each(add_body_for_workers);
    let first = leave_prologue_to_main_thread(kernel);
    let locals = captured.iter().filter(|it| it.is(Opcode::LLVMAlloca));
    locals.into_iter().try_for_each(|&local| share(local, kernel, first))
}

fn add_body_for_workers(region: Region) {
    let module = region.call.module();
    let ty = module.void().function(&[module.int(16), module.int(32)]);
    let (b, parameters) = Builder::new_function(module, &(region.body.name() + "_wrapper"), ty);
    let (wrapper, captures) = (b.this_function(), b.local(b.pointer()));
    wrapper.target_as(region.body);
    wrapper.mark(&["convergent"]);
    b.call_named("__kmpc_get_shared_variables", b.void(), &[captures]);
    region.call_body(&b, parameters[1], b.load(b.pointer(), captures));
    b.finish();
    region.call.set_operand(Argument::BodyForWorkers as usize, wrapper);
}

fn is_frame(instruction: Value) -> bool {
    let local = instruction.uncast();
    local.is(Opcode::LLVMAlloca) && local.operand(0).is_constant()
}

/// Workers would otherwise store the kernel's parameters too. Gives the main thread's first step.
fn leave_prologue_to_main_thread(kernel: Kernel) -> Value {
    let entry = kernel.start.block();
    let body = entry.successors()[0];
    let old_first = body.first();
    let prologue = entry.instructions().into_iter().take_while(|it| *it != kernel.start);
    prologue.filter(|it| !is_frame(*it)).for_each(|it| it.move_before(old_first));
    body.first()
}

/// Moves a local to memory that the workers can reach.
fn share(local: Value, kernel: Kernel, kernel_start: Value) -> Result {
    let function = local.function();
    let is_kernel = function == kernel.start.function();
    let at = match (is_frame(local), is_kernel) {
        (false, _) => local,
        (true, true) => kernel_start.block().first(),
        (true, false) => {
            function.entry().instructions().into_iter().find(|it| !is_frame(*it)).unwrap_or(local)
        }
    };
    let is_end =
        |it: &Value| if is_kernel { it.calls(kernel::END) } else { it.is(Opcode::LLVMRet) };
    let ends = Vec::from_iter(function.instructions().into_iter().filter(is_end));
    let avoiding = function.entry().reachable(Some(at.block()));
    if ends.iter().any(|end| avoiding.contains(&end.block())) {
        return Err(Refusal::at(at, "the threads share an array of which each would get a copy")
            .advise("Declare it inside the `target` or `teams` region, or map it."));
    }
    let b = Builder::before(at);
    let slack = i64::from(local.alignment().saturating_sub(SHARED_ALIGNMENT));
    let bytes = b.add(locals::bytes_of(&b, local), slack);
    let memory = locals::allocate_shared(&b, bytes);
    for end in ends {
        Builder::before(end).call_named(FREE, b.void(), &[memory, bytes]);
    }
    let aligned = match slack {
        0 => memory,
        _ => b.offset(
            memory,
            b.and(b.sub(b.i64(0), b.to_word(memory)), i64::from(local.alignment()) - 1),
        ),
    };
    locals::replace(local, aligned);
    Ok(())
}
