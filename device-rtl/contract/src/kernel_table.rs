//! The [`KernelConfiguration`]s of an image's kernels in one variable, which the compiler stage
//! writes in place of one for each. A kernel that has its own is not listed.
//!
//! It is a row that holds [`VERSION`], and then a row for each kernel in the order of their keys.
//! A row is a key and a configuration, and all numbers are little-endian.

use crate::KernelConfiguration;

pub const SYMBOL: &str = "__ferry_kernels";
pub const VERSION: u64 = 1;

pub const CONFIGURATION_BYTES: usize = size_of::<KernelConfiguration>();
pub const ROW_BYTES: usize = size_of::<u64>() + CONFIGURATION_BYTES;

/// FNV-1a.
pub fn key(kernel: &[u8]) -> u64 {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    kernel.iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

pub fn version(table: &[u8]) -> Option<u64> {
    table.first_chunk().copied().map(u64::from_le_bytes)
}

/// What follows the kernel's key in a table of this form whose rows have `N` bytes.
pub(crate) fn row<'a, const N: usize>(table: &'a [u8], kernel: &str) -> Option<&'a [u8]> {
    let rows = table.as_chunks::<N>().0.get(1..)?;
    let index = rows.binary_search_by_key(&Some(key(kernel.as_bytes())), |row| version(row));
    Some(&rows[index.ok()?][size_of::<u64>()..])
}

pub fn find(table: &[u8], kernel: &str) -> Option<KernelConfiguration> {
    let row = row::<ROW_BYTES>(table, kernel).filter(|_| version(table) == Some(VERSION));
    KernelConfiguration::read(row?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_read() {
        let mut table = [0; 2 * ROW_BYTES];
        table[0] = 1;
        table[36..44].copy_from_slice(&0xaf63_dc4c_8601_ec8c_u64.to_le_bytes());
        (table[46], table[52]) = (2, 128);
        let found = find(&table, "a").unwrap();
        assert_eq!((found.execution_mode, found.max_threads), (2, 128));
        assert!(find(&table, "b").is_none());
        table[0] = 2;
        assert!(find(&table, "a").is_none());
    }
}
