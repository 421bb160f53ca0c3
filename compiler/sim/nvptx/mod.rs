//! NVIDIA's GPUs, as the PTX ISA describes them from `sm_70` on.

mod arithmetic;
mod assembly;
mod threads;

use ferry_sim_abi::Service;

use super::architecture::Architecture;
use super::guest::Guest;
use crate::ir::Value;

pub static ARCHITECTURE: Architecture = Architecture {
    triple: "nvptx64",
    lock_step: None,
    thread_bound,
    intrinsic_prefix: "llvm.nvvm.",
    intrinsic: |g, name| threads::intrinsic(g, name).or_else(|| arithmetic::intrinsic(g, name)),
    assembly: assembly::translate,
    driver_function,
    advice,
};

fn thread_bound(kernel: Value) -> Option<u32> {
    let extents = kernel.attribute("nvvm.maxntid")?;
    extents.split(',').try_fold(1_u32, |product, extent| product.checked_mul(extent.parse().ok()?))
}

fn driver_function(g: &Guest, name: &str) -> Option<Value> {
    let service = match name {
        "vprintf" => Service::Print,
        "malloc" => Service::Allocate,
        "free" => Service::Free,
        "__assertfail" => Service::AssertionFailed,
        _ => return None,
    };
    Some(g.ask(service, &Vec::from_iter((0..g.arguments.len()).map(|index| g.word(index)))))
}

fn advice(name: &str) -> Option<&'static str> {
    name.starts_with("__nv_").then_some(
        "The math library is CUDA's libdevice. Set CUDA_HOME to a CUDA toolkit, or put its bin \
         folder on PATH, and build the program again.",
    )
}
