//! How findings are put to the user. An error is told at once, since the program may not survive
//! it, and only once for its place and variable. Counts and advice come at the end.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::block::Tracked;
use ferry_process::report::print;
use ferry_terms::address::size;
use ferry_terms::error::Error;
use ferry_terms::source::NAMES_NEED_DEBUG_INFORMATION;

const MOST_VARIABLES_SHOWN: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Overrun,
    Race,
    LockBetweenTeams,
    UnwrittenRead,
    Stale,
    Dropped,
    Unwritten,
}

impl Kind {
    /// The others can all happen in a correct program.
    fn is_certain(self) -> bool {
        matches!(self, Self::Overrun | Self::Race)
    }

    fn summary(self) -> &'static str {
        match self {
            Self::Overrun => "a write outside",
            Self::Race => "a data race on",
            Self::LockBetweenTeams => "a lock between teams on",
            Self::UnwrittenRead => "a read of unwritten",
            Self::Stale => "stale data in",
            Self::Dropped => "dropped results in",
            Self::Unwritten => "unwritten data in",
        }
    }
}

/// The variable, if it has a name.
pub type Name = Option<Arc<str>>;

#[derive(Default)]
pub struct Findings {
    counts: BTreeMap<(Kind, Arc<str>, Name), u64>,
    advice_count: usize,
    has_asked_for_names: bool,
    pub has_error: bool,
}

impl Findings {
    pub fn add(
        &mut self,
        kind: Kind,
        place: &Arc<str>,
        name: &Name,
        describe: impl FnOnce() -> Error,
    ) {
        let count = self.counts.entry((kind, place.clone(), name.clone())).or_default();
        *count += 1;
        self.has_error |= kind.is_certain();
        if *count == 1 {
            let level = if kind.is_certain() { "error" } else { "likely error" };
            self.tell(level, describe().at(&**place), name.is_some());
        }
    }

    pub fn advise(&mut self, advice: Error, has_names: bool) {
        self.advice_count += 1;
        self.tell("advice", advice, has_names);
    }

    fn tell(&mut self, level: &str, finding: Error, has_names: bool) {
        let asks = !has_names && !std::mem::replace(&mut self.has_asked_for_names, true);
        let finding = finding.notes(asks.then(|| NAMES_NEED_DEBUG_INFORMATION.into()));
        print(format_args!("omptarget {level}: {finding}"));
    }

    pub fn still_mapped<'a>(&mut self, blocks: impl Iterator<Item = &'a Tracked>) {
        let mut places: BTreeMap<&str, BTreeMap<&Name, (usize, usize)>> = BTreeMap::new();
        for block in blocks {
            let (count, bytes) =
                places.entry(&block.origin).or_default().entry(&block.name).or_default();
            (*count, *bytes) = (*count + 1, *bytes + block.range.len());
        }
        for (place, variables) in places {
            let describe = |(name, &(count, bytes)): (&&Name, &(usize, usize))| {
                let name = name.as_deref().unwrap_or("data");
                format!("{name}: {} in {}", size(bytes), counted(count, "mapping"))
            };
            let advice = Error::new("data is still mapped at exit")
                .notes(variables.iter().take(MOST_VARIABLES_SHOWN).map(describe))
                .note("Give each `target enter data` its `exit data`, before the host's memory is freed.");
            self.advise(advice.at(place), variables.keys().any(|name| name.is_some()));
        }
    }

    pub fn sum_up(&self) {
        let certain = self.counts.keys().filter(|(kind, ..)| kind.is_certain()).count();
        let totals = format!(
            "{}, {}, {} of advice",
            counted(certain, "error"),
            counted(self.counts.len() - certain, "likely error"),
            counted(self.advice_count, "piece"),
        );
        let repeated = self.counts.iter().filter(|&(_, &count)| count > 1).map(
            |((kind, place, name), count)| {
                format!(
                    "{count} times: {place}: {} {}",
                    kind.summary(),
                    name.as_deref().unwrap_or("data")
                )
            },
        );
        print(format_args!("omptarget check: {}", Error::new(totals).notes(repeated)));
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
