//! Saves one launch of a kernel for [`replay`](crate::replay): the one that fails, or a selected one.
//!
//! A GPU that has faulted gives no data back. So the host takes a copy before each launch that may be
//! the one, and writes it only if it was. A failure here never fails the program.

mod memory;
mod saving;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ferry_engine::Launch;
use ferry_process::report;
use ferry_recording::{Description, Recording, Symbol};
use ferry_terms::error::{Error, Result};
use ferry_terms::settings::{Record, Selection};
use ferry_terms::source;

use self::memory::Copies;
pub use self::memory::read;
use crate::device::Device;
use crate::library::{Entry, Library};
use crate::program::Program;
use crate::work::Workspace;

pub struct Take<'a> {
    device: &'a Device,
    request: &'a Record,
    library: Arc<Library>,
    description: Description,
    before: Copies,
}

fn is_selected(selection: &Selection, place: &str, kernel: &str) -> bool {
    let stated =
        place.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse::<u32>().ok()?)));
    match stated {
        Some((file, line)) => {
            selection.line == line && selection.file.iter().all(|it| Path::new(file).ends_with(it))
        }
        None => source::function_and_line(kernel).is_some_and(|it| it.1 == selection.line),
    }
}

fn give_up(program: &Program, place: &str, cause: Error) {
    program.recorded.is_done.store(true, Relaxed);
    report::warn(cause.at(format!("{place} is not recorded")));
}

/// Call it when the region's uploads have landed.
pub fn begin<'a>(
    device: &'a Device,
    place: &str,
    launch: &Launch<'_>,
    space: &Workspace,
) -> Option<Take<'a>> {
    let (program, kernel) = (device.program, launch.kernel);
    let (settings, progress) = (program.settings(), &program.recorded);
    let request = settings.record.as_ref().filter(|_| !progress.is_done.load(Relaxed))?;
    let is_its_turn = |it: &Selection| {
        is_selected(it, place, &kernel.name)
            && progress.launches.fetch_add(1, Relaxed) + 1 == it.count
    };
    if !request.selection.as_ref().is_none_or(is_its_turn) {
        return None;
    }
    let library =
        program.libraries.libraries().into_iter().find(|it| it.has_kernel(&kernel.name))?;
    let copies = match device.is_the_host() || space.clauses.unified_memory {
        true => Err(Error::new("its kernel can use all of the host's memory")
            .note("Recording needs a GPU or the simulator, and no unified shared memory.")),
        false => memory::copy_reachable(device, &library, space),
    };
    let (data, before) = copies.map_err(|cause| give_up(program, place, cause)).ok()?;
    let symbol = |(entry, bytes): (&Entry, u64)| Symbol {
        name: entry.name.clone(),
        host_address: entry.address as u64,
        bytes,
    };
    let description = Description {
        place: place.into(),
        device: device.info().name.clone(),
        kernel: kernel.name.to_string(),
        arguments_version: kernel.convention.arguments_version,
        arguments: launch.arguments.to_vec(),
        teams: launch.grid.teams,
        threads: launch.grid.threads,
        shared_bytes: launch.grid.shared_bytes,
        trip_count: launch.geometry.trip_count,
        stack_bytes: settings.stack_bytes.map(|it| it as u64),
        heap_bytes: settings.heap_bytes.map(|it| it as u64),
        data,
        indirect_entries: library.indirect_entries().map(symbol).collect(),
        ..Description::default()
    };
    Some(Take { device, request, library, description, before })
}

impl Take<'_> {
    /// Passes on how the kernel has finished.
    pub fn end(mut self, finished: Result<()>) -> Result<()> {
        self.description.has_failed = finished.is_err();
        if finished.is_ok() && self.request.selection.is_none() {
            return finished;
        }
        let (program, place) = (self.device.program, self.description.place.clone());
        let Ok(saved) = self.save().map_err(|cause| give_up(program, &place, cause)) else {
            return finished;
        };
        program.recorded.is_done.store(true, Relaxed);
        if finished.is_ok() {
            report::print(format_args!("omptarget record: {place}: {saved}"));
        }
        finished.map_err(|error| error.note(saved))
    }

    /// Gives what the user should know.
    fn save(self) -> Result<String> {
        let Self { device, request, library, mut description, before } = self;
        let after = match description.has_failed {
            true => None,
            false => Some(memory::read(device, &description.data)?),
        };
        let after = after.as_ref().unwrap_or(&before.bytes);
        let contents =
            Vec::from_iter(before.bytes.iter().zip(after).map(|(old, new)| [&**old, &**new]));
        for (data, [old, new]) in description.data.iter_mut().zip(&contents) {
            data.has_changed = old != new;
        }
        let image = library.snapshot(device.info().target)?.image;
        description.image_bytes = image.len() as u64;
        let path =
            saving::save(&request.folder, &Recording { description, image: &image, contents })?;
        let lacks = before.foreign_argument.map(|number| {
            format!("\n  Argument {number} leads to memory that OpenMP did not allocate, which the file lacks.")
        });
        Ok(format!("Saved for `ferry replay` in {}{}", path.display(), lacks.unwrap_or_default()))
    }
}

pub fn warn_if_idle(program: &Program) {
    let is_idle = !program.recorded.is_done.load(Relaxed);
    let Some(request) = program.settings().record.as_ref().filter(|_| is_idle) else { return };
    let launches = program.recorded.launches.load(Relaxed);
    report::warn(match &request.selection {
        None => {
            "nothing was recorded, since no kernel failed. `--at FILE:LINE` selects a region".into()
        }
        Some(it) if launches == 0 => {
            format!(
                "nothing was recorded, since no region at line {} ran. Give the line of its `target`",
                it.line
            )
        }
        Some(it) => format!(
            "nothing was recorded, since the region's last launch was number {launches}, not {}",
            it.count
        ),
    });
}
