//! `ferry-hip-claims c++|rust [NAME...]` prints a program that builds and succeeds only if all that
//! the plugin declares agrees with HIP's own declarations, which go in front of it.
//!
//! Each `NAME`, or `PREFIX*`, is one that this version of HIP does not have. In C++ the declarations
//! are the headers. In Rust they are what bindgen made of the headers.

use std::process::ExitCode;

use ferry_plugin_amdgpu::sys::{CONSTANTS, FIELDS, SIGNATURES, SIZES};

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let is_absent = |name: &str| {
        let matches =
            |it: &String| it.strip_suffix('*').map_or(it == name, |it| name.starts_with(it));
        arguments.iter().skip(1).any(matches)
    };
    match arguments.first().map(String::as_str) {
        Some("c++") => print_cxx(&is_absent),
        Some("rust") => print_rust(&is_absent),
        _ => {
            eprintln!("usage: ferry-hip-claims c++|rust [ABSENT_NAME...]");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn cxx_type(rust: &str) -> String {
    match (rust.strip_prefix("*mut "), rust.strip_prefix("*const "), rust) {
        (Some(inner), ..) => format!("{} *", cxx_type(inner)),
        (_, Some(inner), _) => format!("{} const *", cxx_type(inner)),
        (.., "c_uint") => "unsigned".into(),
        (.., "usize") => "size_t".into(),
        (.., "f32") => "float".into(),
        _ => rust.trim_start_matches("c_").into(),
    }
}

fn print_cxx(is_absent: &dyn Fn(&str) -> bool) {
    println!("#include <cassert>\n#include <cstddef>\nint main() {{");
    for (name, parameters, result) in SIGNATURES.iter().filter(|it| !is_absent(it.0)) {
        let parameters = parameters.iter().map(|it| cxx_type(it)).collect::<Vec<_>>().join(", ");
        println!("(void)sizeof(static_cast<{} (*)({parameters})>({name}));", cxx_type(result));
    }
    for (name, bytes) in SIZES.iter().filter(|it| !is_absent(it.0)) {
        println!("static_assert(sizeof({name}) == {bytes});");
    }
    for (name, field, offset, bytes) in FIELDS.iter().filter(|it| !is_absent(it.0)) {
        println!("static_assert(offsetof({name}, {field}) == {offset});");
        println!("static_assert(sizeof((({name} *)0)->{field}) == {bytes});");
    }
    // Some are pointers, which the compiler will not compare with a number.
    for (_, name, value) in CONSTANTS.iter().filter(|it| !is_absent(it.1)) {
        println!("assert((size_t){name} == {value});");
    }
    println!("}}");
}

fn print_rust(is_absent: &dyn Fn(&str) -> bool) {
    println!("use std::ffi::*;\nfn field<S, F>(_: fn(&S) -> &F) -> usize {{ size_of::<F>() }}");
    for (name, parameters, result) in SIGNATURES.iter().filter(|it| !is_absent(it.0)) {
        let parameters = parameters.join(", ");
        println!("const _: unsafe extern \"C\" fn({parameters}) -> {result} = {name};");
    }
    println!("fn main() {{");
    for (name, bytes) in SIZES.iter().filter(|it| !is_absent(it.0)) {
        println!("assert!(size_of::<{name}>() == {bytes});");
    }
    for (name, field, offset, bytes) in FIELDS.iter().filter(|it| !is_absent(it.0)) {
        println!("assert!(std::mem::offset_of!({name}, {field}) == {offset});");
        println!("assert!(field(|it: &{name}| &it.{field}) == {bytes});");
    }
    for (kind, name, value) in CONSTANTS.iter().filter(|it| !is_absent(it.1)) {
        let of_enum = if kind.starts_with("hip") { format!("{kind}_") } else { String::new() };
        println!("assert!({of_enum}{name} == {value});");
    }
    println!("}}");
}
