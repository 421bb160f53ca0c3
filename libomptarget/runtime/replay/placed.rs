//! A recording's data, on the device again.

use std::borrow::Cow;

use ferry_engine::Command;
use ferry_mapping::Lookup;
use ferry_plugin_api::{DeviceAddress, Place};
use ferry_recording::{Data, Recording};
use ferry_terms::address::HostRange;
use ferry_terms::error::{Context, Error, Result};
use ferry_terms::source::Text;

use crate::device::Device;

pub struct Placed {
    /// In the recording's order, with today's addresses.
    pub data: Vec<Data>,
    /// Where each of the image's variables was and is. In order of the first.
    moves: Vec<(std::ops::Range<u64>, u64)>,
}

impl Placed {
    /// `None` if some of the addresses are in use.
    pub fn new(device: &Device, recording: &Recording<'_>) -> Result<Option<Self>> {
        let (mut data, mut moves, mut fixed) =
            (recording.description.data.clone(), Vec::new(), Vec::new());
        for data in &mut data {
            let Some(global) = &data.global else {
                fixed.push(data.address..data.end());
                continue;
            };
            let start = global.host_address as usize;
            let block = device.table.lock().view_of(Lookup::new(
                start,
                HostRange::at(start),
                Text::default(),
            ));
            let block = block.filter(|it| it.lifetime == ferry_mapping::Lifetime::Global);
            let now = block
                .ok_or_else(|| Error::new(format!("the image lacks `{}`", global.name)))?
                .device
                .0;
            moves.push((data.address..data.end(), now));
            data.address = now;
        }
        if !device.driver().allocate_at(&fixed).context(|| "cannot put the data where it was")? {
            return Ok(None);
        }
        let placed = Self { data, moves };
        for (index, [before, _]) in recording.contents.iter().enumerate() {
            let bytes = placed.with_moved_pointers(&recording.description.data[index], before);
            let (to, from) = (DeviceAddress(placed.data[index].address), bytes.as_ptr().cast_mut());
            let copy = Command::Copy {
                to: Place::Device(to),
                from: Place::Host(from),
                bytes: bytes.len(),
            };
            // SAFETY: both sides have that many bytes.
            unsafe { device.engine.run([copy]) }?;
        }
        Ok(Some(placed))
    }

    /// Today's value of a word, which may point into a variable of the image's.
    pub fn moved(&self, word: u64) -> u64 {
        let found = self.moves.get(self.moves.partition_point(|it| it.0.end <= word));
        found.filter(|it| it.0.start <= word).map_or(word, |(was, is)| is + (word - was.start))
    }

    pub fn with_moved_pointers<'a>(&self, recorded: &Data, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let (mut moved, first) =
            (Cow::Borrowed(bytes), recorded.address.wrapping_neg() as usize % 8);
        let words =
            bytes.get(first..).filter(|_| !self.moves.is_empty()).unwrap_or_default().as_chunks().0;
        for (index, &word) in words.iter().enumerate() {
            let now = self.moved(u64::from_ne_bytes(word)).to_ne_bytes();
            if now != word {
                moved.to_mut()[first + 8 * index..][..8].copy_from_slice(&now);
            }
        }
        moved
    }

    pub fn nearest(&self, address: u64) -> Option<&Data> {
        let distance = |it: &&Data| {
            it.address.saturating_sub(address).max(address.saturating_sub(it.end() - 1))
        };
        self.data.iter().min_by_key(distance)
    }
}
