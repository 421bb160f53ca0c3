//! The tests that every plugin passes: `ferry-plugin-suite PLUGIN IMAGE`.
//!
//! It is a program, not a set of `#[test]`s, so that it can travel to a GPU machine with no Rust.
//! `test/plugins/suite.c` builds the image for each device, and runs this.

mod bench;
mod code;
mod fences;
mod memory;

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use ferry_plugin_api::ErrorKind;
use ferry_plugin_registry::PluginKind;

use crate::bench::Bench;

type Case = (&'static str, fn(&Bench) -> Result<()>);

macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        pub const CASES: &[$crate::Case] = &[$((stringify!($case), $case)),*];
    };
}
use cases;

fn main() -> Result<ExitCode> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [plugin, image] = &arguments[..] else {
        return Err(anyhow!("usage: ferry-plugin-suite PLUGIN IMAGE"));
    };
    let plugin = plugin.parse::<PluginKind>().map_err(anyhow::Error::msg)?.start()?;
    let image = std::fs::read(image).with_context(|| format!("cannot read {image}"))?;
    let bench = Bench::new(plugin, image)?;

    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for (name, case) in memory::CASES.iter().chain(code::CASES).chain(fences::CASES) {
        match case(&bench) {
            Ok(()) => {
                println!("ok           {name}");
                passed += 1;
            }
            Err(error) if is_unsupported(&error) => {
                println!("unsupported  {name}: {error}");
                skipped += 1;
            }
            Err(error) => {
                println!("FAILED       {name}: {error:#}");
                failed += 1;
            }
        }
    }
    println!("{passed} passed, {failed} failed, {skipped} skipped");
    Ok(if failed == 0 && passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn is_unsupported(error: &anyhow::Error) -> bool {
    let from_plugin = error.downcast_ref::<ferry_plugin_api::Error>();
    from_plugin.is_some_and(|error| error.kind == ErrorKind::Unsupported)
}
