//! The passes that make a device's code right.

pub mod argument_memory;
pub mod fortran_lines;
pub mod fortran_math;
pub mod fortran_reductions;
pub mod fortran_schedules;
pub mod fortran_teams;
mod generic_mode;
pub mod guarded_stores;
pub mod indirect_calls;
pub mod last_iteration;
pub mod linked_variables;
pub mod local_atomics;
pub mod local_tables;
pub mod lock_turns;
pub mod loop_counters;
pub mod narrow_stores;
pub mod recursion;
pub mod reduction_words;
pub mod scan;
pub mod standard_streams;
pub mod static_destructors;
pub mod stolen_chunks;
pub mod team_variables;
pub mod thread_limit;
pub mod virtual_tables;
pub mod wide_atomics;
