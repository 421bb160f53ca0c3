//! The file that holds one launch of a kernel, with its image and its data.
//!
//! | Bytes | Hold |
//! |---|---|
//! | 8 | `FERRYREC` |
//! | 4 | The version, little-endian as all numbers here |
//! | 8 | The length of the whole file |
//! | | The [`Description`], in postcard's encoding |
//! | | The image |
//! | | For each [`Data`], its bytes before the launch, and then those after it if they changed |
//! | 8 | The XXH3 of all that comes before |
//!
//! Any change to these types is a new version.

mod file;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::file::Flaw;

pub const EXTENSION: &str = "region";

#[derive(Debug, PartialEq)]
pub struct Recording<'a> {
    pub description: Description,
    pub image: &'a [u8],
    /// For each of the description's data: its bytes before the launch, and after it.
    pub contents: Vec<[&'a [u8]; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// `solver.c:88`, or the best that is known.
    pub place: String,
    pub device: String,
    pub kernel: String,
    /// Says in which form the compiler has the kernel take its arguments.
    pub arguments_version: u32,
    pub arguments: Vec<u64>,
    pub teams: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
    pub trip_count: u64,
    pub stack_bytes: Option<u64>,
    pub heap_bytes: Option<u64>,
    pub has_failed: bool,
    pub image_bytes: u64,
    /// In order of address, and no two overlap.
    pub data: Vec<Data>,
    pub indirect_entries: Vec<Symbol>,
}

/// A range of the device's memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Data {
    pub name: String,
    pub address: u64,
    pub bytes: u64,
    pub has_changed: bool,
    /// Only for a variable of the image's, which each load puts somewhere else.
    pub global: Option<Symbol>,
}

/// Something in the image, and its counterpart on the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    pub host_address: u64,
    pub bytes: u64,
}

impl Data {
    pub fn end(&self) -> u64 {
        self.address + self.bytes
    }
}
