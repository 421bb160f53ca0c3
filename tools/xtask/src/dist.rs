//! `make dist`: a tarball that runs on old systems, and a Debian package of the same files.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::old_system::{self, GLIBC, OldSystem};
use crate::resources::{self, CMAKE_FOLDER, DOCUMENTS, PKG_CONFIG_FILE, VERSION};
use crate::stage::COMPILERS;
use crate::{layout, libomp};

const TARGET: &str = "x86_64-unknown-linux-gnu";
const SHIPPED_CRATES: [&str; 6] = ["-p", "ferry-abi", "-p", "ferry", "-p", "ferry-compiler"];

/// The stage has been built.
pub fn build(shell: &Shell) -> Result<()> {
    OldSystem::find().context(old_system::MISSING)?;
    let (work, dist) = (layout::build().join("packing"), layout::build().join("dist"));
    shell.remove_path(&work)?;
    shell.remove_path(&dist)?;
    let name = format!("ferry-{VERSION}-x86_64-linux");
    let (stage, tree) = (layout::stage(), shell.create_dir(work.join(&name))?);
    // Not libexec: the GPU makers' tools there are not ours to hand on.
    cmd!(
        shell,
        "cp -R --no-dereference {stage}/bin {stage}/lib {stage}/include {stage}/share {tree}"
    )
    .quiet()
    .run()?;
    let mut notices = licences(shell)?;
    if tree.join("lib").join(libomp::FOLDER).exists() {
        notices += "\n==== LLVM's libomp, as conda-forge builds it, with Debian's name for it\n\n\
                    It is under the Apache License 2.0 with LLVM Exceptions, as in LICENSE.\n";
    }
    shell.write_file(tree.join(DOCUMENTS).join("THIRD-PARTY"), notices)?;
    cmd!(shell, "chmod -R u=rwX,go=rX {tree}").quiet().run()?;

    let made = shell.create_dir(work.join("made"))?;
    let tar = "--create --xz --sort=name --owner=0 --group=0 --numeric-owner".split(' ');
    cmd!(shell, "tar {tar...} --file {made}/{name}.tar.xz -C {work} {name}").quiet().run()?;
    if which::which("dpkg-deb").is_ok() {
        debian_package(shell, &tree, &work.join("debian"), &made)?;
    } else {
        eprintln!("The Debian package is left out: this machine has no dpkg-deb.");
    }
    std::fs::rename(made, &dist)?;
    shell.remove_path(work)?;
    shell.read_dir(dist)?.iter().for_each(|file| println!("{}", file.display()));
    Ok(())
}

/// The notices of the crates that are linked in, which their licences ask to be passed on.
fn licences(shell: &Shell) -> Result<String> {
    let options = "--locked --edges normal,no-proc-macro --prefix none --format {p}".split(' ');
    let linked = cmd!(shell, "cargo tree {options...} {SHIPPED_CRATES...}").read()?;
    let linked: BTreeSet<_> = linked.lines().collect();
    let listing = "metadata --locked --format-version 1 --filter-platform".split(' ');
    let metadata: serde_json::Value =
        serde_json::from_str(&cmd!(shell, "cargo {listing...} {TARGET}").read()?)?;

    let mut text = String::from("Ferry's binaries contain Rust's library and these crates.\n");
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let title = format!("{} v{}", field("name"), field("version"));
        // The workspace's own crates are listed with their paths, so they never match.
        if !linked.contains(&*title) {
            continue;
        }
        write!(text, "\n==== {title} ({})\n", field("license"))?;
        for file in shell.read_dir(Path::new(field("manifest_path")).with_file_name(""))? {
            let name = file.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            if file.is_file() && ["LICEN", "COPY", "NOTICE"].iter().any(|it| name.starts_with(it)) {
                write!(text, "\n{}", String::from_utf8_lossy(&shell.read_binary_file(file)?))?;
            }
        }
    }
    Ok(text)
}

/// The tree goes in /usr/lib/ferry, where the dynamic linker does not look. So programs that use
/// LLVM's runtime keep it, and no file has the name of one of LLVM's.
fn debian_package(shell: &Shell, tree: &Path, root: &Path, destination: &Path) -> Result<()> {
    let usr = root.join("usr");
    let home = shell.create_dir(usr.join("lib"))?.join("ferry");
    std::fs::rename(tree, &home)?;
    std::fs::rename(home.join("share"), usr.join("share"))?;
    // Debian's zsh looks elsewhere than others do.
    let zsh = usr.join("share/zsh");
    std::fs::rename(zsh.join("site-functions"), zsh.join("vendor-completions"))?;
    for name in COMPILERS.into_iter().chain(["ferry"]) {
        symlink("../lib/ferry/bin/ferry", shell.create_dir(usr.join("bin"))?.join(name))?;
    }
    shell.create_dir(usr.join("lib/cmake"))?;
    symlink(Path::new("../ferry").join(CMAKE_FOLDER), usr.join(CMAKE_FOLDER))?;
    resources::write_pkg_config(shell, &usr.join(PKG_CONFIG_FILE), "../ferry")?;

    let usage = cmd!(shell, "du --summarize --apparent-size --block-size=1024 {usr}").read()?;
    let kibibytes = usage.split_whitespace().next().unwrap_or_default();
    let control = format!(
        "Package: ferry
Version: {VERSION}
Architecture: amd64
Maintainer: The Ferry project
Section: devel
Priority: optional
Installed-Size: {kibibytes}
Depends: libc6 (>= {GLIBC}), libgcc-s1 | libgcc1, \
         libomp5-19 | libomp5-20 | libomp5-21 | libomp5-22 | libomp5 (>= 1:19)
Recommends: clang-22, clang-tools-22, libomp-22-dev, lld-22, llvm-22
Suggests: flang-22
Description: OpenMP offload runtime for clang and flang
 Ferry runs the target regions of OpenMP programs on GPUs, in place of LLVM's
 libomptarget and device runtime. It is installed beside those, and a program
 uses it only if it is built with `ferry cc` or started with `ferry run`.
"
    );
    shell.write_file(root.join("DEBIAN/control"), control)?;
    cmd!(shell, "chmod -R u=rwX,go=rX,a-s {root}").quiet().run()?;
    cmd!(shell, "dpkg-deb --root-owner-group -Zxz --build {root} {destination}").read()?;
    Ok(())
}
