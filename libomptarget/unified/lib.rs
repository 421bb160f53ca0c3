//! `requires unified_shared_memory` on a GPU that cannot use pageable memory.
//!
//! The compiler stage has such a program pass `malloc`, `new` and `pthread_create` to this crate, with
//! the address of each caller. There is one heap in a process, so the state is in statics.
//!
//! - **Until such a GPU is in sight, glibc does the work.**
//! - **`malloc` never starts a driver.** Before the first device, it only keeps its blocks where they can
//!   be found: small ones in glibc's main heap, and the rest in *areas* of Ferry's.
//! - **Then the program's own blocks are managed memory,** for as long as the card has room. Its early
//!   areas become that too, where they lie.
//! - **All else is pinned** before the next launch: stacks, globals, and what other libraries allocate,
//!   since their memory must not move or vanish in a child of `fork`.
//! - **Pinned memory is never unmapped,** since the GPU would go on using the old pages.
//!
//! Locks are taken in this order: what is in reach, a pool of the program's, a pool of the libraries',
//! the areas. A driver may be called under the first two, and itself uses only the last two.

mod allowance;
mod areas;
mod blocks;
mod callers;
mod forks;
mod glibc;
pub mod heap;
mod lock;
mod maps;
mod phase;
mod pool;
mod reach;
mod start;
mod threads;

pub use allowance::Allowance;
pub use reach::{describe, forget_library, reach};
pub use start::{anticipate, prepare_launch, stand_down, start};
pub use threads::create_thread;
