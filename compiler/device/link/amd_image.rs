//! Checks that AMD's math library was there, and has the image say which processor it is for.

use crate::ir::{Builder, Linkage, Module, Passes, Value, Visibility};
use crate::openmp::Gpu;
use crate::refusal::{Refusal, Result};

pub fn run(module: Module, passes: Passes) -> Result {
    if Gpu::of(module) != Some(Gpu::Amd) {
        return Ok(());
    }
    let mut callees = module.calls_of_prefix("__ocml_").into_iter().filter_map(Value::callee);
    if let Some(missing) = callees.find(|it| it.is_declaration()) {
        let cause =
            format!("AMD's math library was not found, and a kernel needs `{}`", missing.name());
        return Err(Refusal::new(cause).advise(
            "Install it (Debian: rocm-device-libs), or set ROCM_PATH. `ferry doctor` says what is amiss.",
        ));
    }
    // In bitcode only functions say it, and an image may have just variables.
    if !module.functions().into_iter().any(|it| it.attribute("target-cpu").is_some()) {
        let (b, _) =
            Builder::new_function(module, "__ferry_processor", module.void().function(&[]));
        b.finish();
        let function = b.this_function();
        function.set_attribute("target-cpu", &passes.linked_processor());
        function.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMProtectedVisibility);
    }
    Ok(())
}
