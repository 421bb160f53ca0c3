//! OpenMP's data rules: turns a construct's [`Clauses`] into a [`Plan`]. Calls no driver.
//!
//! - The table holds *blocks*: disjoint ranges of host memory, each with one device copy and one
//!   pair of reference counts. A list item belongs to the block that holds its address, so struct
//!   members, array sections and aliases need no cases of their own.
//! - A construct moves a block's count once, however many of its items lie in the block.
//! - Planning is all or nothing. It surveys first, has memory allocated with no lock held, and only
//!   then changes the table.
//! - A plan *claims* the blocks whose bytes it has yet to put right, until it is settled or leaves
//!   the fence of its copies in its place. A construct that needs a claimed block waits before it
//!   has changed anything, and so holds nothing that another could wait for.
//! - A construct that would leave the table as it found it can *pass through*: it is entered and
//!   left in one step, and only borrows the memory that its work will use.
//! - Copies go around attached pointers, so each side keeps its own value.

mod attachments;
mod block;
mod blocks;
mod changes;
mod clauses;
mod enter;
mod entered;
mod errors;
mod exit;
mod fixed;
mod layout;
mod memory;
#[cfg(test)]
mod model;
mod passage;
mod plan;
mod shared;
mod table;
mod update;

pub use changes::{BlockView, Change, Lifetime};
pub use clauses::{
    Argument, Attach, Clauses, Dimension, Lookup, MapItem, Modifiers, Private, Strided,
};
pub use entered::Entered;
pub use exit::Leaving;
pub use layout::Sharing;
pub use memory::{Allocator, DeviceMemory, Extent, Memory};
pub use passage::Passage;
pub use plan::{Direction, Plan, RowsTransfer, Source, Transfer};
pub use shared::SharedTable;
pub use table::Table;
