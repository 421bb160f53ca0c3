//! What the lanes of a warp do together.

use super::fiber::Request;
use ferry_plugin_api::GARBAGE;
use ferry_sim_abi::Service;

/// Sets of lanes, one bit each.
#[derive(Clone, Copy, Default)]
pub struct Warp {
    /// Those that have not left the kernel.
    pub live: u64,
    /// Those in a shuffle, a vote or the like.
    pub exchanging: u64,
    /// Those that have asked which lanes are active.
    pub converging: u64,
    /// Under lock-step, those that wait for lanes that are earlier in the code.
    pub masked: u64,
}

pub fn lanes(mut set: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lane
    })
}

/// Those of `set` whose request has the service and the first argument of `lane`'s.
pub fn alike(requests: &[Request], set: u64, lane: usize) -> u64 {
    let kind = |lane: usize| (requests[lane].service, requests[lane].arguments[0]);
    lanes(set).filter(|&other| kind(other) == kind(lane)).fold(0, |set, lane| set | 1 << lane)
}

impl Warp {
    /// The lanes that a barrier or an exchange waits for.
    pub fn present(&self) -> u64 {
        self.live & !self.masked
    }

    /// Once all lanes are masked, lets those go on whose place is the least, and gives them.
    pub fn unmask_earliest<P: Ord>(&mut self, place: impl Fn(usize) -> P) -> u64 {
        if self.present() != 0 {
            return 0;
        }
        let least = lanes(self.masked).map(&place).min();
        let earliest = lanes(self.masked).filter(|&lane| Some(place(lane)) == least);
        let group = earliest.fold(0, |set, lane| set | 1 << lane);
        self.masked &= !group;
        group
    }

    /// The lanes of the exchange that `lane` is in, once all of them have come to it. They may have
    /// come by different instructions, and those that have left the kernel are not waited for.
    pub fn complete_exchange(&mut self, requests: &[Request], lane: usize) -> Option<u64> {
        let group = requests[lane].arguments[0] & self.present();
        let is_complete = group & !self.exchanging == 0 && alike(requests, group, lane) == group;
        is_complete.then(|| {
            self.exchanging &= !group;
            group
        })
    }
}

/// Gives each lane of `group` its result.
pub fn exchange(requests: &[Request], group: u64, mut reply: impl FnMut(usize, u64)) {
    let value = |lane: usize| requests[lane].arguments[1];
    let select = |wanted: &dyn Fn(u64) -> bool| {
        lanes(group).filter(|&lane| wanted(value(lane))).fold(0, |set, lane| set | 1 << lane)
    };
    let values = lanes(group).map(|lane| value(lane) as i64);
    let service = requests[group.trailing_zeros() as usize].service;
    let common = match service {
        Service::Ballot => Some(select(&|vote| vote != 0) as i64),
        Service::Sum => values.reduce(i64::wrapping_add),
        Service::Minimum => values.min(),
        Service::Maximum => values.max(),
        Service::And => values.reduce(|x, y| x & y),
        Service::Or => values.reduce(|x, y| x | y),
        Service::Xor => values.reduce(|x, y| x ^ y),
        _ => None,
    };
    for lane in lanes(group) {
        let source = requests[lane].arguments[2] as usize;
        let result = match common {
            Some(result) => result as u64,
            None if service == Service::Match => select(&|other| other == value(lane)),
            None if group >> source & 1 == 1 => value(source),
            None => u64::from_ne_bytes([GARBAGE; 8]),
        };
        reply(lane, result);
    }
}
