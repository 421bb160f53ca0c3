//! `LIBOMPTARGET_PROFILE`: a trace for Perfetto, and a table of where the time went.

mod totals;
mod trace;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use self::totals::{Activity, Totals};
use self::trace::{Details, Trace, Track};
use crate::event::{Event, Operation, Scope, Span, Submission};
use ferry_engine::Grid;
use ferry_mapping::Direction;
use ferry_process::endings;
use ferry_process::report::print;

struct Profile {
    totals: Totals,
    /// Gone if the file could not be written, or has grown too large.
    trace: Option<Trace>,
}

#[derive(Clone, Default)]
pub struct Profiling(Arc<Mutex<Option<Profile>>>);

impl Profiling {
    /// `run` is the same for the programs that one command starts.
    pub fn start(&self, path: &Path, run: Option<&str>) {
        *self.0.lock() = Some(Profile { totals: Totals::new(), trace: Trace::create(path, run) });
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
        if let Some(Profile { totals, mut trace }) = guard.take() {
            let file = trace
                .as_mut()
                .and_then(Trace::close)
                .map(|path| format!(", traced in {}", path.display()));
            print(format_args!("omptarget profile{}\n{totals}", file.unwrap_or_default()));
        }
    }

    pub fn hear(&self, scope: &Scope<'_>, event: &Event<'_>) {
        let so_far = || Span { start: scope.began, end: Instant::now(), stream: None };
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
        self.add(&scope.place, activity, variable, span, track, &details);
        if let Some(Operation::Launch(launch)) = operation {
            endings::without_ending(self.0.lock(), |profile| {
                profile.iter_mut().for_each(|it| {
                    it.totals
                        .describe_kernel(&scope.place, span.duration(), || describe(scope, launch))
                })
            });
        }
    }

    pub fn add_preparation(&self, what: &'static str, start: Instant) {
        let span = Span { start, end: Instant::now(), stream: None };
        let details = Details { place: what, ..Details::default() };
        self.add(&what.into(), Activity::Start(what), None, span, Track::ThisThread, &details);
    }

    fn add(
        &self,
        place: &Arc<str>,
        activity: Activity,
        variable: Option<Arc<str>>,
        span: Span,
        track: Track<'_>,
        details: &Details<'_>,
    ) {
        endings::without_ending(self.0.lock(), |profile| {
            let Some(Profile { totals, trace }) = profile.as_mut() else { return };
            // A routine is its own place.
            let subject =
                variable.as_deref().or(Some(&**place).filter(|&place| place != activity.name()));
            trace.take_if(|trace| !trace.add(track, activity.name(), subject, span, details));
            totals.add(place, activity, variable, span.duration(), details.bytes.unwrap_or(0));
        });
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
