//! Tells the host runtime which kernels a thread can run ahead of, and what memory each can use.
//!
//! ```text
//! kernel(a, n, b) { a[i] = b[i] }          ->  @__ferry_reach: the first and third arguments
//! kernel(rows) { rows[i][0] = 1 }          ->  anywhere, since it follows a pointer that it loads
//! kernel(flag) { while (!atomic *flag); }  ->  not listed, nor is one that prints
//! ```

use std::collections::BTreeMap;

use ferry_contract::ahead::{self, Reach};
use ferry_contract::kernel_table::key;

use super::kernel_table;
use crate::device::footprint::{Footprint, Origin};
use crate::ir::{Map, Module};

pub fn run(module: Module) {
    let (mut rows, mut shared_keys, mut bodies) = (BTreeMap::new(), Vec::new(), Map::default());
    for kernel in module.defined_functions().into_iter().filter(|it| it.is_kernel()) {
        let key = key(&kernel.name_bytes());
        if rows.insert(key, reach(&Footprint::new(kernel, &mut bodies))).is_some() {
            shared_keys.push(key);
        }
    }
    let rows = rows.into_iter().filter(|(key, _)| !shared_keys.contains(key));
    let rows = rows.filter_map(|(key, reach)| Some((key, reach?.to_bytes().into())));
    kernel_table::write(module, ahead::SYMBOL, ahead::VERSION, rows.collect());
}

fn reach(footprint: &Footprint) -> Option<Reach> {
    let used = footprint.uses()?.into_iter().map(|(_, pointer)| pointer).collect();
    let bits = footprint.origins(used).into_iter().try_fold(0, |bits, origin| match origin {
        Origin::Argument(index) if index < Reach::MOST_ARGUMENTS => Some(bits | 1 << index),
        Origin::Argument(_) | Origin::Unknown => None,
        Origin::Local | Origin::Runtime | Origin::Global => Some(bits),
    });
    Some(bits.map_or(Reach::Anywhere, Reach::Arguments))
}
