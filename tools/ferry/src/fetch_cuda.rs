//! `ferry fetch-cuda`: the least of a CUDA toolkit that clang accepts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cuda_toolkit::{self, LIBDEVICE};
use crate::installation::Installation;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// A new folder, for CUDA_HOME [default: one in which Ferry finds them by itself]
    #[arg(long, value_name = "FOLDER")]
    into: Option<PathBuf>,
}

fn run(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run {name}"))?;
    ensure!(status.success(), "{name} failed");
    Ok(())
}

/// Gives the toolkit's root, and its folder of headers under that.
fn download(folder: &Path) -> Result<(PathBuf, &'static str)> {
    if let Some(conda) =
        ["micromamba", "mamba", "conda"].iter().find_map(|it| which::which(it).ok())
    {
        // CUDA 12's code runs on older drivers, and its last release knows the newest GPUs.
        let packages = ["cuda-nvcc-tools", "cuda-nvvm-tools", "cuda-cudart-dev_linux-64"];
        let options =
            "create --quiet --yes --no-deps --override-channels --channel conda-forge --prefix";
        let packages = packages.map(|name| format!("{name}=12.9"));
        run(Command::new(conda).args(options.split(' ')).arg(folder).args(packages))?;
        return Ok((folder.into(), "targets/x86_64-linux/include"));
    }
    // NVIDIA's wheels have the linker only from CUDA 13 on.
    let wheels = ["nvidia-cuda-nvcc", "nvidia-nvvm", "nvidia-cuda-runtime"];
    let wheels = wheels.map(|name| format!("{name}==13.0.*"));
    let options = "-m pip install --quiet --no-deps --target".split(' ');
    run(Command::new("python3").args(options).arg(folder).args(wheels))?;
    Ok((folder.join("nvidia/cu13"), "include"))
}

/// The tools appear by a rename, so a failure leaves nothing.
fn work_beside(destination: &Path) -> Result<tempfile::TempDir> {
    let parent = destination.parent().context("the root cannot be replaced")?;
    let made = fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent));
    made.with_context(|| format!("cannot write in {}", parent.display()))
}

pub fn fetch(arguments: Arguments) -> Result<()> {
    let places = match arguments.into {
        Some(folder) => vec![std::path::absolute(folder)?],
        None => Vec::from_iter(cuda_toolkit::own_folders(&Installation::find()?)),
    };
    if let Some(folder) = places.iter().find(|it| it.join(LIBDEVICE).exists()) {
        return Ok(output::lines([format!("CUDA's tools are already in {}", folder.display())])?);
    }
    let attempts = places.iter().map(|place| work_beside(place).map(|work| (place, work)));
    let (destination, work) =
        attempts.reduce(Result::or).context("there is no place for the tools")??;
    let (root, include) = download(&work.path().join("all")).context(
        "cannot download CUDA's tools, which takes a conda or Python's pip, and the network",
    )?;
    let kept = work.path().join("kept");
    for folder in ["bin", "include", "lib64", "nvvm/libdevice"] {
        fs::create_dir_all(kept.join(folder))?;
    }
    let files =
        ["bin/ptxas", "bin/nvlink", "bin/fatbinary", LIBDEVICE].map(|it| (root.join(it), it));
    for (from, to) in
        files.into_iter().chain([(root.join(include).join("cuda.h"), "include/cuda.h")])
    {
        fs::copy(&from, kept.join(to))
            .with_context(|| format!("cannot copy {}", from.display()))?;
    }
    fs::rename(kept, destination)
        .with_context(|| format!("cannot make {}", destination.display()))?;
    Ok(output::lines([format!(
        "CUDA's tools are in {}, under NVIDIA's licence",
        destination.display()
    )])?)
}
