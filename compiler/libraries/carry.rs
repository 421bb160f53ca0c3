//! Puts a file's units where they outlast the link, if the file can be part of a shared library.
//!
//! ```text
//! the GPUs' objects, which the link takes away    ->    their units in a section, and an entry for each
//! ```

use ferry_contract::lending::{SECTION, Unit};
use ferry_image::FERRY;

use crate::entries;
use crate::ir::{Module, Value};

const DEVICES_OBJECTS: &str = ".llvm.offloading";

pub fn run(module: Module) {
    if !module.has_flag("PIC Level") || module.has_flag("PIE Level") {
        return;
    }
    let embedded = module.variables().into_iter().filter(|it| it.section() == DEVICES_OBJECTS);
    for objects in embedded.filter_map(Value::initializer).filter_map(Value::as_bytes) {
        for unit in Unit::all_in(&objects) {
            let mut bytes = Vec::new();
            unit.write(|it| bytes.extend(it));
            let copy = module.add_constant("", module.text(&bytes));
            copy.set_section(SECTION);
            entries::add(copy, &String::from_utf8_lossy(unit.mark), (FERRY, 0), 0);
        }
    }
}
