//! What differs from one kind of GPU to another.

use ferry_plugin_api::Target;

pub struct Architecture {
    pub name: &'static str,
    pub uid: &'static str,
    pub target: Target,
    /// At most 64.
    pub warp_size: u32,
    /// If its lanes run in lock-step, which intrinsics depend on the lanes that are there.
    pub lock_step: Option<fn(name: &str) -> bool>,
    /// How the target triple of its bitcode starts.
    pub triple: &'static str,
    /// Arguments for `opt`, which does first what the GPU's back end would have done.
    pub preparation: &'static [&'static str],
    pub kernel_convention: &'static str,
    pub shared_address_space: &'static str,
    /// The largest team that a kernel with these attributes allows.
    pub thread_bound: fn(attributes: &str) -> Option<u32>,
    /// How the names of its own intrinsics start.
    pub intrinsic_prefix: &'static str,
    /// The body of a function that does what an intrinsic does, named without the prefix. It has
    /// `%context`, a number for the calling instruction in `%site`, and arguments from `%a0` on.
    pub intrinsic: fn(name: &str, &Signature<'_>) -> Option<String>,
    /// The same, for inline assembly.
    pub assembly: fn(text: &str, &Signature<'_>) -> Option<String>,
    /// The same, without `%site`, for a function that the GPU's driver supplies.
    pub driver_function: fn(name: &str) -> Option<(Signature<'static>, String)>,
    /// What to tell a user whose image lacks this function.
    pub advice: fn(name: &str) -> Option<&'static str>,
}

/// Types, as LLVM writes them.
pub struct Signature<'a> {
    pub result: &'a str,
    pub parameters: Vec<&'a str>,
}
