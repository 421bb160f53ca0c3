//! Ferry's host runtime: the library that code from `#pragma omp target` calls.
//!
//! - Data goes one way: [`abi`] decodes, [`mapping`] plans, [`exec`] runs the plan on a plugin.
//!   [`device`] ties those together for one device, and [`runtime`] holds the devices.
//! - Loading the library starts nothing. A driver starts when a device is first asked for.
//! - The common path allocates nothing and formats nothing. Only [`observe`] prints.
//! - No lock is held while waiting for a device, and none is taken while another is held, but for
//!   the mapping table's, under which the pool's and the pins' may be taken.

mod abi;
mod address;
mod device;
mod dynamic_linker;
mod entries;
mod error;
mod exec;
mod libomp;
mod mapping;
mod observe;
mod once;
mod own_file;
mod processors;
mod runtime;
mod settings;
mod source;
