//! Turns the compiler's parallel arrays of list items into [`Clauses`].

use std::ffi::c_char;

use ferry_contract::map_type;

use super::strided;
use crate::address::{HostRange, POINTER_BYTES};
use crate::error::{Error, Result};
use crate::mapping::{Argument, Attach, Clauses, Lookup, MapItem, Modifiers, Private, Strided};
use crate::source::Text;

bitflags::bitflags! {
    #[repr(transparent)]
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct MapType: u64 {
        const TO = 0x1;
        const FROM = 0x2;
        const ALWAYS = 0x4;
        const DELETE = 0x8;
        /// The base is the address of a pointer to the data, and that pointer is attached.
        const THROUGH_POINTER = 0x10;
        const PARAMETER = map_type::PARAMETER;
        /// `use_device_ptr` and `use_device_addr`: the base is replaced by the device's.
        const RETURNED = 0x40;
        const PRIVATE = 0x80;
        const LITERAL = map_type::LITERAL;
        const IMPLICIT = map_type::IMPLICIT;
        const CLOSE = 0x400;
        const PRESENT = 0x1000;
        const HOLD = 0x2000;
        /// Maps nothing. The base is the address of a pointer to attach.
        const ATTACH = 0x4000;
        const STRIDED = map_type::STRIDED;
        const EXACTLY_STRIDED = map_type::EXACTLY_STRIDED;
        const MAY_BE_END = map_type::MAY_BE_END;
        /// One more than the index of the struct that holds this item.
        const MEMBER_OF = 0xffff << 48;

        /// The base is a field of a lambda, which holds the address of what it captured.
        const CAPTURE = 0x310;
    }
}

/// A `declare mapper`, which pushes what the item really maps.
pub type Mapper =
    unsafe extern "C" fn(&mut Vec<Component>, usize, usize, i64, MapType, *const c_char);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Items {
    pub bases: *mut usize,
    pub starts: *const usize,
    pub sizes: *const i64,
    pub types: *const MapType,
    /// Null without `-g`.
    pub names: *const *const c_char,
    pub mappers: *const Option<Mapper>,
}

#[derive(Clone, Copy)]
pub struct Component {
    pub base: usize,
    pub start: usize,
    pub size: i64,
    pub kind: MapType,
    name: *const c_char,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Kernel,
    Enter,
    Exit,
    Update,
}

impl Component {
    fn has(&self, kind: MapType) -> bool {
        self.kind.intersects(kind)
    }

    pub fn name(&self) -> Text {
        // SAFETY: the compiler's names are constants.
        unsafe { Text::new(self.name) }
    }

    pub fn parent(&self) -> Option<usize> {
        ((self.kind.bits() >> 48) as usize).checked_sub(1)
    }

    /// The compiler passes only `to` and `from` down to a mapper's parts. The rest applies too.
    fn inheriting(mut self, whole: MapType) -> Self {
        self.kind |= whole & (MapType::ALWAYS | MapType::DELETE | MapType::HOLD);
        self.kind |= whole & if self.size > 0 { MapType::PRESENT } else { MapType::empty() };
        self
    }

    fn range_from(&self, start: usize) -> Result<HostRange> {
        let range = usize::try_from(self.size).ok().and_then(|size| HostRange::new(start, size));
        range.ok_or_else(|| {
            let name =
                self.name().expression().unwrap_or_else(|| format!("the data at {start:#x}"));
            Error::new(format!("{name} has a size of {} bytes, so it cannot be", self.size))
                .note("Its length is negative, or has overflowed.")
        })
    }

    /// Where the array or struct starts.
    ///
    /// # Safety
    /// The component is the compiler's.
    pub unsafe fn data_base(&self) -> usize {
        if !self.has(MapType::THROUGH_POINTER | MapType::ATTACH) || self.base == 0 {
            return self.base;
        }
        // SAFETY: the base is the address of one of the program's pointers.
        unsafe { (self.base as *const usize).read_unaligned() }
    }

    pub fn item(&self, range: HostRange, base: usize) -> MapItem {
        const PAIRS: [(MapType, Modifiers); 8] = [
            (MapType::TO, Modifiers::TO),
            (MapType::FROM, Modifiers::FROM),
            (MapType::ALWAYS, Modifiers::ALWAYS),
            (MapType::DELETE, Modifiers::DELETE),
            (MapType::PRESENT, Modifiers::PRESENT),
            (MapType::CLOSE, Modifiers::CLOSE),
            (MapType::HOLD, Modifiers::HOLD),
            (MapType::IMPLICIT, Modifiers::IMPLICIT),
        ];
        let held = PAIRS.into_iter().filter(|&(bit, _)| self.has(bit));
        let mut modifiers: Modifiers = held.map(|(_, modifier)| modifier).collect();
        if self.parent().is_some() && !self.has(MapType::THROUGH_POINTER) {
            // A member lives wherever its struct does.
            modifiers.remove(Modifiers::CLOSE);
        }
        MapItem { range, base, modifiers, name: self.name() }
    }
}

impl Items {
    /// # Safety
    /// The arrays reach `index`.
    pub unsafe fn component(&self, index: usize) -> Component {
        // SAFETY: the caller's contract.
        unsafe {
            Component {
                base: *self.bases.add(index),
                start: *self.starts.add(index),
                size: *self.sizes.add(index),
                kind: *self.types.add(index),
                name: if self.names.is_null() { std::ptr::null() } else { *self.names.add(index) },
            }
        }
    }

    /// # Safety
    /// The arrays are the compiler's, and have `count` entries.
    pub unsafe fn decode(
        &self,
        count: usize,
        purpose: Purpose,
        clauses: &mut Clauses,
    ) -> Result<()> {
        let mut decoder = Decoder { purpose, clauses };
        for index in 0..count {
            // SAFETY: the caller's contract.
            unsafe {
                let component = self.component(index);
                let mapper = if self.mappers.is_null() { None } else { *self.mappers.add(index) };
                if !component.has(MapType::STRIDED) {
                    decoder.list_item(&component, mapper)?;
                } else if let Some(strided) = strided::decode(self, count, index)? {
                    decoder.strided(strided, &component, mapper)?;
                }
            }
        }
        Ok(())
    }

    /// Hands back the addresses for `use_device_ptr` and `use_device_addr`, in the items' order.
    ///
    /// # Safety
    /// As for [`Items::decode`].
    pub unsafe fn return_addresses(&self, count: usize, addresses: &[u64]) {
        // SAFETY: the caller's contract.
        unsafe {
            let returned = (0..count).filter(|&index| self.component(index).has(MapType::RETURNED));
            for (index, &address) in returned.zip(addresses) {
                *self.bases.add(index) = address as usize;
            }
        }
    }
}

struct Decoder<'a> {
    purpose: Purpose,
    clauses: &'a mut Clauses,
}

impl Decoder<'_> {
    fn is_entering(&self) -> bool {
        matches!(self.purpose, Purpose::Kernel | Purpose::Enter)
    }

    /// # Safety
    /// The component and its mapper are the compiler's.
    unsafe fn list_item(&mut self, component: &Component, mapper: Option<Mapper>) -> Result<()> {
        let Component { base, start, size, kind, name } = *component;
        let is_parameter = self.purpose == Purpose::Kernel && component.has(MapType::PARAMETER);
        let argument = if kind.contains(MapType::CAPTURE) {
            let pointee = Lookup::new(start, component.range_from(start)?, component.name());
            self.attach(Attach { pointer: base, pointee, always: true, trailing_bytes: 0 });
            return Ok(());
        } else if component.has(MapType::LITERAL) {
            Argument::Literal(base as u64, component.name())
        } else if component.has(MapType::PRIVATE) {
            // SAFETY: the caller's contract.
            unsafe { self.private(component) }?
        } else {
            // SAFETY: the caller's contract.
            unsafe {
                self.map_lone_pointer(component);
                if let Some(mapper) = mapper.filter(|_| size > 0) {
                    let mut parts = Vec::new();
                    mapper(&mut parts, base, start, size, kind, name);
                    parts.into_iter().try_for_each(|part| self.map(&part.inheriting(kind)))?;
                } else {
                    self.map(component)?;
                }
                let is_returned =
                    self.purpose == Purpose::Enter && component.has(MapType::RETURNED);
                if !is_parameter && !is_returned {
                    return Ok(());
                }
                let (base, range) = (component.data_base(), component.range_from(start)?);
                // With unified memory it is right as it is, whichever variable it is to.
                let may_be_end = component.has(MapType::MAY_BE_END) && !self.clauses.unified_memory;
                let lookup = Lookup::new(base, range, component.name());
                self.clauses.lookups.push(Lookup { may_be_end, ..lookup });
            }
            Argument::Mapped(self.clauses.lookups.len() - 1)
        };
        if is_parameter {
            self.clauses.arguments.push(argument);
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::list_item`].
    unsafe fn strided(
        &mut self,
        strided: Strided,
        whole: &Component,
        mapper: Option<Mapper>,
    ) -> Result<()> {
        if mapper.is_none() && !strided.dimensions.is_empty() {
            self.clauses.strided.push(strided);
            return Ok(());
        }
        let kind =
            whole.kind - MapType::STRIDED - MapType::EXACTLY_STRIDED - MapType::THROUGH_POINTER;
        let mut outcome = Ok(());
        strided.for_each_run(|run| {
            let part = Component {
                base: run.start,
                start: run.start,
                size: run.len() as i64,
                kind,
                ..*whole
            };
            if outcome.is_ok() {
                // SAFETY: the run holds whole elements of the item.
                outcome = unsafe { self.list_item(&part, mapper) };
            }
        });
        outcome
    }

    fn attach(&mut self, attach: Attach) {
        if self.is_entering() {
            self.clauses.attaches.push(attach);
        }
    }

    /// # Safety
    /// The component is the compiler's.
    unsafe fn private(&mut self, component: &Component) -> Result<Argument> {
        // With `ATTACH` it is a pointer or a descriptor, whose copy leads to the device's data.
        let is_pointer = component.has(MapType::ATTACH);
        if is_pointer {
            // SAFETY: the caller's contract.
            unsafe { self.map(component) }?;
        }
        self.clauses.privates.push(Private {
            range: component.range_from(if is_pointer {
                component.base
            } else {
                component.start
            })?,
            base: component.base,
            initialised: is_pointer || component.has(MapType::TO),
            name: component.name(),
        });
        Ok(Argument::Private(self.clauses.privates.len() - 1))
    }

    /// In `map(global[0:n])` no other item maps the pointer that is to be attached.
    fn map_lone_pointer(&mut self, component: &Component) {
        let is_lone = component.has(MapType::THROUGH_POINTER) && component.parent().is_none();
        if is_lone && self.purpose != Purpose::Update {
            let mut item = component.item(HostRange::of_pointer(component.base), component.base);
            item.modifiers &= Modifiers::HOLD | Modifiers::CLOSE;
            self.clauses.items.push(item);
        }
    }

    /// # Safety
    /// The component is the compiler's.
    unsafe fn map(&mut self, component: &Component) -> Result<()> {
        // SAFETY: the caller's contract.
        let (base, name) = (unsafe { component.data_base() }, component.name());
        let (pointer, range) = (component.base, component.range_from(component.start)?);
        if component.has(MapType::ATTACH) {
            self.attach(Attach {
                pointer,
                pointee: Lookup::new(base, HostRange::at(range.start), name),
                always: component.has(MapType::ALWAYS),
                trailing_bytes: range.len().saturating_sub(POINTER_BYTES),
            });
            return Ok(());
        }
        if component.has(MapType::THROUGH_POINTER) {
            let pointee = Lookup::new(base, range, name);
            self.attach(Attach { pointer, pointee, always: true, trailing_bytes: 0 });
        }
        // A pointer that the kernel merely uses is translated, and keeps nothing mapped.
        let only_translates = component.has(MapType::IMPLICIT | MapType::RETURNED)
            && !component.has(MapType::PRESENT);
        if !(range.is_empty() && only_translates) {
            self.clauses.items.push(component.item(range, base));
        }
        Ok(())
    }
}

/// The mapper adds this to the `MEMBER_OF` field of what it pushes, which only has to be nonzero
/// here. The true count would overflow the field in an array of 65,536 structs.
#[unsafe(no_mangle)]
extern "C" fn __tgt_mapper_num_components(parts: &mut Vec<Component>) -> i64 {
    parts.len().min(1) as i64
}

#[unsafe(no_mangle)]
extern "C" fn __tgt_push_mapper_component(
    parts: &mut Vec<Component>,
    base: usize,
    start: usize,
    size: i64,
    kind: MapType,
    name: *const c_char,
) {
    parts.push(Component { base, start, size, kind, name });
}
