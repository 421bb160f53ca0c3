//! Names what a GPU's code uses and nothing defines, with the line that does.
//!
//! ```text
//! f = fopen(...)    ->    solver.c:12: error: a kernel calls `fopen`, which the device does not have
//! ```
//!
//! The linkers would name a temporary file. An image has no lines, so each file notes one for each
//! function that it declares.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use ferry_image::kernel_origin;

use crate::device::calls::Roots;
use crate::ir::{Linkage, Module, Value, demangled};
use crate::refusal::{Refusal, Result};

const CALLED_AT: &str = "ferry-called-at";

/// The driver or a later step supplies these, or has its own message.
const SUPPLIED: [&str; 5] = ["llvm.", "__nv_", "__nvvm_", "__ocml_", "__assertfail"];

const MOST_SHOWN: usize = 10;

pub fn note_lines(module: Module) {
    let is_open = |it: &Value| it.is_declaration() && !it.name().starts_with("llvm.");
    for function in module.functions().into_iter().filter(is_open) {
        if let Some((file, line)) = function.call_sites().into_iter().find_map(Value::source_line) {
            function.set_attribute(CALLED_AT, &format!("{file}:{line}"));
        }
    }
    module.drop_unasked_lines();
}

/// Whether the linker that is running has inputs that may define more: machine code, or a library.
fn link_has_more() -> bool {
    let command = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    command.split(|&byte| byte == 0).any(|word| {
        let path = Path::new(std::ffi::OsStr::from_bytes(word));
        let is_input = path.extension().is_some_and(|it| it == "o" || it == "a" || it == "cubin");
        word.starts_with(b"-l") && word != b"-lompdevice"
            || is_input && std::fs::read(path).is_ok_and(|bytes| !bytes.starts_with(b"BC"))
    })
}

fn describe(global: Value, user: Value, roots: &mut Roots) -> String {
    let name = demangled(&global.name());
    let kernel = roots.of(user).iter().flatten().map(|kernel| kernel.name()).next();
    let region = kernel
        .as_deref()
        .and_then(kernel_origin)
        .map(|(function, line)| format!("the region at line {line} of {}", demangled(function)));
    let noted = global.is_function().then(|| global.attribute(CALLED_AT)).flatten();
    let place = user.source_line().map(|(file, line)| format!("{file}:{line}")).or(noted);
    let place = place.map(|place| place + ": ").unwrap_or_default();
    let verb = if global.is_function() { "calls" } else { "uses" };
    let who = region.unwrap_or_else(|| "a GPU's code".into());
    format!("{place}error: {who} {verb} `{name}`, which the device does not have")
}

pub fn check(module: Module) -> Result {
    let is_missing = |global: &Value| {
        global.is_declaration()
            && global.linkage() != Linkage::LLVMExternalWeakLinkage
            && global.ty().address_space() != crate::openmp::TEAM_SPACE
            && !SUPPLIED.iter().any(|prefix| global.name().starts_with(prefix))
    };
    let with_user = |global: Value| {
        Some((global, global.users_through_casts().into_iter().find(|it| it.is_instruction())?))
    };
    let globals = module.functions().into_iter().chain(module.variables());
    let missing = Vec::from_iter(globals.filter(is_missing).filter_map(with_user));
    if missing.is_empty() || link_has_more() {
        return Ok(());
    }
    let mut roots = Roots::new(module);
    let lines =
        missing.into_iter().take(MOST_SHOWN).map(|(it, user)| describe(it, user, &mut roots));
    Err(Refusal::of_lines(lines).advise(
        "If it is the program's own or a shared library's, put its definition in `declare target`. \
         docs/device-runtime.md lists the libraries' functions.",
    ))
}
