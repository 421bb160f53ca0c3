//! `ferry devices`.

use anyhow::Result;
use bytesize::ByteSize;
use ferry_plugin_registry::PluginKind;
use serde_json::json;

use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints the same as JSON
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
        return Ok(output::json(&all)?);
    }
    let mut rows = vec![["KIND", "--for", "MEMORY", "NAME"].map(String::from).to_vec()];
    for (kind, info) in devices {
        let (target, memory) = (info.target.to_string(), ByteSize(info.memory_bytes).to_string());
        rows.push(vec![
            format!("{kind:6}"),
            target,
            memory,
            format!("{} ({})", info.name, info.uid),
        ]);
    }
    let absent = unavailable.iter().map(|(kind, why)| format!("{kind:<6} none: {why}"));
    Ok(output::lines(output::table(&rows).chain(absent))?)
}
