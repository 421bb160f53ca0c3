//! One of a team's barriers.
//!
//! As in the hardware, it counts warps. A warp has arrived when all its lanes that are still in
//! the kernel have, or under lock-step, all that are not masked.

use super::warp::Warp;

pub const BARRIERS_PER_TEAM: usize = 16;

#[derive(Clone, Default)]
pub struct Barrier {
    /// For each warp, the lanes that are here.
    pub lanes: Vec<u64>,
    /// Those of them that wait for the other warps.
    pub waiting: Vec<u64>,
    /// One bit for each warp that has arrived.
    pub arrived: u64,
    /// How many threads it is for, or zero for all.
    count: u64,
    /// The instruction that every thread must come by, or zero.
    site: u64,
    pub is_in_use: bool,
    pub votes: u64,
}

impl Barrier {
    pub fn reset(&mut self, warps: usize) {
        for sets in [&mut self.lanes, &mut self.waiting] {
            sets.clear();
            sets.resize(warps, 0);
        }
        (self.arrived, self.votes, self.is_in_use) = (0, 0, false);
    }

    pub fn enter(&mut self, warp: usize, lane: usize, [_, count, site, vote]: [u64; 4]) {
        if !std::mem::replace(&mut self.is_in_use, true) {
            (self.count, self.site) = (count, 0);
        }
        self.site = self.site.max(site);
        self.lanes[warp] |= 1 << lane;
        self.votes += if vote != 0 { 1 } else { 1 << 32 };
    }

    /// Whether this call is the one that finds the warp complete.
    pub fn mark_arrival(&mut self, index: usize, warp: &Warp) -> bool {
        let arrives = warp.present() != 0
            && self.lanes[index] == warp.present()
            && self.arrived >> index & 1 == 0;
        self.arrived |= u64::from(arrives) << index;
        arrives
    }

    pub fn is_complete(&self, warps: &[Warp], warp_size: usize) -> bool {
        let arrived = self.arrived.count_ones() as usize;
        match self.count {
            0 => arrived == warps.iter().filter(|warp| warp.live != 0).count(),
            count => arrived * warp_size >= count as usize,
        }
    }

    /// Gives the lanes of a warp that may go on. A warp of which only some lanes are here stays for
    /// the next time.
    pub fn release(&mut self, warp: usize) -> u64 {
        let mut released = 0;
        if self.arrived >> warp & 1 == 1 {
            self.arrived &= !(1 << warp);
            (released, self.waiting[warp], self.lanes[warp]) = (self.waiting[warp], 0, 0);
        }
        if self.arrived == 0 {
            (self.votes, self.is_in_use) = (0, self.lanes.iter().any(|&lanes| lanes != 0));
        }
        released
    }

    pub fn is_for_all(&self) -> bool {
        self.count == 0
    }

    /// The instruction by which every thread of the team must come, if it is that kind of barrier.
    pub fn common_site(&self) -> Option<u64> {
        (self.is_for_all() && self.site != 0).then_some(self.site)
    }
}
