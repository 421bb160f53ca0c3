//! Which accesses are ordered before a thread's next, in every run.
//!
//! A clock for each pair of threads would not scale to a GPU's. So barriers are kept for each pair of a
//! team's warps, and releases are numbered through the launch: to acquire one is to acquire all before it.
//! Both can only hide a race, and never make one up.
//!
//! Ferry's locks hold for the device, and OpenMP's only for a team. So there are two [`Rules`].

use rustc_hash::FxHashMap;

use super::shadow::Stamp;
use crate::run::warp::lanes;

#[derive(Clone, Copy)]
pub enum Rules {
    Ferrys,
    OpenMps,
}

/// A release's number, under each of the [`Rules`].
type Numbers = [u64; 2];

fn latest(one: Numbers, other: Numbers) -> Numbers {
    [one[0].max(other[0]), one[1].max(other[1])]
}

#[derive(Clone, Copy, Default)]
struct ThreadOrder {
    /// The last release that it is ordered after.
    acquired: Numbers,
    /// The last one whose value it has read. A fence acquires it.
    noticed: Numbers,
    /// Its own last one, which its atomic writes carry.
    released: u64,
}

#[derive(Default)]
pub struct TeamOrder {
    pub number: u32,
    /// Goes up at each barrier and release.
    pub time: u32,
    warp_shift: u32,
    warps: usize,
    /// For each warp, a row of the times before which it is ordered after each warp's accesses.
    met: Vec<u32>,
    threads: Vec<ThreadOrder>,
}

impl TeamOrder {
    pub fn start(&mut self, number: u64, threads: usize, warp_size: usize) {
        (self.number, self.time) = (number as u32, 1);
        (self.warp_shift, self.warps) = (warp_size.ilog2(), threads.div_ceil(warp_size));
        self.met.clear();
        self.met.resize(self.warps * self.warps, 0);
        self.threads.clear();
        self.threads.resize(threads, ThreadOrder::default());
    }

    fn row(&self, thread: usize) -> &[u32] {
        &self.met[(thread >> self.warp_shift) * self.warps..][..self.warps]
    }

    fn tick(&mut self) -> u32 {
        self.time = self.time.saturating_add(1);
        self.time
    }

    /// The threads of these warps have waited for each other.
    pub fn meet(&mut self, warps: u64) {
        let now = self.tick();
        for other in 0..self.warps {
            let known =
                lanes(warps).map(|warp| self.met[warp * self.warps + other]).max().unwrap_or(0);
            let known = if warps >> other & 1 == 1 { now } else { known };
            lanes(warps).for_each(|warp| self.met[warp * self.warps + other] = known);
        }
        let (shift, count) = (self.warp_shift, self.threads.len());
        let members = lanes(warps).flat_map(|warp| warp << shift..count.min((warp + 1) << shift));
        let acquired =
            members.clone().map(|thread| self.threads[thread].acquired).fold([0; 2], latest);
        if acquired != [0; 2] {
            members.for_each(|thread| self.threads[thread].acquired = acquired);
        }
    }
}

/// A team, and one of its threads or else all of them.
type Releaser = (u32, Option<u16>);

#[derive(Default)]
pub struct Releases {
    count: u64,
    /// The time before which each release covers the accesses, and its number. Both ascend.
    covered: FxHashMap<Releaser, Vec<(u32, u64)>>,
    /// The latest release that the value at each address carries.
    carried: FxHashMap<u64, u64>,
    /// For the address of each of the program's locks, what each team's holders were ordered after.
    locks: FxHashMap<u64, FxHashMap<u32, u64>>,
}

impl Releases {
    pub fn release(&mut self, team: &mut TeamOrder, thread: usize) {
        self.count += 1;
        team.threads[thread].released = self.count;
        let of_others = team.row(thread).iter().copied().max().unwrap_or(0);
        for (who, time) in [(None, of_others), (Some(thread as u16), team.tick())] {
            let list = self.covered.entry((team.number, who)).or_default();
            if list.last().is_none_or(|last| last.0 < time) {
                list.push((time, self.count));
            }
        }
    }

    pub fn acquire(team: &mut TeamOrder, thread: usize) {
        let order = &mut team.threads[thread];
        order.acquired = latest(order.acquired, order.noticed);
    }

    pub fn read(&self, team: &mut TeamOrder, thread: usize, address: u64) {
        let carried = self.carried.get(&address).copied().unwrap_or(0);
        let in_team = |teams: &FxHashMap<u32, u64>| teams.get(&team.number).copied().unwrap_or(0);
        let numbers = [carried, self.locks.get(&address).map_or(carried, in_team)];
        team.threads[thread].noticed = latest(team.threads[thread].noticed, numbers);
    }

    pub fn add_lock(&mut self, address: u64) {
        self.locks.entry(address).or_default();
    }

    pub fn has_locks(&self) -> bool {
        !self.locks.is_empty()
    }

    pub fn write(&mut self, team: &TeamOrder, thread: usize, address: u64) {
        if let released @ 1.. = team.threads[thread].released {
            let carried = self.carried.entry(address).or_default();
            *carried = released.max(*carried);
        }
        if let Some(teams) = self.locks.get_mut(&address) {
            let known = teams.entry(team.number).or_default();
            *known = team.threads[thread].acquired[Rules::OpenMps as usize].max(*known);
        }
    }

    #[inline]
    pub fn is_before(&self, access: Stamp, team: &TeamOrder, thread: usize, rules: Rules) -> bool {
        let is_known_in_team = || {
            access.thread() == thread
                || access.time < team.row(thread)[access.thread() >> team.warp_shift]
        };
        if access.time == 0 || access.team == team.number && is_known_in_team() {
            return true;
        }
        let acquired = team.threads[thread].acquired[rules as usize];
        let is_covered = |who| {
            let list = self.covered.get(&(access.team, who)).map_or(&[][..], Vec::as_slice);
            list.get(list.partition_point(|it| it.0 <= access.time))
                .is_some_and(|it| it.1 <= acquired)
        };
        acquired != 0 && (is_covered(Some(access.thread() as u16)) || is_covered(None))
    }
}
