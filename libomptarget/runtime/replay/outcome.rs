//! Tells the user how a replay went.

use std::fmt::Write;
use std::time::Duration;

use ferry_engine::Grid;
use ferry_plugin_api::FindingKind;
use ferry_process::report;
use ferry_recording::{Description, Recording};
use ferry_terms::address::{HostRange, size};
use ferry_terms::error::{Error, Result};

use super::placed::Placed;
use crate::device::Device;
use crate::{fault, record};

/// Says whether one of them is a race.
pub fn tell_findings(device: &Device, description: &Description, placed: &Placed) -> bool {
    let findings = device.driver().take_findings();
    for finding in &findings {
        let address = finding.address.0;
        let data = placed.nearest(address).filter(|it| (it.address..it.end()).contains(&address));
        let told = ferry_observe::describe_finding(
            finding,
            data.map(|it| (it.name.clone(), address - it.address)),
        );
        let level = if finding.kind == FindingKind::Race { "error" } else { "likely error" };
        report::print(format_args!("omptarget {level}: {}", told.at(&description.place)));
    }
    findings.iter().any(|it| it.kind == FindingKind::Race)
}

pub fn explain(error: Error, placed: &Placed) -> Error {
    if !error.is_device_fault() {
        return error;
    }
    let located = error.fault_address().and_then(|address| {
        let data = placed.nearest(address.0)?;
        let range = HostRange { start: data.address as usize, end: data.end() as usize };
        fault::relate(address.0 as usize, range, &format!("{} ({})", data.name, size(range.len())))
    });
    error.renamed("the kernel failed").notes(located)
}

/// Says whether the result is the recorded one.
pub fn compare(
    device: &Device,
    recording: &Recording<'_>,
    placed: &Placed,
    grid: Grid,
    time: Duration,
) -> Result<bool> {
    let description = &recording.description;
    let mut differences = String::new();
    for (index, [_, after]) in
        recording.contents.iter().enumerate().filter(|_| !description.has_failed)
    {
        let (data, expected) =
            (&placed.data[index], placed.with_moved_pointers(&description.data[index], after));
        let found = record::read(device, std::slice::from_ref(data))?.concat();
        let mut differing =
            found.iter().zip(&*expected).enumerate().filter(|(_, (is, was))| is != was);
        if let Some((first, _)) = differing.next() {
            let count = differing.count() + 1;
            _ = write!(
                differences,
                "\n  {}: {count} of {} bytes, first at byte {first}",
                data.name, data.bytes
            );
        }
    }
    let verdict = match (description.has_failed, differences.is_empty()) {
        (true, _) => format!("It did not fail, as it did on {}.", description.device),
        (false, true) => "The result is the recorded one.".into(),
        (false, false) => {
            format!("The result differs from that on {}:{differences}", description.device)
        }
    };
    let (place, milliseconds) = (&description.place, 1e3 * time.as_secs_f64());
    report::print(format_args!(
        "omptarget replay: {place} took {milliseconds:.3} ms on {} with {grid}\n  {verdict}",
        device.info().name
    ));
    Ok(differences.is_empty())
}
