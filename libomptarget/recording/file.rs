//! Writes a recording, and reads one that may be anything else.

use std::io::{self, Write};

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::{Data, Description, Recording};

const MAGIC: &[u8; 8] = b"FERRYREC";
const VERSION: u32 = 1;
pub(crate) const HEAD_BYTES: usize = 20;
const SUM_BYTES: usize = 8;

/// No process has an address beyond this.
const ADDRESS_LIMIT: u64 = 1 << 57;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("is not a recording")]
    Foreign,
    #[error("has version {0} of the format, and this Ferry reads version {VERSION}")]
    Version(u32),
    #[error("is cut short")]
    CutShort,
    #[error("is damaged")]
    Damaged,
}

impl<'a> Recording<'a> {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let description = postcard::to_allocvec(&self.description)
            .map_err(|it| io::Error::other(it.to_string()))?;
        let mut parts = vec![&description[..], self.image];
        for (data, contents) in self.description.data.iter().zip(&self.contents) {
            parts.extend(&contents[..1 + usize::from(data.has_changed)]);
        }
        let length = HEAD_BYTES + parts.iter().map(|it| it.len()).sum::<usize>() + SUM_BYTES;
        let head = [&MAGIC[..], &VERSION.to_le_bytes(), &(length as u64).to_le_bytes()].concat();
        let mut sum = Xxh3Default::new();
        for part in [&head[..]].into_iter().chain(parts) {
            sum.update(part);
            out.write_all(part)?;
        }
        out.write_all(&sum.digest().to_le_bytes())
    }

    pub fn read(file: &'a [u8]) -> Result<Self, Flaw> {
        if !MAGIC.starts_with(&file[..file.len().min(MAGIC.len())]) {
            return Err(Flaw::Foreign);
        }
        let number = |rest: &'a [u8]| {
            let (version, rest) = rest.split_first_chunk()?;
            Some((u32::from_le_bytes(*version), u64::from_le_bytes(*rest.first_chunk()?)))
        };
        let (version, length) = file.get(MAGIC.len()..).and_then(number).ok_or(Flaw::CutShort)?;
        if version != VERSION {
            return Err(Flaw::Version(version));
        }
        if (file.len() as u64) < length {
            return Err(Flaw::CutShort);
        }
        let (summed, sum) = file.split_last_chunk().ok_or(Flaw::CutShort)?;
        let is_whole = file.len() as u64 == length && xxh3_64(summed) == u64::from_le_bytes(*sum);
        summed.get(HEAD_BYTES..).filter(|_| is_whole).and_then(Self::of_body).ok_or(Flaw::Damaged)
    }

    fn of_body(body: &'a [u8]) -> Option<Self> {
        let (description, mut rest): (Description, _) = postcard::take_from_bytes(body).ok()?;
        let mut take = |bytes: u64| rest.split_off(..usize::try_from(bytes).ok()?);
        let image = take(description.image_bytes)?;
        let mut contents_of = |data: &Data| {
            let before = take(data.bytes)?;
            Some([before, if data.has_changed { take(data.bytes)? } else { before }])
        };
        let contents = description.data.iter().map(&mut contents_of).collect::<Option<_>>()?;
        let is_sound = |data: &Data| {
            let on_host = data.global.as_ref().map_or(0, |it| it.host_address);
            data.bytes > 0 && data.address.max(on_host) < ADDRESS_LIMIT
        };
        let is_valid = rest.is_empty()
            && description.data.iter().all(is_sound)
            && description.data.is_sorted_by(|first, next| first.end() <= next.address);
        is_valid.then_some(Self { description, image, contents })
    }
}
