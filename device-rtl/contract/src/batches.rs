//! How many iterations of its loop each thread of a kernel can run at once.
//!
//! It is a table in the form of [`kernel_table`], whose rows hold a `u32`.

use crate::kernel_table;

pub const SYMBOL: &str = "__ferry_batches";
pub const VERSION: u64 = 1;
const ROW_BYTES: usize = size_of::<u64>() + size_of::<u32>();

pub fn find(table: &[u8], kernel: &str) -> Option<u32> {
    let table = Some(table).filter(|table| kernel_table::version(table) == Some(VERSION))?;
    kernel_table::row::<ROW_BYTES>(table, kernel)?.first_chunk().copied().map(u32::from_le_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_read() {
        let words = [1, 0, 0, 0x8601_ec8c, 0xaf63_dc4c, 4].map(u32::to_le_bytes);
        assert_eq!(find(words.as_flattened(), "a"), Some(4));
        assert_eq!(find(words.as_flattened(), "b"), None);
    }
}
