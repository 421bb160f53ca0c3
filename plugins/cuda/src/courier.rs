//! A kernel that brings a few bytes back to the host.
//!
//! A copy engine that has to wait for a kernel is slow to notice its end. A second kernel follows at
//! once, which takes about 5 us off each reduction.

use std::sync::Arc;

use ferry_plugin_api::{Kernel, Launch, Module, Piece, Queue, Result};

use crate::context::Context;
use crate::module::CudaModule;

/// Each thread carries one byte.
const MOST_BYTES: usize = 512;

const PTX: &str = "
.version 6.0
.target sm_50
.address_size 64
.visible .entry ferry_courier(.param .u64 to, .param .u64 from) {
    .reg .b16 %byte;
    .reg .b32 %thread;
    .reg .b64 %offset, %to, %from;
    mov.u32 %thread, %tid.x;
    cvt.u64.u32 %offset, %thread;
    ld.param.u64 %to, [to];
    ld.param.u64 %from, [from];
    add.u64 %to, %to, %offset;
    add.u64 %from, %from, %offset;
    ld.u8 %byte, [%from];
    st.u8 [%to], %byte;
    ret;
}
";

pub struct Courier {
    kernel: Kernel,
    _module: CudaModule,
}

impl Courier {
    pub fn load(context: Arc<Context>) -> Result<Self> {
        let module = CudaModule::load_ptx(context, PTX.as_bytes())?;
        Ok(Self { kernel: module.kernel("ferry_courier")?, _module: module })
    }

    pub fn can_carry(piece: &Piece) -> bool {
        piece.bytes <= MOST_BYTES
    }

    /// # Safety
    /// As for [`Queue::gather`], and [`Courier::can_carry`] holds.
    pub unsafe fn carry(&self, piece: &Piece, queue: &mut impl Queue) -> Result<()> {
        let launch = Launch {
            kernel: &self.kernel,
            teams: [1; 3],
            threads: [piece.bytes as u32, 1, 1],
            shared_bytes: 0,
            arguments: &[piece.pinned as u64, piece.device.0],
        };
        // SAFETY: kernels can use pinned memory at the host's address.
        unsafe { queue.launch(&launch) }
    }
}
