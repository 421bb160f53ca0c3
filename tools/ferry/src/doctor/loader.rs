//! Which libraries a program would load. The system's loader is asked, since its rules are many.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

pub const RUNTIME: &str = "libomptarget.so";

#[derive(Default)]
pub struct Libraries {
    /// In the order in which their symbols count.
    pub found: Vec<PathBuf>,
    pub missing: Vec<String>,
    /// What else the loader has to say, as of a version that a library lacks.
    pub complaints: Vec<String>,
    pub route_to_runtime: Route,
}

/// How the loader comes by a library.
#[derive(Default)]
pub enum Route {
    /// It is `LD_PRELOAD`'s, or the program names its path.
    #[default]
    NoSearch,
    /// Of the named file. It comes before `LD_LIBRARY_PATH`.
    Rpath(String),
    LibraryPath,
    Runpath(String),
    System,
}

impl Libraries {
    pub fn of(program: &Path) -> Result<Self> {
        // `$ORIGIN` is the folder of the file itself, and not of a link to it.
        let mut ldd = Command::new("ldd");
        ldd.arg(program.canonicalize()?).env("LC_ALL", "C");
        ldd.env("LD_DEBUG", "libs").env_remove("LD_DEBUG_OUTPUT");
        let output = ldd.output().context("cannot run ldd, to ask which libraries would load")?;
        // ldd mixes the loader's log into its own list.
        let log = String::from_utf8_lossy(&output.stdout);
        let mut libraries = Self { route_to_runtime: route(&log), ..Self::default() };
        let is_logged = |line: &[u8]| {
            let after_process = line.iter().position(|it| !matches!(it, b' ' | b'0'..=b'9'));
            after_process.is_some_and(|start| line[start..].starts_with(b":\t"))
        };
        let lines = output.stdout.split(|&byte| byte == b'\n');
        lines.filter(|line| !is_logged(line)).for_each(|line| libraries.note(line));
        Ok(libraries)
    }

    /// `NAME => PATH (0xADDRESS)`, `PATH (0xADDRESS)` or `NAME => not found`, after a tab.
    fn note(&mut self, line: &[u8]) {
        let Some(line) = line.strip_prefix(b"\t") else {
            return self.complaints.extend((!line.is_empty()).then(|| lossy(line)));
        };
        if let Some(name) = line.strip_suffix(b" => not found") {
            return self.missing.extend(Some(lossy(name)).filter(|it| !self.missing.contains(it)));
        }
        let start = memchr::memmem::find(line, b" => ").map_or(0, |arrow| arrow + 4);
        let path = memchr::memmem::rfind(line, b" (0x").and_then(|end| line.get(start..end));
        let path = path.map(|path| PathBuf::from(OsStr::from_bytes(path)));
        self.found.extend(path.filter(|path| path.is_file()));
    }

    pub fn named(&self, start: &str) -> Option<&PathBuf> {
        let is_it = |name: &OsStr| name.as_bytes().starts_with(start.as_bytes());
        self.found.iter().find(|path| path.file_name().is_some_and(is_it))
    }
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Each search is logged as `find library=NAME`, and then `search path=FOLDERS\t\t(WHOSE)` or
/// `search cache=FILE` for each place, until one has the library.
fn route(log: &str) -> Route {
    let search = log.split("\tfind library=").skip(1).find(|search| search.starts_with(RUNTIME));
    let place = search.and_then(|search| search.lines().rfind(|line| line.contains("\t search ")));
    let Some(place) = place else { return Route::NoSearch };
    let whose = place.split_once("\t\t(").and_then(|(_, whose)| whose.strip_suffix(')'));
    match whose.map(|whose| whose.split_once(" from file ").unwrap_or((whose, ""))) {
        Some(("RPATH", file)) => Route::Rpath(file.into()),
        Some(("RUNPATH", file)) => Route::Runpath(file.into()),
        Some(("LD_LIBRARY_PATH", _)) => Route::LibraryPath,
        _ => Route::System,
    }
}
