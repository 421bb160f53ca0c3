//! Keeps a call of the math library whole until LLVM has moved and merged what it can.
//!
//! ```text
//! for (j = 0; j < n; j++)            t = sin(x);
//!   sum += b[j] * sin(x);      ->    for (j = 0; j < n; j++)
//!                                      sum += b[j] * t;
//! ```
//!
//! Once it is inlined, a function with branches never leaves a loop, and is not merged with its twin.

use crate::ir::{Module, Passes, Value};

const LIBRARIES: [&str; 2] = ["__nv_", "__ocml_"];
const HELD: &str = "ferry-held";

pub fn hold(module: Module) {
    for function in module.functions().into_iter().filter(|it| is_pure_math(*it)) {
        // clang calls every function convergent, which ties it to its place.
        function.remove_attribute("convergent");
        function.mark(&["memory", "nosync", "nounwind", "willreturn"]);
        if function.blocks().len() > 1 && function.attribute("alwaysinline").is_some() {
            function.remove_attribute("alwaysinline");
            function.mark(&["noinline", HELD]);
        }
    }
}

/// Before loops are unrolled in part, which must go by their true size.
pub fn release(module: Module, passes: Passes) {
    let held = module.functions().into_iter().filter(|it| it.attribute(HELD).is_some());
    let held = Vec::from_iter(held);
    for function in &held {
        function.remove_attribute(HELD);
        function.remove_attribute("noinline");
        function.mark(&["alwaysinline"]);
    }
    if !held.is_empty() {
        passes.run(
            module,
            "always-inline,function(sroa,instcombine<no-verify-fixpoint>,simplifycfg)",
        );
    }
}

fn is_pure_math(function: Value) -> bool {
    let parts = function.value_type().parts();
    LIBRARIES.iter().any(|it| function.name().starts_with(it))
        && parts[0].float_bits().is_some()
        && !parts.iter().any(|it| it.is_pointer())
}
