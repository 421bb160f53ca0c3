//! One OS thread's part in a launch: which of its teams runs next.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::grid::Grid;
use super::processor::Processor;
use super::report::Report;
use super::team::{Progress, Team};

/// A team that has had this many turns may be waiting for one that has not started.
const TURNS_BEFORE_ANOTHER_TEAM: u32 = 256;

/// With a seed, this many teams take turns from the start.
const SEEDED_TEAMS: usize = 4;

/// How long to leave the core to others when every thread here is spinning.
const PAUSE: Duration = Duration::from_micros(100);

pub fn work(grid: &Grid<'_>) {
    let mut worker = Worker {
        grid,
        processor: Processor::new(grid),
        teams: Vec::new(),
        finished: None,
        loaded: None,
        busy: false,
    };
    if let Err(report) = worker.run() {
        grid.fail(report);
    }
    worker.set_busy(false);
    for team in &mut worker.teams {
        if let Some(report) = grid.report.lock().as_mut().filter(|report| report.is_for_all_teams) {
            report.parties.extend(team.parties());
        }
        team.abandon(&mut worker.processor);
    }
}

struct Worker<'a> {
    grid: &'a Grid<'a>,
    processor: Processor<'a>,
    teams: Vec<Team>,
    /// Kept for its allocations.
    finished: Option<Team>,
    /// Which of `teams` has its variables in this OS thread's shared memory.
    loaded: Option<usize>,
    busy: bool,
}

impl Worker<'_> {
    fn run(&mut self) -> Result<(), Report> {
        let least_teams = if self.processor.random.is_some() { SEEDED_TEAMS } else { 1 };
        let (mut turn, mut turns_since_change) = (0, 0);
        while !self.grid.failed.load(Ordering::Relaxed) {
            while self.teams.len() < least_teams && self.admit() {}
            if self.teams.is_empty() {
                break;
            }
            turn = match &mut self.processor.random {
                Some(random) => random.usize(..self.teams.len()),
                None => (turn + 1) % self.teams.len(),
            };
            self.processor.code.print_output();
            self.load(turn);
            turns_since_change += 1;
            if self.teams[turn].run(&mut self.processor)? == Progress::Finished {
                self.retire(turn);
                turns_since_change = 0;
                continue;
            }
            let stuck = self.teams.iter().all(Team::is_stuck);
            if (stuck || turns_since_change >= TURNS_BEFORE_ANOTHER_TEAM) && self.admit() {
                turns_since_change = 0;
                continue;
            }
            self.set_busy(!stuck);
            if stuck && turn == 0 {
                if self.grid.is_out_of_patience() {
                    return Err(self.grid.endless_spin());
                }
                std::thread::sleep(PAUSE);
            }
        }
        Ok(())
    }

    fn set_busy(&mut self, busy: bool) {
        if std::mem::replace(&mut self.busy, busy) != busy {
            self.grid.set_busy(busy);
        }
    }

    /// Takes on the next team, if there is one and the device has room for it.
    fn admit(&mut self) -> bool {
        let needs_place = !self.teams.is_empty();
        if needs_place && !self.grid.take_place() {
            return false;
        }
        let Some(number) = self.grid.take_team() else {
            if needs_place {
                self.grid.free_place();
            }
            return false;
        };
        let mut team = self.finished.take().unwrap_or_else(|| Team::new(self.grid));
        team.start(number);
        self.teams.push(team);
        self.set_busy(true);
        true
    }

    fn retire(&mut self, index: usize) {
        self.finished = Some(self.teams.remove(index));
        self.loaded = None;
        if !self.teams.is_empty() {
            self.grid.free_place();
        }
    }

    /// As on a GPU, every team finds its own shared variables at the same addresses.
    fn load(&mut self, index: usize) {
        match self.loaded.replace(index) {
            Some(previous) if previous == index => return,
            Some(previous) => self.processor.save_shared(&mut self.teams[previous].saved_shared),
            None => {}
        }
        self.processor.restore_shared(&self.teams[index].saved_shared);
    }
}
