//! The contents of PTX, and of bitcode as `llvm-dis` prints it. Neither has registers yet.

use ferry_contract::KernelConfiguration;

use super::Contents;

const CONFIGURATION_BYTES: usize = size_of::<KernelConfiguration>();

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

    /// A kernel starts as `define void @NAME(`, and a variable is
    /// `@NAME = constant %Type { i8 0, i32 128, ptr @other }`.
    pub fn of_disassembly(listing: &[u8]) -> Self {
        let mut contents = Self::default();
        for line in String::from_utf8_lossy(listing).lines() {
            let Some((before, rest)) = line.split_once('@') else { continue };
            let Some((name, rest)) = take_name(rest) else { continue };
            let is_variable = before.is_empty() && !rest.starts_with(" = extern");
            if !is_variable && !before.starts_with("define ") {
                continue;
            }
            let number = |item: &str| {
                let mut words = item.trim_matches([' ', '}']).rsplit(' ');
                let value = words.next()?.parse().ok()?;
                Some((words.next()?.strip_prefix('i')?.parse().ok()?, value))
            };
            contents.define(&name, || Some(in_memory(rest.split(',').filter_map(number))));
        }
        contents
    }
}

/// Lays out integers, each given as its bits and its value, as far as a configuration goes.
fn in_memory(integers: impl Iterator<Item = (usize, i128)>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (bits, value) in integers.take(CONFIGURATION_BYTES) {
        let width = (bits / 8).clamp(1, size_of::<u64>());
        bytes.resize(bytes.len().next_multiple_of(width), 0);
        bytes.extend(&value.to_le_bytes()[..width]);
    }
    bytes
}

/// An unusual name is in quotes, with `\XX` for some bytes.
fn take_name(text: &str) -> Option<(String, &str)> {
    let Some(quoted) = text.strip_prefix('"') else {
        let (name, rest) = text.split_at(text.find([' ', '('])?);
        return Some((name.into(), rest));
    };
    let (name, rest) = quoted.split_once('"')?;
    let mut pieces = name.split('\\');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        let (code, plain) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(code, 16).ok()?);
        bytes.extend(plain.as_bytes());
    }
    Some((String::from_utf8_lossy(&bytes).into_owned(), rest))
}
