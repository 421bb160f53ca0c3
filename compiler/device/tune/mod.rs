//! The passes that make a device's code faster.

pub mod kept_reductions;
pub mod needless_lookups;
pub mod single_chunks;
pub mod team_state;
