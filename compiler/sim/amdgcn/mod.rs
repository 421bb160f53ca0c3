//! AMD's GPUs, whose wavefronts of 64 or 32 lanes run in lock-step.

mod arithmetic;
mod threads;

use super::architecture::Architecture;
use super::guest::Guest;
use crate::ir::Value;

pub static WITH_64_LANES: Architecture = architecture::<64>();
pub static WITH_32_LANES: Architecture = architecture::<32>();

const fn architecture<const LANES: u32>() -> Architecture {
    Architecture {
        triple: "amdgcn",
        lock_step: Some(threads::involves_wavefront),
        thread_bound,
        intrinsic_prefix: "llvm.amdgcn.",
        intrinsic: |g, name| {
            threads::intrinsic(g, name, LANES).or_else(|| arithmetic::intrinsic(g, name))
        },
        assembly,
        // There is none: the device runtime has `printf` and `malloc`.
        driver_function: |_, _| None,
        advice: |name| {
            (name == "llvm.amdgcn.lds.kernel.id")
                .then_some("Its team-shared memory is already laid out. Link it with `ferry cc`.")
        },
    }
}

fn thread_bound(kernel: Value) -> Option<u32> {
    kernel.attribute("amdgpu-flat-work-group-size")?.split_once(',')?.1.trim().parse().ok()
}

/// Only what has no instruction.
fn assembly(g: &Guest, text: &str) -> Option<Value> {
    let code = text.split_once(';').map_or(text, |(code, _comment)| code);
    g.pass_through().filter(|_| code.trim().is_empty())
}
