//! One GPU: its memory, and the source of its modules and queues.

use std::sync::Arc;

use cudarc::driver::sys::{
    CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTALLOC_PORTABLE, CU_MEMHOSTREGISTER_DEVICEMAP,
    CU_MEMHOSTREGISTER_PORTABLE, CUdeviceptr, CUfunction, CUlimit, CUmemAttach_flags,
    CUpointer_attribute,
};
use ferry_plugin_api::{
    Device, DeviceAddress, DeviceInfo, DeviceOptions, Image, ImageFormat, JitOptions, Kernel,
    MemoryKind, Module, NativeHandles, Queue, Result, Target,
};

use crate::context::Context;
use crate::courier::Courier;
use crate::driver::{Driver, call, query};
use crate::module::{CudaModule, allow_shared_memory};
use crate::queue::CudaQueue;

pub struct CudaDevice {
    context: Arc<Context>,
    courier: Option<Arc<Courier>>,
    reaches_pageable_memory: bool,
    /// Whether the user has set the size of a thread's stack.
    has_chosen_stack: bool,
    target: Target,
    jit: JitOptions,
}

impl CudaDevice {
    pub fn open(
        driver: Arc<Driver>,
        ordinal: i32,
        info: &DeviceInfo,
        options: &DeviceOptions,
    ) -> Result<Self> {
        let context = Arc::new(Context::retain(driver, ordinal)?);
        for (limit, bytes) in [
            (CUlimit::CU_LIMIT_STACK_SIZE, options.stack_bytes),
            (CUlimit::CU_LIMIT_MALLOC_HEAP_SIZE, options.heap_bytes),
        ] {
            if let Some(bytes) = bytes {
                // SAFETY: the driver checks the value.
                context.with(|driver| unsafe { call!(driver, cuCtxSetLimit(limit, bytes)) })?;
            }
        }
        let reaches_pageable_memory = info.capabilities.reaches_pageable_memory;
        let courier = Courier::load(context.clone(), info.target);
        Ok(Self {
            // It only saves time, and some containers lack the driver's compiler.
            courier: courier
                .inspect_err(|cause| log::debug!("no courier: {cause}"))
                .ok()
                .map(Arc::new),
            context,
            reaches_pageable_memory,
            has_chosen_stack: options.stack_bytes.is_some(),
            target: info.target,
            jit: options.jit.clone(),
        })
    }

    /// `None` for memory that the driver does not know.
    ///
    /// # Safety
    /// The attribute's value is a `T`.
    unsafe fn attribute_at<T: Default>(
        &self,
        address: CUdeviceptr,
        attribute: CUpointer_attribute,
    ) -> Option<T> {
        let mut value = T::default();
        // SAFETY: the caller's contract.
        let known = self.context.with(|driver| unsafe {
            call!(driver, cuPointerGetAttribute((&raw mut value).cast(), attribute, address))
        });
        known.ok().map(|()| value)
    }

    fn reaches_at_same_address(&self, address: CUdeviceptr) -> bool {
        let attribute = CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
        // SAFETY: this attribute is a `CUdeviceptr`.
        unsafe { self.attribute_at(address, attribute) == Some(address) }
    }
}

impl Device for CudaDevice {
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<DeviceAddress> {
        let pinned = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
        let managed = CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
        // SAFETY: the context is current, and the flags are valid.
        let address = self.context.with(|driver| unsafe {
            match kind {
                MemoryKind::Device => query!(driver, cuMemAlloc_v2(bytes)),
                MemoryKind::Managed => query!(driver, cuMemAllocManaged(bytes, managed)),
                MemoryKind::Pinned => {
                    query!(driver, cuMemHostAlloc(bytes, pinned)).map(|start| start as CUdeviceptr)
                }
            }
        });
        address.map(DeviceAddress)
    }

    unsafe fn free(&self, kind: MemoryKind, address: DeviceAddress) -> Result<()> {
        // SAFETY: the caller had the address from `allocate`, with this kind.
        self.context.with(|driver| unsafe {
            match kind {
                MemoryKind::Device | MemoryKind::Managed => call!(driver, cuMemFree_v2(address.0)),
                MemoryKind::Pinned => call!(driver, cuMemFreeHost(address.0 as *mut _)),
            }
        })
    }

    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<DeviceAddress> {
        let flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
        // SAFETY: the caller vouches for the range.
        self.context.with(|driver| unsafe {
            call!(driver, cuMemHostRegister_v2(start.cast(), bytes, flags))?;
            query!(driver, cuMemHostGetDevicePointer_v2(start.cast(), 0)).map(DeviceAddress)
        })
    }

    unsafe fn unpin(&self, start: *mut u8) -> Result<()> {
        // SAFETY: the caller pinned the range.
        self.context.with(|driver| unsafe { call!(driver, cuMemHostUnregister(start.cast())) })
    }

    fn shares(&self, start: *const u8, bytes: usize) -> bool {
        let first = start as CUdeviceptr;
        let last = first + bytes.saturating_sub(1) as CUdeviceptr;
        self.reaches_pageable_memory
            || self.reaches_at_same_address(first) && self.reaches_at_same_address(last)
    }

    fn has(&self, start: DeviceAddress, bytes: usize) -> bool {
        let ends = [start, start + bytes.saturating_sub(1)];
        !ends.into_iter().any(|address| self.is_pageable(address.0 as *const u8))
    }

    fn is_pageable(&self, start: *const u8) -> bool {
        let attribute = CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
        // SAFETY: this attribute is a `u32`.
        unsafe { self.attribute_at::<u32>(start as CUdeviceptr, attribute) }.unwrap_or(0) == 0
    }

    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>> {
        let context = self.context.clone();
        let code = match image.format {
            ImageFormat::Elf | ImageFormat::Ptx => image.bytes,
            ImageFormat::Bitcode => &ferry_jit::to_ptx(&self.jit, image.bytes, self.target)?,
        };
        if !self.has_chosen_stack {
            crate::stack::make_room_for(&context, code)?;
        }
        Ok(Box::new(match image.format {
            ImageFormat::Elf => CudaModule::load_cubin(context, code),
            ImageFormat::Ptx | ImageFormat::Bitcode => CudaModule::load_ptx(context, code),
        }?))
    }

    fn create_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CudaQueue::new(self.context.clone(), self.courier.clone())?))
    }

    fn resident_teams(&self, kernel: &Kernel, threads: u32, shared_bytes: u32) -> Result<u32> {
        let (function, shared) = (kernel.handle as CUfunction, shared_bytes as usize);
        // SAFETY: a `Kernel` holds a function of a loaded module.
        let teams = self.context.with(|driver| unsafe {
            allow_shared_memory(driver, function, shared_bytes)?;
            query!(
                driver,
                cuOccupancyMaxActiveBlocksPerMultiprocessor(function, threads as i32, shared)
            )
        })?;
        Ok(teams.max(1) as u32)
    }

    fn native_handles(&self) -> NativeHandles {
        NativeHandles {
            device: self.context.device as usize,
            context: self.context.handle as usize,
        }
    }
}
