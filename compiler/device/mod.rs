//! Passes over a device's code.

mod calls;
mod footprint;
pub mod link;
pub mod loop_of_teams;
pub mod repair;
pub mod tune;
