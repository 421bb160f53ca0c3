//! Lets a region on a host device use the units that the program has opened.
//!
//! ```text
//! write (file, *) x    _FortranAioBegin...(file)  ->  (*__ferry_host_FortranAioBegin...)(file)
//! ```
//!
//! The image has a copy of flang's runtime, with a table of units of its own. Only a statement's first
//! call looks there. The host runtime sets each pointer from [`library_entries`](super::library_entries).

use ferry_contract::call::{FORTRAN_BEGIN_PREFIX, HOST_POINTER_PREFIX};

use crate::ir::{Builder, Linkage, Module, Visibility};

pub fn run(module: Module) {
    for call in module.calls_of_prefix(FORTRAN_BEGIN_PREFIX) {
        let name = format!("{HOST_POINTER_PREFIX}{}", call.called().name());
        let pointer =
            module.variable(&name).unwrap_or_else(|| module.add_variable(&name, call.called(), 0));
        pointer.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMProtectedVisibility);
        call.set_called(Builder::before(call).load(module.pointer(), pointer));
    }
}
