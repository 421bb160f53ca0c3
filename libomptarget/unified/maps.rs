//! The kernel's list of the process's mappings.

use std::ops::Range;

pub struct Mapping {
    pub range: Range<usize>,
    /// As `mprotect` takes it.
    pub access: i32,
    /// A file's, one in brackets, or none.
    pub name: String,
}

fn parse(line: &str) -> Option<Mapping> {
    let mut fields = line.splitn(6, ' ');
    let (start, end) = fields.next()?.split_once('-')?;
    let [start, end] = [start, end].map(|digits| usize::from_str_radix(digits, 16).ok());
    let bits = fields.next()?.bytes().zip([libc::PROT_READ, libc::PROT_WRITE, libc::PROT_EXEC]);
    let access = bits.filter(|&(letter, _)| letter != b'-').map(|it| it.1).sum();
    Some(Mapping { range: start?..end?, access, name: fields.nth(3).unwrap_or("").trim().into() })
}

pub fn all() -> Vec<Mapping> {
    let text = std::fs::read("/proc/self/maps").unwrap_or_default();
    String::from_utf8_lossy(&text).lines().filter_map(parse).collect()
}

pub fn at(address: usize) -> Option<Mapping> {
    all().into_iter().find(|mapping| mapping.range.contains(&address))
}
