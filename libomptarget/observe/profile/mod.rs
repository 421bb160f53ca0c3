//! `LIBOMPTARGET_PROFILE`: a trace for Perfetto, and a table of where the time went.

mod samples;
mod totals;
mod trace;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use self::samples::Samples;
use self::totals::{Activity, Part, Totals};
use self::trace::{Details, Trace, Track};
use crate::event::{Event, Likeness, Operation, Scope, Span, Submission};
use ferry_engine::Grid;
use ferry_mapping::Direction;
use ferry_process::endings;
use ferry_process::report::print;

struct Profile {
    totals: Totals,
    samples: Samples,
    /// Gone if the file could not be written, or has grown too large.
    trace: Option<Trace>,
}

impl Profile {
    fn trace(&mut self, track: Track<'_>, part: &Part, span: Span, details: &Details<'_>) {
        // A routine is its own place.
        let name = part.activity.name();
        let subject = part.variable.as_deref().or(Some(details.place).filter(|&it| it != name));
        self.trace.take_if(|trace| !trace.add(track, name, subject, span, details));
    }
}

#[derive(Clone, Default)]
pub struct Profiling(Arc<Mutex<Option<Profile>>>);

impl Profiling {
    /// `run` is the same for the programs that one command starts.
    pub fn start(&self, path: &Path, run: Option<&str>) {
        let trace = Trace::create(path, run);
        *self.0.lock() = Some(Profile { totals: Totals::new(), samples: Samples::new(), trace });
        let (ticking, ending) = (self.clone(), self.clone());
        endings::watch(move || ticking.flush(), move || ending.finish());
    }

    fn flush(&self) {
        if let Some(profile) =
            self.0.try_lock_for(Duration::from_millis(100)).as_deref_mut().and_then(Option::as_mut)
        {
            profile.trace.take_if(|trace| !trace.flush());
        }
    }

    pub fn finish(&self) {
        // A thread that has panicked may hold it.
        let Some(mut guard) = self.0.try_lock_for(Duration::from_secs(1)) else { return };
        if let Some(Profile { mut totals, mut samples, mut trace }) = guard.take() {
            samples.settle(&mut totals);
            let file = trace
                .as_mut()
                .and_then(Trace::close)
                .map(|path| format!(", traced in {}", path.display()));
            print(format_args!("omptarget profile{}\n{totals}", file.unwrap_or_default()));
        }
    }

    pub fn hear(&self, scope: &Scope<'_>, event: &Event<'_>) {
        let so_far = || Span::since(scope.began);
        let (activity, variable, span, operation) = match *event {
            Event::Ended => (Activity::Whole(scope.title()), None, so_far(), None),
            Event::DeviceStarted | Event::ImageLoaded { .. } => {
                (Activity::Start(scope.title()), None, so_far(), None)
            }
            Event::Finished(operation, span) => {
                let (activity, variable) = classify(scope, operation);
                (activity, variable, span, Some(operation))
            }
            _ => return,
        };
        let mut details = Details {
            place: &scope.place,
            device: Some(scope.device.number()),
            ..Details::default()
        };
        match operation {
            Some(Operation::Launch(launch)) => {
                details.kernel = Some(&launch.name);
                details.teams = Some(launch.grid.teams);
                details.threads = Some(launch.grid.threads);
            }
            copy => details.bytes = copy.map(Operation::bytes),
        }
        let track =
            span.stream.map_or(Track::ThisThread, |stream| Track::Stream(scope.device, stream));
        let part =
            Part { activity, variable, time: span.duration(), bytes: details.bytes.unwrap_or(0) };
        self.with(|profile| {
            profile.trace(track, &part, span, &details);
            let Profile { totals, samples, .. } = profile;
            totals.add(&scope.place, &part);
            if let Some(Operation::Launch(launch)) = operation {
                totals.describe_kernel(&scope.place, part.time, || describe(scope, launch));
            }
            match (scope.likeness, operation) {
                (Some(_), Some(_)) => samples.add(scope.id, part),
                (Some(likeness), None) => samples.end(scope.id, likeness, &scope.place, totals),
                (None, _) => {}
            }
        });
    }

    pub fn add_preparation(&self, what: &'static str, start: Instant) {
        let span = Span::since(start);
        let part = Part::of_the_host(Activity::Start(what), span.duration());
        self.with(|profile| {
            profile.trace(
                Track::ThisThread,
                &part,
                span,
                &Details { place: what, ..Details::default() },
            );
            profile.totals.add(&what.into(), &part);
        });
    }

    /// Gives the launch's place if it is not to be timed.
    pub fn skip(&self, likeness: Likeness) -> Option<Arc<str>> {
        let mut place = None;
        self.with(|profile| place = profile.samples.skip(likeness));
        place
    }

    /// For the host's time in a launch that is not timed, or in a wait for such launches.
    pub fn add_waiting(&self, title: &'static str, place: &str, start: Instant) {
        let span = Span::since(start);
        let part = Part::of_the_host(Activity::Whole(title), span.duration());
        self.with(|profile| {
            profile.trace(Track::ThisThread, &part, span, &Details { place, ..Details::default() });
            profile.totals.add_waiting(part.time);
        });
    }

    /// A region's address may come to mean another.
    pub fn forget_regions(&self) {
        self.with(|profile| profile.samples.settle(&mut profile.totals));
    }

    fn with(&self, work: impl FnOnce(&mut Profile)) {
        endings::without_ending(self.0.lock(), |profile| _ = profile.as_mut().map(work));
    }
}

fn describe(scope: &Scope<'_>, launch: &Submission) -> String {
    let (Grid { teams, threads, shared_bytes }, device) =
        (launch.grid, &scope.device.info().capabilities);
    if device.is_the_host {
        return String::new();
    }
    let (teams, threads): (u64, u32) =
        (teams.map(u64::from).iter().product(), threads.iter().product());
    let registers = launch.handle.registers.map(|count| format!(", {count} registers"));
    // The share of the device's threads that the launch can keep busy.
    let occupancy =
        scope.device.driver().resident_teams(&launch.handle, threads, shared_bytes).map(|each| {
            let resident = teams.min(u64::from(each * device.multiprocessors))
                * u64::from(threads.next_multiple_of(device.warp_size));
            let all = u64::from(device.multiprocessors * device.max_threads_per_multiprocessor);
            format!(", {}% occupancy", (100 * resident).div_ceil(all).min(100))
        });
    format!(
        "of {teams} x {threads} threads{}{}",
        registers.unwrap_or_default(),
        occupancy.unwrap_or_default()
    )
}

fn classify(scope: &Scope<'_>, operation: &Operation) -> (Activity, Option<Arc<str>>) {
    match operation {
        Operation::Launch(_) => (Activity::Kernel, None),
        Operation::Motion(motion) if motion.pointer.is_some() => (Activity::Attach, None),
        Operation::Motion(motion) => {
            (Activity::Copy(motion.direction), scope.variable(motion.rows.name))
        }
        Operation::Copy { to, from, .. } => match (to.device, from.device) {
            (_, None) => (Activity::Copy(Direction::ToDevice), None),
            (None, _) => (Activity::Copy(Direction::FromDevice), None),
            _ => (Activity::CopyBetweenDevices, None),
        },
    }
}
