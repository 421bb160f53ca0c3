//! Which launches are timed.
//!
//! To time a launch takes many times as long as a short kernel runs, and keeps the thread from running
//! ahead. So in a long run most short launches are only counted, and one that is timed stands for
//! those that follow it.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::totals::{Part, Totals};
use crate::event::Likeness;

/// A run's first launches are all timed, and so are the first of each series.
const FIRST_OF_A_RUN: u64 = 1000;
const FIRST_OF_A_SERIES: u64 = 16;

/// A series is timed about once for this much of its time on the device.
const PERIOD: Duration = Duration::from_millis(2);
const LONGEST_MEAN_GAP: u128 = 256;

/// The launches that have one likeness.
struct Series {
    place: Arc<str>,
    timed: u64,
    time: Duration,
    latest: Vec<Part>,
    /// Since the latest, and before the next.
    skipped: u32,
    to_skip: u32,
}

impl Series {
    fn settle(&mut self, totals: &mut Totals) {
        totals.add_untimed(&self.place, &self.latest, std::mem::take(&mut self.skipped));
    }
}

pub struct Samples {
    series: FxHashMap<Likeness, Series>,
    /// By the number of each scope.
    under_way: FxHashMap<u64, Vec<Part>>,
    timed: u64,
    /// Even gaps could fall in step with the program's own pattern.
    random: fastrand::Rng,
}

impl Samples {
    pub fn new() -> Self {
        let (series, under_way, timed) = Default::default();
        Self { series, under_way, timed, random: fastrand::Rng::with_seed(0) }
    }

    /// Gives the launch's place if it is not to be timed.
    pub fn skip(&mut self, likeness: Likeness) -> Option<Arc<str>> {
        let series = self.series.get_mut(&likeness)?;
        series.to_skip = series.to_skip.checked_sub(1)?;
        series.skipped += 1;
        Some(series.place.clone())
    }

    pub fn add(&mut self, scope: u64, part: Part) {
        self.under_way.entry(scope).or_default().push(part);
    }

    pub fn end(&mut self, scope: u64, likeness: Likeness, place: &Arc<str>, totals: &mut Totals) {
        let series = self.series.entry(likeness).or_insert_with(|| {
            let (timed, time, latest, skipped, to_skip) = Default::default();
            Series { place: place.clone(), timed, time, latest, skipped, to_skip }
        });
        series.settle(totals);
        series.latest = self.under_way.remove(&scope).unwrap_or_default();
        series.time += series.latest.iter().map(|part| part.time).sum();
        (series.timed, self.timed) = (series.timed + 1, self.timed + 1);
        if series.timed >= FIRST_OF_A_SERIES && self.timed >= FIRST_OF_A_RUN {
            let gap = PERIOD.as_nanos() * u128::from(series.timed) / series.time.as_nanos().max(1);
            series.to_skip = self.random.u32(..=2 * gap.min(LONGEST_MEAN_GAP) as u32);
        }
    }

    /// Adds what is still outstanding to the totals, and starts each series anew.
    pub fn settle(&mut self, totals: &mut Totals) {
        self.series.drain().for_each(|(_, mut series)| series.settle(totals));
    }
}

#[cfg(test)]
mod tests {
    use super::super::totals::Activity;
    use super::*;

    /// Gives how many were timed, and the table's count and milliseconds for all kernels.
    fn run(launches: impl Iterator<Item = (u64, u64)>) -> (u64, u64, f64) {
        let (mut samples, mut totals, place) = (Samples::new(), Totals::new(), "a.c:1".into());
        for (trip_count, microseconds) in launches {
            let likeness = Likeness::new(0, 1, trip_count, 0);
            if samples.skip(likeness).is_none() {
                let time = Duration::from_micros(microseconds);
                let part = Part { activity: Activity::Kernel, variable: None, time, bytes: 0 };
                totals.add(&place, &part);
                samples.add(1, part);
                samples.end(1, likeness, &place, &mut totals);
            }
        }
        samples.settle(&mut totals);
        let table = totals.to_string();
        let row = Vec::from_iter(table.lines().nth(1).unwrap().split_whitespace());
        (samples.timed, row[1].parse().unwrap(), row[0].parse().unwrap())
    }

    #[test]
    fn short_runs_and_long_kernels_are_timed_in_full() {
        assert_eq!(run(std::iter::repeat_n((1, 3), 1000)), (1000, 1000, 3.0));
        assert_eq!(run(std::iter::repeat_n((1, 3000), 5000)), (5000, 5000, 15000.0));
    }

    #[test]
    fn a_pattern_in_the_times_does_not_mislead() {
        for period in [2, 4, 5] {
            let time = |step| if step % period == 0 { 1 + 10 * period } else { 1 };
            let (timed, count, milliseconds) = run((0..500_000).map(|step| (1, time(step))));
            assert!(timed < 5000 && count == 500_000, "{timed} of {count}");
            assert!((milliseconds / 5500.0 - 1.0).abs() < 0.1, "{milliseconds} ms");
        }
    }

    #[test]
    fn a_rare_long_loop_is_not_missed() {
        let launch = |step| if step == 70_001 { (1 << 20, 1_000_000) } else { (100, 2) };
        let (_, count, milliseconds) = run((0..=100_000).map(launch));
        assert_eq!((count, milliseconds), (100_001, 1200.0));
    }
}
