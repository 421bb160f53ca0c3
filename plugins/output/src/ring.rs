//! Reads the records that an image's kernels leave in its ring.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use ferry_contract::output::Ring;
use ferry_plugin_api::{Error, Result};
use parking_lot::Mutex;

use crate::format::{Arguments, format};

/// What one image's kernels print.
pub struct Output {
    ring: &'static Ring,
    reader: Mutex<()>,
}

impl Output {
    pub const BYTES: usize = size_of::<Ring>();

    /// # Safety
    /// `memory` has [`Output::BYTES`], is aligned to 8, and outlasts the result. Nothing but the
    /// image's kernels touches it, and none of them has started.
    pub unsafe fn new(memory: *mut u8) -> Self {
        // SAFETY: as the caller says, and zeros are a ring.
        let ring = unsafe {
            memory.write_bytes(0, Self::BYTES);
            &*memory.cast::<Ring>()
        };
        Self { ring, reader: Mutex::new(()) }
    }

    /// Prints what is complete, also while kernels run. Fails once one of them has stopped itself.
    pub fn drain(&self) -> Result<()> {
        // Read first, so that the record which gives the cause is among those that are printed.
        let has_stopped = self.ring.has_stopped.load(Acquire) != 0;
        let _reader = self.reader.lock();
        let text = self.take_text();
        if !text.is_empty() {
            crate::write(&text);
            crate::flush();
        }
        if self.ring.has_overflowed.load(Relaxed) != 0 {
            self.ring.has_overflowed.store(0, Relaxed);
            log::warn!("some output is lost: kernels printed more than 1 MiB before it was read");
        }
        if has_stopped {
            return Err(Error::stopped());
        }
        Ok(())
    }

    fn take_text(&self) -> Vec<u8> {
        let mut text = Vec::new();
        let first = self.ring.consumed.load(Relaxed);
        let mut position = first;
        while position - first < Ring::WORDS as u64 {
            let length = self.ring.word(position).load(Acquire).min(Ring::WORDS as u64);
            if length == 0 {
                break;
            }
            let take = |position| {
                let word = self.ring.word(position).load(Relaxed);
                self.ring.word(position).store(0, Relaxed);
                word
            };
            let words: Vec<u64> = (position..position + length).map(take).collect();
            let mut record = Record(&words[1..]);
            // A kernel's stray store may have spoilt it.
            let line = record.text(usize::MAX).and_then(|spec| format(&spec, &mut record));
            text.extend(line.unwrap_or_else(|CutShort| b"(damaged output)\n".to_vec()));
            position += length;
        }
        if position != first {
            self.ring.consumed.store(position, Release);
        }
        text
    }
}

struct Record<'a>(&'a [u64]);

struct CutShort;

impl Arguments for Record<'_> {
    type Error = CutShort;

    fn int(&mut self) -> std::result::Result<i32, CutShort> {
        self.wide().map(|word| word as i32)
    }

    fn wide(&mut self) -> std::result::Result<u64, CutShort> {
        self.0.split_off_first().copied().ok_or(CutShort)
    }

    fn text(&mut self, limit: usize) -> std::result::Result<Vec<u8>, CutShort> {
        let bytes = self.wide()? as usize;
        let words = self.0.split_off(..bytes.div_ceil(size_of::<u64>())).ok_or(CutShort)?;
        Ok(words.iter().flat_map(|word| word.to_le_bytes()).take(bytes.min(limit)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT: u64 = u64::from_le_bytes(*b"%s=%d;\0\0");
    const RECORD: [u64; 6] = [6, 6, FORMAT, 1, b'x' as u64, -7_i64 as u64];

    fn with_output(test: impl FnOnce(&Output)) {
        let mut memory = vec![u64::MAX; Output::BYTES / size_of::<u64>()];
        // SAFETY: the memory is that large, and outlasts the test.
        test(&unsafe { Output::new(memory.as_mut_ptr().cast()) });
    }

    fn put(output: &Output, position: u64, words: &[u64]) {
        for (position, &word) in (position..).zip(words) {
            output.ring.word(position).store(word, Relaxed);
        }
    }

    #[test]
    fn a_record_may_wrap_and_waits_for_the_one_before() {
        with_output(|output| {
            let start = Ring::WORDS as u64 - 8;
            output.ring.consumed.store(start, Relaxed);
            put(output, start + 6, &RECORD);
            assert_eq!(output.take_text(), b"");
            put(output, start, &RECORD);
            assert_eq!(output.take_text(), b"x=-7;x=-7;");
            assert_eq!(output.ring.consumed.load(Relaxed), start + 12);
            assert!(output.ring.words.iter().all(|word| word.load(Relaxed) == 0));
        });
    }

    #[test]
    fn a_spoilt_record_is_passed_over() {
        with_output(|output| {
            put(output, 0, &[&[3, u64::MAX, FORMAT][..], &RECORD].concat());
            assert_eq!(output.take_text(), b"(damaged output)\nx=-7;");
        });
    }

    #[test]
    fn a_stop_is_a_fault() {
        with_output(|output| {
            assert!(output.drain().is_ok());
            output.ring.has_stopped.store(1, Relaxed);
            assert_eq!(output.drain().unwrap_err().kind, ferry_plugin_api::ErrorKind::Fault);
        });
    }
}
