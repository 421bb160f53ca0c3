//! Tells the user what went wrong in a kernel, and where each thread was.

use std::collections::HashMap;
use std::time::Duration;

use ferry_jit::Tool;
use ferry_plugin_api::Result;

use super::code::Code;
use super::shape::{Shape, coordinates};
use ferry_sim_abi::{RENAMED_SUFFIX, SUPPORT_PREFIX};

const MAX_PARTIES: usize = 8;
const MAX_RANGES: usize = 8;
const MAX_PLACES: usize = 12;

/// Threads of one team that are at the same place, doing the same.
pub struct Party {
    pub team: u64,
    /// Ascending.
    pub threads: Vec<u64>,
    pub doing: String,
    pub callers: Vec<u64>,
}

impl Party {
    pub fn gather(individuals: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut parties: Vec<Self> = Vec::new();
        let mut known = HashMap::new();
        for party in individuals {
            let index =
                *known.entry((party.doing.clone(), party.callers.clone())).or_insert(parties.len());
            match parties.get_mut(index) {
                Some(same) => same.threads.extend(party.threads),
                None => parties.push(party),
            }
        }
        parties
    }
}

pub struct Report {
    /// A fault has none, since its one party says it all.
    headline: Option<String>,
    pub parties: Vec<Party>,
    /// Each worker is to add where its threads are.
    pub is_for_all_teams: bool,
    /// Of the access that is at fault.
    pub address: Option<u64>,
}

impl Report {
    pub fn fault(party: Party, address: Option<u64>) -> Self {
        Self { address, ..Self::of(vec![party]) }
    }

    pub fn of(parties: Vec<Party>) -> Self {
        Self { headline: None, parties, is_for_all_teams: false, address: None }
    }

    pub fn deadlock(is_at_barrier: bool, parties: Vec<Party>) -> Self {
        let cause = if is_at_barrier {
            "only some threads reach a barrier"
        } else {
            "only some lanes reach a warp operation"
        };
        Self {
            headline: Some(format!("it is in a deadlock: {cause}")),
            parties,
            is_for_all_teams: false,
            address: None,
        }
    }

    pub fn endless_spin(patience: Duration, started: u64, shape: &Shape) -> Self {
        let mut headline = format!(
            "it is in a deadlock: its threads spin on memory that nothing has changed for \
             {patience:?} (FERRY_SIM_PATIENCE)"
        );
        if started < shape.team_count() {
            headline += &format!(", and the teams from {started} on have no room to start");
        }
        Self {
            headline: Some(headline),
            parties: Vec::new(),
            is_for_all_teams: true,
            address: None,
        }
    }

    pub fn render(mut self, code: &Code, shape: &Shape) -> String {
        let mut text = self.headline.take().unwrap_or_default();
        self.parties.sort_by_key(|party| party.team);
        // Teams whose threads are at the same places are told once.
        let mut groups: Vec<(Vec<u64>, &Party)> = Vec::new();
        let mut known = HashMap::new();
        for party in &self.parties {
            let key = (&party.threads, &party.doing, &party.callers);
            let index = *known.entry(key).or_insert(groups.len());
            match groups.get_mut(index) {
                Some((teams, _)) => teams.push(party.team),
                None => groups.push((vec![party.team], party)),
            }
        }
        let mut remark = None;
        for (teams, party) in groups.iter().take(MAX_PARTIES) {
            let teams = list("team", teams, shape.teams);
            let threads = list("thread", &party.threads, shape.threads);
            let start = if text.is_empty() { "" } else { "\n  " };
            text += &format!("{start}{teams}, {threads}: {}", party.doing);
            match places(code, &party.callers) {
                Ok(places) => {
                    if !places.is_empty() && places.iter().all(|place| place.line.is_none()) {
                        remark = Some("Build with -g to see the source lines.".into());
                    }
                    text.extend(places.iter().take(MAX_PLACES).map(Place::render));
                }
                Err(error) => remark = Some(format!("There are no source lines, since {error}")),
            }
        }
        if groups.len() > MAX_PARTIES {
            text += &format!("\n  and {} more groups of threads", groups.len() - MAX_PARTIES);
        }
        text.extend(remark.map(|remark| format!("\n  {remark}")));
        text
    }
}

/// Like `threads 0-4, 7`, or `team (1,2,0)` in a grid of several dimensions.
fn list(noun: &str, numbers: &[u64], extents: [u32; 3]) -> String {
    let name = |number| match (coordinates(number, extents), extents) {
        (_, [_, 1, 1]) => number.to_string(),
        ([x, y, z], _) => format!("({x},{y},{z})"),
    };
    let mut ranges: Vec<String> = numbers
        .chunk_by(|a, b| a + 1 == *b)
        .map(|run| match *run {
            [first, .., last] => format!("{}-{}", name(first), name(last)),
            _ => name(run[0]),
        })
        .collect();
    if ranges.len() > MAX_RANGES {
        ranges.truncate(MAX_RANGES);
        ranges.push(format!("... ({} in all)", numbers.len()));
    }
    format!("{noun}{} {}", if numbers.len() == 1 { "" } else { "s" }, ranges.join(", "))
}

struct Place {
    function: String,
    /// With its file.
    line: Option<String>,
}

impl Place {
    fn render(&self) -> String {
        match &self.line {
            Some(line) => format!("\n    at {line} in {}", self.function),
            None => format!("\n    in {}", self.function),
        }
    }
}

/// The calls that these return addresses stand for, inlined ones too, without the simulator's own.
fn places(code: &Code, callers: &[u64]) -> Result<Vec<Place>> {
    let image = load_address(code.bind as usize as u64);
    let offsets: String = callers
        .iter()
        .filter(|&&caller| load_address(caller) == image)
        .map(|caller| format!("{:#x}\n", caller - 1 - image))
        .collect();
    if offsets.is_empty() {
        return Ok(Vec::new());
    }
    let symbolizer = Tool::find("llvm-symbolizer", &code.machine.jit)?;
    let arguments =
        ["--obj", &code.path, "--output-style=GNU", "--relativenames", "--no-debuginfod"];
    let output = symbolizer.run(&arguments, offsets.as_bytes(), "the symbolizer failed")?;
    let output = String::from_utf8_lossy(&output);
    let lines: Vec<&str> = output.lines().collect();
    let own = lines.chunks_exact(2).filter(|pair| !pair[0].starts_with(SUPPORT_PREFIX));
    Ok(own
        .map(|pair| {
            let line = pair[1].split(" (discriminator").next().filter(|line| !line.ends_with(":0"));
            let function = pair[0].trim_end_matches(RENAMED_SUFFIX).into();
            Place { function, line: line.map(Into::into) }
        })
        .collect())
}

/// Where the shared object that holds `address` was loaded, or zero.
fn load_address(address: u64) -> u64 {
    // SAFETY: all zeros is a valid `Dl_info`, and dladdr takes any address.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as *const libc::c_void, &mut info);
        info.dli_fbase as u64
    }
}
