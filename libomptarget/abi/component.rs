//! The compiler's parallel arrays of list items, and one item of them.

use std::ffi::c_char;

use ferry_contract::{llvm, map_type};
use ferry_mapping::{MapItem, Modifiers};
use ferry_terms::address::HostRange;
use ferry_terms::error::{Error, Result};
use ferry_terms::source::Text;

bitflags::bitflags! {
    #[repr(transparent)]
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct MapType: u64 {
        const TO = 0x1;
        const FROM = 0x2;
        const ALWAYS = map_type::ALWAYS;
        const DELETE = 0x8;
        /// The base is the address of a pointer to the data, and that pointer is attached.
        const THROUGH_POINTER = map_type::THROUGH_POINTER;
        const PARAMETER = map_type::PARAMETER;
        /// `use_device_ptr` and `use_device_addr`: the base is replaced by the device's.
        const RETURNED = map_type::RETURNED;
        const PRIVATE = 0x80;
        const LITERAL = map_type::LITERAL;
        const IMPLICIT = map_type::IMPLICIT;
        const CLOSE = 0x400;
        const PRESENT = 0x1000;
        const HOLD = 0x2000;
        /// Maps nothing. The base is the address of a pointer to attach.
        const ATTACH = 0x4000;
        /// `use_device_ptr(fb_nullify: p)`: null is returned for data that is not mapped.
        const NULL_IF_UNMAPPED = 0x8000;
        const STRIDED = map_type::STRIDED;
        const EXACTLY_STRIDED = map_type::EXACTLY_STRIDED;
        const MAY_BE_END = map_type::MAY_BE_END;
        const MAY_BE_ABSENT = map_type::MAY_BE_ABSENT;
        /// One more than the index of the struct that holds this item.
        const MEMBER_OF = 0xffff << 48;

        /// The base is a field of a lambda, which holds the address of what it captured.
        const CAPTURE = 0x310;
        /// Ferry's own. The first of the numbers that give the next array's [shape](crate::shaped).
        const SHAPE = 0x180;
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
    pub name: *const c_char,
}

impl Component {
    pub fn has(&self, kind: MapType) -> bool {
        self.kind.intersects(kind)
    }

    pub fn name(&self) -> Text {
        // SAFETY: the compiler's names are constants.
        unsafe { Text::new(self.name) }
    }

    /// A later compiler's bit may change what the other fields mean.
    pub fn check_is_known(&self) -> Result<()> {
        let unknown = self.kind.bits() & !MapType::all().bits();
        if unknown == 0 {
            return Ok(());
        }
        let name = self.name().expression().unwrap_or_else(|| "a list item".into());
        let what = format!("{name} has the map-type bits {unknown:#x}, which Ferry does not know");
        Err(Error::new(what).note(llvm::Served.to_string()))
    }

    pub fn parent(&self) -> Option<usize> {
        map_type::parent_of(self.kind.bits())
    }

    /// The compiler passes only `to` and `from` down to a mapper's parts. The rest applies too.
    pub fn inheriting(mut self, whole: MapType) -> Self {
        self.kind |= whole & (MapType::ALWAYS | MapType::DELETE | MapType::HOLD);
        self.kind |= whole & if self.size > 0 { MapType::PRESENT } else { MapType::empty() };
        self
    }

    pub fn range_from(&self, start: usize) -> Result<HostRange> {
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
        // A `static const` array is `tofrom` unless a clause says otherwise, and cannot be written.
        if self.has(MapType::FROM) && ferry_process::constants::include(range.start) {
            modifiers.remove(Modifiers::FROM);
        }
        MapItem { range, base, modifiers, name: self.name() }
    }
}

impl Items {
    /// # Safety
    /// The arrays reach `index`.
    pub unsafe fn component(&self, index: usize) -> Component {
        // SAFETY: the caller's contract.
        let component = unsafe {
            Component {
                base: *self.bases.add(index),
                start: *self.starts.add(index),
                size: *self.sizes.add(index),
                kind: *self.types.add(index),
                name: if self.names.is_null() { std::ptr::null() } else { *self.names.add(index) },
            }
        };
        let is_absent = component.base == 0 && component.has(MapType::MAY_BE_ABSENT);
        if is_absent { Component { start: 0, size: 0, ..component } } else { component }
    }

    /// # Safety
    /// The arrays have `count` entries.
    pub unsafe fn have_mappers(&self, count: usize) -> bool {
        // SAFETY: the caller's contract.
        (0..count).any(|index| unsafe { self.mapper(index) }.is_some())
    }

    /// # Safety
    /// The arrays reach `index`.
    pub unsafe fn mapper(&self, index: usize) -> Option<Mapper> {
        // SAFETY: the caller's contract.
        if self.mappers.is_null() { None } else { unsafe { *self.mappers.add(index) } }
    }

    /// Hands back the addresses for `use_device_ptr` and `use_device_addr`, in the items' order.
    ///
    /// # Safety
    /// The arrays are the compiler's, and have `count` entries.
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
