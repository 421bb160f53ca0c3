//! What every layer of the host runtime says: addresses, names from the source, settings and errors.

pub mod address;
pub mod error;
pub mod settings;
pub mod source;
pub mod sync;
