//! What `--for` names.

use std::str::FromStr;

use anyhow::{anyhow, bail};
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

#[derive(clap::Args)]
pub struct Targets {
    /// What to build for: host, sim, sim-amdgpu, or architectures such as sm_90 and gfx90a
    /// [default: FERRY_FOR, else this machine's GPUs, else host]
    #[arg(long = "for", value_name = "TARGET[,TARGET...]", value_delimiter = ',')]
    given: Vec<BuildTarget>,
}

impl Targets {
    /// Never empty, and with no repeats.
    pub fn resolve(self) -> anyhow::Result<Vec<BuildTarget>> {
        let mut targets = Vec::new();
        for target in if self.given.is_empty() { by_default()? } else { self.given } {
            if !targets.contains(&target) {
                targets.push(target);
            }
        }
        Ok(targets)
    }
}

fn by_default() -> anyhow::Result<Vec<BuildTarget>> {
    let Some(list) = setting("FERRY_FOR") else { return Ok(of_this_machine()) };
    let parse = |name: &str| name.parse().map_err(|why| anyhow!("FERRY_FOR has `{name}`: {why}"));
    list.to_string_lossy().split(',').map(parse).collect()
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
