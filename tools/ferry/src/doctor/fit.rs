//! Whether a program's images fit this machine's devices, by the runtime's own rules.

use std::path::Path;

use ferry_image::{self as image, Carrier, Code, SymbolKind};
use ferry_plugin_api::{DeviceInfo, DeviceOptions, Image, Plugin, Target};
use ferry_plugin_registry::PluginKind;

use super::machine::{Machine, describe_devices};
use super::{Report, Status};
use crate::examined::{self, demangled, describe_kernel};
use crate::installation::setting;

/// The program, or a library of its, that has device code.
pub struct Library<'a> {
    name: String,
    carrier: Carrier<'a>,
    codes: Vec<Code>,
}

impl<'a> Library<'a> {
    pub fn new(path: &Path, carrier: Carrier<'a>) -> Self {
        let codes = carrier.images.iter().map(|image| Code::identify(image)).collect();
        Self { name: path.display().to_string(), carrier, codes }
    }
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    kind: PluginKind,
    plugin: &'a dyn Plugin,
    index: usize,
}

impl<'a> Candidate<'a> {
    fn info(&self) -> &'a DeviceInfo {
        &self.plugin.devices()[self.index]
    }
}

fn text_setting(name: &str) -> Option<String> {
    setting(name).map(|value| value.to_string_lossy().trim().to_lowercase())
}

pub fn check(libraries: &[Library<'_>], machine: &Machine, report: &mut Report) {
    libraries.iter().for_each(|library| list_images(library, report));
    let codes = || libraries.iter().flat_map(|library| &library.codes);
    let only = chosen_kind(report);
    let is_wanted =
        |kind| only.map_or(codes().any(|it| PluginKind::may_run(kind, it)), |it| it == kind);

    let (mut used, mut remedies) = (Vec::new(), Vec::new());
    for (kind, plugin) in machine.iter().map(|(kind, plugin)| (*kind, plugin)) {
        let plugin = match plugin {
            Ok(plugin) => &**plugin,
            Err(cause) => {
                remedies.extend(is_wanted(kind).then(|| format!("{cause}.")));
                continue;
            }
        };
        let is_gpu = matches!(kind, PluginKind::Cuda | PluginKind::Amdgpu);
        for (index, info) in plugin.devices().iter().enumerate() {
            if is_wanted(kind) && codes().any(|code| code.runs_on(info.target)) {
                used.push(Candidate { kind, plugin, index });
            } else if is_gpu && only.is_none_or(|only| only == kind) {
                let advice = image::advice_for(codes(), info.target);
                remedies.push(format!("{} is {}. {advice}", info.name, info.target));
            }
        }
    }
    remedies.dedup();

    if used.is_empty() {
        let check = report.add(Status::Problem, "devices", "no device here can run its code");
        check.advice = remedies;
        check.advice.extend(only.map(|kind| format!("FERRY_ON allows only {kind} devices.")));
        check.advise("`ferry cc --for host` and `--for sim` need no GPU.");
        return;
    }
    let finding = format!("it would use {}", describe_devices(used.iter().map(Candidate::info)));
    let status = if remedies.is_empty() { Status::Ok } else { Status::Warning };
    report.add(status, "devices", finding).advice = remedies;
    check_settings(used.len(), report);

    let needs_host_memory = libraries.iter().any(|it| it.carrier.requires_unified_memory);
    used.dedup_by_key(|device| device.info().target);
    for device in used {
        let info = device.info();
        if needs_host_memory && !info.capabilities.reaches_pageable_memory {
            let finding = format!(
                "it requires unified_shared_memory, and {} cannot use pageable memory, so its heap \
                 will be managed, and its stacks and globals pinned",
                info.name
            );
            report.add(Status::Note, "memory", finding).advise(device.kind.unified_memory_advice());
        }
        libraries.iter().for_each(|it| check_image(it, device, needs_host_memory, report));
    }
}

fn list_images(library: &Library<'_>, report: &mut Report) {
    let (name, mut whole) = (&library.name, Vec::new());
    for (number, code) in library.codes.iter().enumerate() {
        let Code::Damaged(cause) = code else {
            whole.push(code.to_string());
            continue;
        };
        let finding = format!("image {number} of {name} is damaged: {cause}");
        report.add(Status::Problem, "images", finding).advise("Copy or build the file again.");
    }
    if !whole.is_empty() {
        report.add(Status::Ok, "images", format!("{name} has code for {}", whole.join(", ")));
    }
}

fn chosen_kind(report: &mut Report) -> Option<PluginKind> {
    let complain = |why: &String| {
        report.add(Status::Warning, "settings", format!("FERRY_ON is ignored: {why}"));
    };
    text_setting("FERRY_ON")?.parse().inspect_err(complain).ok()
}

fn check_settings(device_count: usize, report: &mut Report) {
    if text_setting("OMP_TARGET_OFFLOAD").is_some_and(|it| it == "disabled") {
        let finding = "OMP_TARGET_OFFLOAD is disabled, so target regions run on the host";
        report.add(Status::Problem, "settings", finding).advise("Unset it.");
    }
    let default = text_setting("OMP_DEFAULT_DEVICE").and_then(|it| it.parse::<usize>().ok());
    if let Some(number) = default.filter(|&number| number >= device_count) {
        let last = device_count - 1;
        let finding = format!("OMP_DEFAULT_DEVICE is {number}, and the devices are 0 to {last}");
        report
            .add(Status::Problem, "settings", finding)
            .advise("Choose one of those, or unset it.");
    }
}

fn check_image(
    library: &Library<'_>,
    device: Candidate<'_>,
    uses_host_memory: bool,
    report: &mut Report,
) {
    let (name, target) = (&library.name, device.info().target);
    let Some(index) = image::best_for(library.codes.iter(), target) else {
        let finding =
            format!("{name} has no code for {target}, which the rest of the program uses");
        let advice = image::advice_for(library.codes.iter(), target);
        report.add(Status::Problem, "images", finding).advise(advice);
        return;
    };
    let (code, bytes) = (&library.codes[index], library.carrier.images[index]);
    let what = format!("the code of {name} for {code}");

    // Loading runs nothing of the program's, but on the host device it would.
    if target != Target::Cpu {
        let image = Image { format: code.format(), bytes, uses_host_memory, substitutes: &[] };
        let options = DeviceOptions { jit: examined::jit_options(), ..DeviceOptions::default() };
        let opened = device.plugin.open(device.index, &options);
        // SAFETY: neither the constructors nor any kernel is run.
        match opened.and_then(|device| unsafe { device.load(&image) }.map(drop)) {
            Ok(()) => report.add(Status::Ok, "loading", format!("{what} loads on {target}")),
            Err(cause) => {
                let check = report.add(Status::Problem, "loading", format!("{what} does not load"));
                return check.advice = cause.message.lines().map(String::from).collect();
            }
        };
    }

    let Ok(contents) = examined::contents(code, bytes) else { return };
    for (symbol, kind) in
        library.carrier.symbols.iter().filter(|(it, _)| examined::lacks(&contents, it))
    {
        let (lacked, advice) = match kind {
            SymbolKind::Kernel => (
                format!("the kernel at {}", describe_kernel(symbol)),
                "It fails if it is reached. Build the host's and the device's code from one source.",
            ),
            _ => (
                format!("the variable {}", demangled(symbol)),
                "It fails if it is mapped. Put its definition in `declare target`.",
            ),
        };
        report.add(Status::Warning, "images", format!("{what} lacks {lacked}")).advise(advice);
    }
}
