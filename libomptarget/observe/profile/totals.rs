//! Time and bytes by source line and variable. It grows with the program's text, not with its run.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use ferry_mapping::Direction;
use ferry_terms::address::size;

/// At least this many places are shown, and more until the rest is this small a part of the time.
const LEAST_PLACES: usize = 12;
const HIDDEN_SHARE: f64 = 0.05;
const MOST_ROWS_OF_A_PLACE: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Activity {
    /// A construct or routine from its start to its end, on the host.
    Whole(&'static str),
    /// The runtime's own work, before a device can be used.
    Start(&'static str),
    Kernel,
    Copy(Direction),
    CopyBetweenDevices,
    Attach,
}

impl Activity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Whole(title) | Self::Start(title) => title,
            Self::Kernel => "kernel",
            Self::Copy(Direction::ToDevice) => "to device",
            Self::Copy(Direction::FromDevice) => "from device",
            Self::CopyBetweenDevices => "between devices",
            Self::Attach => "attach",
        }
    }
}

pub struct Part {
    pub activity: Activity,
    pub variable: Option<Arc<str>>,
    pub time: Duration,
    pub bytes: usize,
}

impl Part {
    pub fn of_the_host(activity: Activity, time: Duration) -> Self {
        Self { activity, variable: None, time, bytes: 0 }
    }
}

#[derive(Clone, Copy, Default)]
struct Sum {
    time: Duration,
    count: u64,
    bytes: usize,
}

impl std::ops::AddAssign for Sum {
    fn add_assign(&mut self, more: Self) {
        *self = Self {
            time: self.time + more.time,
            count: self.count + more.count,
            bytes: self.bytes + more.bytes,
        };
    }
}

#[derive(Default)]
struct Place {
    whole: Sum,
    parts: FxHashMap<(Activity, Option<Arc<str>>), Sum>,
    /// A long launch of its kernel, and how that was made.
    launch: Option<(Duration, String)>,
}

pub struct Totals {
    began: Instant,
    places: FxHashMap<Arc<str>, Place>,
    kernels: Sum,
    copies: Sum,
    constructs: Sum,
    starts: Sum,
    untimed: u64,
}

impl Totals {
    pub fn new() -> Self {
        let (places, kernels, copies, constructs, starts, untimed) = Default::default();
        Self { began: Instant::now(), places, kernels, copies, constructs, starts, untimed }
    }

    pub fn add(&mut self, place: &Arc<str>, part: &Part) {
        self.add_several(place, part, 1);
    }

    /// For time in the runtime that is no place's.
    pub fn add_waiting(&mut self, time: Duration) {
        self.constructs.time += time;
    }

    /// For launches that are taken to have had these parts each.
    pub fn add_untimed(&mut self, place: &Arc<str>, parts: &[Part], count: u32) {
        parts.iter().for_each(|part| self.add_several(place, part, count));
        let time = parts.iter().map(|part| part.time * count).sum();
        self.places.entry(place.clone()).or_default().whole +=
            Sum { time, count: count.into(), bytes: 0 };
        self.untimed += u64::from(count);
    }

    fn add_several(&mut self, place: &Arc<str>, part: &Part, count: u32) {
        let (activity, bytes) = (part.activity, part.bytes * count as usize);
        let sum = Sum { time: part.time * count, count: count.into(), bytes };
        let place = self.places.entry(place.clone()).or_default();
        place.whole.bytes += bytes;
        *match activity {
            Activity::Whole(_) | Activity::Start(_) => &mut place.whole,
            _ => place.parts.entry((activity, part.variable.clone())).or_default(),
        } += sum;
        *match activity {
            Activity::Whole(_) => &mut self.constructs,
            Activity::Start(_) => &mut self.starts,
            Activity::Kernel => &mut self.kernels,
            _ => &mut self.copies,
        } += sum;
    }

    /// `describe` asks the driver, so it is called only for a launch that is far longer than the last such.
    pub fn describe_kernel(
        &mut self,
        place: &str,
        time: Duration,
        describe: impl FnOnce() -> String,
    ) {
        if let Some(Place { launch, .. }) = self.places.get_mut(place)
            && launch.as_ref().is_none_or(|longest| time > 2 * longest.0)
        {
            *launch = Some((time, describe()));
        }
    }

    fn write_kinds(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let of = |time| Sum { time, ..Sum::default() };
        let waiting = self.constructs.time.saturating_sub(self.kernels.time + self.copies.time);
        let host = self.began.elapsed().saturating_sub(self.constructs.time + self.starts.time);
        heading(f, "in all")?;
        row(f, self.kernels, "kernels")?;
        row(f, self.copies, "copies")?;
        row(f, of(waiting), "waiting for those, and mapping")?;
        row(f, of(self.starts.time), "starting")?;
        row(f, of(host), "the host's own code")
    }

    fn write_files(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut files: FxHashMap<&str, Sum> = FxHashMap::default();
        for (name, place) in &self.places {
            if let Some((file, _)) = name.rsplit_once(':').filter(|it| it.1.parse::<u32>().is_ok())
            {
                *files.entry(file).or_default() += place.whole;
            }
        }
        if files.len() < 2 {
            return Ok(());
        }
        writeln!(f)?;
        heading(f, "by file")?;
        ranked(f, files.into_iter().collect(), "files", |_, _| Ok(()))
    }

    fn write_parts(&self, f: &mut fmt::Formatter<'_>, name: &str) -> fmt::Result {
        let Place { parts, launch, .. } = &self.places[name];
        let mut parts = Vec::from_iter(parts);
        parts.sort_by_key(|(_, sum)| Reverse(sum.time));
        parts.into_iter().take(MOST_ROWS_OF_A_PLACE).try_for_each(|((activity, variable), &sum)| {
            let of_kernel =
                launch.as_ref().filter(|_| *activity == Activity::Kernel).map(|it| &*it.1);
            row(
                f,
                sum,
                &format!(
                    "  {} {}",
                    activity.name(),
                    of_kernel.or(variable.as_deref()).unwrap_or_default()
                ),
            )
        })
    }
}

fn heading(f: &mut fmt::Formatter<'_>, what: &str) -> fmt::Result {
    write!(f, "{:>12} {:>9} {:>10}  {what}", "ms", "count", "bytes")
}

fn row(f: &mut fmt::Formatter<'_>, sum: Sum, what: &str) -> fmt::Result {
    let count = if sum.count == 0 { String::new() } else { sum.count.to_string() };
    let bytes = if sum.bytes == 0 { String::new() } else { size(sum.bytes).to_string() };
    let milliseconds = sum.time.as_secs_f64() * 1e3;
    write!(f, "\n{milliseconds:12.3} {count:>9} {bytes:>10}  {}", what.trim_end())
}

/// The costliest first, each followed by what `details` writes of it.
fn ranked(
    f: &mut fmt::Formatter<'_>,
    mut sums: Vec<(&str, Sum)>,
    noun: &str,
    details: impl Fn(&mut fmt::Formatter<'_>, &str) -> fmt::Result,
) -> fmt::Result {
    sums.sort_by_key(|(_, sum)| Reverse(sum.time));
    let allowance = sums.iter().map(|it| it.1.time).sum::<Duration>().mul_f64(HIDDEN_SHARE);
    let (mut hidden, mut hidden_count) = (Sum::default(), 0);
    while sums.len() > LEAST_PLACES
        && let Some((_, last)) = sums.pop_if(|it| hidden.time + it.1.time <= allowance)
    {
        hidden += last;
        hidden_count += 1;
    }
    sums.into_iter()
        .try_for_each(|(name, sum)| row(f, sum, name).and_then(|()| details(f, name)))?;
    if hidden_count == 0 { Ok(()) } else { row(f, hidden, &format!("{hidden_count} other {noun}")) }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_kinds(f)?;
        self.write_files(f)?;
        writeln!(f)?;
        heading(f, "by line")?;
        let places = self.places.iter().map(|(name, place)| (&**name, place.whole));
        ranked(f, places.collect(), "places", |f, name| self.write_parts(f, name))?;
        if self.untimed > 0 {
            let untimed = self.untimed;
            write!(
                f,
                "\n{untimed} short launches were counted, and given the times of others like them."
            )?;
            write!(f, " FERRY_WAIT=on times each.")?;
        }
        Ok(())
    }
}
