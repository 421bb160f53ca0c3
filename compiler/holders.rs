//! How the host runtime finds what has no name outside its file: by a variable that holds its address.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::ir::{Linkage, Module, Value, Visibility};
use crate::openmp::{self, Gpu};

pub fn add(variable: Value, name: &str) {
    let module = variable.module();
    let space = Gpu::of(module).map_or(0, Gpu::global_space);
    let holder = module.add_variable(name, variable.in_space(module.pointer()), space);
    holder.make_constant();
    holder.export(Linkage::LLVMWeakODRLinkage, Visibility::LLVMProtectedVisibility);
    variable.keep_address();
}

/// The same for the host and its devices. It differs between files, and for one that is compiled twice.
pub fn key_of_file(module: Module) -> u64 {
    let mut hasher = DefaultHasher::new();
    std::path::absolute(module.source_file()).ok().hash(&mut hasher);
    BTreeSet::from_iter(openmp::offloaded_names(module)).hash(&mut hasher);
    hasher.finish()
}
