//! Every environment variable that Ferry reads. `docs/settings.md` lists them.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use ferry_plugin_api::{JitOptions, SimulationOptions};
use ferry_plugin_registry::PluginKind;

pub const RUN_VARIABLE: &str = "FERRY_INTERNAL_RUN";

const DEFAULT_CACHE_BYTES: u64 = 256 << 20;
const DEFAULT_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Demand {
    Never,
    #[default]
    IfPossible,
    Mandatory,
}

#[derive(Debug, Default)]
pub struct Settings {
    pub offload: Demand,
    pub only_plugin: Option<PluginKind>,
    pub device_per_rank: Option<bool>,
    pub teams: Option<u32>,
    pub thread_limit: Option<u32>,
    pub stack_bytes: Option<usize>,
    /// libomp reads the size.
    pub has_host_stack_size: bool,
    pub heap_bytes: Option<usize>,
    pub dynamic_shared_bytes: u32,
    /// Larger allocations bypass the pool.
    pub pool_threshold: Option<usize>,
    pub pin_mapped_data: Demand,
    /// GPUs are treated as if they could use only pinned and managed host memory.
    pub shuns_pageable_memory: bool,
    /// No thread runs ahead of its regions.
    pub waits_for_each: bool,
    pub info: u32,
    pub profile: Option<PathBuf>,
    /// The same for all the programs that one `ferry run` starts.
    pub run: Option<String>,
    pub check: bool,
    pub record: Option<Record>,
    /// Nsight names its library here.
    pub has_nvtx_tool: bool,
    pub failing_call: Option<u64>,
    pub device_debug: u32,
    pub jit: JitOptions,
    pub simulation: SimulationOptions,
}

#[derive(Debug)]
pub struct Record {
    pub folder: PathBuf,
    /// `None` is the launch that fails.
    pub selection: Option<Selection>,
}

/// `solver.c:88`, `88`, or either with a count after it: `solver.c:88:3`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    pub file: Option<PathBuf>,
    pub line: u32,
    /// Which of the region's launches, from 1.
    pub count: u64,
}

impl FromStr for Selection {
    type Err = String;

    fn from_str(text: &str) -> Parsed<Self> {
        let mut parts = Vec::from_iter(text.split(':').map(str::trim));
        let mut numbers = Vec::new();
        while let Some(number) = parts.last().and_then(|it| it.parse::<u32>().ok()) {
            numbers.insert(0, number);
            parts.pop();
        }
        let file = Some(parts.join(":")).filter(|it| !it.is_empty());
        let file = file.map(|it| it.trim_start_matches("./").into());
        match numbers[..] {
            [line @ (1..)] => Ok(Self { file, line, count: 1 }),
            [line @ (1..), count @ (1..)] => Ok(Self { file, line, count: count.into() }),
            _ => Err("expected FILE:LINE, or FILE:LINE:COUNT with a count from 1".into()),
        }
    }
}

impl Settings {
    /// `library_folder` is where this library is.
    pub fn from_environment(library_folder: PathBuf) -> Self {
        let check = read("FERRY_CHECK", switch).is_some_and(|it| it != Demand::Never);
        Self {
            offload: read("OMP_TARGET_OFFLOAD", offload_policy).unwrap_or_default(),
            only_plugin: read("FERRY_ON", str::parse),
            device_per_rank: read("FERRY_DEVICE_PER_RANK", switch).map(|it| it != Demand::Never),
            teams: read("OMP_NUM_TEAMS", count).filter(|&teams| teams > 0),
            thread_limit: read("OMP_TEAMS_THREAD_LIMIT", count).filter(|&threads| threads > 0),
            stack_bytes: read("LIBOMPTARGET_STACK_SIZE", size),
            has_host_stack_size: ["OMP_STACKSIZE", "KMP_STACKSIZE"]
                .map(path)
                .iter()
                .any(Option::is_some),
            heap_bytes: read("LIBOMPTARGET_HEAP_SIZE", size),
            dynamic_shared_bytes: read("LIBOMPTARGET_SHARED_MEMORY_SIZE", size).unwrap_or(0),
            pool_threshold: read("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", threshold),
            pin_mapped_data: read("LIBOMPTARGET_LOCK_MAPPED_HOST_BUFFERS", switch)
                .unwrap_or(Demand::Never),
            shuns_pageable_memory: shuns_pageable_memory(),
            waits_for_each: read("FERRY_WAIT", switch).is_some_and(|it| it != Demand::Never),
            info: read("LIBOMPTARGET_INFO", bits).unwrap_or(0),
            profile: path("LIBOMPTARGET_PROFILE"),
            run: path(RUN_VARIABLE).map(|it| it.display().to_string()),
            check,
            record: path("FERRY_RECORD").map(|folder| Record {
                folder,
                // A file's name keeps its case.
                selection: path("FERRY_RECORD_AT")
                    .and_then(|text| read("FERRY_RECORD_AT", |_| text.to_string_lossy().parse())),
            }),
            has_nvtx_tool: path("NVTX_INJECTION64_PATH").is_some(),
            failing_call: read("FERRY_FAIL_CALL", whole_number),
            device_debug: read("LIBOMPTARGET_DEVICE_RTL_DEBUG", bits).unwrap_or(0),
            jit: JitOptions {
                llvm_folder: path("FERRY_LLVM_BIN"),
                library_folder,
                cache_folder: user_caches().map(|caches| caches.join("ferry")),
                cache_bytes: read("FERRY_CACHE_SIZE", size).unwrap_or(DEFAULT_CACHE_BYTES),
            },
            simulation: SimulationOptions {
                seed: read("FERRY_SIM_SEED", whole_number),
                patience: read("FERRY_SIM_PATIENCE", patience).unwrap_or(Some(DEFAULT_PATIENCE)),
                memory_bytes: read("FERRY_SIM_MEMORY", size),
                watches: check,
            },
        }
    }
}

/// The heap needs it before `main`.
pub fn shuns_pageable_memory() -> bool {
    read("FERRY_PAGEABLE_MEMORY", switch) == Some(Demand::Never)
}

pub type Parsed<T> = Result<T, String>;

/// `parse` gets the value trimmed and in lower case.
pub fn read<T>(variable: &str, parse: impl FnOnce(&str) -> Parsed<T>) -> Option<T> {
    let value = std::env::var_os(variable)?;
    let text = value.to_string_lossy().trim().to_lowercase();
    if text.is_empty() {
        return None;
    }
    let report = |why: &String| log::warn!("{variable}={value:?} is ignored: {why}");
    parse(&text).inspect_err(report).ok()
}

fn path(variable: &str) -> Option<PathBuf> {
    let value = std::env::var_os(variable)?;
    (!value.as_encoded_bytes().trim_ascii().is_empty()).then(|| value.into())
}

/// XDG's rule: a relative path does not count.
fn user_caches() -> Option<PathBuf> {
    let stated = path("XDG_CACHE_HOME").filter(|caches| caches.is_absolute());
    stated.or_else(|| Some(path("HOME")?.join(".cache")))
}

fn offload_policy(text: &str) -> Parsed<Demand> {
    match text {
        "default" => Ok(Demand::IfPossible),
        "mandatory" => Ok(Demand::Mandatory),
        "disabled" => Ok(Demand::Never),
        _ => Err("expected default, mandatory or disabled".into()),
    }
}

fn switch(text: &str) -> Parsed<Demand> {
    match text {
        "1" | "on" | "true" | "yes" => Ok(Demand::IfPossible),
        "0" | "off" | "false" | "no" => Ok(Demand::Never),
        "mandatory" => Ok(Demand::Mandatory),
        _ => Err("expected on, off or mandatory".into()),
    }
}

fn integer(text: &str) -> Option<u64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16)).ok()
}

fn narrow<T: TryFrom<u64>>(value: u64) -> Parsed<T> {
    value.try_into().map_err(|_| "it is too large".into())
}

fn count(text: &str) -> Parsed<u32> {
    narrow(integer(text).ok_or("expected a positive whole number")?)
}

fn bits(text: &str) -> Parsed<u32> {
    if text == "-1" {
        return Ok(u32::MAX);
    }
    narrow(integer(text).ok_or("expected a sum of bits, such as 48 or 0x30, or -1 for all")?)
}

fn size<T: TryFrom<u64>>(text: &str) -> Parsed<T> {
    let with_unit = || parse_size::Config::new().with_binary().parse_size(text).ok();
    narrow(integer(text).or_else(with_unit).ok_or("expected a size, such as 4096, 0x1000 or 64M")?)
}

fn threshold(text: &str) -> Parsed<usize> {
    if text == "-1" { Ok(usize::MAX) } else { size(text) }
}

fn whole_number(text: &str) -> Parsed<u64> {
    integer(text).ok_or_else(|| "expected a whole number".into())
}

/// `None` is for ever.
fn patience(text: &str) -> Parsed<Option<Duration>> {
    if ["off", "forever", "inf", "-1"].contains(&text) {
        return Ok(None);
    }
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text).ok());
    duration.map(Some).ok_or_else(|| "expected a time, such as 30, 500ms or 2min, or off".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_type_them() {
        for text in ["67108864", "0x4000000", "64m", "64mb", "64 mib", "65536k", "0.0625g"] {
            assert_eq!(size::<usize>(text), Ok(64 << 20), "{text}");
        }
    }

    #[test]
    fn a_selection_may_lack_its_file_and_its_count() {
        let of = |file: Option<&str>, line, count| {
            Ok(Selection { file: file.map(Into::into), line, count })
        };
        assert_eq!(" ./src/Solver.c: 88 ".parse(), of(Some("src/Solver.c"), 88, 1));
        assert_eq!("88:3".parse(), of(None, 88, 3));
        for text in ["solver.c", "solver.c:88:0", "1:2:3", ""] {
            assert!(text.parse::<Selection>().is_err(), "{text}");
        }
    }

    #[test]
    fn what_is_not_a_size_is_refused() {
        for text in ["-1", "lots", "0x", "12q", "99999999999999999999999"] {
            assert!(size::<usize>(text).is_err(), "{text}");
        }
        assert!(size::<u32>("4g").is_err());
    }

    #[test]
    fn times_are_read_as_people_type_them() {
        for text in ["90", "90.0", "90s", "90 s", "1.5min", "1m 30s", "90000ms"] {
            assert_eq!(patience(text), Ok(Some(Duration::from_secs(90))), "{text}");
        }
        assert_eq!(patience("off"), Ok(None));
        assert!(patience("-2").is_err() && patience("nan").is_err() && patience("soon").is_err());
    }

    #[test]
    fn minus_one_is_all_or_unlimited() {
        assert_eq!((bits("-1"), bits("0x10"), bits("16")), (Ok(u32::MAX), Ok(16), Ok(16)));
        assert_eq!(threshold("-1"), Ok(usize::MAX));
    }
}
