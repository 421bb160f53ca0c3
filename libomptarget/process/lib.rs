//! What the host runtime shares with the rest of its process: libomp, the dynamic linker, the cores,
//! signals, standard error, `fork` and `exit`.
//!
//! There is one of each whatever the number of runtimes, so this crate keeps its state in statics.

pub mod constants;
pub mod dynamic_linker;
pub mod endings;
pub mod exit;
pub mod fork;
pub mod helpers;
pub mod libomp;
pub mod once;
pub mod own_file;
pub mod pages;
pub mod rank;
pub mod report;
pub mod signals;
pub mod streams;
