//! Makes one loop of a combined construct's two.
//!
//! ```text
//! #pragma omp target teams distribute parallel for
//!
//! for each chunk of the team              parallel
//!   parallel                         ->     for (i = team * threads + thread; i < n; i += teams * threads)
//!     for (i in the thread's part)
//! ```
//!
//! OpenMP leaves the chunks open if there is no `dist_schedule`. So each team is handed the whole loop,
//! and the inner schedule counts the threads of all teams.

use ferry_contract::ACROSS_TEAMS;

use crate::ir::relation::AT_MOST;
use crate::ir::{Block, Builder, Module, Opcode, Set, Value};
use crate::openmp::flow::{self, Effect};
use crate::openmp::kernel::{self, Kernel};
use crate::openmp::locals;
use crate::openmp::loops::{self, Argument, START_TEAMS, START_THREADS};
use crate::openmp::region::{self, REDUCE_THREADS, Region};
use crate::runtime::{NEVER_MEETS, TEAM_SIZE};

pub fn run(module: Module) {
    for kernel in kernel::all(module).into_iter().filter(|it| it.is_spmd()) {
        let [of_teams] = calls(kernel.sequential_functions(), START_TEAMS)[..] else { continue };
        if let Err(why) = flatten(kernel, of_teams) {
            of_teams.remark(false, &format!("this stays two loops, since {why}"));
        }
    }
}

fn calls(functions: Vec<Value>, prefix: &str) -> Vec<Value> {
    functions
        .into_iter()
        .flat_map(Value::instructions)
        .filter(|it| it.calls_prefix(prefix))
        .collect()
}

const UNKNOWN: &str = "it is not one `parallel for` in each team";

/// `simd` with an `if` clause has two versions of the region, and of the loop in each.
fn flatten(kernel: Kernel, of_teams: Value) -> Result<(), &'static str> {
    let regions = kernel.regions();
    let bodies = Vec::from_iter(regions.iter().flat_map(|it| kernel::outlined_from(it.body)));
    let starts = calls(bodies.clone(), START_THREADS);
    let chunk = of_teams.operand(Argument::Chunk as usize);
    let chunk = if chunk.is(Opcode::LLVMZExt) { chunk.operand(0) } else { chunk };
    if starts.is_empty()
        || !chunk.calls(TEAM_SIZE)
        || !starts.iter().all(|it| loops::has_single_chunks(*it))
    {
        return Err("it has a schedule of its own");
    } else if !regions.iter().all(|it| has_one_size(*it)) {
        return Err("its teams may differ in size");
    } else if starts.iter().any(|it| changes_a_copy(*it)) {
        return Err("it changes a variable of which each chunk gets a fresh copy");
    }
    let exits: Option<Vec<_>> = regions.iter().map(|it| end_of_chunks(*it)).collect();
    let steps: Option<Vec<_>> = starts.iter().map(|it| only_step(*it)).collect();
    let (exits, steps) = exits.zip(steps).ok_or(UNKNOWN)?;

    // Every team counts as the last. The inner schedule tells which thread has the last iteration.
    let b = Builder::before(of_teams);
    loops::last_iteration_flag(of_teams).inspect(|flag| _ = b.store(b.i32(1), *flag));
    of_teams.remark(true, "the teams and their threads share one flat loop");
    of_teams.erase();
    regions.iter().zip(exits).for_each(|(region, exit)| region.call.block().set_successor(0, exit));
    starts.into_iter().zip(steps).for_each(|(start, step)| spread_across_teams(start, step));
    if calls(bodies, REDUCE_THREADS).is_empty() {
        regions.iter().for_each(|region| region.body.mark(&[NEVER_MEETS]));
    }
    Ok(())
}

fn end_of_chunks(region: Region) -> Option<Block> {
    let [test] = region.call.block().predecessors()[..] else { return None };
    test.terminator().condition().map(|_| test.successors()[1])
}

fn only_step(start: Value) -> Option<Value> {
    let [step] = loops::steps(start)[..] else { return None };
    test_after(step).condition().map(|_| step)
}

fn test_after(step: Value) -> Value {
    step.block().successors()[0].terminator()
}

fn spread_across_teams(start: Value, step: Value) {
    let (b, place) = (Builder::before(start), Argument::Schedule as usize);
    start.set_operand(place, b.or(start.operand(place), i64::from(ACROSS_TEAMS)));
    // clang widens the counter for this test.
    let (last, b) = (loops::last_iteration(start), Builder::before(test_after(step)));
    test_after(step).set_condition(b.compare(b.load(last.ty(), step.operand(1)), AT_MOST, last));
}

/// A program that was ported from CUDA may count on one iteration for each copy, as in `p += i`.
fn changes_a_copy(start: Value) -> bool {
    let function = start.function();
    let earlier = start.block().earlier(None);
    let is_early = |it: &Value| it.block() == start.block() || earlier.contains(&it.block());
    let is_constant = |it: &Value| it.is(Opcode::LLVMStore) && it.operand(0).is_constant();
    let bounds = start.arguments().into_iter().map(Value::uncast).collect::<Set<_>>();
    let is_declared = |it: &Value| locals::is_local(*it) && is_early(it) && !bounds.contains(it);
    let steps = loops::steps(start);
    function.instructions().into_iter().filter(is_declared).any(|local| {
        let uses = flow::uses_of(local, |_| false).into_iter();
        let writes = uses.filter(|it| matches!(it.effect, Effect::Writes | Effect::Updates));
        let (first, others): (Vec<_>, Vec<_>) = writes.map(|it| it.instruction).partition(is_early);
        !first.iter().all(is_constant)
            && !others.is_empty()
            && !others.iter().any(|it| steps.contains(it))
    })
}

fn has_one_size(region: Region) -> bool {
    [region::Argument::Condition, region::Argument::Threads]
        .into_iter()
        .all(|it| is_from_host(region.get(it)))
}

fn is_from_host(value: Value) -> bool {
    let value = locals::origin(value);
    let is_arithmetic = value.is_instruction()
        && !value.is_call()
        && !value.is(Opcode::LLVMPHI)
        && value.accessed_pointer().is_none();
    value.is_constant()
        || value.is_parameter()
        || is_arithmetic && value.operands().into_iter().all(is_from_host)
}
