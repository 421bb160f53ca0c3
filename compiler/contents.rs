//! Prints what a bitcode image defines, for `ferry inspect` and `ferry doctor`.

use std::io::Write;

use ferry_contract::KERNEL_ENVIRONMENT_SUFFIX;
use ferry_image::Definitions;

use crate::ir::{Module, Value};
use crate::refusal::{Refusal, Result};

pub fn print(module: Module) -> Result {
    let globals = module.functions().into_iter().chain(module.variables());
    let describe = |global: Value| {
        let (name, mut bytes) = (global.name(), Vec::new());
        if let Some(value) = global.initializer()
            && name.ends_with(KERNEL_ENVIRONMENT_SUFFIX)
        {
            lay_out(value, &mut bytes);
        }
        (name, bytes)
    };
    let definitions =
        Definitions(globals.filter(|it| !it.is_declaration()).map(describe).collect());
    let mut output = std::io::stdout();
    let written = output.write_all(&definitions.encode()).and_then(|()| output.flush());
    written.map_err(|cause| Refusal::new(format!("cannot print the contents: {cause}")))
}

/// The integers of a struct, as they lie in memory.
fn lay_out(value: Value, bytes: &mut Vec<u8>) {
    if let (Some(number), Some(bits)) = (value.as_integer(), value.ty().integer_bits()) {
        let width = bits.div_ceil(8) as usize;
        bytes.resize(bytes.len().next_multiple_of(width), 0);
        bytes.extend(&number.to_le_bytes()[..width]);
    } else if value.ty().is_struct() {
        value.elements().into_iter().for_each(|field| lay_out(field, bytes));
    }
}
