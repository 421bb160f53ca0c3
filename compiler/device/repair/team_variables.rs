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

use super::generic_mode::make_generic;
use crate::ir::{Block, Module, Set, Value};
use crate::openmp;
use crate::openmp::flow::{self, Effect, Use};
use crate::openmp::kernel::{self, Kernel};
use crate::openmp::locals::{self, FREE};
use crate::openmp::loops::{self, Epilogue};
use crate::refusal::Result;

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
