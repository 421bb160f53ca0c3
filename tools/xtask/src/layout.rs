//! Where things are in the checkout.

use std::path::{Path, PathBuf};

pub fn root() -> &'static Path {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR"));
    manifest.ancestors().nth(2).expect("xtask lies two folders below the root")
}

/// All that the build makes, but for cargo's own output.
pub fn build() -> PathBuf {
    root().join("build")
}

/// The tree that `make install` copies, and that the tests run against.
pub fn stage() -> PathBuf {
    build().join("stage")
}

/// One of LLVM's tools, by its unversioned name.
pub fn llvm_tool(name: &str) -> PathBuf {
    let folder =
        std::env::var_os("FERRY_LLVM_BIN").unwrap_or_else(|| "/usr/lib/llvm-22/bin".into());
    Path::new(&folder).join(name)
}

/// What set-up downloads.
pub fn downloads() -> PathBuf {
    build().join("downloads")
}
