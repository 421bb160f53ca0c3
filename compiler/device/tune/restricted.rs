//! Lets loads pass stores where `restrict` shows that no store can change what they read.
//!
//! ```text
//! void f(float *out, const float *restrict in)    kernel(ptr %out, ptr noalias readonly %in)
//!   #pragma omp target ...                   ->
//!     out[i] = in[i], out[i + n] = in[i + n]      both loads come first
//! ```
//!
//! Memory that the kernel writes gets no `noalias`, since its loads would then cross barriers.

use crate::device::footprint::{Footprint, Origin};
use crate::ir::{Map, Module, Opcode, Passes, Set, Value};
use crate::openmp;

/// A kernel's attribute, with the numbers of its `restrict` arguments.
const RESTRICTED: &str = "ferry-restricted";

/// clang's plugin has marked them `noalias`, which claims too much.
pub fn take_marks(module: Module, is_wanted: bool) {
    if openmp::is_fortran(module) {
        return;
    }
    for entry in module.defined_functions().into_iter().filter(|it| it.is_kernel()) {
        let marked = arguments(entry).into_iter().enumerate();
        let marked = Vec::from_iter(
            marked.filter(|it| it.1.has_parameter_attribute("noalias")).map(|it| it.0),
        );
        let for_debugger = module.function(&format!("{}_debug__", entry.name()));
        for all in [entry].into_iter().chain(for_debugger).map(arguments) {
            marked.iter().for_each(|&index| all[index].remove_parameter_attribute("noalias"));
        }
        if is_wanted && !marked.is_empty() {
            let numbers = Vec::from_iter(marked.iter().map(usize::to_string));
            entry.set_attribute(RESTRICTED, &numbers.join(","));
        }
    }
}

pub fn run(module: Module, passes: Passes) {
    let (mut bodies, mut has_changed) = (Map::default(), false);
    for entry in module.defined_functions() {
        let Some(numbers) = entry.attribute(RESTRICTED) else { continue };
        let restricted = Set::from_iter(numbers.split(',').filter_map(|it| it.parse().ok()));
        let outcome = unchanging(entry, &restricted, &Footprint::new(entry, &mut bodies));
        let place = entry.instructions().into_iter().find(|it| it.source_line().is_some());
        let place = place.unwrap_or(entry.entry().first());
        match &outcome {
            Ok(_) => place.remark(true, "by `restrict`, what the region only reads stays as it is"),
            Err(why) => place.remark(false, &format!("`restrict` is not used, since {why}")),
        }
        for argument in outcome.unwrap_or_default() {
            argument.mark_parameter("noalias");
            if !argument.has_parameter_attribute("readnone") {
                argument.mark_parameter("readonly");
            }
            has_changed = true;
        }
    }
    if has_changed {
        passes.run(module, "function(loop-mssa(licm),early-cse<memssa>)");
    }
}

/// The first parameter is the runtime's.
fn arguments(entry: Value) -> Vec<Value> {
    entry.parameters().into_iter().skip(1).collect()
}

fn unchanging(
    entry: Value,
    restricted: &Set<usize>,
    footprint: &Footprint,
) -> Result<Vec<Value>, &'static str> {
    let uses = footprint.uses().ok_or("the region calls out, or may wait for another thread")?;
    let writes = uses.into_iter().filter(|(user, _)| !user.is(Opcode::LLVMLoad));
    let (arguments, mut written, mut are_all_restricted) = (arguments(entry), Set::default(), true);
    for origin in footprint.origins(writes.map(|(_, pointer)| pointer).collect()) {
        match origin {
            Origin::Local | Origin::Runtime => {}
            Origin::Global => are_all_restricted = false,
            Origin::Argument(index) if arguments[index].ty().is_pointer() => {
                are_all_restricted &= restricted.contains(&index);
                written.insert(index);
            }
            _ => return Err("the region writes through a pointer that may be a copy"),
        }
    }
    let stays = |&(index, argument): &(usize, Value)| {
        argument.ty().is_pointer()
            && !argument.has_parameter_attribute("writeonly")
            && !written.contains(&index)
            && (are_all_restricted || restricted.contains(&index))
    };
    Ok(arguments.into_iter().enumerate().filter(stays).map(|(_, it)| it).collect())
}
