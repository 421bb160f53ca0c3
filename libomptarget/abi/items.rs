//! Turns the compiler's parallel arrays of list items into [`Clauses`].

use std::ffi::c_char;

use ferry_mapping::{Argument, Attach, Clauses, Lookup, Modifiers, Private, Strided};
use ferry_runtime::Action;
use ferry_terms::address::{HostRange, POINTER_BYTES};
use ferry_terms::error::Result;

use crate::component::{Component, Items, MapType, Mapper};
use crate::shaped::{self, Shaped};
use crate::strided;

/// # Safety
/// The arrays are the compiler's, and have `count` entries.
pub unsafe fn decode(
    items: &Items,
    count: usize,
    action: &Action,
    clauses: &mut Clauses,
) -> Result<()> {
    let mut decoder = Decoder { action, clauses };
    let mut shape_at = None;
    for index in 0..count {
        // SAFETY: the caller's contract.
        unsafe {
            let mut component = items.component(index);
            component.check_is_known()?;
            // A kernel gets only the struct, but flang can mark its member too.
            if component.parent().is_some_and(|parent| parent < index) {
                component.kind -= MapType::PARAMETER;
            }
            let mapper = items.mapper(index);
            if component.kind.contains(MapType::SHAPE) {
                shape_at = Some(index);
            }
            if let Some(head) = shape_at.take_if(|_| !component.has(MapType::LITERAL)) {
                match shaped::decode(items, head, component)? {
                    Shaped::Contiguous(whole) => decoder.list_item(&whole, mapper)?,
                    Shaped::WithGaps(span, strided) => decoder.with_gaps(strided, &span, mapper)?,
                }
            } else if !component.has(MapType::STRIDED) {
                decoder.list_item(&component, mapper)?;
            } else if let Some(strided) = strided::decode(items, count, index)? {
                decoder.strided(strided, &component, mapper)?;
            }
        }
    }
    Ok(())
}

struct Decoder<'a> {
    action: &'a Action,
    clauses: &'a mut Clauses,
}

impl Decoder<'_> {
    fn is_entering(&self) -> bool {
        matches!(self.action, Action::Region { .. } | Action::EnterData)
    }

    /// # Safety
    /// The component and its mapper are the compiler's.
    unsafe fn list_item(&mut self, component: &Component, mapper: Option<Mapper>) -> Result<()> {
        let Component { base, start, size, kind, name } = *component;
        let is_parameter =
            matches!(self.action, Action::Region { .. }) && component.has(MapType::PARAMETER);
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
                    parts.iter().try_for_each(Component::check_is_known)?;
                    parts.into_iter().try_for_each(|part| self.map(&part.inheriting(kind)))?;
                } else {
                    self.map(component)?;
                }
                let is_returned =
                    matches!(self.action, Action::EnterData) && component.has(MapType::RETURNED);
                if !is_parameter && !is_returned {
                    return Ok(());
                }
                let (base, range) = (component.data_base(), component.range_from(start)?);
                // With unified memory it is right as it is, whichever variable it is to.
                let may_be_end = component.has(MapType::MAY_BE_END) && !self.clauses.unified_memory;
                let is_null_if_unmapped =
                    component.has(MapType::NULL_IF_UNMAPPED) && !self.clauses.unified_memory;
                let lookup = Lookup::new(base, range, component.name());
                self.clauses.lookups.push(Lookup { may_be_end, is_null_if_unmapped, ..lookup });
            }
            Argument::Mapped(self.clauses.lookups.len() - 1)
        };
        if is_parameter {
            self.clauses.arguments.push(argument);
        }
        Ok(())
    }

    /// The device has room for the gaps too, but nothing that is there may come back.
    ///
    /// # Safety
    /// As for [`Self::list_item`].
    unsafe fn with_gaps(
        &mut self,
        strided: Strided,
        span: &Component,
        mapper: Option<Mapper>,
    ) -> Result<()> {
        // One copy fills a new block faster than one for each row.
        let is_by_rows = span.has(MapType::ALWAYS) || mapper.is_some();
        let to = if is_by_rows { MapType::TO } else { MapType::empty() };
        let room = Component { kind: span.kind - to - MapType::FROM - MapType::ALWAYS, ..*span };
        let elements = Component { kind: span.kind - MapType::PARAMETER, ..*span };
        // SAFETY: the caller's contract.
        unsafe {
            if !matches!(self.action, Action::Update) {
                self.list_item(&room, None)?;
            }
            self.strided(strided, &elements, mapper)
        }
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
        // An array that is absent or not allocated stays so.
        if component.base == 0 {
            return Ok(Argument::Literal(0, component.name()));
        }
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
        if is_lone && !matches!(self.action, Action::Update) {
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
