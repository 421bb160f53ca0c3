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
mod grid;
mod print;
mod processor;
mod report;
mod shape;
mod spin;
mod team;
mod warp;
mod watch;
mod worker;

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::thread;
use std::time::Instant;

use ferry_plugin_api::{DeviceAddress, Error, ErrorKind, Result};
use parking_lot::Mutex;

pub use self::code::{Code, PinnedOutput, Routine};
pub use self::fiber::StackPool;
use self::grid::{Activity, Grid};
use self::report::Report;
pub use self::shape::Shape;
use crate::machine::teams_per_multiprocessor;
use ferry_sim_abi::MULTIPROCESSORS;

/// # Safety
/// The arguments are those that the routine expects, and the shape has been checked.
pub unsafe fn run(routine: &Routine, shape: Shape, arguments: &[u64]) -> Result<()> {
    let machine = &routine.code.machine;
    let places = MULTIPROCESSORS * teams_per_multiprocessor(shape.thread_count());
    // The order among OS threads cannot be repeated, so a seeded run has one. So has a watched one.
    let cores =
        if machine.options.seed.is_some() || machine.options.watches { 1 } else { machine.cores };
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
    let has_stopped = routine.code.print_output()
        || machine.has_stopped.get().is_some_and(|flag| flag.load(Ordering::Acquire) != 0);
    let stop = grid.stopped.into_inner().filter(|_| has_stopped);
    match grid.report.into_inner().or(stop.map(|party| Report::fault(party, None))) {
        Some(report) => Err(Error {
            address: report.address.map(DeviceAddress),
            ..Error::new(ErrorKind::Fault, report.render(&routine.code, &shape))
        }),
        None => Ok(()),
    }
}
