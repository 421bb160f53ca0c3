//! Runs commands on a device: what every GPU needs, written once for all plugins.
//!
//! - All work is a list of [`Command`]s, submitted to a [`Stream`] with the fences that it must follow.
//! - A construct that waits for its work borrows a stream, so threads never wait for each other's
//!   device time.
//! - Work that nobody waits for yet goes to a [`Backlog`].

mod arguments;
mod backlog;
mod bulk;
mod command;
mod deferred;
mod engine;
mod grid;
mod pinned;
mod pins;
mod pool;
mod reduction;
mod resources;
mod staging;
mod stream;
mod streams;
#[cfg(test)]
mod tests;

pub use backlog::Backlog;
pub use command::{Command, HostAccess, Launch};
pub use engine::Engine;
pub use grid::{Geometry, Grid, Kernel};
pub use stream::Stream;
