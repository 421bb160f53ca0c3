//! What differs from one kind of GPU to another.

use super::guest::Guest;
use crate::ir::Value;

/// Writes what a function does, and gives its result. `None` if the simulator lacks it.
pub type StandIn = fn(&Guest, name: &str) -> Option<Value>;

pub struct Architecture {
    /// How the target triple of its bitcode starts.
    pub triple: &'static str,
    /// If its lanes run in lock-step, which intrinsics depend on the lanes that are there.
    pub lock_step: Option<fn(name: &str) -> bool>,
    /// The largest team that a kernel allows.
    pub thread_bound: fn(kernel: Value) -> Option<u32>,
    /// How the names of its own intrinsics start.
    pub intrinsic_prefix: &'static str,
    /// By the name without that prefix.
    pub intrinsic: StandIn,
    /// By its text.
    pub assembly: StandIn,
    /// A function that the GPU's driver supplies.
    pub driver_function: StandIn,
    /// What to tell a user whose image lacks this function.
    pub advice: fn(name: &str) -> Option<&'static str>,
}
