//! The contents of bitcode, as the compiler stage tells them. It has no registers yet.

use serde::{Deserialize, Serialize};

use super::Contents;

/// Each symbol that an image defines. Those that tell of kernels have their bytes too.
#[derive(Deserialize, Serialize)]
pub struct Definitions(pub Vec<(String, Vec<u8>)>);

impl Definitions {
    pub fn encode(&self) -> Vec<u8> {
        rmp_serde::to_vec(self).expect("strings and bytes can be encoded")
    }
}

impl Contents {
    pub fn of_definitions(encoded: &[u8]) -> Result<Self, String> {
        let Definitions(all) = rmp_serde::from_slice(encoded).map_err(|cause| cause.to_string())?;
        let mut contents = Self::default();
        all.into_iter().for_each(|(name, bytes)| contents.define(&name, || Some(bytes)));
        Ok(contents)
    }
}
