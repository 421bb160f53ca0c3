//! Passes over the host's code.

pub mod data_device;
pub mod end_pointers;
pub mod initial_device;
pub mod shared_scalars;
pub mod strided_update;
pub mod task_reductions;
