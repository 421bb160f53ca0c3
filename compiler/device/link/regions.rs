//! Calls a parallel region's body directly.
//!
//! ```text
//! #pragma omp parallel    __kmpc_parallel_60(body, {&a, n})  ->  if (this thread takes part)
//!                                                                  body(&thread, &zero, &a, n)
//! ```
//!
//! A body has a parameter for each variable that it captures, so no runtime can call all bodies.
//! This pass writes the one call for each, and inlines the runtime's function around it. It runs
//! after LLVM's OpenMP pass, which knows a region by the name above.

use crate::ir::{Builder, Module};
use crate::openmp::region::{Argument, PARALLEL, Region};
use crate::refusal::{Refusal, Result};
use crate::runtime::{NEVER_MEETS, RUN_REGION};

pub fn run(module: Module) -> Result {
    for call in module.calls_of(PARALLEL) {
        let region = Region::of(call)
            .ok_or_else(|| Refusal::at(call, "the body of this parallel region is not known"))?;
        let runtime = module.function(RUN_REGION).filter(|it| !it.is_declaration());
        let runtime = runtime.ok_or_else(|| {
            Refusal::at(call, "the link has another device runtime than this Ferry's")
                .advise("Link with `ferry cc`, `c++` or `fc`, or with `ferry flags`.")
        })?;

        let ty = module.void().function(&[module.int(32), module.pointer()]);
        let (b, parameters) = Builder::new_function(module, "ferry.region", ty);
        let caller = b.this_function();
        caller.mark(&["convergent"]);
        region.call_body(&b, parameters[0], parameters[1]);
        b.finish();

        let passed = [
            Argument::Condition,
            Argument::Threads,
            Argument::IsStrict,
            Argument::BodyForWorkers,
            Argument::Captures,
            Argument::CaptureCount,
        ];
        let may_meet = module.i32(region.body.attribute(NEVER_MEETS).is_none().into());
        let arguments = [&passed.map(|it| region.get(it))[..], &[may_meet, caller]].concat();
        let replacement = Builder::before(call).call(runtime, &arguments);
        call.erase();
        replacement.inline();
        caller.call_sites().into_iter().for_each(|call| call.inline());
        caller.delete();
    }
    Ok(())
}
