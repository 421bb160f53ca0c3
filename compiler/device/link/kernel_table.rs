//! Gathers the kernels' records in one variable, once their code no longer reads them.
//!
//! ```text
//! @a_kernel_environment, @a_dynamic_environment, @b_kernel_environment, ...  ->  @__ferry_kernels
//! ```
//!
//! `ptxas` takes time and memory in proportion to the kernels times the variables.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ferry_contract::KERNEL_ENVIRONMENT_SUFFIX;
use ferry_contract::kernel_table::{self, CONFIGURATION_BYTES};

use crate::ir::{Linkage, Module, Visibility};
use crate::openmp::Gpu;

pub fn run(module: Module) {
    if Gpu::of(module) != Some(Gpu::Nvidia) {
        return;
    }
    let mut rows = BTreeMap::new();
    for kernel in module.defined_functions().into_iter().filter(|it| it.is_kernel()) {
        let unused =
            |suffix| module.variable(&(kernel.name() + suffix)).filter(|it| it.users().is_empty());
        if let Some(environment) = unused(KERNEL_ENVIRONMENT_SUFFIX)
            && let Some(record) = environment.initializer()
            && let Entry::Vacant(row) = rows.entry(kernel_table::key(&kernel.name_bytes()))
        {
            row.insert(record.leading_bytes()).resize(CONFIGURATION_BYTES, 0);
            environment.delete();
            unused("_dynamic_environment").inspect(|it| it.delete());
        }
    }
    write(module, kernel_table::SYMBOL, kernel_table::VERSION, rows);
}

/// Adds a table of this form, unless it would be empty. The rows are by their keys, and equally long.
pub fn write(module: Module, symbol: &str, version: u64, rows: BTreeMap<u64, Vec<u8>>) {
    let Some(row_bytes) = rows.values().next().map(Vec::len) else { return };
    let all = [(version, vec![0; row_bytes])].into_iter().chain(rows);
    let bytes = all.flat_map(|(key, row)| key.to_le_bytes().into_iter().chain(row));
    // PTX leaves out the zeros that end a variable.
    let text = module.text(&Vec::from_iter(bytes.chain([1])));
    let table = module.add_variable(symbol, text, Gpu::of(module).map_or(0, Gpu::global_space));
    table.make_constant();
    table.export(Linkage::LLVMWeakODRLinkage, Visibility::LLVMProtectedVisibility);
}
