//! Devices, libraries and entries, and the way of a construct through them.
//!
//! - A [`Runtime`] owns the settings, the libraries, the devices and the listeners. A [`Caller`] has
//!   what belongs to one host thread.
//! - Making a runtime starts nothing. A driver starts when a device is first asked for.
//! - Locks are taken in this order: a backlog's stream, the mapping table, the backlog's loans.
//!   Nothing calls a driver or waits under the last two.

mod ahead;
mod caller;
mod chains;
mod construct;
mod deferred_tasks;
mod device;
mod discovery;
mod entries;
mod fault;
#[cfg(all(test, loom))]
mod interleavings;
mod library;
mod program;
mod record;
mod replay;
mod runtime;
mod slot;
mod unified;
mod work;

pub use caller::{Caller, Ending};
pub use device::{Device, Interop, Side, copy, copy_rect, thread_limit};
pub use library::{Entry, EntryKind, Registration};
pub use replay::{Replayed, replay};
pub use runtime::{INITIAL_DEVICE, INVALID_DEVICE, Runtime};
pub use work::Action;
