//! One stream of events that tells what Ferry does, and its listeners.
//!
//! - With no listener no [`Watch`] is made, and so no event: a construct pays a few branches.
//! - Events are told on the thread that does the work, with none of the runtime's locks held.
//! - A listener never fails the program's work. Only the checker changes the exit status.

mod check;
mod debug;
mod event;
mod info;
mod listeners;
mod names;
mod ompt;
mod profile;
mod watch;

pub use check::describe_finding;
pub use debug::route_logs;
pub use event::{Event, Likeness, Operation, ScopeKind, Side, Subject};
pub use info::dump_table;
pub use listeners::Listeners;
pub use watch::Watch;
