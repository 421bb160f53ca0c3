//! Time and bytes by source line and variable. It grows with the program's text, not with its run.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use ferry_mapping::Direction;
use ferry_terms::address::size;

const MOST_PLACES: usize = 12;
const MOST_ROWS_OF_A_PLACE: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Activity {
    /// A construct or routine from its start to its end, on the host.
    Whole(&'static str),
    Kernel,
    Copy(Direction),
    CopyBetweenDevices,
    Attach,
}

impl Activity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Whole(title) => title,
            Self::Kernel => "kernel",
            Self::Copy(Direction::ToDevice) => "to device",
            Self::Copy(Direction::FromDevice) => "from device",
            Self::CopyBetweenDevices => "between devices",
            Self::Attach => "attach",
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Sum {
    time: Duration,
    count: u64,
    bytes: usize,
}

#[derive(Default)]
struct Place {
    whole: Sum,
    parts: FxHashMap<(Activity, Option<Arc<str>>), Sum>,
}

#[derive(Default)]
pub struct Totals(FxHashMap<Arc<str>, Place>);

impl Totals {
    pub fn add(
        &mut self,
        place: &Arc<str>,
        activity: Activity,
        variable: Option<Arc<str>>,
        time: Duration,
        bytes: usize,
    ) {
        let place = self.0.entry(place.clone()).or_default();
        place.whole.bytes += bytes;
        let sum = match activity {
            Activity::Whole(_) => &mut place.whole,
            _ => place.parts.entry((activity, variable)).or_default(),
        };
        *sum = Sum { time: sum.time + time, count: sum.count + 1, bytes: sum.bytes + bytes };
    }
}

fn row(f: &mut fmt::Formatter<'_>, sum: Sum, what: &str) -> fmt::Result {
    let bytes = if sum.bytes == 0 { String::new() } else { size(sum.bytes).to_string() };
    let milliseconds = sum.time.as_secs_f64() * 1e3;
    write!(f, "\n{milliseconds:12.3} {:>9} {bytes:>10}  {}", sum.count, what.trim_end())
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>12} {:>9} {:>10}  where", "ms", "count", "bytes")?;
        let mut places: Vec<_> = self.0.iter().collect();
        places.sort_by_key(|(_, place)| Reverse(place.whole.time));
        for (name, place) in places.iter().take(MOST_PLACES) {
            row(f, place.whole, name)?;
            let mut parts: Vec<_> = place.parts.iter().collect();
            parts.sort_by_key(|(_, sum)| Reverse(sum.time));
            for ((activity, variable), &sum) in parts.into_iter().take(MOST_ROWS_OF_A_PLACE) {
                let variable = variable.as_deref().unwrap_or_default();
                row(f, sum, &format!("  {} {variable}", activity.name()))?;
            }
        }
        let rest = places.get(MOST_PLACES..).unwrap_or_default();
        let add = |sum: Sum, (_, Place { whole, .. }): &(_, &Place)| Sum {
            time: sum.time + whole.time,
            count: sum.count + whole.count,
            bytes: sum.bytes + whole.bytes,
        };
        if !rest.is_empty() {
            row(f, rest.iter().fold(Sum::default(), add), &format!("{} other places", rest.len()))?;
        }
        Ok(())
    }
}
