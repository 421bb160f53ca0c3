//! What a new block holds until something writes it.

use ferry_engine::{Command, Engine, HostAccess};
use ferry_mapping::{Source, Transfer};
use ferry_plugin_api::{DeviceAddress, Place, UNWRITTEN};
use ferry_terms::error::Result;

use super::block::Tracked;
use super::guards::{self, GUARD};

/// The rest of a larger block is copied from its start, on the device.
const MOST_SENT_BYTES: usize = 64 << 10;

pub fn at(address: DeviceAddress) -> u8 {
    UNWRITTEN[address.0 as usize % UNWRITTEN.len()]
}

fn word_from(address: DeviceAddress) -> [u8; UNWRITTEN.len()] {
    std::array::from_fn(|offset| at(address + offset))
}

/// How many of `bytes`, which were at `address`, have the pattern before one does not.
pub fn run_length(address: DeviceAddress, bytes: &[u8]) -> usize {
    let word = word_from(address);
    let whole = bytes.as_chunks().0.iter().take_while(|it| **it == word).count() * word.len();
    whole + bytes[whole..].iter().zip(word).take_while(|(byte, wanted)| *byte == wanted).count()
}

/// Fills the blocks and their guards, with one wait for all.
pub fn fill(device: &Engine, blocks: &[&Tracked]) -> Result<()> {
    let (mut sent, mut parts, mut commands) = (Vec::new(), Vec::new(), Vec::new());
    for block in blocks {
        let ([(start, guard_bytes), (end, _)], first) = (guards::ranges(block), sent.len());
        let mut filled = block.range.len().min(MOST_SENT_BYTES);
        sent.resize(first + guard_bytes, GUARD);
        sent.extend_from_slice(
            &word_from(block.device).repeat(filled.div_ceil(UNWRITTEN.len()))[..filled],
        );
        match filled == block.range.len() {
            true => sent.resize(sent.len() + guard_bytes, GUARD),
            false => commands.push(Command::Fill { start: end, value: GUARD, bytes: guard_bytes }),
        }
        parts.push((first, start, sent.len() - first));
        while filled < block.range.len() {
            let bytes = filled.min(block.range.len() - filled);
            let [to, from] = [block.device + filled, block.device].map(Place::Device);
            commands.push(Command::Copy { to, from, bytes });
            filled += bytes;
        }
    }
    let transfer = |(first, start, bytes)| {
        Transfer::plain(Source::Host(sent.as_ptr() as usize + first), start, bytes)
    };
    let mut uploads = Vec::from_iter(parts.into_iter().map(transfer));
    let upload = Command::Upload(&mut uploads, HostAccess::UntilWait);
    // SAFETY: a tracked block that is no global has both guards, and `sent` outlives the wait.
    unsafe { device.run([upload].into_iter().chain(commands)) }
}
