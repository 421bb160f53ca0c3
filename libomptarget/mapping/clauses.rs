//! A construct's data clauses, free of the compiler's encoding.

use ferry_plugin_api::DeviceAddress;
use ferry_terms::address::HostRange;
use ferry_terms::source::Text;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u8 {
        const TO = 1;
        const FROM = 1 << 1;
        const ALWAYS = 1 << 2;
        const DELETE = 1 << 3;
        const PRESENT = 1 << 4;
        const CLOSE = 1 << 5;
        /// `ompx_hold`: moves a count of its own, which `delete` leaves alone.
        const HOLD = 1 << 6;
        const IMPLICIT = 1 << 7;
    }
}

/// One list item of a `map`, `to` or `from` clause.
#[derive(Clone, Copy, Debug)]
pub struct MapItem {
    pub range: HostRange,
    /// Where the array or struct starts: `a` in `map(a[10:5])`.
    pub base: usize,
    pub modifiers: Modifiers,
    pub name: Text,
}

impl MapItem {
    pub fn has(&self, modifiers: Modifiers) -> bool {
        self.modifiers.intersects(modifiers)
    }
}

/// Asks for the device's version of `base`, which leads to the data in `range`.
#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    pub base: usize,
    pub range: HostRange,
    pub name: Text,
    /// It may be just past the end of its data, to bound a loop.
    pub may_be_end: bool,
    pub is_null_if_unmapped: bool,
}

impl Lookup {
    pub fn new(base: usize, range: HostRange, name: Text) -> Self {
        Self { base, range, name, may_be_end: false, is_null_if_unmapped: false }
    }
}

/// Asks that the device's copy of the pointer at `pointer` lead to the device's copy of its data.
#[derive(Clone, Copy, Debug)]
pub struct Attach {
    pub pointer: usize,
    pub pointee: Lookup,
    /// Otherwise only if the construct maps the pointer or its data anew.
    pub always: bool,
    /// The rest of a Fortran descriptor, which goes to the device with its pointer.
    pub trailing_bytes: usize,
}

/// An array or struct of which the kernel gets a copy of its own.
#[derive(Clone, Copy, Debug)]
pub struct Private {
    pub range: HostRange,
    pub base: usize,
    pub initialised: bool,
    pub name: Text,
}

impl Private {
    /// Where its copy starts, given the address that the kernel gets.
    pub fn start_of_copy(&self, argument: u64) -> DeviceAddress {
        DeviceAddress(argument) + self.range.start.wrapping_sub(self.base)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Argument {
    Literal(u64, Text),
    /// An index into [`Clauses::lookups`].
    Mapped(usize),
    /// An index into [`Clauses::privates`].
    Private(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    pub count: usize,
    /// In bytes.
    pub stride: usize,
}

/// A list item with gaps in it. In a `map` clause, a plain item holds its range on the device.
#[derive(Clone, Debug)]
pub struct Strided {
    /// Its range runs from the first byte that moves to the last.
    pub item: MapItem,
    /// Outermost first. No count is zero.
    pub dimensions: Vec<Dimension>,
    pub run_bytes: usize,
}

#[derive(Debug, Default)]
pub struct Clauses {
    pub construct: Text,
    /// `requires unified_shared_memory`: what is not `close` stays where it is.
    pub unified_memory: bool,
    pub items: Vec<MapItem>,
    pub attaches: Vec<Attach>,
    pub lookups: Vec<Lookup>,
    pub privates: Vec<Private>,
    pub strided: Vec<Strided>,
    pub arguments: Vec<Argument>,
}

/// Keeps a list's memory for the next construct, unless a huge one has left it large.
#[inline]
pub(crate) fn empty<T>(list: &mut Vec<T>) {
    const MOST_KEPT: usize = 1024;
    if list.capacity() > MOST_KEPT { *list = Vec::new() } else { list.clear() }
}

impl Clauses {
    pub fn clear(&mut self) {
        empty(&mut self.items);
        empty(&mut self.attaches);
        empty(&mut self.lookups);
        empty(&mut self.privates);
        empty(&mut self.strided);
        empty(&mut self.arguments);
    }
}
