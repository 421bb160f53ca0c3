//! Passes over a device's code.

mod calls;
mod footprint;
pub mod link;
pub mod repair;
pub mod tune;
