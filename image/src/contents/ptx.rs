//! The contents of PTX. It has no registers yet.

use super::Contents;

impl Contents {
    /// A kernel starts as `.weak .entry NAME(`, and a variable is
    /// `.weak .global .align 8 .u64 NAME[6] = {4295032832, 128, generic(other)};`.
    pub fn of_ptx(ptx: &[u8]) -> Self {
        let mut contents = Self::default();
        for line in String::from_utf8_lossy(ptx).lines() {
            let (declaration, values) = line.split_once(" = ").unwrap_or((line, ""));
            if !line.starts_with(".visible ") && !line.starts_with(".weak ") {
                continue;
            }
            let mut words = declaration.split(['(', '[', ';']).next().unwrap_or("").rsplit(' ');
            let (Some(name), Some(kind)) = (words.next(), words.next()) else { continue };
            contents.define(name, || {
                let bits = kind.get(2..)?.parse().ok()?;
                let values = values.split(',').map(|it| it.trim_matches([' ', '{', '}', ';']));
                Some(in_memory(values.map_while(|value| Some((bits, value.parse().ok()?)))))
            });
        }
        contents
    }
}

/// Lays out integers, each given as its bits and its value.
fn in_memory(integers: impl Iterator<Item = (usize, i128)>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (bits, value) in integers {
        let width = (bits / 8).clamp(1, size_of::<u64>());
        bytes.resize(bytes.len().next_multiple_of(width), 0);
        bytes.extend(&value.to_le_bytes()[..width]);
    }
    bytes
}
