//! Makes a shared object for the CPU out of a GPU's bitcode.

use ferry_jit::CompilerStage;
use ferry_plugin_api::{JitOptions, Result};

use crate::architecture::Architecture;

/// Variadic functions get the buffer of arguments that the GPU's `va_list` points into.
const LOWER_VARIADICS: &str = "-expand-variadics-override=lowering";

/// Reports walk the frame pointers, and name the line of each call, so none may be merged. And LLVM
/// would end a function that keeps all registers with a `vzeroupper`, which clears half of them.
const COMPILE: [&str; 9] = [
    "-O1",
    "-mtriple=x86_64-unknown-linux-gnu",
    "-filetype=obj",
    "-relocation-model=pic",
    "-frame-pointer=all",
    "-disable-tail-calls",
    "-enable-tail-merge=false",
    "-mattr=-vzeroupper",
    "-disable-verify",
];

const WITH_AVX: &str = "-mcpu=x86-64-v3";

/// The image's references to itself must not bind to the host program's symbols of the same name.
const LINK: [&str; 7] =
    ["-shared", "-Bsymbolic", "--eh-frame-hdr", "--threads=1", "/dev/stdin", "-o", "-"];

/// `llc`'s option for this machine's instruction set.
#[cfg(target_arch = "x86_64")]
pub fn processor() -> Result<&'static str> {
    let fuses = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    Ok(if fuses { WITH_AVX } else { "-mcpu=x86-64-v2" })
}

#[cfg(not(target_arch = "x86_64"))]
pub fn processor() -> Result<&'static str> {
    use ferry_plugin_api::{Error, ErrorKind};
    Err(Error::new(ErrorKind::Unavailable, "the simulator runs only on x86-64"))
}

pub fn shared_object(
    architecture: &Architecture,
    options: &JitOptions,
    bitcode: &[u8],
    is_watched: bool,
) -> Result<Vec<u8>> {
    let (processor, stage) = (processor()?, CompilerStage::find(options)?);
    let variants = [(processor == WITH_AVX, "-avx"), (is_watched, "-watched")];
    let passes = variants
        .iter()
        .filter(|it| it.0)
        .fold(architecture.passes.to_owned(), |all, it| all + it.1);
    let transform = [architecture.options, &[LOWER_VARIADICS]].concat();
    let compile = [&COMPILE[..], &[processor]].concat();
    // The stage has the simulator's layouts built in, so a new one of either makes a new key.
    let recipe = format!("{passes} {transform:?} {compile:?} {LINK:?} {}", stage.version_stamp());
    let inputs = [recipe.as_bytes(), bitcode];
    ferry_jit::compile(options, ["opt", "llc", "ld.lld"], &inputs, |[opt, llc, lld]| {
        let for_cpu = stage.run(opt, &passes, &transform, bitcode)?;
        let failure = "the simulator cannot compile the image for this processor";
        lld.run(&LINK, &llc.run(&compile, &for_cpu, failure)?, failure)
    })
}
