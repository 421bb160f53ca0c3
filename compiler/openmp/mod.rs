//! Reads the shapes in which clang and flang express OpenMP. It changes nothing.

pub mod flow;
pub mod fortran;
pub mod kernel;
pub mod locals;
pub mod loops;
pub mod mapping;
pub mod region;

use crate::ir::{Builder, Module, Type, Value};

/// The address space of team-shared memory, on both kinds of GPU.
pub const TEAM_SPACE: u32 = 3;
/// That of a thread's stack.
pub const STACK_SPACE: u32 = 5;

/// After a variable's name, it names the pointer through which a device reaches the host's or a mapped copy.
pub const POINTER_SUFFIX: &str = "_decl_tgt_ref_ptr";

pub const KERNEL_PREFIX: &str = "__omp_offloading_";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gpu {
    Nvidia,
    Amd,
}

impl Gpu {
    pub fn of(module: Module) -> Option<Self> {
        match module.triple().split('-').next()? {
            "nvptx64" => Some(Self::Nvidia),
            "amdgcn" => Some(Self::Amd),
            _ => None,
        }
    }

    /// Where global variables go.
    pub fn global_space(self) -> u32 {
        (self == Self::Amd).into()
    }
}

/// Where a module's code runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    HostDevice,
    Gpu,
}

impl Side {
    pub fn of(module: Module) -> Self {
        match Gpu::of(module) {
            Some(_) => Self::Gpu,
            None if module.has_flag("openmp-device") => Self::HostDevice,
            None => Self::Host,
        }
    }
}

pub fn is_fortran(module: Module) -> bool {
    module
        .texts_in_metadata(c"llvm.ident")
        .iter()
        .any(|producer| producer.contains("flang version"))
}

/// Whether a function is a device's, or the host's own version of a target region.
pub fn is_offloaded(function: Value) -> bool {
    Side::of(function.module()) != Side::Host || function.name().starts_with(KERNEL_PREFIX)
}

/// Those of the `declare target` variables, and of the functions with regions. Each side lists the same.
pub fn offloaded_names(module: Module) -> Vec<String> {
    module.texts_in_metadata(c"omp_offload.info")
}

/// The calls that start teams of CPU threads in such functions.
pub fn forks_of_teams(module: Module) -> impl Iterator<Item = Value> {
    module.calls_of("__kmpc_fork_teams").into_iter().filter(|it| is_offloaded(it.function()))
}

/// Calls one of Ferry's own functions. LLVM would take an unknown one to start parallel regions.
pub fn call_runtime(b: &Builder, name: &str, result: Type, arguments: &[Value]) -> Value {
    let call = b.call_named(name, result, arguments);
    call.mark(&["nounwind"]);
    call.set_attribute("llvm.assume", "omp_no_openmp");
    call
}
