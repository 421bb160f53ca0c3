//! NVPTX bitcode to PTX, which NVIDIA's driver compiles the rest of the way.

use ferry_plugin_api::{Error, ErrorKind, JitOptions, Result, Target};

use crate::{Tool, compile};

const ARGUMENTS: [&str; 2] = ["-O3", "-mtriple=nvptx64-nvidia-cuda"];

/// The PTX of CUDA 12.0, the oldest driver that Ferry runs on.
const BASELINE_PTX: &str = "-mattr=+ptx80";

pub fn to_ptx(options: &JitOptions, bitcode: &[u8], target: Target) -> Result<Vec<u8>> {
    let Target::Nvptx { capability } = target else {
        return Err(Error::new(ErrorKind::Unsupported, format!("{target} does not run PTX")));
    };
    let recipe = format!("ptx for sm_{capability} {ARGUMENTS:?} {BASELINE_PTX}");
    compile(options, ["llc"], &[recipe.as_bytes(), bitcode], |[llc]| {
        let capability = nearest_known(llc, capability)?;
        let processor = format!("-mcpu=sm_{capability}");
        let mut arguments = [&ARGUMENTS[..], &[&processor]].concat();
        // For a later GPU, llc picks the PTX that introduced it, which its driver must know.
        if capability <= 90 && capability != 88 {
            arguments.push(BASELINE_PTX);
        }
        let failure =
            format!("the bitcode image is damaged, or needs more than sm_{capability} has");
        llc.run(&arguments, bitcode, &failure)
    })
}

/// PTX runs on every later GPU, so one that is newer than LLVM gets the newest that LLVM knows.
fn nearest_known(llc: &Tool, capability: u32) -> Result<u32> {
    let help = llc.output([ARGUMENTS[1], "-mcpu=help"], &[])?.stderr;
    String::from_utf8_lossy(&help)
        .lines()
        .filter_map(|line| line.split_whitespace().next()?.strip_prefix("sm_")?.parse().ok())
        .filter(|&known| known <= capability)
        .max()
        .ok_or_else(|| {
            let message = format!("the installed llc cannot compile for sm_{capability}");
            Error::new(ErrorKind::Unavailable, message)
        })
}
