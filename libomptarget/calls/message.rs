//! The parts of a message, and of its reply.

use ferry_contract::channel::UNIT_BYTES;
use ferry_kernel_output::Arguments;
use ferry_terms::error::{Error, Result};

/// The units that have not been read.
pub struct Units<'a>(pub &'a [u64]);

#[derive(Default)]
pub struct Reply {
    pub value: i64,
    pub address: u64,
    pub bytes: Vec<u8>,
}

impl Reply {
    pub fn of(value: impl Into<i64>) -> Self {
        Self { value: value.into(), ..Self::default() }
    }
}

pub fn damaged() -> Error {
    Error::new("a kernel's call of the host is damaged").note(
        "A stray store may have hit it, or another thread changed a string while it was printed.",
    )
}

impl Units<'_> {
    pub fn unit(&mut self) -> Result<u64> {
        self.0.split_off_first().copied().ok_or_else(damaged)
    }

    pub fn one_of<T: Copy>(&mut self, list: &[T]) -> Result<(usize, T)> {
        let index = self.unit()? as usize;
        Ok((index, *list.get(index).ok_or_else(damaged)?))
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let length = self.unit()? as usize;
        let units = self.0.split_off(..length.div_ceil(UNIT_BYTES)).ok_or_else(damaged)?;
        let mut bytes = Vec::with_capacity(units.len() * UNIT_BYTES);
        units.iter().for_each(|unit| bytes.extend(&unit.to_le_bytes()[..UNIT_BYTES]));
        bytes.truncate(length);
        Ok(bytes)
    }
}

impl Arguments for Units<'_> {
    type Error = Error;

    fn int(&mut self) -> Result<i32> {
        self.unit().map(|unit| unit as i32)
    }

    fn wide(&mut self) -> Result<u64> {
        Ok(self.unit()? | self.unit()? << 32)
    }

    /// The kernel has kept to the limit.
    fn text(&mut self, _limit: usize) -> Result<Vec<u8>> {
        self.bytes()
    }
}
