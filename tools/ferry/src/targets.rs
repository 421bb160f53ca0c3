//! What a program is built for.

use std::ffi::OsString;
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, anyhow, bail, ensure};
use ferry_plugin_api::{Target, TargetId};
use ferry_plugin_registry::PluginKind;

use crate::installation::setting;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BuildTarget {
    Host,
    Sim,
    /// As clang spells it: `sm_90`.
    Nvidia(String),
    /// The simulator of AMD's GPUs, by the one whose code it is to get.
    SimAmd(&'static str),
    Amd(TargetId),
}

impl FromStr for BuildTarget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase();
        match &*text {
            "host" => return Ok(Self::Host),
            "sim" => return Ok(Self::Sim),
            "sim-amdgpu" | "sim-amdgpu64" => return Ok(Self::SimAmd("gfx90a")),
            "sim-amdgpu32" => return Ok(Self::SimAmd("gfx1100")),
            _ if text.starts_with("gfx") => return text.parse().map(Self::Amd),
            _ => {}
        }
        let number = text.strip_prefix("sm").map(|rest| rest.trim_start_matches(['_', '-']));
        let number = number.filter(|it| it.trim_end_matches(['a', 'f']).parse::<u16>().is_ok());
        let expected =
            "expected `host`, `sim`, `sim-amdgpu`, or an architecture such as `sm_90` or `gfx90a`";
        number.map(|number| Self::Nvidia(format!("sm_{number}"))).ok_or_else(|| expected.into())
    }
}

impl fmt::Display for BuildTarget {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => out.write_str("host"),
            Self::Sim => out.write_str("sim"),
            Self::SimAmd("gfx1100") => out.write_str("sim-amdgpu32"),
            Self::SimAmd(_) => out.write_str("sim-amdgpu"),
            Self::Nvidia(name) => out.write_str(name),
            Self::Amd(id) => id.fmt(out),
        }
    }
}

/// As `--for` takes them.
pub fn list(targets: &[BuildTarget]) -> String {
    Vec::from_iter(targets.iter().map(BuildTarget::to_string)).join(",")
}

#[derive(Clone, Copy)]
pub enum Kind {
    Gpu,
    Nvidia,
    Amd,
}

/// What one of a project's own flags asks for.
pub enum Wish {
    Any(Kind),
    Exactly(BuildTarget),
}

impl Wish {
    /// A simulator stands for any GPU of its maker.
    fn is_met_by(&self, target: &BuildTarget) -> bool {
        use BuildTarget::{Amd, Host, Nvidia, Sim, SimAmd};
        match (self, target) {
            (Self::Any(Kind::Gpu), _) => *target != Host,
            (Self::Any(Kind::Nvidia), Nvidia(_) | Sim) | (Self::Exactly(Nvidia(_)), Sim) => true,
            (Self::Any(Kind::Amd), Amd(_) | SimAmd(_)) | (Self::Exactly(Amd(_)), SimAmd(_)) => true,
            (Self::Any(_), _) => false,
            (Self::Exactly(wanted), _) => wanted == target,
        }
    }
}

/// The oldest whose lanes make progress independently, as the device runtime needs.
const SIMULATED_ARCHITECTURE: &str = "sm_70";

/// The NVIDIA architectures to compile for. With the simulator there is one image, of bitcode,
/// which serves every later GPU too.
pub fn nvidia_architectures(targets: &[BuildTarget]) -> Vec<&str> {
    let named = targets.iter().filter_map(|target| match target {
        BuildTarget::Nvidia(name) => Some(name.as_str()),
        _ => None,
    });
    if !targets.contains(&BuildTarget::Sim) {
        return named.collect();
    }
    let oldest = named.min_by_key(|name| (name.matches(char::is_numeric).count(), *name));
    vec![oldest.unwrap_or(SIMULATED_ARCHITECTURE)]
}

/// The AMD architectures to compile for.
pub fn amd_architectures(targets: &[BuildTarget]) -> anyhow::Result<Vec<String>> {
    let (mut real, mut simulated) = (Vec::new(), Vec::new());
    for target in targets {
        match target {
            BuildTarget::Amd(id) => real.push(id.to_string()),
            BuildTarget::SimAmd(name) => simulated.push(name.to_string()),
            _ => {}
        }
    }
    if let Some(name) = real.first().filter(|_| !simulated.is_empty()) {
        bail!("one program cannot have both machine code for {name} and bitcode for sim-amdgpu");
    }
    Ok([real, simulated].concat())
}

#[derive(clap::Args, Default)]
pub struct Targets {
    /// What to build for: host, sim, sim-amdgpu, or architectures such as sm_90 and gfx90a
    /// [default: FERRY_FOR, else what the compiler's flags name, else this machine's GPUs, else host]
    #[arg(long = "for", value_name = "TARGET[,TARGET...]", value_delimiter = ',')]
    given: Vec<BuildTarget>,
}

impl Targets {
    /// A makefile puts `--for` among the compiler's flags.
    pub fn take_from(&mut self, arguments: &mut Vec<OsString>) -> anyhow::Result<()> {
        let mut words = std::mem::take(arguments).into_iter();
        while let Some(word) = words.next() {
            let list = match word.to_str().and_then(|it| it.strip_prefix("--for=")) {
                Some(list) => list.into(),
                None if word == "--for" => words.next().context("--for needs a target after it")?,
                None => {
                    arguments.push(word);
                    continue;
                }
            };
            self.given.extend(parse_list("--for", &list)?);
        }
        Ok(())
    }

    /// Never empty, and with no repeats. Each wish comes with its flag.
    pub fn resolve(self, wishes: &[(String, Wish)]) -> anyhow::Result<Vec<BuildTarget>> {
        let (source, chosen) = match setting("FERRY_FOR") {
            Some(list) if self.given.is_empty() => ("FERRY_FOR=", parse_list("FERRY_FOR", &list)?),
            _ if self.given.is_empty() => ("", by_wishes(wishes)?),
            _ => ("--for ", self.given),
        };
        for (flag, wish) in wishes {
            ensure!(
                chosen.iter().any(|target| wish.is_met_by(target)),
                "`{flag}` conflicts with {source}{}. Leave one of them out, or add that device to \
                 the list",
                list(&chosen)
            );
        }
        let mut targets = Vec::new();
        for target in chosen {
            if !targets.contains(&target) {
                targets.push(target);
            }
        }
        Ok(targets)
    }
}

fn parse_list(source: &str, list: &OsString) -> anyhow::Result<Vec<BuildTarget>> {
    let parse = |name: &str| name.parse().map_err(|why| anyhow!("{source} has `{name}`: {why}"));
    list.to_string_lossy().split(',').map(parse).collect()
}

fn by_wishes(wishes: &[(String, Wish)]) -> anyhow::Result<Vec<BuildTarget>> {
    let named = wishes.iter().filter_map(|(_, wish)| match wish {
        Wish::Exactly(target) => Some(target.clone()),
        Wish::Any(_) => None,
    });
    let mut targets = Vec::from_iter(named);
    for (flag, wish) in wishes {
        if !targets.iter().any(|target| wish.is_met_by(target)) {
            let here =
                Vec::from_iter(of_this_machine().into_iter().filter(|it| wish.is_met_by(it)));
            ensure!(
                !here.is_empty(),
                "`{flag}` names no architecture, and this machine has no such GPU. Name one, as in \
                 FERRY_FOR=sm_90 or --for gfx90a"
            );
            targets.extend(here);
        }
    }
    Ok(if targets.is_empty() { of_this_machine() } else { targets })
}

fn of_this_machine() -> Vec<BuildTarget> {
    let mut plugins = [PluginKind::Cuda, PluginKind::Amdgpu].into_iter().map(PluginKind::start);
    let Some(plugin) = plugins.find_map(Result::ok) else { return vec![BuildTarget::Host] };
    let build_for = |target| match target {
        // Code that names no mode of `xnack` or `sramecc` runs in either.
        Target::Amdgpu(id) => BuildTarget::Amd(TargetId { sramecc: None, xnack: None, ..id }),
        _ => BuildTarget::Nvidia(target.to_string()),
    };
    plugin.devices().iter().map(|gpu| build_for(gpu.target)).collect()
}

pub fn host_triple() -> String {
    format!("{}-pc-linux-gnu", std::env::consts::ARCH)
}
