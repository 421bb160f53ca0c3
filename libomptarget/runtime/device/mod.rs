//! A started device: its mapping table and its engine, and the routines that use them.

mod copies;
mod failing;
mod host_kernels;
pub(crate) mod identity;
mod interop;
mod memory;
mod started;

pub use copies::{Side, copy, copy_rect};
pub(crate) use failing::Failures;
pub use host_kernels::thread_limit;
pub use interop::Interop;
pub use started::Device;
