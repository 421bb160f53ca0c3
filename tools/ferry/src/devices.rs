//! `ferry devices`.

use std::io::Write;

use anyhow::Result;
use bytesize::ByteSize;
use ferry_plugin_registry::PluginKind;
use serde_json::json;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long)]
    json: bool,
}

pub fn print(arguments: Arguments) -> Result<()> {
    let (mut devices, mut unavailable) = (Vec::new(), Vec::new());
    for kind in PluginKind::ALL {
        match kind.start() {
            Ok(plugin) => devices.extend(plugin.devices().iter().map(|info| (kind, info.clone()))),
            Err(cause) => unavailable.push((kind, cause.message)),
        }
    }

    let mut out = std::io::stdout().lock();
    if arguments.json {
        let devices = devices.iter().map(|(kind, info)| {
            json!({
                "kind": kind.name(),
                "name": info.name,
                "target": info.target.to_string(),
                "uid": info.uid,
                "memory_bytes": info.memory_bytes,
            })
        });
        let unavailable =
            unavailable.iter().map(|(kind, why)| json!({"kind": kind.name(), "reason": why}));
        let all =
            json!({"devices": Vec::from_iter(devices), "unavailable": Vec::from_iter(unavailable)});
        return Ok(writeln!(out, "{all:#}")?);
    }
    writeln!(out, "{:<6} {:<8} {:>10}  NAME", "KIND", "--for", "MEMORY")?;
    for (kind, info) in devices {
        let (target, memory) = (info.target.to_string(), ByteSize(info.memory_bytes).to_string());
        writeln!(out, "{kind:<6} {target:<8} {memory:>10}  {} ({})", info.name, info.uid)?;
    }
    for (kind, why) in unavailable {
        writeln!(out, "{kind:<6} none: {why}")?;
    }
    Ok(())
}
