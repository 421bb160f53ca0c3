//! Whether a program would start, and on Ferry.

use std::path::Path;

use anyhow::{Result, ensure};
use ferry_contract::{RUNTIME_VERSION_SYMBOL, llvm};

use super::fit::{self, Library};
use super::loader::{Libraries, RUNTIME, Route};
use super::machine::Machine;
use super::{Report, Status};
use crate::examined::Examined;
use crate::installation::{Installation, LIBRARY};

pub fn check(
    program: Examined,
    installation: &Installation,
    machine: &Machine,
    report: &mut Report,
) -> Result<()> {
    let path = program.path.clone();
    let is_linked = program.carrier()?.is_linked;
    ensure!(is_linked, "{path:?} is not linked yet. `ferry inspect` lists what it holds");
    let libraries = Libraries::of(&path)?;
    check_loading(&libraries, report);
    check_runtime(&path, &libraries, installation, report);

    let opened = libraries.found.iter().filter_map(|path| Examined::open(path).ok());
    let files: Vec<_> = [program].into_iter().chain(opened).collect();
    let mut carriers = Vec::new();
    for file in &files {
        match file.carrier() {
            Ok(carrier) if carrier.images.is_empty() => {}
            Ok(carrier) => carriers.push(Library::new(&file.path, carrier)),
            Err(cause) => _ = report.add(Status::Problem, "images", format!("{cause:#}")),
        }
    }
    if !carriers.is_empty() {
        fit::check(&carriers, machine, report);
        return Ok(());
    }
    let finding = format!("neither {} nor a library that it links has device code", path.display());
    let check = report.add(Status::Problem, "images", finding);
    check.advise("Build it with `ferry cc`, `ferry c++` or `ferry fc`.");
    match libraries.named("libgomp.so") {
        Some(_) => check.advise("It uses GCC's OpenMP runtime, and Ferry serves clang and flang."),
        None => check.advise("If it opens such a library as it runs, check that library."),
    };
    Ok(())
}

fn check_loading(libraries: &Libraries, report: &mut Report) {
    for name in libraries.missing.iter().filter(|name| !name.starts_with(RUNTIME)) {
        let check = report.add(Status::Problem, "libraries", format!("{name} is not found"));
        check.advise(match name.starts_with("libomp.so") {
            true => {
                "Install LLVM's libomp (Debian: libomp5), or add its folder to LD_LIBRARY_PATH."
            }
            false => "Add its folder to LD_LIBRARY_PATH.",
        });
    }
    for complaint in &libraries.complaints {
        let status =
            if complaint.contains("not found") { Status::Problem } else { Status::Warning };
        report.add(status, "libraries", complaint);
    }
}

fn check_runtime(
    program: &Path,
    libraries: &Libraries,
    installation: &Installation,
    report: &mut Report,
) {
    let quoted = |path: &Path| {
        let text = path.to_string_lossy();
        shlex::try_quote(&text).map_or_else(|_| text.to_string(), String::from)
    };
    let run = format!("Start it with `ferry run {}`", quoted(&Path::new(".").join(program)));
    let run = run.replacen("././", "./", 1);
    let either =
        format!("{run}, or put {} first in LD_LIBRARY_PATH.", installation.lib().display());
    if let Some(name) = libraries.missing.iter().find(|name| name.starts_with(RUNTIME)) {
        let is_served = installation.lib().join(name).exists();
        let advice = if is_served { either } else { format!("{} Rebuild it.", llvm::Served) };
        report.add(Status::Problem, "runtime", format!("{name} is not found")).advise(advice);
        return;
    }
    let Some(runtime) = libraries.named(RUNTIME) else { return };
    report.libomptarget = Some(runtime.clone());

    let route = match &libraries.route_to_runtime {
        Route::NoSearch => "LD_PRELOAD or a full path".into(),
        Route::Rpath(file) => format!("the DT_RPATH of {file}"),
        Route::LibraryPath => "LD_LIBRARY_PATH".into(),
        Route::Runpath(file) => format!("the DT_RUNPATH of {file}"),
        Route::System => "the system's folders".into(),
    };
    let finding = |whose| format!("it would load {whose} {}, through {route}", runtime.display());
    let is_ferry = |file: Examined| {
        memchr::memmem::find(&file.bytes, RUNTIME_VERSION_SYMBOL.as_bytes()).is_some()
    };
    if runtime.canonicalize().ok() == installation.lib().join(LIBRARY).canonicalize().ok() {
        report.add(Status::Ok, "runtime", finding("this Ferry's"));
        return;
    }
    let check = match Examined::open(runtime).is_ok_and(is_ferry) {
        true => report.add(Status::Warning, "runtime", finding("another Ferry's")),
        false => report.add(Status::Problem, "runtime", finding("not Ferry but")),
    };
    check.advise(match libraries.route_to_runtime {
        Route::Rpath(_) => format!(
            "{run}. LD_LIBRARY_PATH does not override a DT_RPATH, unless you link with \
             -Wl,--enable-new-dtags."
        ),
        Route::NoSearch => format!("{run}."),
        _ => either,
    });
}
