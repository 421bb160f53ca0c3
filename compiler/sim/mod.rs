//! Makes code for the CPU out of a GPU's, with the checks and requests that the simulator needs.
//!
//! Nothing is optimised again, so the loads, stores and barriers are those that the GPU would get.
//! Address spaces stay in the code: the x86 back end takes all of the GPU's for ordinary memory.

mod amdgcn;
mod architecture;
mod definitions;
mod guest;
mod instrument;
mod llvm_host_calls;
mod lock_step;
mod manifest;
mod nvptx;
mod support;

use std::collections::BTreeSet;
use std::ffi::CStr;

use self::architecture::Architecture;
use self::instrument::Instrumenter;
use self::lock_step::LockStep;
use self::manifest::Manifest;
use self::support::Support;
use crate::ir::Module;
use crate::refusal::{Refusal, Result};

const TRIPLE: &CStr = c"x86_64-unknown-linux-gnu";
const LAYOUT: &CStr =
    c"e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

/// `name` is an architecture's. `-avx` follows if the code is to be compiled for that, and then `-watched`
/// if the simulator is to see every access.
pub fn run(module: Module, name: &str) -> Result {
    let (name, is_watched) =
        name.strip_suffix("-watched").map_or((name, false), |name| (name, true));
    let (name, has_avx) = name.strip_suffix("-avx").map_or((name, false), |name| (name, true));
    let architecture: &Architecture = match name {
        "nvptx" => &nvptx::ARCHITECTURE,
        "amdgcn64" => &amdgcn::WITH_64_LANES,
        "amdgcn32" => &amdgcn::WITH_32_LANES,
        _ => return Err(Refusal::new(format!("the simulator has no architecture `{name}`"))),
    };
    if !module.triple().starts_with(architecture.triple) {
        let cause = format!("the bitcode is for {}, not {}", module.triple(), architecture.triple);
        return Err(Refusal::new(cause));
    }
    llvm_host_calls::run(module);
    module.set_target(TRIPLE, LAYOUT);
    module.make_debug_info_portable();

    let (functions, variables) = (module.functions(), module.variables());
    let (mut manifest, mut missing) = (Manifest::default(), BTreeSet::new());
    if !module.assembly().is_empty() {
        missing.insert(format!("the module's assembly `{}`", module.assembly().trim()));
    }
    definitions::rename_library_names(module);
    let support = Support::add(module, has_avx, is_watched);
    let mut lock_step = LockStep::new(architecture, &functions);
    let mut instrumenter = Instrumenter::new(architecture, support);
    for &function in functions.iter().filter(|it| !it.is_declaration()) {
        let instructions = function.instructions();
        let context = instrumenter.enter(function);
        lock_step.mark(function, support, context);
        instrumenter.instrument(&instructions, context, &mut manifest);
    }
    missing.extend(instrumenter.missing);
    for function in functions {
        missing.extend(definitions::function(function, architecture, support, &mut manifest).err());
    }
    missing.extend(definitions::variables(module, variables, &mut manifest));
    if missing.is_empty() {
        manifest.write(module, support);
        return Ok(());
    }
    let advice: BTreeSet<_> =
        missing.iter().filter_map(|name| (architecture.advice)(name)).collect();
    let names = Vec::from_iter(missing).join(", ");
    let refusal =
        Refusal::new(format!("the image uses what neither it nor the simulator has: {names}"));
    Err(advice.into_iter().fold(refusal, Refusal::advise))
}
