//! A HIP stream.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use ferry_plugin_api::{
    DeviceAddress, Error, ErrorKind, Fence, Launch, Place, Queue, Rect, RectSide, Result,
    poll_until,
};

use crate::fence::Event;
use crate::function::Function;
use crate::gpu::Gpu;
use crate::hip::{Hip, call, query};
use crate::marks::Marks;
use crate::printer::Printer;
use crate::sys::*;

pub struct AmdQueue {
    gpu: Arc<Gpu>,
    stream: hipStream_t,
    /// Whether a kernel was launched since the last wait.
    runs_kernel: bool,
    /// Of those kernels' images.
    printers: Vec<Arc<Printer>>,
    /// Room for a launch's arguments.
    packed: Vec<u8>,
    marks: Marks,
}

// SAFETY: HIP lets any thread use a stream.
unsafe impl Send for AmdQueue {}

/// HIP tells host from device by the address, in one space for all GPUs.
fn pointer(place: Place) -> *mut c_void {
    match place {
        Place::Host(pointer) => pointer.cast(),
        Place::Device(address) => address.0 as *mut c_void,
    }
}

impl AmdQueue {
    pub fn new(gpu: Arc<Gpu>) -> Result<Self> {
        // SAFETY: the GPU is current, and the flag is valid.
        let stream =
            gpu.with(|hip| unsafe { query!(hip, hipStreamCreateWithFlags(hipStreamNonBlocking)) })?;
        Ok(Self {
            gpu,
            stream,
            runs_kernel: false,
            printers: Vec::new(),
            packed: Vec::new(),
            marks: Marks::default(),
        })
    }

    fn print(&self) -> Result<()> {
        self.printers.iter().try_for_each(|printer| printer.drain())
    }

    /// HIP waits for a copy of pageable memory, and ROCm 7 also for one within the host's.
    fn copy_may_block(&self, to: *mut c_void, from: *mut c_void) -> Result<bool> {
        Ok(match (self.gpu.locate(to as u64)?, self.gpu.locate(from as u64)?) {
            (Some(to), Some(from)) => !to.hostPointer.is_null() && !from.hostPointer.is_null(),
            _ => true,
        })
    }

    /// HIP would cut the count of threads to 32 bits, and abort for the LDS.
    fn check_limits(&self, launch: &Launch<'_>, function: &Function) -> Result<()> {
        let refuse = |message| Err(Error::new(ErrorKind::Unsupported, message));
        let mut dimensions = launch.teams.into_iter().zip(launch.threads);
        if let Some((teams, threads)) = dimensions.find(|(a, b)| a.checked_mul(*b).is_none()) {
            return refuse(format!(
                "{teams} teams of {threads} threads are too many: a grid has under 2^32 threads in \
                 each dimension"
            ));
        }
        let (fixed, more, most) =
            (function.resources.lds_bytes, launch.shared_bytes, self.gpu.lds_bytes);
        if fixed.saturating_add(more) > most {
            return refuse(format!(
                "a team cannot have {more} bytes of shared memory: the kernel itself takes {fixed} \
                 of the GPU's {most}"
            ));
        }
        let (taken, given) = (function.arguments.len(), launch.arguments.len());
        if taken != given {
            return refuse(format!("the kernel takes {taken} arguments, and was given {given}"));
        }
        Ok(())
    }
}

impl Queue for AmdQueue {
    unsafe fn copy(&mut self, to: Place, from: Place, bytes: usize) -> Result<()> {
        let (to, from) = (pointer(to), pointer(from));
        // Behind a kernel that has failed, such a copy would never return.
        if self.runs_kernel && self.copy_may_block(to, from)? {
            self.wait()?;
        }
        // SAFETY: the caller vouches for both ranges.
        self.gpu.with(|hip| unsafe {
            call!(hip, hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, self.stream))
        })
    }

    unsafe fn copy_rect(&mut self, to: RectSide, from: RectSide, rect: Rect) -> Result<()> {
        let is_near = |side: RectSide| match side.start {
            Place::Host(_) => true,
            Place::Device(start) => {
                matches!(self.gpu.locate(start.0), Ok(Some(it)) if it.device == self.gpu.ordinal)
            }
        };
        // Only HIP's plain copy finds its own way between two GPUs.
        if !is_near(to) || !is_near(from) {
            // SAFETY: the caller vouches for each row.
            return unsafe { ferry_plugin_api::copy_rows(self, to, from, rect) };
        }
        // As for a copy of pageable memory.
        if self.runs_kernel {
            self.wait()?;
        }
        let Rect { row_bytes, rows, slices } = rect;
        // SAFETY: the caller vouches for each row.
        let copy_slice = |hip: &Hip, slice| unsafe {
            call!(
                hip,
                hipMemcpy2DAsync(
                    pointer(to.row(slice, 0)),
                    to.row_pitch,
                    pointer(from.row(slice, 0)),
                    from.row_pitch,
                    row_bytes,
                    rows,
                    hipMemcpyDefault,
                    self.stream,
                )
            )
        };
        self.gpu.with(|hip| (0..slices).try_for_each(|slice| copy_slice(hip, slice)))
    }

    unsafe fn fill(&mut self, start: DeviceAddress, value: u8, bytes: usize) -> Result<()> {
        let start = pointer(Place::Device(start));
        // SAFETY: the caller vouches for the range.
        self.gpu.with(|hip| unsafe {
            call!(hip, hipMemsetAsync(start, value.into(), bytes, self.stream))
        })
    }

    unsafe fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: the caller vouches for the kernel.
        let function = unsafe { Function::of(launch.kernel) };
        self.check_limits(launch, function)?;
        self.runs_kernel = true;
        if let Some(printer) = &function.printer
            && !self.printers.iter().any(|known| Arc::ptr_eq(known, printer))
        {
            self.printers.push(printer.clone());
        }

        let mut size = size_of_val(launch.arguments) + function.spare_bytes;
        self.packed.resize(size, 0);
        for (place, word) in function.arguments.iter().zip(launch.arguments) {
            self.packed[place.clone()].copy_from_slice(&word.to_le_bytes()[..place.len()]);
        }
        let mut extra = [
            HIP_LAUNCH_PARAM_BUFFER_POINTER as *mut c_void,
            self.packed.as_mut_ptr().cast(),
            HIP_LAUNCH_PARAM_BUFFER_SIZE as *mut c_void,
            (&raw mut size).cast(),
            HIP_LAUNCH_PARAM_END as *mut c_void,
        ];
        let Launch { teams: [x, y, z], threads: [tx, ty, tz], shared_bytes: lds, .. } = *launch;
        let (kernel, stream, extra) = (function.handle(), self.stream, extra.as_mut_ptr());
        // SAFETY: the caller vouches for the launch. HIP copies the arguments at once, and adds the
        // hidden ones.
        self.gpu.with(|hip| unsafe {
            call!(
                hip,
                hipModuleLaunchKernel(kernel, x, y, z, tx, ty, tz, lds, stream, null_mut(), extra)
            )
        })
    }

    fn wait(&mut self) -> Result<()> {
        // SAFETY: the stream lives as long as `self`. Only this call is documented to make the
        // device's writes visible to the host.
        let waited = poll_until(|| self.is_idle()).and_then(|()| unsafe {
            self.gpu.with(|hip| call!(hip, hipStreamSynchronize(self.stream)))
        });
        // What a kernel printed before it failed may say why.
        let printed = self.print();
        self.runs_kernel = false;
        self.printers.clear();
        waited.and(printed)
    }

    fn is_idle(&mut self) -> Result<bool> {
        // SAFETY: the stream lives as long as `self`.
        let status =
            self.gpu.with(|hip| Ok(unsafe { (hip.functions.hipStreamQuery)(self.stream) }));
        self.print()?;
        self.gpu.has_ended("hipStreamQuery", status?)
    }

    fn signal(&mut self) -> Result<Fence> {
        // SAFETY: the stream lives as long as `self`.
        Ok(Arc::new(unsafe { Event::record(&self.gpu, self.stream, self.printers.clone()) }?))
    }

    fn wait_for(&mut self, fence: &Fence) -> Result<()> {
        let Some(event) = fence.downcast::<Event>() else { return fence.wait() };
        // A copy must not block behind the other stream's kernel either.
        self.runs_kernel = true;
        // SAFETY: both are alive.
        self.gpu.with(|hip| unsafe { call!(hip, hipStreamWaitEvent(self.stream, event.handle, 0)) })
    }

    fn mark(&mut self) -> Result<()> {
        // SAFETY: the stream lives as long as `self`.
        self.gpu.with(|hip| unsafe { self.marks.record(hip, self.stream) })
    }

    fn take_marks(&mut self) -> Result<Vec<Duration>> {
        self.gpu.with(|hip| self.marks.take(hip))
    }

    fn native_handle(&self) -> usize {
        self.stream as usize
    }
}

impl Drop for AmdQueue {
    fn drop(&mut self) {
        // SAFETY: the stream is ours, and HIP lets queued work finish.
        let _ = self.gpu.with(|hip| unsafe {
            call!(hip, hipStreamDestroy(self.stream)).and(self.marks.destroy(hip))
        });
    }
}
