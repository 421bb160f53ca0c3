//! Finds the two reductions of a combined construct: that of a team's threads, and that of the teams.

use crate::ir::{Module, Value};
use crate::openmp::flow::{self, Effect};
use crate::openmp::kernel::{self, Kernel};
use crate::openmp::loops::{self, Epilogue};
use crate::openmp::region::{REDUCE_TEAMS, Reduction};

pub struct Pair {
    pub kernel: Kernel,
    pub of_threads: Reduction,
    /// It adds the threads' result to the team's.
    pub epilogue: Epilogue,
    pub of_teams: Reduction,
}

pub fn all(module: Module) -> Vec<Pair> {
    kernel::all(module).into_iter().filter(|it| it.is_spmd()).flat_map(pairs).collect()
}

fn pairs(kernel: Kernel) -> Vec<Pair> {
    let mut sequential = kernel.sequential_functions().into_iter().flat_map(Value::instructions);
    let Some(of_teams) = sequential.find(|it| it.calls(REDUCE_TEAMS)).and_then(Reduction::of)
    else {
        return Vec::new();
    };
    let bodies = kernel.regions().into_iter().flat_map(|it| kernel::outlined_from(it.body));
    let pair = |epilogue: Epilogue| {
        Some(Pair { kernel, of_threads: Reduction::of(epilogue.test)?, epilogue, of_teams })
    };
    bodies.flat_map(loops::epilogues).filter_map(pair).collect()
}

impl Pair {
    pub fn difference(&self) -> Option<&'static str> {
        let combiners = self.of_threads.combiner().zip(self.of_teams.combiner());
        if !combiners.is_some_and(|(one, other)| one.has_same_code_as(other)) {
            return Some("operators");
        }
        (!updates_in_order(&self.epilogue, self.of_threads, self.of_teams)).then_some("variables")
    }
}

/// Whether the epilogue combines the threads' list into the teams', item by item.
fn updates_in_order(epilogue: &Epilogue, of_threads: Reduction, of_teams: Reduction) -> bool {
    let blocks =
        epilogue.after.function().blocks().into_iter().filter(|it| epilogue.blocks.contains(it));
    let code = Vec::from_iter(blocks.flat_map(|block| block.instructions()));
    let first_use = |copy: Value| {
        let uses = flow::uses_of(copy, |at| epilogue.blocks.contains(&at.block()));
        let here = uses.into_iter().filter(|it| it.effect == Effect::Stopped);
        here.filter_map(|it| code.iter().position(|at| *at == it.instruction)).min()
    };
    let places: Option<Vec<usize>> = of_teams.copies().into_iter().map(first_use).collect();
    places.is_some_and(|places| {
        places.is_sorted()
            && places.len() == of_threads.copies().len()
            && places.len() == of_teams.length()
    })
}
