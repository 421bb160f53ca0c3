//! Runs a grid.
//!
//! Workers, one to a core, take teams in order. A worker has one team at a time, and takes on more
//! only when that one does not end, since it may be waiting for a team that has not started. So
//! memory follows the teams that are running, and any teams that the device could hold at once can
//! wait for each other.

mod barrier;
mod code;
mod fiber;
mod floating_point;
mod print;
mod processor;
mod report;
mod spin;
mod team;
mod warp;
mod worker;

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::thread;
use std::time::Instant;

use ferry_plugin_api::{DeviceAddress, Error, ErrorKind, Result};
use parking_lot::Mutex;

pub use self::code::{Code, PinnedOutput, Routine};
pub use self::fiber::StackPool;
use self::report::{Party, Report};
use crate::machine::teams_per_multiprocessor;
use ferry_sim_abi::{DYNAMIC_SHARED_BYTES, MULTIPROCESSORS};

#[derive(Clone, Copy)]
pub struct Shape {
    pub teams: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
}

impl Shape {
    pub fn check(&self) -> Result<()> {
        if self.shared_bytes > DYNAMIC_SHARED_BYTES {
            let message = format!(
                "{} bytes of dynamic team-shared memory is more than the simulator's \
             {DYNAMIC_SHARED_BYTES}",
                self.shared_bytes
            );
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        Ok(())
    }

    fn team_count(&self) -> u64 {
        self.teams.iter().map(|&extent| u64::from(extent)).product()
    }

    fn thread_count(&self) -> u32 {
        self.threads.iter().product()
    }
}

/// The x, y and z of the `index`th of a block, counted with x fastest.
fn coordinates(index: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}

/// What the workers of one launch share.
struct Grid<'a> {
    routine: &'a Routine,
    shape: Shape,
    arguments: &'a [u64],
    next_team: AtomicU64,
    /// How many teams the workers may still hold beyond their first.
    spare_places: AtomicU32,
    activity: Mutex<Activity>,
    failed: AtomicBool,
    report: Mutex<Option<Report>>,
    /// The first thread that ended its warp.
    stopped: Mutex<Option<Party>>,
}

struct Activity {
    /// The workers that have a team that is getting somewhere.
    busy_workers: usize,
    changed: Instant,
}

impl Grid<'_> {
    fn take_team(&self) -> Option<u64> {
        let team = self.next_team.fetch_add(1, Ordering::Relaxed);
        (team < self.shape.team_count()).then_some(team)
    }

    fn take_place(&self) -> bool {
        let take = |places: u32| places.checked_sub(1);
        self.spare_places.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok()
    }

    fn free_place(&self) {
        self.spare_places.fetch_add(1, Ordering::Relaxed);
    }

    fn set_busy(&self, busy: bool) {
        let mut activity = self.activity.lock();
        activity.busy_workers =
            if busy { activity.busy_workers + 1 } else { activity.busy_workers - 1 };
        activity.changed = Instant::now();
    }

    fn is_out_of_patience(&self) -> bool {
        let activity = self.activity.lock();
        let patience = self.routine.code.machine.options.patience;
        activity.busy_workers == 0
            && patience.is_some_and(|limit| activity.changed.elapsed() > limit)
    }

    /// The first failure is the one reported.
    fn fail(&self, report: Report) {
        self.report.lock().get_or_insert(report);
        self.failed.store(true, Ordering::Relaxed);
    }
}

/// # Safety
/// The arguments are those that the routine expects, and the shape has been checked.
pub unsafe fn run(routine: &Routine, shape: Shape, arguments: &[u64]) -> Result<()> {
    let machine = &routine.code.machine;
    let places = MULTIPROCESSORS * teams_per_multiprocessor(shape.thread_count());
    // The order among OS threads cannot be repeated, so a seeded run has one.
    let cores = if machine.options.seed.is_some() { 1 } else { machine.cores };
    let workers = shape.team_count().min(cores as u64) as u32;
    let grid = Grid {
        routine,
        shape,
        arguments,
        next_team: AtomicU64::new(0),
        spare_places: AtomicU32::new(places - 1),
        activity: Mutex::new(Activity { busy_workers: 0, changed: Instant::now() }),
        failed: AtomicBool::new(false),
        report: Mutex::new(None),
        stopped: Mutex::new(None),
    };
    let work = || floating_point::in_default_environment(|| worker::work(&grid));
    thread::scope(|scope| {
        for _ in 1..workers {
            let helper = thread::Builder::new().name("ferry-sim".into());
            // With fewer threads than cores the launch is only slower.
            if grid.next_team.load(Ordering::Relaxed) >= shape.team_count()
                || helper.spawn_scoped(scope, work).is_err()
            {
                break;
            }
        }
        work();
    });
    let has_stopped = routine.code.print_output();
    let stop = grid.stopped.into_inner().filter(|_| has_stopped);
    match grid.report.into_inner().or(stop.map(|party| Report::fault(party, None))) {
        Some(report) => Err(Error {
            address: report.address.map(DeviceAddress),
            ..Error::new(ErrorKind::Fault, report.render(&routine.code, &shape))
        }),
        None => Ok(()),
    }
}
