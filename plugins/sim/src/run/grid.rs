//! A launch that is under way.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::time::Instant;

use parking_lot::Mutex;

use super::code::Routine;
use super::report::{Party, Report};
use super::shape::Shape;

/// What the workers of one launch share.
pub struct Grid<'a> {
    pub routine: &'a Routine,
    pub shape: Shape,
    pub arguments: &'a [u64],
    pub next_team: AtomicU64,
    /// How many teams the workers may still hold beyond their first.
    pub spare_places: AtomicU32,
    pub activity: Mutex<Activity>,
    pub failed: AtomicBool,
    pub report: Mutex<Option<Report>>,
    /// The first thread that ended its warp.
    pub stopped: Mutex<Option<Party>>,
}

pub struct Activity {
    /// The workers that have a team that is getting somewhere.
    pub busy_workers: usize,
    pub changed: Instant,
}

impl Grid<'_> {
    pub fn take_team(&self) -> Option<u64> {
        let team = self.next_team.fetch_add(1, Ordering::Relaxed);
        (team < self.shape.team_count()).then_some(team)
    }

    pub fn take_place(&self) -> bool {
        let take = |places: u32| places.checked_sub(1);
        self.spare_places.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok()
    }

    pub fn free_place(&self) {
        self.spare_places.fetch_add(1, Ordering::Relaxed);
    }

    pub fn set_busy(&self, busy: bool) {
        let mut activity = self.activity.lock();
        activity.busy_workers =
            if busy { activity.busy_workers + 1 } else { activity.busy_workers - 1 };
        activity.changed = Instant::now();
    }

    pub fn is_out_of_patience(&self) -> bool {
        let activity = self.activity.lock();
        let patience = self.routine.code.machine.options.patience;
        activity.busy_workers == 0
            && patience.is_some_and(|limit| activity.changed.elapsed() > limit)
    }

    pub fn endless_spin(&self) -> Report {
        let patience = self.routine.code.machine.options.patience.unwrap_or_default();
        Report::endless_spin(patience, self.next_team.load(Ordering::Relaxed), &self.shape)
    }

    /// The first failure is the one reported.
    pub fn fail(&self, report: Report) {
        self.report.lock().get_or_insert(report);
        self.failed.store(true, Ordering::Relaxed);
    }
}
