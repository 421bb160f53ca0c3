//! Runs a [recorded](crate::record) launch again, with none of its program.
//!
//! The data gets the addresses that it had, so the pointers in it stay valid although nothing says which
//! words they are. Only the image's own variables move.

mod outcome;
mod placed;

use std::fs::File;
use std::path::Path;

use ferry_contract::llvm::Convention;
use ferry_engine::{Command, Geometry, Grid, Launch};
use ferry_plugin_registry::PluginKind;
use ferry_recording::{Description, Recording};
use ferry_terms::address::HostRange;
use ferry_terms::error::{Error, Result};
use ferry_terms::settings::Settings;
use memmap2::Mmap;

use self::placed::Placed;
use crate::library::{Entry, EntryKind, Registration};
use crate::runtime::Runtime;
use crate::slot::Started;

/// What the host knows the one kernel by.
const KERNEL: usize = 1;

pub enum Replayed {
    AsRecorded,
    /// The result differs, or the simulator has found a race.
    Wrongly,
    /// This process uses some of the addresses. Another may not.
    NoRoom,
}

fn open(path: &Path) -> Result<Recording<'static>> {
    // SAFETY: recordings are never changed in place.
    let file = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
    let file =
        file.map_err(|cause| Error::new(format!("cannot read {}: {cause}", path.display())))?;
    Recording::read(Box::leak(Box::new(file)))
        .map_err(|flaw| Error::new(format!("{} {flaw}", path.display())))
}

fn registration(recording: &Recording<'static>) -> Registration {
    let description = &recording.description;
    let entry =
        |name: &str, address, kind| Entry { name: name.into(), address: address as usize, kind };
    let mut entries = vec![entry(&description.kernel, KERNEL as u64, EntryKind::Kernel)];
    for (global, bytes) in
        description.data.iter().filter_map(|it| Some((it.global.as_ref()?, it.bytes)))
    {
        let range = HostRange {
            start: global.host_address as usize,
            end: (global.host_address + bytes) as usize,
        };
        entries.push(entry(&global.name, global.host_address, EntryKind::Global(range)));
    }
    let indirect = description.indirect_entries.iter();
    entries.extend(
        indirect
            .map(|it| entry(&it.name, it.host_address, EntryKind::Indirect { bytes: it.bytes })),
    );
    Registration { descriptor: 0, images: vec![recording.image], entries, unified_memory: false }
}

fn start_device(runtime: &Runtime, description: &Description) -> Result<Started> {
    if let Some(slot) = runtime.slots().next() {
        return slot.start();
    }
    let code =
        runtime.program.libraries.libraries().first().map(|it| it.carries()).unwrap_or_default();
    let advice = match runtime.program.settings().only_plugin {
        Some(PluginKind::Sim) => {
            "The simulator runs only bitcode. Build with `--for sim,ARCH`, and record again."
        }
        _ => "`ferry devices` lists what this machine has. Bitcode also runs with `--on sim`.",
    };
    let recorded = format!("It was recorded on {}, and has code for {code}.", description.device);
    Err(Error::new("there is no device for this recording").note(recorded).note(advice))
}

/// `runtime` has not been used. `teams` and `threads` replace the recorded grid's, unless they are zero.
///
/// # Safety
/// The recording is trusted, as a program is.
pub unsafe fn replay(
    runtime: &Runtime,
    mut settings: Settings,
    path: &Path,
    [teams, threads]: [u32; 2],
) -> Result<Replayed> {
    let recording = open(path)?;
    let description = &recording.description;
    let convention =
        Convention::with_arguments(description.arguments_version).ok_or_else(|| {
            Error::new(format!(
                "{} is from a later compiler than this Ferry serves",
                path.display()
            ))
        })?;
    settings.stack_bytes = settings.stack_bytes.or(description.stack_bytes.map(|it| it as usize));
    settings.heap_bytes = settings.heap_bytes.or(description.heap_bytes.map(|it| it as usize));
    settings.dynamic_shared_bytes = description.shared_bytes;
    runtime.program.begin_replay(settings);
    // SAFETY: the file stays mapped, and the runtime only compares the entries' addresses.
    unsafe { runtime.program.libraries.add(registration(&recording)) };

    let run = || {
        let Started { device, entries } = start_device(runtime, description)?;
        let ready = entries.kernel(device, KERNEL, convention)?;
        let Some(placed) = Placed::new(device, &recording)? else { return Ok(Replayed::NoRoom) };
        let Description { trip_count, shared_bytes, .. } = *description;
        let geometry =
            Geometry { teams: [teams, 0, 0], threads: [threads, 0, 0], trip_count, shared_bytes };
        let grid = match (teams, threads) {
            (0, 0) => Grid { teams: description.teams, threads: description.threads, shared_bytes },
            _ => device.engine.grid(&ready.kernel, &geometry)?,
        };
        let arguments = Vec::from_iter(description.arguments.iter().map(|&it| placed.moved(it)));
        let launch = Launch {
            kernel: &ready.kernel,
            geometry: &geometry,
            grid,
            arguments: &arguments,
            may_be_held: false,
        };
        let mut marks = Vec::new();
        let finished = ready.attend(|| {
            device.engine.with_stream(|stream| {
                stream.mark()?;
                // SAFETY: the caller's contract.
                unsafe { stream.submit([Command::Launch(launch)], &[]) }?;
                stream.mark()?;
                stream.wait()?;
                stream.take_marks().map(|it| marks = it)
            })
        });
        let has_race = outcome::tell_findings(device, description, &placed);
        finished.map_err(|error| outcome::explain(error.on_device(device.number()), &placed))?;
        let is_same = outcome::compare(device, &recording, &placed, grid, marks[1] - marks[0])?;
        Ok(if is_same && !has_race { Replayed::AsRecorded } else { Replayed::Wrongly })
    };
    run().map_err(|error: Error| error.at(&description.place))
}
