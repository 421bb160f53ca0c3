//! What a launch needs to know of a kernel.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use ferry_image::KernelMetadata;
use ferry_plugin_api::{Kernel, KernelResources};

use crate::printer::Printer;
use crate::sys::hipFunction_t;

/// An older HIP does not know the hidden argument that gives the size of dynamic LDS. It takes it for
/// an explicit one, and reads it from the launch's buffer, however short that is.
const FIRST_FOR_DYNAMIC_LDS_SIZE: (i32, i32) = (6, 1);
const HIDDEN_ARGUMENT_BYTES: usize = 256;

/// What [`Kernel::handle`] points to.
pub struct Function {
    /// Null until the kernel is asked for.
    pub handle: AtomicPtr<std::ffi::c_void>,
    /// Where each argument goes among the bytes that a launch passes.
    pub arguments: Vec<Range<usize>>,
    /// How many bytes HIP may read after them.
    pub spare_bytes: usize,
    pub resources: KernelResources,
    pub max_threads: u32,
    pub printer: Option<Arc<Printer>>,
}

impl Function {
    pub fn new(
        kernel: &KernelMetadata<'_>,
        rocm: (i32, i32),
        printer: Option<Arc<Printer>>,
    ) -> Self {
        let KernelMetadata { lds_bytes, sgprs, vgprs, sgpr_spills, vgpr_spills, .. } = *kernel;
        let places = kernel.explicit_arguments().map(|it| (it.offset as usize, it.bytes as usize));
        Self {
            handle: AtomicPtr::default(),
            arguments: places.map(|(offset, bytes)| offset..offset + bytes).collect(),
            spare_bytes: if rocm < FIRST_FOR_DYNAMIC_LDS_SIZE { HIDDEN_ARGUMENT_BYTES } else { 0 },
            resources: KernelResources { lds_bytes, sgprs, vgprs, sgpr_spills, vgpr_spills },
            max_threads: kernel.max_threads,
            printer,
        }
    }

    /// # Safety
    /// The kernel is from a module of this plugin that is still loaded.
    pub unsafe fn of(kernel: &Kernel) -> &Self {
        // SAFETY: the module's map does not change once it has given out a kernel.
        unsafe { &*(kernel.handle as *const Self) }
    }

    pub fn handle(&self) -> hipFunction_t {
        self.handle.load(Relaxed)
    }

    pub fn takes_only_words(&self) -> bool {
        let room = size_of::<u64>() * self.arguments.len();
        self.arguments.iter().all(|place| place.len() <= size_of::<u64>() && place.end <= room)
    }
}
