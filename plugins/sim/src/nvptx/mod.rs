//! NVIDIA's GPUs, as the PTX ISA describes them from `sm_70` on.

mod arithmetic;
mod assembly;
mod threads;

use ferry_plugin_api::Target;

use crate::abi::Service;
use crate::architecture::{Architecture, Signature};
use crate::retarget::support::{give, request, widen};

const WARP_SIZE: u32 = 32;

pub static ARCHITECTURE: Architecture = Architecture {
    name: "Simulated NVIDIA GPU",
    uid: "SIM-NVPTX",
    target: Target::SimulatedNvptx,
    warp_size: WARP_SIZE,
    lock_step: None,
    triple: "nvptx64",
    // The math library's questions about the GPU get their answers, and variadic functions get the
    // buffer of arguments that the GPU's `va_list` points into.
    preparation: &[
        "-passes=nvvm-reflect,expand-variadics,globaldce",
        "-expand-variadics-override=lowering",
        "-mcpu=sm_70",
    ],
    kernel_convention: "ptx_kernel",
    shared_address_space: "addrspace(3)",
    thread_bound,
    intrinsic_prefix: "llvm.nvvm.",
    intrinsic,
    assembly: assembly::translate,
    driver_function,
    advice,
};

fn thread_bound(attributes: &str) -> Option<u32> {
    let (extents, _) = attributes.split_once("\"nvvm.maxntid\"=\"")?.1.split_once('"')?;
    extents.split(',').try_fold(1_u32, |product, extent| product.checked_mul(extent.parse().ok()?))
}

fn intrinsic(name: &str, signature: &Signature<'_>) -> Option<String> {
    threads::intrinsic(name, signature).or_else(|| arithmetic::intrinsic(name, signature))
}

fn driver_function(name: &str) -> Option<(Signature<'static>, String)> {
    let (result, parameters, service): (_, &[_], _) = match name {
        "vprintf" => ("i32", &["ptr", "ptr"], Service::Print),
        "malloc" => ("ptr", &["i64"], Service::Allocate),
        "free" => ("void", &["ptr"], Service::Free),
        "__assertfail" => ("void", &["ptr", "ptr", "i32", "ptr", "i64"], Service::AssertionFailed),
        _ => return None,
    };
    let signature = Signature { result, parameters: parameters.to_vec() };
    let arguments = &["%w0", "%w1", "%w2", "%w3"][..parameters.len().min(4)];
    let body = widen(&signature) + &request("reply", service, arguments) + &give("%reply", result);
    Some((signature, body))
}

fn advice(name: &str) -> Option<&'static str> {
    name.starts_with("__nv_").then_some(
        "The math library is CUDA's libdevice. Set CUDA_HOME to a CUDA toolkit, or put its bin \
         folder on PATH, and build the program again.",
    )
}
