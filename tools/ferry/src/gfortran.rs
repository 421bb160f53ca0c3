//! What an `mpifort` or a makefile that was made for gfortran passes to flang.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;

use crate::installation::{Installation, flag};

/// flang refuses these. None changes a result: it already allows what the first three do.
const UNKNOWN_TO_FLANG: [&str; 6] = [
    "-fallow-argument-mismatch",
    "-fallow-invalid-boz",
    "-ffree-line-length-",
    "-fdebug-prefix-map=",
    "-ffile-prefix-map=",
    "-fstack-protector",
];

pub fn fit_to_flang(mut arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    arguments.retain(|word| {
        !UNKNOWN_TO_FLANG.iter().any(|it| word.as_bytes().starts_with(it.as_bytes()))
    });
    let is_of_open_mpi = |word: &OsString| {
        let folder = word.as_bytes().strip_prefix(b"-I").map(OsStr::from_bytes);
        folder.is_some_and(|it| Path::new(it).join("mpif-sizeof.h").exists())
    };
    if let Some(place) = arguments.iter().position(is_of_open_mpi) {
        arguments.insert(place, flag("-I", &Installation::find()?.lib().join("ferry/openmpi")));
    }
    Ok(arguments)
}
