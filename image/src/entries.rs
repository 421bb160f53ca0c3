//! The table in which the compiler lists a program's kernels and `declare target` variables.

use crate::field;

/// clang 19 writes `{address, name, bytes, flags: u32, data: u32}`.
const PLAIN_BYTES: usize = 32;

/// Later ones write `{0, version: u16, language: u16, flags: u32, address, name, bytes, data, _}`.
const VERSIONED_BYTES: usize = 56;

pub const OPENMP: u16 = 1;
/// The language of a [`TableEntry::HostSymbol`], so that other runtimes pass over it.
pub const FERRY: u16 = 0xfe00;
const INDIRECT: u32 = 0x8;
const REQUIRES: u32 = 0x10;
pub const VIRTUAL_TABLE: u32 = 0x20;

/// A bit of [`TableEntry::Requires`].
pub const UNIFIED_SHARED_MEMORY: u64 = 0x8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableEntry {
    /// The clauses of a `requires` directive.
    Requires(u64),
    /// Both are addresses on the host.
    Symbol { address: u64, name: u64, kind: SymbolKind },
    /// One of the host's own functions or variables, which kernels use by calling the host.
    HostSymbol { address: u64, name: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Kernel,
    Global {
        bytes: u64,
    },
    /// A `declare target indirect` function, whose size is zero, or a class's table of virtual
    /// functions. The name is of a global that holds its address.
    Indirect {
        bytes: u64,
    },
}

/// OpenMP's entries. The table may mix both layouts, and hold other languages' too.
pub fn table_entries(mut table: &[u8]) -> impl Iterator<Item = TableEntry> {
    std::iter::from_fn(move || take_entry(&mut table)).flatten()
}

fn take_entry(table: &mut &[u8]) -> Option<Option<TableEntry>> {
    let entry = *table;
    let word = |offset| field(entry, offset).map(u64::from_le_bytes);
    let half = |offset| field(entry, offset).map(u32::from_le_bytes);
    // A versioned entry starts with zero, and so does a plain one for `requires`.
    let is_plain =
        word(0)? != 0 || half(24)? == REQUIRES && word(16)? == 0 || entry.len() < VERSIONED_BYTES;
    if is_plain {
        table.split_off(..PLAIN_BYTES)?;
        return Some(interpret(half(24)?, [word(0)?, word(8)?, word(16)?, half(28)?.into()]));
    }
    table.split_off(..VERSIONED_BYTES)?;
    Some(match field(entry, 10).map(u16::from_le_bytes)? {
        OPENMP => interpret(half(12)?, [word(16)?, word(24)?, word(32)?, word(40)?]),
        FERRY => Some(TableEntry::HostSymbol { address: word(16)?, name: word(24)? }),
        _ => None,
    })
}

fn interpret(flags: u32, [address, name, bytes, data]: [u64; 4]) -> Option<TableEntry> {
    let kind = match bytes {
        _ if flags & REQUIRES != 0 => return Some(TableEntry::Requires(data)),
        _ if address == 0 || name == 0 => return None,
        0 => SymbolKind::Kernel,
        _ if flags & INDIRECT != 0 => SymbolKind::Indirect { bytes: 0 },
        _ if flags & VIRTUAL_TABLE != 0 => SymbolKind::Indirect { bytes },
        _ => SymbolKind::Global { bytes },
    };
    Some(TableEntry::Symbol { address, name, kind })
}

/// The function and the line that the compiler writes into a kernel's name, even without `-g`:
/// `__omp_offloading_DEVICE_INODE_FUNCTION_lLINE`.
pub fn kernel_origin(name: &str) -> Option<(&str, u32)> {
    let rest = name.strip_prefix("__omp_offloading_")?.splitn(3, '_').nth(2)?;
    let (function, line) = rest.rsplit_once("_l")?;
    Some((function, line.split('_').next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_layouts_are_read_and_other_languages_are_passed_over() {
        let head = |language: u64, flags: u32| 1 | language << 16 | u64::from(flags) << 32;
        let words = [
            &[0, 7, 0, UNIFIED_SHARED_MEMORY << 32 | u64::from(REQUIRES)][..],
            &[0, head(2, 0), 10, 11, 0, 0, 0],
            &[0, head(1, INDIRECT), 20, 21, 8, 0, 0],
            &[0, head(1, VIRTUAL_TABLE), 24, 25, 40, 0, 0],
            &[30, 31, 400, 0],
            &[0, head(1, 0), 40, 41, 0, 0, 0],
            &[50, 51],
        ];
        let table: Vec<u8> = words.concat().into_iter().flat_map(u64::to_le_bytes).collect();
        let symbol = |address, kind| TableEntry::Symbol { address, name: address + 1, kind };
        let expected = [
            TableEntry::Requires(UNIFIED_SHARED_MEMORY),
            symbol(20, SymbolKind::Indirect { bytes: 0 }),
            symbol(24, SymbolKind::Indirect { bytes: 40 }),
            symbol(30, SymbolKind::Global { bytes: 400 }),
            symbol(40, SymbolKind::Kernel),
        ];
        assert_eq!(Vec::from_iter(table_entries(&table)), expected);
    }
}
