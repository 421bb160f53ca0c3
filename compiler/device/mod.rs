//! Passes over a device's code.

mod calls;
pub mod link;
pub mod repair;
pub mod tune;
