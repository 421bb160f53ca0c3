//! What is read of the blocks that a kernel has used: the guards of each, and a sample of its data.

use ferry_mapping::Transfer;
use ferry_plugin_api::DeviceAddress;

use super::block::{Tracked, downloads};
use super::{Key, guards, results};

pub struct Examination {
    /// With the size of each of its guards, and of its sample.
    blocks: Vec<(Key, usize, usize)>,
    bytes: Vec<u8>,
    /// They fill `bytes`.
    pub downloads: Vec<Transfer<usize>>,
}

pub struct Examined<'a> {
    pub key: Key,
    pub guards: [&'a [u8]; 2],
    pub sample: &'a [u8],
}

impl Examination {
    pub(super) fn of<'a>(all: impl Iterator<Item = (&'a Key, &'a Tracked)>) -> Self {
        let (mut blocks, mut ranges) = (Vec::new(), Vec::new());
        for (&key, block) in all {
            let ([before, after], sample) = (guards::ranges(block), results::sample(block));
            blocks.push((key, before.1, sample.iter().map(|range| range.1).sum()));
            ranges.extend(joined([&[before], &sample[..], &[after]].concat()));
        }
        let mut bytes = vec![0; ranges.iter().map(|range| range.1).sum()];
        Self { blocks, downloads: downloads(&mut bytes, &ranges), bytes }
    }

    pub(super) fn blocks(&self) -> impl Iterator<Item = Examined<'_>> {
        let mut rest = &self.bytes[..];
        self.blocks.iter().map(move |&(key, guard, sample)| {
            let take = |count| rest.split_off(..count).expect("it was read");
            let [before, sample, after] = [guard, sample, guard].map(take);
            Examined { key, guards: [before, after], sample }
        })
    }
}

fn joined(mut ranges: Vec<(DeviceAddress, usize)>) -> Vec<(DeviceAddress, usize)> {
    ranges.dedup_by(|next, kept| {
        let is_joined = kept.0 + kept.1 == next.0;
        kept.1 += if is_joined { next.1 } else { 0 };
        is_joined
    });
    ranges
}
