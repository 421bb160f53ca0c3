//! Lets a thread go on while the host writes its output, where the program ignores the result.
//!
//! ```text
//! printf("%d", i);    ->    __ferry_post_printf("%d", i)
//! ```

use ferry_contract::call::{FORTRAN_END_STATEMENT, UNANSWERED_PREFIX};

use crate::ir::Module;
use crate::runtime;

const WRITERS: &str = "printf vprintf fprintf vfprintf __printf_chk __vprintf_chk __fprintf_chk \
    __vfprintf_chk puts fputs fwrite putchar putc fputc fflush";

/// An object without LTO has only the runtime's functions that it named.
pub fn run(module: Module) {
    if runtime::is_linked_into(module) {
        return;
    }
    for name in WRITERS.split(' ').chain([FORTRAN_END_STATEMENT]) {
        let Some(function) = module.function(name).filter(|it| it.is_defined_elsewhere()) else {
            continue;
        };
        let name = format!("{UNANSWERED_PREFIX}{name}");
        for call in function.call_sites().into_iter().filter(|it| it.users().is_empty()) {
            let declare = || module.add_function(&name, function.value_type());
            call.set_called(module.function(&name).unwrap_or_else(declare));
        }
    }
}
