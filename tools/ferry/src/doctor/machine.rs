//! What this machine has for building programs and for running them.

use std::process::Command;

use anyhow::{Context, Result};
use ferry_plugin_api::{DeviceInfo, Plugin};
use ferry_plugin_registry::PluginKind;
use regex_lite::Regex;

use super::{Report, Status};
use crate::compile;
use crate::flags::Language;
use crate::installation::Installation;
use crate::{cuda_toolkit, libomp, rocm};

const LLVM_RELEASE: u32 = ferry_contract::llvm::OWN.number;

pub const COMPILERS: [(Language, &str); 2] = [(Language::C, "clang"), (Language::Fortran, "flang")];

pub type Machine = Vec<(PluginKind, ferry_plugin_api::Result<Box<dyn Plugin>>)>;

pub fn check(installation: &Installation, report: &mut Report) -> Machine {
    let (version, prefix) = (env!("CARGO_PKG_VERSION"), installation.prefix.display());
    report.add(Status::Ok, "ferry", format!("{version}, in {prefix}"));
    for (language, name) in COMPILERS {
        check_compiler(language, name, report);
    }
    check_libomp(installation, report);

    let machine = Machine::from(PluginKind::ALL.map(|kind| (kind, kind.start())));
    let for_want_of_tools = |wanted| {
        let has_gpu = machine.iter().any(|(kind, plugin)| *kind == wanted && plugin.is_ok());
        if has_gpu { Status::Warning } else { Status::Note }
    };
    let math_library = rocm::math_library().map(|path| path.display().to_string());
    for (name, kind, found) in [
        ("ptxas", PluginKind::Cuda, describe_ptxas(installation)),
        ("ocml", PluginKind::Amdgpu, math_library),
    ] {
        match found {
            Ok(found) => report.add(Status::Ok, name, found),
            Err(cause) => report.add(for_want_of_tools(kind), name, format!("{cause:#}")),
        };
    }
    for (kind, plugin) in &machine {
        match plugin {
            Ok(plugin) => report.add(Status::Ok, kind.name(), describe_devices(plugin.devices())),
            Err(cause) => report.add(Status::Note, kind.name(), cause),
        };
    }
    machine
}

/// `2 x NVIDIA H200 (sm_90)`.
pub fn describe_devices<'a>(devices: impl IntoIterator<Item = &'a DeviceInfo>) -> String {
    let names =
        Vec::from_iter(devices.into_iter().map(|it| format!("{} ({})", it.name, it.target)));
    let describe = |alike: &[String]| match alike.len() {
        1 => alike[0].clone(),
        count => format!("{count} x {}", alike[0]),
    };
    Vec::from_iter(names.chunk_by(String::eq).map(describe)).join(", ")
}

/// The number after `word` in what `--version` prints.
fn version(program: &std::path::Path, word: &str) -> Result<String> {
    let output = Command::new(program).arg("--version").output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let found = Regex::new(&format!(r"{word} (\d[\d.]*)"))?.captures(&text);
    Ok(found.with_context(|| format!("{} tells no version", program.display()))?[1].into())
}

fn check_compiler(language: Language, name: &'static str, report: &mut Report) {
    let found = compile::compiler(language).and_then(|path| Ok((version(&path, "version")?, path)));
    // A machine that only runs programs needs none.
    let (version, path) = match found {
        Ok(found) => found,
        Err(cause) => {
            report.add(Status::Note, name, format!("{cause:#}"));
            return;
        }
    };
    let finding = format!("{version}, {}", path.display());
    if !version.starts_with(&format!("{LLVM_RELEASE}.")) {
        report.add(Status::Warning, name, finding).advise(format!(
            "Building takes LLVM {LLVM_RELEASE}. Install it, or set FERRY_LLVM_BIN to \
             the folder of its programs."
        ));
    } else if let Err(cause) = compile::check_stage(language, &path) {
        let lines = Vec::from_iter(cause.to_string().lines().map(|it| it.trim().to_owned()));
        report.add(Status::Problem, name, finding).advice = lines;
    } else {
        report.add(Status::Ok, name, finding + ", which loads the compiler stage");
    }
}

fn check_libomp(installation: &Installation, report: &mut Report) {
    let outdated = compile::compiler(Language::C).ok().and_then(|it| libomp::outdated_beside(&it));
    match (outdated, libomp::own_folder(installation)) {
        (None, _) => {}
        (_, Some(own)) => {
            _ = report.add(Status::Ok, "libomp", format!("Ferry's own, in {}", own.display()))
        }
        (Some(path), None) => {
            let finding =
                format!("{} is older than omp.h, whose memory spaces it refuses", path.display());
            let advice = "Install micromamba, mamba or conda, and run `make install` again.";
            report.add(Status::Warning, "libomp", finding).advise(advice);
        }
    }
}

fn describe_ptxas(installation: &Installation) -> Result<String> {
    let toolkit = cuda_toolkit::find(installation)?.context(cuda_toolkit::MISSING)?;
    let path = toolkit.home.join("bin/ptxas");
    Ok(format!("CUDA {}, {}", version(&path, "release")?, path.display()))
}
