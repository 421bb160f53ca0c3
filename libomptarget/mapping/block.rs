//! One range of host memory that is present on the device.

use ferry_plugin_api::DeviceAddress;
use ferry_terms::address::HostRange;
use ferry_terms::error::Error;
use ferry_terms::source::PastSite;

use crate::attachments::Window;
use crate::changes::{BlockView, Lifetime};
use crate::clauses::{MapItem, Modifiers};
use crate::memory::{Extent, Memory};
use crate::plan::Plan;

/// Why a construct could not be planned.
pub enum Obstacle {
    /// The plan of this pass has claimed a block. Nothing was changed: wait, and try again.
    Busy(u64),
    Failed(Error),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub type Planned<T = ()> = Result<T, Obstacle>;

pub enum Storage {
    /// The only kind whose counts move.
    Mapped(Memory),
    /// By `omp_target_associate_ptr`.
    Associated,
    /// A `declare target` variable, and the library that it came with.
    Global(usize),
    /// The same, but the device lacks it. Only a construct that uses it fails.
    MissingGlobal(usize, Error),
}

pub struct Block {
    pub range: HostRange,
    pub base: usize,
    /// The lowest base through which an item has named it.
    pub lowest_base: usize,
    pub device: DeviceAddress,
    pub storage: Storage,
    /// The ordinary count, and that of `ompx_hold`.
    pub counts: [u32; 2],
    /// The pass that last moved each count.
    pub moved_in: [u64; 2],
    pub created_in: u64,
    /// The pass whose plan claims it, or zero.
    pub claimed_in: u64,
    pub origin: PastSite,
}

impl Block {
    pub fn new(range: HostRange, device: DeviceAddress, storage: Storage) -> Self {
        Self {
            range,
            base: range.start,
            lowest_base: range.start,
            device,
            storage,
            counts: [0; 2],
            moved_in: [0; 2],
            created_in: 0,
            claimed_in: 0,
            origin: PastSite::default(),
        }
    }

    /// `host` may lie outside the block, as the base of a section does.
    pub fn translate(&self, host: usize) -> DeviceAddress {
        self.device + host.wrapping_sub(self.range.start)
    }

    #[inline]
    pub fn check_usable(&self) -> Planned {
        match &self.storage {
            _ if self.claimed_in != 0 => Err(Obstacle::Busy(self.claimed_in)),
            Storage::MissingGlobal(_, cause) => Err(cause.clone().into()),
            _ => Ok(()),
        }
    }

    /// The count that `item` moves, unless this pass has moved it already or it is infinite.
    pub fn count_to_move(&mut self, item: &MapItem, pass: u64) -> Option<&mut u32> {
        let which = usize::from(item.has(Modifiers::HOLD));
        let first = std::mem::replace(&mut self.moved_in[which], pass) != pass;
        // A count that has reached the top has lost track, so it stays there.
        Some(&mut self.counts[which])
            .filter(|count| first && **count < u32::MAX)
            .filter(|_| matches!(self.storage, Storage::Mapped(_)))
    }

    pub fn is_unreferenced(&self) -> bool {
        matches!(self.storage, Storage::Mapped(_)) && self.counts == [0; 2]
    }

    pub fn claim(&mut self, pass: u64, plan: &mut Plan) {
        if std::mem::replace(&mut self.claimed_in, pass) == 0 {
            plan.claims.push(self.range.start);
        }
    }

    /// Also keeps the block's memory alive for the copy, whoever unmaps it meanwhile.
    pub fn window(&self, plan: &mut Plan) -> Window {
        plan.oldest_touched = Some(self.created_in.min(plan.oldest_touched.unwrap_or(u64::MAX)));
        let extent = match &self.storage {
            Storage::Mapped(memory) => {
                if plan.in_use.last().is_none_or(|last| !Memory::ptr_eq(last, memory)) {
                    plan.in_use.push(memory.clone());
                }
                memory.extent()
            }
            _ => Extent::whole(self.device, self.range.len()),
        };
        Window { range: self.range, device: self.device, extent }
    }

    pub fn view(&self) -> BlockView {
        let Self { range, base, device, counts, origin, .. } = *self;
        let lifetime = match self.storage {
            Storage::Mapped(_) => Lifetime::Counted,
            Storage::Associated => Lifetime::Associated,
            Storage::Global(_) => Lifetime::Global,
            Storage::MissingGlobal(..) => Lifetime::Missing,
        };
        BlockView { range, base, device, lifetime, counts, origin }
    }
}
