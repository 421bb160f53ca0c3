//! Options that add code which only the host can run: sanitizers, coverage, profilers and hardening.

use std::ffi::OsString;

use anyhow::Result;

use crate::flags::Flags;
use crate::installation::Installation;
use crate::stand_ins;
use crate::targets::{BuildTarget, host_triple};

const SANITIZER: &str = "-fsanitize";
const FOR_THE_HOST: [&str; 11] = [
    "--coverage",
    "-coverage",
    "-fcf-protection",
    "-fcoverage-mapping",
    "-fcoverage-mcdc",
    "-finstrument-function",
    "-fprofile-arcs",
    "-fprofile-generate",
    "-fprofile-instr-generate",
    "-ftest-coverage",
    "-pg",
];

/// A GPU's code gets none of them. The host devices' code keeps the sanitizers.
pub fn fit_to_devices(
    arguments: Vec<OsString>,
    targets: &[BuildTarget],
    flags: &mut Flags,
) -> Result<Vec<OsString>> {
    let begins =
        |word: &OsString, start: &str| word.as_encoded_bytes().starts_with(start.as_bytes());
    if targets.contains(&BuildTarget::Host) && arguments.iter().any(|it| begins(it, SANITIZER)) {
        let linker = Installation::find()?.lib().join(stand_ins::HOST_DEVICE_LINKER);
        flags.tell_linkers_clang(&host_triple(), "--ld-path=", &linker);
    }
    let is_only_for_host = targets == [BuildTarget::Host];
    let mut fitted: Vec<OsString> = Vec::new();
    for word in arguments {
        let is_placed = fitted.last().is_some_and(|last| begins(last, "-X") || last == "-mllvm");
        let sanitizes = begins(&word, SANITIZER) && !is_only_for_host;
        if !is_placed && (sanitizes || FOR_THE_HOST.iter().any(|name| begins(&word, name))) {
            fitted.push("-Xarch_host".into());
        }
        fitted.push(word);
    }
    Ok(fitted)
}
