//! One GPU's memory, and the source of its modules and queues.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use ferry_plugin_api::{
    Device, DeviceAddress, DeviceInfo, DeviceOptions, Error, Fence, Image, Kernel, MemoryKind,
    Module, NativeHandles, Queue, Reached, Result,
};

use crate::function::Function;
use crate::gpu::{Gpu, PINNED};
use crate::hip::{call, query};
use crate::module::AmdModule;
use crate::queue::AmdQueue;
use crate::sys::*;

/// What a kernel gets beyond the frames that the compiler could measure. HIP would give it 1 KiB
/// in all, and a single unoptimised region overflows that.
const UNMEASURED_STACK_BYTES: usize = 8 << 10;

/// HIP cuts such a kernel's whole stack to this, and does not say so.
const MOST_UNMEASURED_STACK_BYTES: usize = 16 << 10;

pub struct AmdDevice {
    gpu: Arc<Gpu>,
    reaches_pageable_memory: bool,
    /// The size of a thread's stack, if the user has set it.
    chosen_stack_bytes: Option<usize>,
}

impl AmdDevice {
    pub fn open(gpu: Arc<Gpu>, info: &DeviceInfo, options: &DeviceOptions) -> Result<Self> {
        let device = Self {
            gpu,
            reaches_pageable_memory: info.capabilities.reaches_pageable_memory,
            chosen_stack_bytes: options.stack_bytes,
        };
        options.stack_bytes.map_or(Ok(()), |bytes| device.set_stack(bytes))?;
        Ok(device)
    }

    fn set_stack(&self, bytes: usize) -> Result<()> {
        // SAFETY: HIP checks the value.
        let set = self.gpu.with(|hip| unsafe {
            call!(hip, optional hipDeviceSetLimit(hipLimitStackSize, bytes))
        });
        set.map_err(|cause| {
            Error::new(
                cause.kind,
                format!("a thread cannot have a stack of {bytes} bytes: {cause}"),
            )
        })
    }

    /// Kernels may well need less, so a failure here does not stop the program.
    fn make_room_on_stack(&self, measured_bytes: u32) {
        let needed = self.chosen_stack_bytes.unwrap_or(0).max(measured_bytes as usize);
        if needed > MOST_UNMEASURED_STACK_BYTES {
            log::warn!(
                "a kernel recurses or calls through a pointer, so HIP may cut its stack from \
                 {needed} bytes to {MOST_UNMEASURED_STACK_BYTES}"
            );
        }
        if self.chosen_stack_bytes.is_some() {
            return;
        }
        let bytes = measured_bytes as usize + UNMEASURED_STACK_BYTES;
        // SAFETY: it only writes its result.
        let now = self.gpu.with(|hip| unsafe { query!(hip, hipDeviceGetLimit(hipLimitStackSize)) });
        if !now.is_ok_and(|now| now >= bytes)
            && let Err(cause) = self.set_stack(bytes)
        {
            log::warn!("a kernel's stack cannot be measured, and {cause}");
        }
    }
}

impl Device for AmdDevice {
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<DeviceAddress> {
        // SAFETY: the GPU is current, and the flags are valid.
        let start = self.gpu.with(|hip| unsafe {
            match kind {
                MemoryKind::Device => query!(hip, hipMalloc(bytes)),
                MemoryKind::Pinned => query!(hip, hipHostMalloc(bytes, PINNED)),
                MemoryKind::Managed => query!(hip, hipMallocManaged(bytes, hipMemAttachGlobal)),
            }
        });
        Ok(DeviceAddress(start? as u64))
    }

    unsafe fn free(&self, kind: MemoryKind, address: DeviceAddress) -> Result<()> {
        // SAFETY: the caller had the address from `allocate`, with this kind.
        self.gpu.with(|hip| unsafe {
            match kind {
                MemoryKind::Pinned => call!(hip, hipHostFree(address.0 as *mut _)),
                _ => call!(hip, hipFree(address.0 as *mut _)),
            }
        })
    }

    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<DeviceAddress> {
        let (start, flags) = (start.cast(), hipHostRegisterPortable | hipHostRegisterMapped);
        // SAFETY: the caller vouches for the range.
        self.gpu.with(|hip| unsafe {
            call!(hip, hipHostRegister(start, bytes, flags))?;
            Ok(DeviceAddress(query!(hip, hipHostGetDevicePointer(start, 0))? as u64))
        })
    }

    unsafe fn unpin(&self, start: *mut u8) -> Result<()> {
        // SAFETY: the caller pinned the range.
        self.gpu.with(|hip| unsafe { call!(hip, hipHostUnregister(start.cast())) })
    }

    fn shares(&self, start: *const u8, bytes: usize) -> bool {
        // Memory that the program registered may have another address on the GPU.
        let is_at_same_address = |end: *const u8| {
            let found = self.gpu.locate(end as u64).ok().flatten();
            found.is_some_and(|found| found.devicePointer.addr() == end.addr())
        };
        let ends = [start, start.wrapping_add(bytes.saturating_sub(1))];
        self.reaches_pageable_memory || ends.into_iter().all(is_at_same_address)
    }

    fn has(&self, start: DeviceAddress, bytes: usize) -> bool {
        [start, start + bytes.saturating_sub(1)].iter().all(|end| self.gpu.kind_at(end.0).is_some())
    }

    fn watch_for_stop(&self, has_stopped: &'static AtomicU64) {
        self.gpu.has_stopped.get_or_init(|| has_stopped);
    }

    fn kind_at(&self, address: usize) -> Option<MemoryKind> {
        self.gpu.kind_at(address as u64)
    }

    /// HIP has no event for a whole device.
    fn signal_everything(&self) -> Result<Fence> {
        // SAFETY: the GPU is current.
        self.gpu.with(|hip| unsafe { call!(hip, hipDeviceSynchronize()) })?;
        Ok(Arc::new(Reached))
    }

    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>> {
        let module = AmdModule::load(self.gpu.clone(), image.bytes)?;
        if let Some(bytes) = module.largest_unmeasured_stack {
            self.make_room_on_stack(bytes);
        }
        Ok(Box::new(module))
    }

    fn create_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(AmdQueue::new(self.gpu.clone())?))
    }

    fn resident_teams(&self, kernel: &Kernel, threads: u32, shared_bytes: u32) -> Result<u32> {
        let (threads, shared) = (threads as i32, shared_bytes as usize);
        // SAFETY: a kernel is used only while its module is loaded.
        let teams = self.gpu.with(|hip| unsafe {
            let handle = Function::of(kernel).handle();
            query!(hip, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(handle, threads, shared))
        });
        Ok(teams?.max(1) as u32)
    }

    fn native_handles(&self) -> NativeHandles {
        // SAFETY: it only writes its result.
        let context = self.gpu.with(|hip| unsafe { query!(hip, optional hipCtxGetCurrent()) });
        NativeHandles {
            device: self.gpu.ordinal as usize,
            context: context.map_or(0, |context| context as usize),
        }
    }
}
