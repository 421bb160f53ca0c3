//! Keeps the link from merging what is one file's own with another file's.
//!
//! ```text
//! __omp_offloading_DEVICE_INODE_scale_l7  ->  __omp_offloading_KEY_INODE_scale_l7
//! count_INODE_decl_tgt_ref_ptr            ->  count_KEY_decl_tgt_ref_ptr
//! ```
//!
//! clang names a kernel for its source and makes it weak. A `static` function has the same names in a file that
//! is compiled for `float` and for `double`, as has a header's template for like lambdas of two files.

use std::collections::HashSet;

use crate::entries;
use crate::ir::Module;
use crate::openmp::{self, KERNEL_PREFIX, POINTER_SUFFIX};

/// `clang/own_names.cpp` adds the variable, whose pointer is `PREFIX_KEY_lLINE…_INODE_SUFFIX`.
const NOTE_PREFIX: &str = "__ferry_file_";

struct Note<'a> {
    key: &'a str,
    lines: HashSet<&'a str>,
    /// That of the pointer to any `static` variable.
    ending: &'a str,
}

pub fn run(module: Module) {
    let names = openmp::offloaded_names(module);
    let Some((name, note)) = names.iter().find_map(|it| Some((it, Note::read(it)?))) else {
        return;
    };
    if let Some(pointer) = module.variable(name) {
        let variable = pointer.initializer();
        entries::remove(pointer);
        let globals = Vec::from_iter([pointer].into_iter().chain(variable));
        module.unpin(&globals);
        globals.into_iter().for_each(|it| it.delete());
    }
    entries::rename(module, |name| note.renamed(name));
    for global in module.functions().into_iter().chain(module.variables()) {
        note.renamed(&global.name()).into_iter().for_each(|name| global.set_name(name));
    }
}

fn lines_in(name: &str) -> impl Iterator<Item = &str> {
    let numbers = name.split("_l").skip(1).filter_map(|it| it.split(['_', '.']).next());
    numbers.filter(|it| it.parse::<u32>().is_ok())
}

impl<'a> Note<'a> {
    fn read(name: &'a str) -> Option<Self> {
        let key = name.strip_prefix(NOTE_PREFIX)?.split('_').next()?;
        let ending = &name[name.strip_suffix(POINTER_SUFFIX)?.rfind('_')?..];
        Some(Self { key, lines: lines_in(name).collect(), ending })
    }

    fn renamed(&self, name: &str) -> Option<String> {
        if let Some(variable) = name.strip_suffix(self.ending) {
            return Some(format!("{variable}_{}{POINTER_SUFFIX}", self.key));
        }
        let (before, after) = name.split_once(KERNEL_PREFIX)?;
        let (_device, rest) = after.split_once('_')?;
        let is_own = lines_in(rest).any(|it| self.lines.contains(it));
        is_own.then(|| format!("{before}{KERNEL_PREFIX}{}_{rest}", self.key))
    }
}
