//! A GPU's kernels, and the record that the compiler writes for each.

use ferry_contract::execution_mode;

use super::region::{PARALLEL, Region};
use crate::ir::{Module, Value};

pub const START: &str = "__kmpc_target_init";
pub const END: &str = "__kmpc_target_deinit";

/// Fields of a [`ferry_contract::KernelConfiguration`], by their place.
#[derive(Clone, Copy)]
pub enum Setting {
    UsesGenericStateMachine = 0,
    ExecutionMode = 2,
    MaxThreads = 4,
    ReductionRecordBytes = 7,
}

#[derive(Clone, Copy)]
pub struct Kernel {
    /// The call with which every thread starts. With `-g` it is in a function that the entry calls.
    pub start: Value,
    environment: Value,
}

/// All but the bare ones.
pub fn all(module: Module) -> Vec<Kernel> {
    let kernel = |start: Value| Kernel { start, environment: start.operand(0).uncast() };
    let kernels = module.calls_of(START).into_iter().map(kernel);
    kernels.filter(|it| it.environment.initializer().is_some()).collect()
}

impl Kernel {
    fn record(self) -> Value {
        self.environment.initializer().expect("`all` has checked it")
    }

    pub fn get(self, setting: Setting) -> i64 {
        self.record().elements()[0].elements()[setting as usize].as_integer().unwrap_or(0)
    }

    pub fn set(self, setting: Setting, value: i64) {
        let mut parts = self.record().elements();
        let mut settings = parts[0].elements();
        settings[setting as usize] = settings[setting as usize].ty().integer(value);
        parts[0] = parts[0].ty().aggregate(&settings);
        self.environment.set_initializer(self.record().ty().aggregate(&parts));
    }

    /// For the host runtime and for the back end.
    pub fn set_most_threads(self, threads: i64) {
        self.set(Setting::MaxThreads, threads);
        let bounds = [
            ("omp_target_thread_limit", threads.to_string()),
            ("nvvm.maxntid", threads.to_string()),
            ("amdgpu-flat-work-group-size", format!("1,{threads}")),
        ];
        let entry = self.entry();
        for (name, value) in bounds.iter().filter(|it| entry.attribute(it.0).is_some()) {
            entry.set_attribute(name, value);
        }
    }

    pub fn is_generic(self) -> bool {
        self.get(Setting::ExecutionMode) == execution_mode::GENERIC.into()
    }

    pub fn has_sequential_part(self) -> bool {
        self.get(Setting::ExecutionMode) & i64::from(execution_mode::GENERIC) != 0
    }

    /// Whether the front end has every thread run the code outside the parallel region.
    pub fn is_spmd(self) -> bool {
        self.get(Setting::ExecutionMode) == execution_mode::SPMD.into()
    }

    /// The function that the host launches.
    pub fn entry(self) -> Value {
        let function = self.start.function();
        let callers = function.call_sites().into_iter().map(Value::function);
        callers.chain([function]).find(|it| it.is_kernel()).unwrap_or(function)
    }

    /// The functions into which the front end has cut the code outside the parallel regions.
    pub fn sequential_functions(self) -> Vec<Value> {
        outlined_from(self.start.function())
    }

    /// The outermost ones, of an SPMD kernel.
    pub fn regions(self) -> Vec<Region> {
        let instructions = self.sequential_functions().into_iter().flat_map(Value::instructions);
        instructions.filter(|it| it.calls(PARALLEL)).filter_map(Region::of).collect()
    }
}

/// A function, and those that it calls which the front end made of the same construct: one for
/// `teams`, and with `-g` a second of each.
pub fn outlined_from(function: Value) -> Vec<Value> {
    let is_outlined = |it: &Value| it.is_local() && it.name().starts_with(super::KERNEL_PREFIX);
    let callees = function.instructions().into_iter().filter_map(Value::callee);
    std::iter::once(function).chain(callees.filter(is_outlined).flat_map(outlined_from)).collect()
}
