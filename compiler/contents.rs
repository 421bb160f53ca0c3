//! Prints what a bitcode image defines, for `ferry inspect` and `ferry doctor`.

use std::io::Write;

use ferry_contract::{KERNEL_ENVIRONMENT_SUFFIX, kernel_table};
use ferry_image::Definitions;

use crate::ir::{Module, Value};
use crate::refusal::{Refusal, Result};

pub fn print(module: Module) -> Result {
    let globals = module.functions().into_iter().chain(module.variables());
    let describe = |global: Value| {
        let name = global.name();
        let tells_of_kernels =
            name.ends_with(KERNEL_ENVIRONMENT_SUFFIX) || name == kernel_table::SYMBOL;
        let value = global.initializer().filter(|_| tells_of_kernels);
        (name, value.map(Value::leading_bytes).unwrap_or_default())
    };
    let definitions =
        Definitions(globals.filter(|it| !it.is_declaration()).map(describe).collect());
    let mut output = std::io::stdout();
    let written = output.write_all(&definitions.encode()).and_then(|()| output.flush());
    written.map_err(|cause| Refusal::new(format!("cannot print the contents: {cause}")))
}
