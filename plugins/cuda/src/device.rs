//! One GPU: its memory, and the source of its modules and queues.

use std::ops::Range;
use std::sync::Arc;

use cudarc::driver::sys::{
    CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTALLOC_PORTABLE, CU_MEMHOSTREGISTER_DEVICEMAP,
    CU_MEMHOSTREGISTER_PORTABLE, CUdevice_attribute, CUdeviceptr, CUfunction, CUlimit,
    CUmemAttach_flags, CUmemorytype, CUpointer_attribute,
};
use ferry_plugin_api::{
    Device, DeviceAddress, DeviceInfo, DeviceOptions, Fence, Image, ImageFormat, JitOptions,
    Kernel, MemoryKind, Module, NativeHandles, Queue, Result, Target,
};

use crate::context::Context;
use crate::driver::{Driver, call, query};
use crate::fence::Fences;
use crate::module::CudaModule;
use crate::own_kernels::OwnKernels;
use crate::placement::{self, Placement};
use crate::queue::CudaQueue;
use crate::{fixed, limits};

pub struct CudaDevice {
    context: Arc<Context>,
    fences: Arc<Fences>,
    own_kernels: Option<Arc<OwnKernels>>,
    reaches_pageable_memory: bool,
    /// Whether the user has set the size of a thread's stack.
    has_chosen_stack: bool,
    heap_bytes: Option<usize>,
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
        if let Some(bytes) = options.stack_bytes {
            let limit = CUlimit::CU_LIMIT_STACK_SIZE;
            // SAFETY: the driver checks the value.
            context.with(|driver| unsafe { call!(driver, cuCtxSetLimit(limit, bytes)) })?;
        }
        let reaches_pageable_memory = info.capabilities.reaches_pageable_memory;
        let own_kernels = OwnKernels::load(context.clone(), info.target);
        Ok(Self {
            // They only save time, and some containers lack the driver's compiler.
            own_kernels: own_kernels
                .inspect_err(|cause| log::debug!("no kernels of its own: {cause}"))
                .ok()
                .map(Arc::new),
            fences: Fences::new(context.clone()),
            context,
            reaches_pageable_memory,
            has_chosen_stack: options.stack_bytes.is_some(),
            heap_bytes: options.heap_bytes,
            target: info.target,
            jit: options.jit.clone(),
        })
    }

    fn reaches_at_same_address(&self, address: usize) -> bool {
        let attribute = CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
        self.context.attributes_at(address, [attribute; 2])[0] == address as u64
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

    fn allocate_at(&self, ranges: &[Range<u64>]) -> Result<bool> {
        fixed::allocate_at(&self.context, ranges)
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

    fn room_for_managed(&self) -> Result<u64> {
        let (concurrent, mut total) =
            (CUdevice_attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 0);
        // SAFETY: the context is current, and both only write their results.
        self.context.with(|driver| unsafe {
            match query!(driver, cuDeviceGetAttribute(concurrent, self.context.device))? {
                0 => Ok(0),
                _ => query!(driver, cuMemGetInfo_v2(&mut total)).map(|free| free as u64),
            }
        })
    }

    unsafe fn manage(&self, start: *mut u8, bytes: usize) -> Result<bool> {
        let allocate = || self.allocate(MemoryKind::Managed, bytes);
        // SAFETY: the same contract, and nothing has seen the memory that is freed.
        unsafe {
            match placement::allocate_at(start.addr(), bytes, allocate)? {
                Placement::There => Ok(true),
                Placement::Elsewhere(None) => Ok(false),
                Placement::Elsewhere(Some(it)) => {
                    self.free(MemoryKind::Managed, it).map(|()| false)
                }
            }
        }
    }

    fn shares(&self, start: *const u8, bytes: usize) -> bool {
        let ends = [start.addr(), start.addr() + bytes.saturating_sub(1)];
        self.reaches_pageable_memory || ends.into_iter().all(|it| self.reaches_at_same_address(it))
    }

    fn has(&self, start: DeviceAddress, bytes: usize) -> bool {
        let ends = [start, start + bytes.saturating_sub(1)];
        ends.into_iter().all(|address| self.kind_at(address.0 as usize).is_some())
    }

    fn check(&self) -> Result<()> {
        self.context.with(|_| Ok(()))
    }

    fn kind_at(&self, address: usize) -> Option<MemoryKind> {
        use CUpointer_attribute::*;
        let asked = [CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED];
        match self.context.attributes_at(address, asked) {
            [0, _] => None,
            [_, is_managed] if is_managed != 0 => Some(MemoryKind::Managed),
            [kind, _] if kind == CUmemorytype::CU_MEMORYTYPE_HOST as u64 => {
                Some(MemoryKind::Pinned)
            }
            _ => Some(MemoryKind::Device),
        }
    }

    fn signal_everything(&self) -> Result<Fence> {
        // SAFETY: the context is current, and the event is of it. One never recorded is reached.
        self.fences.signal(|driver, event| unsafe {
            match driver.cuCtxRecordEvent {
                Some(record) => {
                    driver.check("cuCtxRecordEvent", record(self.context.handle, event))
                }
                None => call!(driver, cuCtxSynchronize()),
            }
        })
    }

    unsafe fn load(&self, image: &Image<'_>) -> Result<Box<dyn Module>> {
        let context = self.context.clone();
        let code = match image.format {
            ImageFormat::Elf | ImageFormat::Ptx => image.bytes,
            ImageFormat::Bitcode => &ferry_jit::to_ptx(&self.jit, image.bytes, self.target)?,
        };
        if !self.has_chosen_stack {
            limits::make_room_on_stack(&context, code)?;
        }
        self.heap_bytes.inspect(|&bytes| limits::make_room_on_heap(&context, code, bytes));
        Ok(Box::new(match image.format {
            ImageFormat::Elf => CudaModule::load_cubin(context, code),
            ImageFormat::Ptx | ImageFormat::Bitcode => CudaModule::load_ptx(context, code),
        }?))
    }

    fn create_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CudaQueue::new(
            self.context.clone(),
            self.fences.clone(),
            self.own_kernels.clone(),
        )?))
    }

    fn resident_teams(&self, kernel: &Kernel, threads: u32, shared_bytes: u32) -> Result<u32> {
        let (function, shared) = (kernel.handle as CUfunction, shared_bytes as usize);
        // SAFETY: a `Kernel` holds a function of a loaded module.
        let teams = self.context.with(|driver| unsafe {
            self.context.allow_shared_memory(function, shared_bytes)?;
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
