//! `LIBOMPTARGET_DEBUG`, and where the `log` crate's records go.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::time::Instant;

use env_filter::Filter;
use log::{Level, LevelFilter, Metadata, Record};

use ferry_process::report::{print, warn};
use ferry_terms::settings;

const MODULES: [&str; 12] = [
    "abi", "runtime", "device", "entries", "mapping", "exec", "unified", "jit", "cuda", "amdgpu",
    "sim", "host",
];

/// `1`, `2`, a level, or a list such as `exec=trace,cuda`.
fn parse_debug_filter(text: &str) -> Result<Filter, String> {
    let level = |text: &str| match text {
        "0" | "no" | "false" => Some(LevelFilter::Off),
        "1" | "on" | "yes" | "true" => Some(LevelFilter::Debug),
        _ if text.parse::<u32>().is_ok() => Some(LevelFilter::Trace),
        _ => text.parse().ok(),
    };
    let mut filter = env_filter::Builder::new();
    for directive in text.split(',').map(str::trim).filter(|it| !it.is_empty()) {
        let (module, wanted) = match directive.split_once('=') {
            Some((module, wanted)) => (Some(module.trim()), level(wanted.trim())),
            None if level(directive).is_some() => (None, level(directive)),
            None => (Some(directive), Some(LevelFilter::Debug)),
        };
        let is_known =
            |module: &str| MODULES.contains(&module.split("::").next().unwrap_or(module));
        match wanted {
            Some(wanted) if module.is_none_or(is_known) => filter.filter(module, wanted),
            _ => {
                return Err(format!(
                    "expected 1, 2, or a list such as exec=trace,cuda with modules from {}",
                    MODULES.join(", ")
                ));
            }
        };
    }
    Ok(filter.build())
}

/// Makes every layer's warnings ours. The variable is read apart from the other settings, since it
/// covers what happens before the first device is asked for.
pub fn route_logs() {
    let logger = Box::leak(Box::new(Logger { filter: OnceLock::new(), start: Instant::now() }));
    if log::set_logger(logger).is_ok() {
        log::set_max_level(LevelFilter::Warn);
        if let Some(filter) = settings::read("LIBOMPTARGET_DEBUG", parse_debug_filter) {
            log::set_max_level(
                logger.filter.get_or_init(|| filter).filter().max(LevelFilter::Warn),
            );
        }
    }
}

struct Logger {
    filter: OnceLock<Filter>,
    start: Instant,
}

/// One of [`MODULES`], and the path below it: `ferry_plugin_cuda::queue` is `cuda::queue`.
fn module<'a>(metadata: &Metadata<'a>) -> Cow<'a, str> {
    const STARTS: [(&str, &str); 5] = [
        ("ferry_engine", "exec"),
        ("ferry_runtime::device", "device"),
        ("ferry_runtime::entries", "entries"),
        ("ferry_plugin_", ""),
        ("ferry_", ""),
    ];
    let target = metadata.target();
    let renamed =
        |(start, name): &(&str, &str)| Some(format!("{name}{}", target.strip_prefix(start)?));
    STARTS.iter().find_map(renamed).map_or(target.into(), Cow::Owned)
}

impl log::Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let module = module(metadata);
        let short = Metadata::builder().level(metadata.level()).target(&module).build();
        metadata.level() <= Level::Warn || self.filter.get().is_some_and(|it| it.enabled(&short))
    }

    fn log(&self, record: &Record<'_>) {
        if record.level() <= Level::Warn {
            warn(record.args());
        } else if self.enabled(record.metadata()) {
            print(format_args!(
                "omptarget debug {:.6} thread {} {}: {}",
                self.start.elapsed().as_secs_f64(),
                rustix::thread::gettid().as_raw_nonzero(),
                module(record.metadata()),
                record.args()
            ));
        }
    }

    fn flush(&self) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(text: &str, module: &str, level: Level) -> bool {
        let metadata = Metadata::builder().level(level).target(module).build();
        parse_debug_filter(text).unwrap().enabled(&metadata)
    }

    #[test]
    fn a_level_covers_every_module() {
        assert!(passes("1", "exec::pool", Level::Debug) && !passes("1", "cuda", Level::Trace));
        assert!(passes("2", "cuda", Level::Trace) && passes("trace", "cuda", Level::Trace));
        assert!(!passes("0", "exec", Level::Debug));
    }

    #[test]
    fn a_module_can_be_chosen_or_left_out() {
        let text = "exec = trace, cuda";
        assert!(passes(text, "exec::pool", Level::Trace) && passes(text, "cuda", Level::Debug));
        assert!(!passes(text, "cuda", Level::Trace) && !passes(text, "mapping", Level::Debug));
        assert!(!passes("1,mapping=off", "mapping", Level::Debug));
    }

    #[test]
    fn a_misspelt_module_or_level_is_refused() {
        assert!(parse_debug_filter("exce").is_err() && parse_debug_filter("exec=loud").is_err());
    }
}
