//! The plugin's own kernels.
//!
//! - The *courier* brings a few bytes back to the host. A copy engine that has to wait for a kernel is
//!   slow to notice its end. A second kernel follows at once, which takes about 5 us off each reduction.
//! - The *pause* only takes time. An idle GPU notes an event before the next launch has reached it, which
//!   doubles the time that a short kernel seems to take.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::{
    CUfunction, CUlaunchAttribute, CUlaunchAttributeID, CUlaunchAttributeValue, CUlaunchConfig,
    CUstream,
};
use ferry_plugin_api::{Kernel, Launch, Module, Piece, Result, Target};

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
.visible .entry ferry_pause(.param .u64 cycles) {
    .reg .b64 %now, %end;
    .reg .pred %is_early;
    ld.param.u64 %end, [cycles];
    mov.u64 %now, %clock64;
    add.u64 %end, %end, %now;
again:
    mov.u64 %now, %clock64;
    setp.lt.u64 %is_early, %now, %end;
    @%is_early bra again;
    ret;
}
";

/// About 5 us.
const PAUSE_CYCLES: u64 = 9000;

/// From this architecture on, a kernel can be started while the one before it runs, and wait for
/// that one's end by itself. That takes another 2.5 us off.
const FIRST_TO_START_EARLY: u32 = 90;

pub struct OwnKernels {
    courier: Kernel,
    pause: Kernel,
    module: Code,
    starts_early: bool,
}

impl OwnKernels {
    pub fn load(context: Arc<Context>, target: Target) -> Result<Self> {
        let starts_early =
            matches!(target, Target::Nvptx { capability } if capability >= FIRST_TO_START_EARLY);
        let (header, wait) = match starts_early {
            true => (".version 7.8\n.target sm_90", "griddepcontrol.wait;"),
            false => (".version 6.0\n.target sm_50", ""),
        };
        let ptx = format!("{header}{}", PTX.replace("WAIT", wait));
        let module = Code::load_ptx(context, ptx.as_bytes())?;
        let (courier, pause) = (module.kernel("ferry_courier")?, module.kernel("ferry_pause")?);
        Ok(Self { courier, pause, module, starts_early })
    }

    pub fn pause(&self) -> Launch<'_> {
        let (teams, threads, arguments) = ([1; 3], [1; 3], &[PAUSE_CYCLES]);
        Launch { kernel: &self.pause, teams, threads, shared_bytes: 0, arguments }
    }

    pub fn can_carry(piece: &Piece) -> bool {
        piece.bytes <= MOST_BYTES
    }

    /// # Safety
    /// As for [`Queue::gather`](ferry_plugin_api::Queue::gather), on the queue that has `stream`,
    /// and [`OwnKernels::can_carry`] holds.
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
        let function = self.courier.handle as CUfunction;
        // SAFETY: kernels can use pinned memory at the host's address.
        self.module.context.with(|driver| unsafe {
            call!(driver, cuLaunchKernelEx(&launch, function, arguments.as_mut_ptr(), null_mut()))
        })
    }
}
