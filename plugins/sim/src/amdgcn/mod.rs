//! AMD's GPUs, whose wavefronts of 64 or 32 lanes run in lock-step.

mod arithmetic;
mod threads;

use ferry_plugin_api::Target;

use crate::architecture::{Architecture, Signature};

pub static WITH_64_LANES: Architecture = architecture::<64>("Simulated AMD GPU", "SIM-AMDGCN");
pub static WITH_32_LANES: Architecture =
    architecture::<32>("Simulated AMD GPU with 32 lanes", "SIM-AMDGCN32");

const fn architecture<const LANES: u32>(name: &'static str, uid: &'static str) -> Architecture {
    Architecture {
        name,
        uid,
        target: Target::SimulatedAmdgpu { lanes: LANES },
        warp_size: LANES,
        lock_step: Some(threads::involves_wavefront),
        triple: "amdgcn",
        // Variadic functions get the buffer of arguments that the GPU's `va_list` points into.
        preparation: &["-passes=expand-variadics,globaldce", "-expand-variadics-override=lowering"],
        kernel_convention: "amdgpu_kernel",
        shared_address_space: "addrspace(3)",
        thread_bound,
        intrinsic_prefix: "llvm.amdgcn.",
        intrinsic: |name, signature| {
            threads::intrinsic(name, signature, LANES)
                .or_else(|| arithmetic::intrinsic(name, signature))
        },
        assembly,
        // There is none: the device runtime has `printf` and `malloc`.
        driver_function: |_| None,
        advice: |name| {
            (name == "llvm.amdgcn.lds.kernel.id")
                .then_some("Its team-shared memory is already laid out. Link it with `ferry cc`.")
        },
    }
}

fn thread_bound(attributes: &str) -> Option<u32> {
    let (range, _) =
        attributes.split_once("\"amdgpu-flat-work-group-size\"=\"")?.1.split_once('"')?;
    range.split_once(',')?.1.trim().parse().ok()
}

/// Only what has no instruction, and hides something from the optimiser.
fn assembly(text: &str, signature: &Signature<'_>) -> Option<String> {
    let is_empty = text.split_once(';').map_or(text, |(code, _comment)| code).trim().is_empty();
    match signature.result {
        "void" if is_empty => Some("ret void".into()),
        kind if is_empty && signature.parameters == [kind] => Some(format!("ret {kind} %a0")),
        _ => None,
    }
}
