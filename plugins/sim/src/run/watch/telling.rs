//! Whose memory an access is to, and findings in the user's terms.

use ferry_plugin_api::{DeviceAddress, Finding, MemoryKind};
use ferry_sim_abi::{Access, Span};

use super::recent::Recent;
use super::shadow::Stamp;
use super::{Sighting, Watch};
use crate::memory::Origin;
use crate::run::code::Code;
use crate::run::report::{Party, Report};
use crate::run::shape::Shape;

/// Each takes a run of the symbolizer.
const MOST_OF_AN_IMAGE: usize = 256;

/// The device runtime keeps the program's variables that a team shares here.
const TEAM_STACK: &str = "__ferry_STACK";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Area {
    /// With its place among the image's shared variables.
    Shared(u32),
    Global,
    /// Its threads, and the host, keep other rules there.
    OfTheRuntime,
}

/// By the start of each region.
#[derive(Default)]
pub struct Areas(Recent<Area>);

fn is_of_the_runtime(name: &str) -> bool {
    name.starts_with("__ferry_") && name != TEAM_STACK
}

fn global_at(code: &Code, address: u64) -> Option<(&String, &Span)> {
    code.globals.iter().find(|it| it.1.holds(address, 1))
}

impl Areas {
    #[inline]
    pub fn of(&mut self, region: Span, access: Access, code: &Code, shared: &[Span]) -> Area {
        self.0.get(region.start, access, || {
            if let Some(index) = shared.iter().position(|it| it.holds(region.start, 1)) {
                let is_own = is_of_the_runtime(&code.shared_names[index]);
                return if is_own { Area::OfTheRuntime } else { Area::Shared(index as u32) };
            }
            match code.machine.memory.nearest(region.start).filter(|it| it.0.holds(region.start, 1))
            {
                Some((_, Origin::Allocated(MemoryKind::Pinned))) => Area::OfTheRuntime,
                Some((_, Origin::Global))
                    if global_at(code, region.start).is_some_and(|it| is_of_the_runtime(it.0)) =>
                {
                    Area::OfTheRuntime
                }
                _ => Area::Global,
            }
        })
    }
}

/// LLVM names the copy of a local that a team shares for that local, if names are kept.
fn shared_name(symbol: &str) -> String {
    let name = symbol.split('.').next().unwrap_or_default().trim_end_matches(char::is_numeric);
    match name.strip_suffix("_shared").unwrap_or(name) {
        "" | TEAM_STACK | "ferry" => "a team's variable".into(),
        name => format!("the team's `{}`", name.trim_end_matches(char::is_numeric)),
    }
}

pub fn tell(watch: Watch, code: &Code, shape: &Shape, shared: &[Span]) {
    watch.global.retire();
    let instruction = |stamp: Stamp| watch.instructions[usize::from(stamp.site)];
    for Sighting { kind, address, area, accesses } in watch.sightings {
        let pair = [accesses[0], accesses[accesses.len() - 1]].map(|it| instruction(it.0));
        let mut reported = code.reported.lock();
        if reported.len() == MOST_OF_AN_IMAGE || !reported.insert((kind, pair)) {
            continue;
        }
        drop(reported);
        let party = |(stamp, wrote): (Stamp, bool)| Party {
            team: stamp.team.into(),
            threads: vec![stamp.thread() as u64],
            doing: [
                if wrote { "wrote it" } else { "read it" },
                if stamp.has(Stamp::ATOMIC) { " atomically" } else { "" },
            ]
            .concat(),
            callers: vec![instruction(stamp)],
        };
        let variable = match area {
            Area::Shared(index) => Some((
                shared_name(&code.shared_names[index as usize]),
                address - shared[index as usize].start,
            )),
            _ => global_at(code, address)
                .map(|(name, span)| (format!("`{name}`"), address - span.start)),
        };
        let accesses = Report::of(accesses.into_iter().map(party).collect()).render(code, shape);
        code.machine.findings.lock().push(Finding {
            kind,
            address: DeviceAddress(address),
            variable,
            accesses,
        });
    }
}
