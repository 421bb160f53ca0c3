//! Which of the host's instructions could tell that a region has not ended.

use crate::ir::{Opcode, Value};
use crate::openmp::mapping::LAUNCH;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Nothing,
    /// It is a construct's call, which the runtime puts in order by itself.
    Construct,
    /// A clock, I/O or a step of synchronisation. It does nothing with tasks.
    Tells,
    Taskwait,
    /// It runs other code, which may or may not have the checks.
    Enters,
}

/// Also with an `f` or an `l` after it.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 \
    expm1 fabs floor fma fmax fmin fmod frexp hypot ldexp llround log log10 log1p log2 lrint lround modf \
    nearbyint pow remainder rint round sin sincos sinh sqrt tan tanh tgamma trunc";

const QUIET: &str = "bcmp calloc free malloc memcmp memcpy memmove memset realloc strcmp strlen \
    _Znam _Znwm _ZdaPv _ZdaPvm _ZdlPv _ZdlPvm __errno_location __muldc3 __mulsc3 __divdc3 __divsc3 \
    __kmpc_global_thread_num __kmpc_for_static_fini";

const TELLING: &str = "clock clock_gettime fflush fprintf fputc fputs fwrite gettimeofday nanosleep \
    printf putchar puts sleep time usleep";

const TELLING_FAMILIES: &str = "MPI_ _FortranAio _ZNSt6chrono omp_get_wtime";

const TELLING_INTRINSICS: &str =
    "read trap debugtrap ubsantrap x86.rd x86.sse2.mfence aarch64.dmb aarch64.dsb";

pub fn effect(instruction: Value) -> Effect {
    match instruction.opcode() {
        Some(Opcode::LLVMFence | Opcode::LLVMCallBr) => Effect::Tells,
        _ if instruction.accessed_pointer().is_some() => {
            if instruction.is_atomic() || instruction.is_volatile() {
                Effect::Tells
            } else {
                Effect::Nothing
            }
        }
        _ if !instruction.is_call() => Effect::Nothing,
        _ if instruction.called().is_assembly() => Effect::Tells,
        _ => instruction
            .callee()
            .filter(|it| it.is_declaration())
            .map_or(Effect::Enters, |it| of_call(&it.name())),
    }
}

fn of_call(name: &str) -> Effect {
    let is_in = |list: &str, name| list.split_whitespace().any(|it| it == name);
    let starts_as = |list: &str, name: &str| list.split_whitespace().any(|it| name.starts_with(it));
    let is_math =
        is_in(MATH, name) || name.strip_suffix(['f', 'l']).is_some_and(|it| is_in(MATH, it));
    match name.strip_prefix("llvm.") {
        Some(intrinsic) if starts_as(TELLING_INTRINSICS, intrinsic) => Effect::Tells,
        Some(_) => Effect::Nothing,
        None if name == LAUNCH || name.starts_with("__tgt_target_data_") => Effect::Construct,
        None if name == "__kmpc_omp_taskwait" => Effect::Taskwait,
        None if is_in(TELLING, name) || starts_as(TELLING_FAMILIES, name) => Effect::Tells,
        None if is_math
            || is_in(QUIET, name)
            || starts_as("omp_get_ __kmpc_for_static_init_", name) =>
        {
            Effect::Nothing
        }
        None => Effect::Enters,
    }
}
