//! Blocks that no construct maps or unmaps: `declare target` variables, and associated memory.

use ferry_plugin_api::DeviceAddress;

use crate::block::{Block, Planned, Storage};
use crate::changes::Change;
use crate::table::Table;
use ferry_terms::address::HostRange;
use ferry_terms::error::{Error, Result};

/// Where a `declare target` variable is on the device, or why it is not there.
pub type GlobalState = Result<DeviceAddress>;

impl Table {
    /// A variable that several libraries define is one variable on the host; the first keeps it.
    pub fn add_global(
        &mut self,
        library: usize,
        range: HostRange,
        state: GlobalState,
    ) -> Option<Change> {
        let is_free = self.blocks.overlapping(range).next().is_none();
        is_free.then(|| {
            self.add(match state {
                Ok(address) => Block::new(range, address, Storage::Global(library)),
                Err(cause) => {
                    let storage = Storage::MissingGlobal(library, cause);
                    Block::new(range, DeviceAddress::default(), storage)
                }
            })
        })
    }

    pub fn remove_global(&mut self, library: usize, range: HostRange) -> Option<Change> {
        match self.blocks.starting_at(range.start)?.storage {
            Storage::Global(owner) | Storage::MissingGlobal(owner, _) if owner == library => {
                self.take(range.start)
            }
            _ => None,
        }
    }

    fn add(&mut self, block: Block) -> Change {
        self.pass += 1;
        let view = block.view();
        self.blocks.insert(block);
        Change::Created(view)
    }

    fn take(&mut self, start: usize) -> Option<Change> {
        self.pass += 1;
        self.remove(start).map(|block| Change::Removed(block.view()))
    }

    pub fn associate(
        &mut self,
        range: HostRange,
        address: DeviceAddress,
    ) -> Planned<Option<Change>> {
        let Some(block) = self.blocks.overlapping(range).next() else {
            return Ok(Some(self.add(Block::new(range, address, Storage::Associated))));
        };
        block.check_usable()?;
        if block.range.start == range.start && block.device == address {
            return Ok(None);
        }
        Err(Error::new("the host memory already has other storage")
            .note(format!("mapped    {}  {}", block.range, block.origin.describe()))
            .note(format!("requested {range}"))
            .into())
    }

    pub fn disassociate(&mut self, start: usize) -> Planned<Option<Change>> {
        match self.blocks.starting_at(start) {
            Some(block) if matches!(block.storage, Storage::Associated) => {
                block.check_usable()?;
                Ok(self.take(start))
            }
            _ => Err(Error::new(format!("{start:#x} is not associated with memory")).into()),
        }
    }
}
