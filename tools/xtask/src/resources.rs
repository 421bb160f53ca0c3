//! The parts of the tree that are text: headers, files for build systems and shells, and the manual.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const CMAKE_FOLDER: &str = "lib/cmake/Ferry";
pub const PKG_CONFIG_FILE: &str = "lib/pkgconfig/ferry.pc";
pub const DOCUMENTS: &str = "share/doc/ferry";

/// Each shell, and where under a prefix it looks.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/ferry"),
    ("fish", "share/fish/vendor_completions.d/ferry.fish"),
    ("zsh", "share/zsh/site-functions/_ferry"),
];

/// `tree` already has its `bin/ferry`.
pub fn add_to(shell: &Shell, tree: &Path) -> Result<()> {
    let (cmake, documents) = (tree.join(CMAKE_FOLDER), tree.join(DOCUMENTS));
    copy_files(shell, "include", &tree.join("include"))?;
    copy_files(shell, "docs", &documents.join("docs"))?;
    copy_files(shell, "examples", &documents.join("examples"))?;
    for file in ["CHANGELOG.md", "LICENSE", "README.md"] {
        shell.copy_file(file, &documents)?;
    }

    shell.copy_file("cmake/FerryConfig.cmake", shell.create_dir(&cmake)?)?;
    let version_file = shell.read_file("cmake/FerryConfigVersion.cmake.in")?;
    let version_file = version_file.replace("@VERSION@", VERSION);
    shell.write_file(cmake.join("FerryConfigVersion.cmake"), version_file)?;
    write_pkg_config(shell, &tree.join(PKG_CONFIG_FILE), "../..")?;

    for (name, file) in COMPLETIONS {
        let script = cmd!(shell, "{tree}/bin/ferry completions {name}").read()?;
        shell.write_file(tree.join(file), script + "\n")?;
    }
    Ok(())
}

/// `prefix` is relative to the file's folder, so that the tree can be moved.
pub fn write_pkg_config(shell: &Shell, file: &Path, prefix: &str) -> Result<()> {
    let text = shell.read_file("cmake/ferry.pc.in")?;
    Ok(shell.write_file(file, text.replace("@VERSION@", VERSION).replace("@PREFIX@", prefix))?)
}

/// Leaves out folders, such as one in which somebody has built the examples.
fn copy_files(shell: &Shell, from: &str, to: &Path) -> Result<()> {
    shell.create_dir(to)?;
    for file in shell.read_dir(from)?.into_iter().filter(|file| file.is_file()) {
        shell.copy_file(file, to)?;
    }
    Ok(())
}
