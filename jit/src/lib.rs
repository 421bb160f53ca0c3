//! Compiles bitcode images when a device first needs them.
//!
//! - The compiler is LLVM's installed tools, run as child processes, so Ferry links no LLVM and a
//!   compiler that crashes on a damaged image does not take the program with it.
//! - Every result goes through [`compile`], which hands out the tools. So no tool can shape a
//!   result without being part of its key.
//! - A cached start runs no process: a tool is known by its files, not by asking for its version.
//! - The cache only saves time. Whatever goes wrong with it, the program goes on.

mod cache;
mod process;
mod ptx;
mod stage;
mod tool;

use ferry_plugin_api::{JitOptions, Result};

use crate::cache::{Cache, Key};
pub use crate::process::file_in_memory;
pub use crate::ptx::to_ptx;
pub use crate::stage::{CompilerStage, HOW_TO_BUILD_THE_STAGE, STAGE_FILE};
pub use crate::tool::Tool;

/// Gives what `build` makes with the named tools, from the cache if it is there.
///
/// `inputs` is everything else that `build` depends on: the image, the target, the options.
pub fn compile<const N: usize>(
    options: &JitOptions,
    tools: [&'static str; N],
    inputs: &[&[u8]],
    build: impl FnOnce(&[Tool; N]) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let tools: Vec<Tool> =
        tools.iter().map(|name| Tool::find(name, options)).collect::<Result<_>>()?;
    let tools: &[Tool; N] = tools.as_slice().try_into().expect("one tool for each name");
    let Some(folder) = options.cache_folder.as_deref().filter(|_| options.cache_bytes > 0) else {
        return build(tools);
    };
    let versions: Vec<String> = tools.iter().map(Tool::version_stamp).collect();
    let key = Key::of(
        [env!("CARGO_PKG_VERSION").as_bytes()]
            .into_iter()
            .chain(versions.iter().map(String::as_bytes))
            .chain(inputs.iter().copied()),
    );
    Cache { folder, limit_bytes: options.cache_bytes }.get_or_build(&key, || build(tools))
}
