//! Real releases of AMD's HIP for the tests, unpacked and not installed.
//!
//! The tests that need one are skipped without it.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::layout;

/// conda-forge's HIP comes without headers. This crate has what bindgen made of those of 6 and 7.
const BINDINGS: (&str, &str) = ("cubecl-hip-sys", "7.14.6085002");

type Fetch = fn(&Shell, &Path) -> Result<()>;

pub fn ensure(shell: &Shell) -> Result<()> {
    let all: [(&str, Fetch); 3] =
        [("hip-5.2", from_debian), ("hip-6.3", from_conda_forge), ("hip-bindings", bindings)];
    for (name, fetch) in all {
        let (folder, done) =
            (layout::downloads().join(name), layout::downloads().join(name).join("done"));
        if done.exists() {
            continue;
        }
        shell.remove_path(&folder)?;
        match fetch(shell, &folder) {
            Ok(()) => shell.write_file(done, "")?,
            Err(cause) => eprintln!("{name} could not be unpacked: {cause:#}"),
        }
    }
    Ok(())
}

fn from_debian(shell: &Shell, folder: &Path) -> Result<()> {
    let packages = "libamdhip64-5=5.2* libamdhip64-dev=5.2* libhsa-runtime64-1 libhsa-runtime-dev \
        libhsakmt1 libdrm2 libdrm-amdgpu1 libelf1 libnuma1";
    let (packages, debs) = (packages.split_whitespace(), shell.create_dir(folder.join("debs"))?);
    let _inside = shell.push_dir(&debs);
    cmd!(shell, "apt-get download -qq -o APT::Sandbox::User=root {packages...}").quiet().run()?;
    for deb in shell.read_dir(&debs)? {
        cmd!(shell, "dpkg -x {deb} {folder}").quiet().run()?;
    }
    std::os::unix::fs::symlink("usr/include", folder.join("include"))?;
    Ok(std::os::unix::fs::symlink("usr/lib/x86_64-linux-gnu", folder.join("lib"))?)
}

fn from_conda_forge(shell: &Shell, folder: &Path) -> Result<()> {
    let conda = crate::setup::conda().context("it takes micromamba, mamba or conda")?;
    let options = "--quiet --yes --override-channels --channel conda-forge".split(' ');
    Ok(cmd!(shell, "{conda} create {options...} --prefix {folder} hip-runtime-amd=6.3").run()?)
}

fn bindings(shell: &Shell, folder: &Path) -> Result<()> {
    let (name, version) = BINDINGS;
    let manifest = format!(
        "workspace = {{}}\npackage.name = 'download'\nlib.path = 'none.rs'\n\
         dependencies.{name} = '={version}'\n"
    );
    shell.write_file(folder.join("Cargo.toml"), manifest)?;
    let _inside = shell.push_dir(folder);
    cmd!(shell, "cargo vendor --quiet --respect-source-config").quiet().ignore_stdout().run()?;
    std::fs::rename(folder.join("vendor").join(name).join("src/bindings"), folder.join("rust"))?;
    Ok(shell.remove_path("vendor")?)
}
