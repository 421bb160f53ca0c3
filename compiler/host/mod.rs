//! Passes over the host's code.

pub mod data_device;
pub mod end_pointers;
pub mod fortran_addresses;
pub mod fortran_optional;
pub mod fortran_teams;
pub mod fortran_units;
pub mod fortran_values;
pub mod initial_device;
pub mod late_waits;
pub mod library_entries;
pub mod shared_scalars;
pub mod strided_update;
mod target_tasks;
pub mod task_reductions;
mod telling;
pub mod unified_heap;
