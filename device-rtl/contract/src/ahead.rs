//! What the compiler stage tells the host runtime, so that a thread can run ahead of its regions.

use crate::kernel_table;

/// A table in a GPU's image, in the form of [`kernel_table`], whose rows hold a [`Reach`]. It lists
/// the kernels that neither print nor wait for anything outside themselves.
pub const SYMBOL: &str = "__ferry_reach";
pub const VERSION: u64 = 1;
pub const ROW_BYTES: usize = 2 * size_of::<u64>();

/// These bytes come just before each host function that has the stage's checks.
pub const PREFIX: [u8; 16] = *b"ferry checks 1\0\0";

/// The memory that a kernel can use, besides the image's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// What these arguments point to. Bit 0 is for the first after the runtime's own.
    Arguments(u64),
    Anywhere,
}

impl Reach {
    pub const MOST_ARGUMENTS: usize = 63;

    pub fn to_bytes(self) -> [u8; 8] {
        match self {
            Self::Arguments(bits) => bits.to_le_bytes(),
            Self::Anywhere => [0xff; 8],
        }
    }
}

pub fn find(table: &[u8], kernel: &str) -> Option<Reach> {
    let table = Some(table).filter(|table| kernel_table::version(table) == Some(VERSION))?;
    Some(match u64::from_le_bytes(*kernel_table::row::<ROW_BYTES>(table, kernel)?.first_chunk()?) {
        u64::MAX => Reach::Anywhere,
        bits => Reach::Arguments(bits),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_read() {
        let words = [1, 0, 0xaf63_dc4c_8601_ec8c, 5].map(u64::to_le_bytes);
        assert_eq!(find(words.as_flattened(), "a"), Some(Reach::Arguments(5)));
        assert_eq!(find(words.as_flattened(), "b"), None);
    }
}
