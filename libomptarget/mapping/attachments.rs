//! Copies of a block's bytes, which go around the pointers that are attached in it.

use std::collections::BTreeMap;

use ferry_plugin_api::DeviceAddress;
use ferry_terms::address::{HostRange, POINTER_BYTES};
use ferry_terms::source::Text;

use crate::memory::Extent;
use crate::plan::{Plan, Source, Transfer};

/// A range of host memory and its copy on the device.
#[derive(Clone, Copy)]
pub struct Window {
    pub range: HostRange,
    pub device: DeviceAddress,
    pub extent: Extent,
}

impl Window {
    fn transfer<H>(&self, host: H, part: HostRange, name: Text) -> Transfer<H> {
        let (device, bytes) = (self.device + (part.start - self.range.start), part.len());
        Transfer { host, device, bytes, allocation: self.extent.allocation, slack: 0, name }
    }

    /// In new memory, the bytes that no transfer fills may hold anything.
    pub fn upload(
        &self,
        host: Source,
        part: HostRange,
        is_new: bool,
        name: Text,
    ) -> Transfer<Source> {
        let transfer = self.transfer(host, part, name);
        let rest = self.extent.end.0 - (transfer.device + transfer.bytes).0;
        Transfer { slack: if is_new { rest as usize } else { 0 }, ..transfer }
    }
}

/// Pointers whose value on the device is not the host's, by their host address.
#[derive(Default)]
pub struct Attachments(pub BTreeMap<usize, u64>);

impl Attachments {
    pub fn within(&self, range: HostRange) -> impl Iterator<Item = (usize, u64)> {
        let from = range.start.saturating_sub(POINTER_BYTES - 1);
        self.0.range(from..range.end).map(|(&pointer, &value)| (pointer, value))
    }

    /// Calls `visit` for each piece of `range` in order, with its value if it is a pointer.
    fn split(&self, range: HostRange, mut visit: impl FnMut(HostRange, Option<u64>)) {
        let mut start = range.start;
        for (pointer, value) in self.within(range) {
            if start < pointer {
                visit(HostRange { start, end: pointer }, None);
            }
            let pointer = HostRange::of_pointer(pointer);
            visit(pointer, Some(value));
            start = pointer.end;
        }
        if start < range.end {
            visit(HostRange { start, end: range.end }, None);
        }
    }

    /// Attached pointers are written with the value that they have already, so that the pieces
    /// around them join into one copy.
    pub fn upload(
        &self,
        window: Window,
        range: HostRange,
        is_new: bool,
        name: Text,
        plan: &mut Plan,
    ) {
        self.split(range.intersection(window.range), |piece, pointer| {
            let source = pointer.map_or(Source::Host(piece.start), Source::Pointer);
            if window.range.contains(piece) {
                plan.uploads.push(window.upload(source, piece, is_new, name));
            }
        });
    }

    pub fn download(&self, window: Window, range: HostRange, name: Text, plan: &mut Plan) {
        self.split(range.intersection(window.range), |piece, pointer| {
            if pointer.is_none() {
                let transfer = window.transfer(piece.start, piece, name);
                plan.downloads.push(Transfer { slack: usize::MAX, ..transfer });
            }
        });
    }
}
