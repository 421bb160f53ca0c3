//! A CUDA stream.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cudarc::driver::sys::{
    CUDA_MEMCPY3D, CUdeviceptr, CUevent, CUevent_flags, CUfunction, CUmemorytype,
    CUpointer_attribute, CUstream, CUstream_flags,
};
use ferry_plugin_api::{DeviceAddress, Fence, Launch, Piece, Place, Queue, Rect, RectSide, Result};

use crate::batch::Batch;
use crate::context::Context;
use crate::driver::{Driver, call, query};
use crate::fence::{Event, Fences};
use crate::launch::Shape;
use crate::lead::Lead;
use crate::marks::Marks;
use crate::own_kernels::OwnKernels;
use crate::replay::Replay;

/// Waking from the driver's sleep takes tens of microseconds. After spinning this long, that is
/// about a hundredth of the wait.
const SPIN_TIME: Duration = Duration::from_millis(5);

/// From here on a spinning thread lets others have its core, which costs a few microseconds.
const SELFISH_SPIN_TIME: Duration = Duration::from_millis(1);

/// The driver's limit on the distance between rows of a 2D or 3D copy.
const MAX_PITCH: usize = i32::MAX as usize;

pub struct CudaQueue {
    context: Arc<Context>,
    fences: Arc<Fences>,
    stream: CUstream,
    /// Sleeping on an event leaves alone the flags of the context, which other libraries share.
    alarm: CUevent,
    /// Whether a kernel that may have printed was launched since the last wait.
    has_output: bool,
    own_kernels: Option<Arc<OwnKernels>>,
    /// Whether a kernel of several teams was. One of a single team may be over before a copy waits.
    runs_league: bool,
    marks: Marks,
    replay: Replay,
}

// SAFETY: the driver lets any thread use a stream or an event.
unsafe impl Send for CudaQueue {}

impl CudaQueue {
    pub fn new(
        context: Arc<Context>,
        fences: Arc<Fences>,
        own_kernels: Option<Arc<OwnKernels>>,
    ) -> Result<Self> {
        let independent = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        let sleeping = CUevent_flags::CU_EVENT_BLOCKING_SYNC as u32
            | CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        // SAFETY: the context is current, and the flags are valid.
        let (stream, alarm) = context.with(|driver| unsafe {
            let stream = query!(driver, cuStreamCreate(independent))?;
            let alarm = query!(driver, cuEventCreate(sleeping)).inspect_err(|_| {
                (driver.cuStreamDestroy_v2)(stream);
            })?;
            Ok((stream, alarm))
        })?;
        let marks = Marks::new(context.clone());
        Ok(Self {
            replay: Replay::new(context.clone(), Lead::new(fences.clone())),
            context,
            fences,
            stream,
            alarm,
            has_output: false,
            own_kernels,
            runs_league: false,
            marks,
        })
    }

    /// The stream, with all that was queued in it.
    #[inline]
    fn stream(&mut self) -> Result<CUstream> {
        // SAFETY: it is this queue's.
        unsafe { self.replay.release(self.stream) }.map(|()| self.stream)
    }

    fn note(&mut self, launch: &Launch<'_>) {
        self.has_output |= launch.kernel.buffers_output;
        self.runs_league |= launch.teams != [1; 3];
    }

    #[cold]
    fn pinned_bytes_from(&self, place: Place) -> Option<usize> {
        use CUpointer_attribute::*;
        let Place::Host(pointer) = place else { return None };
        let asked = [CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE];
        let [start, bytes] = self.context.attributes_at(pointer.addr(), asked);
        ((start + bytes) as usize).checked_sub(pointer.addr()).filter(|&rest| rest > 0)
    }

    /// # Safety
    /// As for [`Queue::copy`], for each piece.
    #[inline]
    unsafe fn copy_all(&mut self, pieces: &[Piece], sides: fn(&Piece) -> [Place; 2]) -> Result<()> {
        let Some(copy) = self.context.driver.cuMemcpyBatchAsync_v2.filter(|_| pieces.len() > 1)
        else {
            // SAFETY: the caller's contract.
            return unsafe { ferry_plugin_api::copy_pieces(self, pieces, sides) };
        };
        let (stream, batch) = (self.stream()?, Batch::of(pieces, |it| sides(it).map(unified)));
        // SAFETY: the caller's contract.
        self.context
            .with(|driver| driver.check("cuMemcpyBatchAsync", unsafe { batch.queue(copy, stream) }))
    }

    fn query(&self, driver: &Driver) -> Result<bool> {
        // SAFETY: the stream lives as long as `self`.
        driver.has_ended("cuStreamQuery", unsafe { (driver.cuStreamQuery)(self.stream) })
    }

    /// Whether the stream became idle within [`SPIN_TIME`].
    fn spin(&self, driver: &Driver) -> Result<bool> {
        let start = Instant::now();
        while !self.query(driver)? {
            match start.elapsed() {
                waited if waited > SPIN_TIME => return Ok(false),
                waited if waited > SELFISH_SPIN_TIME => std::thread::yield_now(),
                _ => {}
            }
        }
        Ok(true)
    }
}

/// The driver tells host from device by the address, in one space for all GPUs.
fn unified(place: Place) -> CUdeviceptr {
    match place {
        Place::Host(pointer) => pointer as CUdeviceptr,
        Place::Device(address) => address.0,
    }
}

fn memory_type(place: Place) -> CUmemorytype {
    match place {
        Place::Host(_) => CUmemorytype::CU_MEMORYTYPE_HOST,
        Place::Device(_) => CUmemorytype::CU_MEMORYTYPE_UNIFIED,
    }
}

fn describe_rect(to: RectSide, from: RectSide, rect: Rect) -> CUDA_MEMCPY3D {
    CUDA_MEMCPY3D {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: memory_type(from.start),
        srcHost: unified(from.start) as *const c_void,
        srcDevice: unified(from.start),
        srcArray: null_mut(),
        reserved0: null_mut(),
        srcPitch: from.row_pitch,
        srcHeight: from.slice_rows,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: memory_type(to.start),
        dstHost: unified(to.start) as *mut c_void,
        dstDevice: unified(to.start),
        dstArray: null_mut(),
        reserved1: null_mut(),
        dstPitch: to.row_pitch,
        dstHeight: to.slice_rows,
        WidthInBytes: rect.row_bytes,
        Height: rect.rows,
        Depth: rect.slices,
    }
}

impl Queue for CudaQueue {
    unsafe fn copy(&mut self, to: Place, from: Place, bytes: usize) -> Result<()> {
        let stream = self.stream()?;
        // SAFETY: the caller vouches for both ranges.
        let copied = self.context.with(|driver| unsafe {
            match (to, from) {
                (Place::Device(to), Place::Host(from)) => {
                    call!(driver, cuMemcpyHtoDAsync_v2(to.0, from.cast(), bytes, stream))
                }
                (Place::Host(to), Place::Device(from)) => {
                    call!(driver, cuMemcpyDtoHAsync_v2(to.cast(), from.0, bytes, stream))
                }
                _ => call!(driver, cuMemcpyAsync(unified(to), unified(from), bytes, stream)),
            }
        });
        let Err(cause) = copied else { return Ok(()) };
        // The driver refuses a copy that runs out of a range that was pinned on its own.
        let pinned = [to, from].into_iter().find_map(|place| self.pinned_bytes_from(place));
        let first = pinned.filter(|&first| first < bytes).ok_or(cause)?;
        // SAFETY: the two parts make up the caller's ranges.
        unsafe {
            self.copy(to, from, first)
                .and_then(|()| self.copy(to + first, from + first, bytes - first))
        }
    }

    unsafe fn copy_rect(&mut self, to: RectSide, from: RectSide, rect: Rect) -> Result<()> {
        if to.row_pitch.max(from.row_pitch) > MAX_PITCH {
            // SAFETY: the caller vouches for each row.
            return unsafe { ferry_plugin_api::copy_rows(self, to, from, rect) };
        }
        let (copy, stream) = (describe_rect(to, from, rect), self.stream()?);
        // SAFETY: the caller vouches for each row.
        self.context.with(|driver| unsafe { call!(driver, cuMemcpy3DAsync_v2(&copy, stream)) })
    }

    unsafe fn scatter(&mut self, pieces: &[Piece]) -> Result<()> {
        // SAFETY: the caller vouches for each piece.
        unsafe { self.copy_all(pieces, Piece::to_device) }
    }

    unsafe fn gather(&mut self, pieces: &[Piece]) -> Result<()> {
        let stream = self.stream()?;
        // SAFETY: the caller vouches for each piece.
        unsafe {
            match (pieces, &self.own_kernels) {
                ([piece], Some(own_kernels))
                    if self.runs_league && OwnKernels::can_carry(piece) =>
                {
                    own_kernels.carry(piece, stream)
                }
                _ => self.copy_all(pieces, Piece::to_host),
            }
        }
    }

    unsafe fn fill(&mut self, start: DeviceAddress, value: u8, bytes: usize) -> Result<()> {
        let stream = self.stream()?;
        // SAFETY: the caller vouches for the range.
        self.context
            .with(|driver| unsafe { call!(driver, cuMemsetD8Async(start.0, value, bytes, stream)) })
    }

    fn migrate(&mut self, start: DeviceAddress, bytes: usize, to_device: bool) -> Result<()> {
        const THE_HOST: i32 = -1;
        let (stream, side) =
            (self.stream()?, if to_device { self.context.device } else { THE_HOST });
        // SAFETY: the driver checks the range, and its contents stay the same.
        self.context.with(|driver| unsafe {
            call!(driver, cuMemPrefetchAsync(start.0, bytes, side, stream))
        })
    }

    unsafe fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        let stream = self.stream()?;
        self.note(launch);
        // SAFETY: the caller vouches for the launch.
        self.context.with(|driver| unsafe {
            let function = launch.kernel.handle as CUfunction;
            self.context.allow_shared_memory(function, launch.shared_bytes)?;
            Shape::of(launch).launch(driver, stream, launch.arguments)
        })
    }

    unsafe fn launch_or_hold(&mut self, launch: &Launch<'_>) -> Result<()> {
        self.note(launch);
        // SAFETY: the caller vouches for the launch.
        unsafe {
            if !self.replay.hold(launch, self.stream)? {
                self.launch(launch)?;
                self.replay.lead.add(1);
            }
        }
        self.replay.note_launch();
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        let released = self.stream().map(drop);
        self.runs_league = false;
        let has_output = std::mem::take(&mut self.has_output);
        // SAFETY: the stream and the event live as long as `self`.
        let waited = self.context.with(|driver| unsafe {
            let waited = match self.spin(driver) {
                Ok(false) => call!(driver, cuEventRecord(self.alarm, self.stream))
                    .and_then(|()| call!(driver, cuEventSynchronize(self.alarm))),
                finished => finished.map(drop),
            };
            // A query leaves a kernel's output in the driver's buffer, and a failed one's too.
            if has_output {
                return waited.and(call!(driver, cuStreamSynchronize(self.stream)));
            }
            waited
        });
        self.replay.lead.clear();
        waited.and(released)
    }

    fn is_idle(&mut self) -> Result<bool> {
        self.stream()?;
        self.context.with(|driver| self.query(driver))
    }

    fn signal(&mut self) -> Result<Fence> {
        let stream = self.stream()?;
        // SAFETY: the stream lives as long as `self`, and the event is of its context.
        self.fences.signal(|driver, it| unsafe { call!(driver, cuEventRecord(it, stream)) })
    }

    fn wait_for(&mut self, fence: &Fence) -> Result<()> {
        let stream = self.stream()?;
        let Some(event) = fence.downcast::<Event>() else { return fence.wait() };
        // SAFETY: both are alive, and the event may be of any context.
        self.context
            .with(|driver| unsafe { call!(driver, cuStreamWaitEvent(stream, event.handle(), 0)) })
    }

    fn mark(&mut self) -> Result<()> {
        let stream = self.stream()?;
        // SAFETY: the stream lives as long as `self`.
        unsafe { self.marks.record(stream) }
    }

    fn pause(&mut self) -> Result<()> {
        // SAFETY: the kernel takes that argument, and uses no memory.
        self.own_kernels.clone().map_or(Ok(()), |own| unsafe { self.launch(&own.pause()) })
    }

    fn take_marks(&mut self) -> Result<Vec<Duration>> {
        self.marks.take()
    }

    fn native_handle(&self) -> usize {
        self.stream as usize
    }
}

impl Drop for CudaQueue {
    fn drop(&mut self) {
        let _ = self.stream();
        // SAFETY: both are ours, and the driver lets queued work finish. If it has shut down, they
        // are gone already.
        let _ = self.context.with(|driver| unsafe {
            (driver.cuEventDestroy_v2)(self.alarm);
            call!(driver, cuStreamDestroy_v2(self.stream))
        });
    }
}
