//! A launch in the forms that the driver takes.

use std::ffi::c_void;
use std::ptr::null_mut;

use cudarc::driver::sys::{
    CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT,
    CU_LAUNCH_PARAM_END_AS_INT, CUDA_KERNEL_NODE_PARAMS_v2_st as NodeParameters, CUfunction,
    CUstream,
};
use ferry_plugin_api::{Launch, Result};

use crate::driver::{Driver, call};

/// All of a launch but its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    pub function: usize,
    teams: [u32; 3],
    threads: [u32; 3],
    shared_bytes: u32,
}

impl Shape {
    pub fn of(launch: &Launch<'_>) -> Self {
        let Launch { kernel, teams, threads, shared_bytes, .. } = *launch;
        Self { function: kernel.handle, teams, threads, shared_bytes }
    }

    /// The driver copies the arguments during the call that `work` makes.
    #[inline]
    pub fn with_parameters<T>(
        self,
        arguments: &[u64],
        work: impl FnOnce(&NodeParameters) -> T,
    ) -> T {
        let mut size = size_of_val(arguments);
        let mut packed = [
            CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT as *mut c_void,
            arguments.as_ptr() as *mut c_void,
            CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT as *mut c_void,
            (&raw mut size).cast(),
            CU_LAUNCH_PARAM_END_AS_INT as *mut c_void,
        ];
        work(&NodeParameters {
            func: self.function as CUfunction,
            gridDimX: self.teams[0],
            gridDimY: self.teams[1],
            gridDimZ: self.teams[2],
            blockDimX: self.threads[0],
            blockDimY: self.threads[1],
            blockDimZ: self.threads[2],
            sharedMemBytes: self.shared_bytes,
            kernelParams: null_mut(),
            extra: if arguments.is_empty() { null_mut() } else { packed.as_mut_ptr() },
            kern: null_mut(),
            ctx: null_mut(),
        })
    }

    /// # Safety
    /// As for [`ferry_plugin_api::Queue::launch`], and the stream's context is current.
    #[inline]
    pub unsafe fn launch(self, driver: &Driver, stream: CUstream, arguments: &[u64]) -> Result<()> {
        let Self { teams: [x, y, z], threads: [tx, ty, tz], shared_bytes, .. } = self;
        // SAFETY: the caller's contract.
        self.with_parameters(arguments, |it| unsafe {
            call!(
                driver,
                cuLaunchKernel(
                    it.func,
                    x,
                    y,
                    z,
                    tx,
                    ty,
                    tz,
                    shared_bytes,
                    stream,
                    null_mut(),
                    it.extra
                )
            )
        })
    }
}

/// Launches, one after another.
#[derive(Clone, Default)]
pub struct Run {
    pub functions: Vec<usize>,
    /// Each with the end of its arguments.
    shapes: Vec<(Shape, usize)>,
    arguments: Vec<u64>,
}

impl Run {
    pub fn push(&mut self, launch: &Launch<'_>) {
        self.functions.push(launch.kernel.handle);
        self.arguments.extend_from_slice(launch.arguments);
        self.shapes.push((Shape::of(launch), self.arguments.len()));
    }

    pub fn clear(&mut self) {
        self.functions.clear();
        self.shapes.clear();
        self.arguments.clear();
    }

    /// How many of its launches are not the same as the other's.
    pub fn differences(&self, other: &Self) -> usize {
        self.launches().zip(other.launches()).filter(|(one, other)| one != other).count()
    }

    pub fn launches(&self) -> impl Iterator<Item = (Shape, &[u64])> {
        self.shapes.iter().scan(0, |start, &(shape, end)| {
            Some((shape, &self.arguments[std::mem::replace(start, end)..end]))
        })
    }
}
