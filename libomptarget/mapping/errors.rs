//! How a broken data rule is put to the user.

use crate::block::Block;
use crate::clauses::{MapItem, Modifiers};
use ferry_terms::error::Error;

impl MapItem {
    /// As in a `map` clause.
    pub fn kind(&self) -> &'static str {
        match (self.has(Modifiers::TO), self.has(Modifiers::FROM)) {
            (true, true) => "tofrom",
            (true, false) => "to",
            (false, true) => "from",
            (false, false) if self.has(Modifiers::DELETE) => "delete",
            (false, false) => "alloc",
        }
    }

    /// As the user might have written it: `map(to: grid[0:n])`.
    pub fn clause(&self) -> String {
        let name = self.name.expression().unwrap_or_else(|| format!("{:#x}", self.range.start));
        let article = if self.has(Modifiers::IMPLICIT) { "the implicit " } else { "" };
        format!("{article}map({}: {name})", self.kind())
    }
}

pub fn extends<'a>(item: &MapItem, mapped: impl Iterator<Item = &'a Block>) -> Error {
    const SHOWN: usize = 4;
    let show = |block: &Block| format!("mapped    {}  {}", block.range, block.origin.describe());
    Error::new(format!("{} extends data that is already", item.clause()))
        .notes(mapped.take(SHOWN).map(show))
        .note(format!("requested {}", item.range))
        .note("Map the whole array first, or unmap the smaller part.")
}

pub fn absent(item: &MapItem) -> Error {
    let name = item.name.expression().unwrap_or_else(|| "data".into());
    Error::new(format!("{name} has the `present` modifier, but is not"))
        .note(format!("requested {}", item.range))
        .note("Map all of it first, with `target enter data` or `target data`.")
}

pub fn null(item: &MapItem) -> Error {
    Error::new(format!("{} is a section of a null pointer, so it cannot be", item.clause()))
        .note(format!("requested {}", item.range))
        .note("Allocate it on the host first, or give the section a length of zero.")
}
