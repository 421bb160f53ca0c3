//! Rewrites what stands at the top level of a module: variables, functions and their attributes.

use ferry_sim_abi::{
    DYNAMIC_SHARED_BYTES, MAX_THREADS_PER_TEAM, RENAMED_SUFFIX, SUPPORT_PREFIX, SymbolKind,
};

use super::architecture::Architecture;
use super::guest::Guest;
use super::manifest::Manifest;
use super::support::{self, Support};
use crate::ir::{Builder, Linkage, Module, Value};
use crate::openmp::TEAM_SPACE;

/// They describe the GPU, or would override what `llc` is told.
const DROPPED_ATTRIBUTES: [&str; 4] =
    ["target-cpu", "target-features", "frame-pointer", "disable-tail-calls"];

/// It follows each variable, so that an index that is a little too large does not land in the next.
const RED_ZONE_BYTES: usize = 64;

/// The x86 back end calls `memcpy`, `fmod`, `__divti3` and their like. Those calls must not reach
/// the image's own functions of these names, which may be written in terms of them.
pub fn rename_library_names(module: Module) {
    for global in [module.functions(), module.variables(), module.aliases()].concat() {
        let name = global.name();
        if name.is_empty() {
            global.set_name("unnamed.0");
        } else if may_be_library_name(&name) {
            global.set_name(name + RENAMED_SUFFIX);
        }
    }
}

fn may_be_library_name(name: &str) -> bool {
    let name = name.trim_start_matches('_');
    name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}

fn original_name(global: Value) -> Vec<u8> {
    let name = global.name();
    let renamed = name.strip_suffix(RENAMED_SUFFIX).filter(|name| may_be_library_name(name));
    renamed.map_or_else(|| global.name_bytes(), Vec::from)
}

fn shown(global: Value) -> String {
    String::from_utf8_lossy(&original_name(global)).into_owned()
}

fn is_optional(global: Value) -> bool {
    global.linkage() == Linkage::LLVMExternalWeakLinkage
}

/// Gives its name if nobody defines it.
pub fn function(
    function: Value,
    architecture: &Architecture,
    support: Support,
    manifest: &mut Manifest,
) -> Result<(), String> {
    let name = shown(function);
    if name.starts_with("llvm.") {
        // Each call of the GPU's own has a stand-in by now.
        if name.starts_with(architecture.intrinsic_prefix) && function.users().is_empty() {
            function.delete();
        }
        return Ok(());
    }
    let thread_bound = (architecture.thread_bound)(function).unwrap_or(u32::MAX);
    DROPPED_ATTRIBUTES.iter().for_each(|name| function.remove_attribute(name));
    if function.is_declaration() {
        if is_optional(function) {
            return Ok(());
        }
        let builder = Builder::at_end(function.add_block());
        let (context, site) = (support.find_context(&builder), builder.i64(0));
        let (arguments, result) = (function.parameters(), function.value_type().parts()[0]);
        let guest = Guest { builder, support, context, site, arguments, result };
        guest.give((architecture.driver_function)(&guest, &name).ok_or(name)?);
        function.make_local();
    }
    function.mark(&["nounwind"]);
    function.clear_comdat();
    if function.is_kernel() {
        function.use_c_convention();
        let size = thread_bound.min(MAX_THREADS_PER_TEAM).into();
        manifest.add(SymbolKind::Kernel, &original_name(function), Some(entry(function)), size);
    } else {
        manifest.add(SymbolKind::Function, b"", Some(function), 0);
    }
    Ok(())
}

/// Adds the [`ferry_sim_abi::Entry`] for a kernel.
fn entry(kernel: Value) -> Value {
    let module = kernel.module();
    let (b, given) = support::new_function(module, "entry", module.void(), &[module.pointer()]);
    let load =
        |(parameter, index): (Value, i64)| b.load(parameter.ty(), b.offset(given[0], 8 * index));
    b.call(kernel, &Vec::from_iter(kernel.parameters().into_iter().zip(0..).map(load)));
    b.finish();
    b.this_function()
}

/// Gives the names of those that nobody defines.
pub fn variables(module: Module, variables: Vec<Value>, manifest: &mut Manifest) -> Vec<String> {
    let (mut missing, mut dynamic) = (Vec::new(), None);
    for variable in variables {
        let is_shared = variable.ty().address_space() == TEAM_SPACE;
        match (&*shown(variable), variable.initializer()) {
            (name, Some(list)) if name.starts_with("llvm.") => {
                list_routines(name, list, manifest);
                variable.delete();
            }
            (_, Some(value)) => add_red_zone(variable, value, is_shared, manifest),
            // Each that is only declared names the memory that the launch asks for.
            (_, None) if is_shared => {
                variable.replace_uses(
                    *dynamic.get_or_insert_with(|| add_dynamic_shared(module, manifest)),
                );
                variable.delete();
            }
            (_, None) if is_optional(variable) => {}
            (name, None) => missing.push(name.into()),
        }
    }
    missing
}

fn add_red_zone(variable: Value, value: Value, is_shared: bool, manifest: &mut Manifest) {
    let module = variable.module();
    let red_zone = module.int(8).array(RED_ZONE_BYTES);
    let ty = module.record(&[value.ty(), red_zone]);
    let padded = if is_shared { ty.undefined() } else { ty.aggregate(&[value, red_zone.zero()]) };
    // It is no constant, since the host may copy to one, as it can on a GPU.
    let new = module.add_variable("", padded, variable.ty().address_space());
    new.set_alignment(variable.alignment().max(module.alignment_of(value.ty())));
    if is_shared {
        new.make_thread_local();
    }
    let kind = if is_shared { SymbolKind::Shared } else { SymbolKind::Global };
    manifest.add(kind, &original_name(variable), Some(new), module.size_of(value.ty()));
    variable.replace_global(new);
}

fn add_dynamic_shared(module: Module, manifest: &mut Manifest) -> Value {
    let bytes = module.int(8).array(DYNAMIC_SHARED_BYTES as usize).undefined();
    let memory = module.add_variable(&format!("{SUPPORT_PREFIX}dynamic"), bytes, TEAM_SPACE);
    memory.make_thread_local();
    memory.set_alignment(1024);
    manifest.add(SymbolKind::DynamicShared, b"", Some(memory), 0);
    memory
}

/// Each element has a priority and a function.
fn list_routines(name: &str, list: Value, manifest: &mut Manifest) {
    let kind = match name {
        "llvm.global_ctors" => SymbolKind::Constructor,
        "llvm.global_dtors" => SymbolKind::Destructor,
        _ => return,
    };
    for fields in list.elements().into_iter().map(Value::elements) {
        let (priority, function) = (fields[0].as_integer().unwrap_or(0) as u64, fields[1].uncast());
        manifest.add(kind, &original_name(function), Some(function), priority);
    }
}
