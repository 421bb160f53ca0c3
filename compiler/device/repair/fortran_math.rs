//! Turns flang's math into calls of the GPU's math library, as clang's headers do for C.
//!
//! ```text
//! y = exp(x)    llvm.exp.f64(x) -> __nv_exp(x)     or __ocml_exp_f64(x)
//! y = erf(x)    erff(x)         -> __nv_erff(x)    or __ocml_erf_f32(x)
//! ```
//!
//! LLVM's back ends for GPUs have neither the intrinsics nor the C library.

use std::path::Path;

use ferry_contract::LIBDEVICE_VARIABLE;

use crate::ir::{Builder, Module, Opcode, Passes, Value};
use crate::openmp::{self, Gpu};
use crate::refusal::{Refusal, Result};

/// The functions of C's `math.h` that flang uses. The libraries' names follow theirs.
const FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 \
    exp2 fmod hypot j0 j1 jn ldexp lgamma log log10 log1p log2 pow powi sin sinh tan tanh tgamma y0 y1 yn";

pub fn run(module: Module, passes: Passes) -> Result {
    if !openmp::is_fortran(module) {
        return Ok(());
    }
    if Gpu::of(module) == Some(Gpu::Amd) {
        module.calls_of("__divsc3").into_iter().for_each(adapt_complex_division);
        // The device runtime adds the Bessel functions that the library lacks.
        rename(module, |function, bits| {
            format!("__ocml_{}_f{bits}", if function == "powi" { "pown" } else { function })
        });
        return Ok(());
    }
    // With no CUDA the program is for the simulator, which has the host's math.
    let Some(library) = std::env::var_os(LIBDEVICE_VARIABLE) else { return Ok(()) };
    for prefix in ["llvm.lround.", "llvm.llround."] {
        module.calls_of_prefix(prefix).into_iter().for_each(round_in_two_steps);
    }
    rename(module, |function, bits| {
        format!("__nv_{function}{}", if bits == 32 { "f" } else { "" })
    });
    module.link_needed(Path::new(&library)).map_err(|cause| {
        Refusal::new(format!("cannot use CUDA's math library {}: {cause}", library.display()))
    })?;
    // It answers the library's questions about the GPU, and has already run on the rest.
    passes.run(module, "nvvm-reflect");
    Ok(())
}

/// The name in C without its `f`, and the width.
fn identify(declaration: Value) -> Option<(&'static str, u32)> {
    let (name, parts) = (declaration.name(), declaration.value_type().parts());
    let bits = parts[0].float_bits().filter(|&bits| bits >= 32)?;
    let name = match name.strip_prefix("llvm.") {
        Some(intrinsic) => {
            let (name, types) = intrinsic.split_once('.')?;
            (!types.ends_with(".i64") && !types.ends_with(".i16")).then_some(name)?
        }
        None if bits == 32 => name.strip_suffix('f')?,
        None => &name,
    };
    Some((FUNCTIONS.split_whitespace().find(|&known| known == name)?, bits))
}

fn rename(module: Module, in_library: impl Fn(&str, u32) -> String) {
    for declaration in module.functions().into_iter().filter(|it| it.is_declaration()) {
        let Some((function, bits)) = identify(declaration) else { continue };
        let name = in_library(function, bits);
        // One file may have both `llvm.exp.f64` and `exp`.
        let known = module.function(&name);
        let new = known.unwrap_or_else(|| module.add_function(&name, declaration.value_type()));
        // So that LLVM may still run a sequential part on every thread.
        new.mark(&["memory", "nosync", "nounwind", "willreturn", "nocallback"]);
        declaration.replace_uses(new);
        declaration.delete();
    }
}

/// `nint` gives a 32-bit integer, which no function of the library does.
fn round_in_two_steps(call: Value) {
    let b = Builder::before(call);
    call.replace_with(b.cast(Opcode::LLVMFPToSI, b.math("round", &call.arguments()), call.ty()));
}

/// flang takes the result as two floats, where clang and the device runtime have two integers.
fn adapt_complex_division(call: Value) {
    let b = Builder::before(call);
    let bits = b.call_named("__divsc3", b.int(32).array(2), &call.arguments());
    let parts = [0, 1].map(|index| b.bitcast(b.part(bits, index), b.float(32)));
    call.replace_with(b.compose(call.ty(), &parts));
}
