//! The interface between Ferry's runtime and a kind of device.
//!
//! - A plugin knows nothing of OpenMP. It moves bytes and starts kernels.
//! - A plugin does not validate: the runtime does, once, for all of them. Hence the `unsafe`
//!   methods. Pools and staging are the runtime's too.
//! - A plugin does not print or panic. It returns an [`Error`], or uses `log::warn!` for what
//!   does not stop the program.
//! - Any thread may call a [`Device`] or a [`Module`] at any time. A [`Queue`] has one user at a
//!   time, though not always the same thread.
//! - What was made from a device is dropped before that device.

mod description;
mod device;
mod error;
mod fence;
mod finding;
mod memory;
mod queue;
mod target_id;

pub use description::{Capabilities, DeviceInfo, Target};
pub use device::{
    Device, DeviceOptions, Global, Image, ImageFormat, JitOptions, Kernel, KernelResources, Module,
    NativeHandles, Plugin, SimulationOptions,
};
pub use error::{Error, ErrorKind, Result};
pub use fence::{Fence, Reached, Signal, poll_until};
pub use finding::{Finding, FindingKind};
pub use memory::{
    ALLOCATION_ALIGNMENT, DeviceAddress, GARBAGE, MANAGED_ALIGNMENT, MemoryKind, Piece, Place,
    Rect, RectSide, UNWRITTEN, pages_of,
};
pub use queue::{Launch, Queue, copy_pieces, copy_rows};
pub use target_id::{Processor, TargetId};
