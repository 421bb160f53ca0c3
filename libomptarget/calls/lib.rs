//! Serves the calls that kernels make of the host.
//!
//! - **The program's own libraries do the work:** C's, C++'s and Fortran's. So a kernel's output is what
//!   the host's would be, and goes through the same buffers.
//! - **A thread of Ferry's listens,** since a launch may block, and a kernel may wait for an answer. It
//!   never calls a driver, which may be waiting for that kernel.
//! - **A message is not trusted:** a kernel's stray store may have spoilt it.

mod c;
mod channel;
mod cxx;
mod fortran;
mod last_words;
mod listener;
mod llvm_rpc;
mod message;
mod ring;

use ferry_terms::error::{Error, Result};

pub use channel::Server;
pub use last_words::last_words;
pub use listener::Listener;
pub use llvm_rpc::{Port, RpcServer};

/// What the calls need of the program.
pub trait Host: Sync {
    /// The address of one of the contract's names.
    fn symbol(&self, name: &str) -> Result<usize>;

    fn stop(&self, error: &Error) -> !;
}

/// Calls the function that the program knows by a name, as one with these parameters and this result.
macro_rules! invoke {
    ($host:expr, $name:expr, ($($value:expr => $type:ty),*) -> $result:ty) => {{
        type Function = unsafe extern "C" fn($($type),*) -> $result;
        std::mem::transmute::<usize, Function>($host.symbol($name)?)($($value),*)
    }};
}
use invoke;
