//! Blocks that no construct maps or unmaps: `declare target` variables, and associated memory.

use ferry_plugin_api::DeviceAddress;

use super::table::{Block, Planned, Storage, Table};
use crate::address::HostRange;
use crate::error::{Error, Result};

/// Where a `declare target` variable is on the device, or why it is not there.
pub type GlobalState = Result<DeviceAddress>;

impl Table {
    /// A variable that several libraries define is one variable on the host; the first keeps it.
    pub fn add_global(&mut self, library: usize, range: HostRange, state: GlobalState) {
        if self.blocks.overlapping(range).next().is_none() {
            self.insert(match state {
                Ok(address) => Block::new(range, address, Storage::Global(library)),
                Err(cause) => {
                    let storage = Storage::MissingGlobal(library, cause);
                    Block::new(range, DeviceAddress::default(), storage)
                }
            });
        }
    }

    pub fn remove_global(&mut self, library: usize, range: HostRange) {
        let storage = self.blocks.starting_at(range.start).map(|block| &block.storage);
        if let Some(Storage::Global(owner) | Storage::MissingGlobal(owner, _)) = storage
            && *owner == library
        {
            self.remove(range.start);
        }
    }

    pub fn associate(&mut self, range: HostRange, address: DeviceAddress) -> Planned {
        let Some(block) = self.blocks.overlapping(range).next() else {
            self.insert(Block::new(range, address, Storage::Associated));
            return Ok(());
        };
        block.check_usable()?;
        if block.range.start == range.start && block.device == address {
            return Ok(());
        }
        Err(Error::new("the host memory already has other storage")
            .note(format!("mapped    {}  {}", block.range, block.origin.describe()))
            .note(format!("requested {range}"))
            .into())
    }

    pub fn disassociate(&mut self, start: usize) -> Planned {
        match self.blocks.starting_at(start) {
            Some(block) if matches!(block.storage, Storage::Associated) => {
                block.check_usable()?;
                self.remove(start);
                Ok(())
            }
            _ => Err(Error::new(format!("{start:#x} is not associated with memory")).into()),
        }
    }
}
