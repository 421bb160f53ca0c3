//! Saves one launch of a kernel for [`replay`](crate::replay): the one that fails, or a selected one.
//!
//! A GPU that has faulted gives no data back. So the host takes a copy before each launch that may be
//! the one, and writes it only if it was. A failure here never fails the program.

mod memory;
mod saving;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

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

/// It doubles with each kernel that takes longer, so that a job of long ones writes few files.
const FIRST_PATIENCE: Duration = Duration::from_secs(5);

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
    /// `launch` runs the kernel to its end. Passes on how it has finished.
    pub fn around(self, launch: impl FnOnce() -> Result<()>) -> Result<()> {
        let (program, place) = (self.device.program, &self.description.place);
        let (finished, early) = self.save_if_slow(launch);
        let is_wanted = finished.is_err() || self.request.selection.is_some();
        let saved = is_wanted.then(|| self.save(finished.is_ok()));
        match &saved {
            Some(Err(_)) => {}
            _ => early.into_iter().for_each(|path| _ = std::fs::remove_file(path)),
        }
        let Some(path) =
            saved.and_then(|it| it.map_err(|cause| give_up(program, place, cause)).ok())
        else {
            return finished;
        };
        program.recorded.is_done.store(true, Relaxed);
        if finished.is_ok() {
            report::print(format_args!("omptarget record: {place}: {}", self.notice(&path)));
        }
        finished.map_err(|error| error.note(self.notice(&path)))
    }

    /// A kernel that hangs ends only with its process.
    fn save_if_slow(&self, launch: impl FnOnce() -> Result<()>) -> (Result<()>, Option<PathBuf>) {
        let slow_launches = &self.device.program.recorded.slow_launches;
        let patience =
            FIRST_PATIENCE.saturating_mul(2u32.saturating_pow(slow_launches.load(Relaxed)));
        let (running, has_ended) = mpsc::channel::<()>();
        let watch = move || {
            has_ended.recv_timeout(patience).err().filter(|it| *it == RecvTimeoutError::Timeout)?;
            slow_launches.fetch_add(1, Relaxed);
            let place = &self.description.place;
            let path = self.save(false).map_err(|cause| report::warn(cause.at(&**place))).ok()?;
            report::print(format_args!(
                "omptarget record: {place}: the kernel has run for {patience:?}, and may hang.\n  {}",
                self.notice(&path)
            ));
            Some(path)
        };
        thread::scope(|scope| {
            let watcher = thread::Builder::new().spawn_scoped(scope, watch);
            let finished = launch();
            drop(running);
            (finished, watcher.ok().and_then(|it| it.join().ok()?))
        })
    }

    fn save(&self, has_result: bool) -> Result<PathBuf> {
        let Self { device, request, library, before, .. } = self;
        let mut description = Description { has_failed: !has_result, ..self.description.clone() };
        let after = has_result.then(|| memory::read(device, &description.data)).transpose()?;
        let after = after.as_ref().unwrap_or(&before.bytes);
        let contents =
            Vec::from_iter(before.bytes.iter().zip(after).map(|(old, new)| [&**old, &**new]));
        for (data, [old, new]) in description.data.iter_mut().zip(&contents) {
            data.has_changed = old != new;
        }
        let image = library.snapshot(device.info().target)?.image;
        description.image_bytes = image.len() as u64;
        saving::save(&request.folder, &Recording { description, image: &image, contents })
    }

    fn notice(&self, path: &Path) -> String {
        let lacks = self.before.foreign_argument.map(|number| {
            format!("\n  Argument {number} leads to memory that OpenMP did not allocate, which the file lacks.")
        });
        format!("Saved for `ferry replay` in {}{}", path.display(), lacks.unwrap_or_default())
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
