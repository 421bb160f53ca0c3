//! A kernel that brings a few bytes back to the host.
//!
//! A copy engine that has to wait for a kernel is slow to notice its end. A second kernel follows at
//! once, which takes about 5 us off each reduction.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::{
    CUfunction, CUlaunchAttribute, CUlaunchAttributeID, CUlaunchAttributeValue, CUlaunchConfig,
    CUstream,
};
use ferry_plugin_api::{Kernel, Module, Piece, Result, Target};

use crate::code::Code;
use crate::context::Context;
use crate::driver::call;

/// Each thread carries one byte.
const MOST_BYTES: usize = 512;

const PTX: &str = "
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
    WAIT
    ld.u8 %byte, [%from];
    st.u8 [%to], %byte;
    ret;
}
";

/// From this architecture on, a kernel can be started while the one before it runs, and wait for
/// that one's end by itself. That takes another 2.5 us off.
const FIRST_TO_START_EARLY: u32 = 90;

pub struct Courier {
    kernel: Kernel,
    module: Code,
    starts_early: bool,
}

impl Courier {
    pub fn load(context: Arc<Context>, target: Target) -> Result<Self> {
        let starts_early =
            matches!(target, Target::Nvptx { capability } if capability >= FIRST_TO_START_EARLY);
        let (header, wait) = match starts_early {
            true => (".version 7.8\n.target sm_90", "griddepcontrol.wait;"),
            false => (".version 6.0\n.target sm_50", ""),
        };
        let ptx = format!("{header}{}", PTX.replace("WAIT", wait));
        let module = Code::load_ptx(context, ptx.as_bytes())?;
        Ok(Self { kernel: module.kernel("ferry_courier")?, module, starts_early })
    }

    pub fn can_carry(piece: &Piece) -> bool {
        piece.bytes <= MOST_BYTES
    }

    /// # Safety
    /// As for [`Queue::gather`](ferry_plugin_api::Queue::gather), on the queue that has `stream`,
    /// and [`Courier::can_carry`] holds.
    pub unsafe fn carry(&self, piece: &Piece, stream: CUstream) -> Result<()> {
        let mut early = CUlaunchAttribute {
            id: CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            pad: [0; 4],
            value: CUlaunchAttributeValue { programmaticStreamSerializationAllowed: 1 },
        };
        let launch = CUlaunchConfig {
            gridDimX: 1,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: piece.bytes as u32,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: 0,
            hStream: stream,
            attrs: &raw mut early,
            numAttrs: self.starts_early.into(),
        };
        let mut arguments: [*mut c_void; 2] = [
            (&raw const piece.pinned).cast_mut().cast(),
            (&raw const piece.device).cast_mut().cast(),
        ];
        let function = self.kernel.handle as CUfunction;
        // SAFETY: kernels can use pinned memory at the host's address.
        self.module.context.with(|driver| unsafe {
            call!(driver, cuLaunchKernelEx(&launch, function, arguments.as_mut_ptr(), null_mut()))
        })
    }
}
