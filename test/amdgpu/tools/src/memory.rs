//! Allocations, and copies between them.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};

use ferry_plugin_amdgpu::sys::*;
use ferry_plugin_api::{DeviceAddress, MemoryKind};
use parking_lot::Mutex;

use crate::devices::MEMORY_BYTES;
use crate::streams::{self, Stream};
use crate::{
    CURRENT, MACHINE, Outcome, api, hipErrorInvalidPitchValue, is_rocm_5, is_rocm_7, require, rule,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Allocated(MemoryKind),
    Registered,
    Global,
}

#[derive(Clone, Copy)]
struct Block {
    end: usize,
    origin: Origin,
    device: c_int,
}

impl Block {
    fn is_on_host(&self) -> bool {
        !matches!(self.origin, Origin::Allocated(MemoryKind::Device) | Origin::Global)
    }
}

static BLOCKS: Mutex<BTreeMap<usize, Block>> = Mutex::new(BTreeMap::new());

pub fn admit(start: usize, bytes: usize, origin: Origin) {
    BLOCKS.lock().insert(start, Block { end: start + bytes, origin, device: CURRENT.get() });
}

/// As HIP does, it first waits for all of the device's streams.
pub fn withdraw(start: usize, origin: Origin) -> Outcome {
    let block = BLOCKS.lock().get(&start).copied().filter(|block| block.origin == origin);
    streams::finish_all(block.ok_or(hipErrorInvalidValue)?.device);
    BLOCKS.lock().remove(&start);
    Ok(())
}

fn find(address: usize) -> Option<Block> {
    let blocks = BLOCKS.lock();
    blocks.range(..=address).next_back().map(|(_, &block)| block).filter(|it| address < it.end)
}

/// The block that the range starts in, which must hold it all. `None` for pageable memory.
fn holder(start: usize, bytes: usize) -> Outcome<Option<Block>> {
    let block = find(start);
    require(start != 0 && block.is_none_or(|it| start + bytes <= it.end), hipErrorInvalidValue)?;
    Ok(block)
}

fn allocate(kind: MemoryKind, bytes: usize) -> Outcome<usize> {
    require(bytes <= MEMORY_BYTES, hipErrorOutOfMemory)?;
    let start = MACHINE.simulator.allocate(kind, bytes).map_err(|_| hipErrorOutOfMemory)?;
    admit(start.0 as usize, bytes, Origin::Allocated(kind));
    Ok(start.0 as usize)
}

fn free(kind: MemoryKind, start: usize) -> Outcome {
    withdraw(start, Origin::Allocated(kind))?;
    // SAFETY: it is such an allocation, and the device is idle.
    unsafe { MACHINE.simulator.free(kind, DeviceAddress(start as u64)) }.expect("it was allocated");
    Ok(())
}

/// Each side is its start and its pitch.
fn copy(sides: [(usize, usize); 2], bytes: usize, rows: usize, stream: &Stream) -> Outcome {
    let [to, from] = sides.map(|(start, pitch)| holder(start, (rows - 1) * pitch + bytes));
    let blocks = [to?, from?];
    let is_far = |block: &Block| {
        block.origin == Origin::Allocated(MemoryKind::Device) && block.device != stream.device
    };
    rule!(rows == 1 || !blocks.iter().flatten().any(is_far), "a 2D copy needs peer access");
    stream.push(move || {
        for row in 0..rows {
            let [to, from] = sides.map(|(start, pitch)| start + row * pitch);
            // SAFETY: the caller keeps both ranges until the stream has finished.
            unsafe { (to as *mut u8).copy_from(from as *const u8, bytes) };
        }
    });
    let waits = match blocks {
        [None, _] => true,
        [_, None] => rows == 1 && !is_rocm_7(),
        [Some(to), Some(from)] => to.is_on_host() && from.is_on_host() && is_rocm_7(),
    };
    if waits {
        stream.finish();
    }
    Ok(())
}

api! {
    fn hipMalloc(start: &mut usize, bytes: usize) {
        *start = allocate(MemoryKind::Device, bytes)?
    }

    fn hipMallocManaged(start: &mut usize, bytes: usize, flags: c_uint) {
        require(flags == hipMemAttachGlobal, hipErrorInvalidValue)?;
        *start = allocate(MemoryKind::Managed, bytes)?
    }

    fn hipHostMalloc(start: &mut usize, bytes: usize, flags: c_uint) {
        rule!(flags & hipHostMallocCoherent != 0, "only coherent memory is seen while kernels run");
        *start = allocate(MemoryKind::Pinned, bytes)?
    }

    fn hipFree(start: usize) {
        free(MemoryKind::Device, start).or_else(|_| free(MemoryKind::Managed, start))?
    }

    fn hipHostFree(start: usize) {
        free(MemoryKind::Pinned, start)?
    }

    fn hipHostRegister(start: usize, bytes: usize, flags: c_uint) {
        require(bytes > 0 && flags < 16 && find(start).is_none(), hipErrorInvalidValue)?;
        // SAFETY: the caller keeps the range until it is unregistered.
        unsafe { MACHINE.simulator.pin(start as *mut u8, bytes) }.expect("any memory can be pinned");
        admit(start, bytes, Origin::Registered)
    }

    fn hipHostUnregister(start: usize) {
        withdraw(start, Origin::Registered)?;
        // SAFETY: it was pinned, and the device is idle.
        unsafe { MACHINE.simulator.unpin(start as *mut u8) }.expect("it was pinned")
    }

    fn hipHostGetDevicePointer(on_device: &mut usize, on_host: usize, flags: c_uint) {
        require(flags == 0 && find(on_host).is_some(), hipErrorInvalidValue)?;
        *on_device = on_host
    }

    fn hipPointerGetAttributes(found: &mut hipPointerAttribute_t, address: usize) {
        let block = find(address);
        require(address != 0 && (block.is_some() || !is_rocm_5()), hipErrorInvalidValue)?;
        found.device = block.map_or(-2, |block| block.device);
        found.hostPointer = block.filter(Block::is_on_host).map_or(0, |_| address) as *mut _;
        found.devicePointer = block.map_or(0, |_| address) as *mut _
    }

    fn hipMemcpyAsync(to: usize, from: usize, bytes: usize, kind: hipMemcpyKind, stream: usize) {
        require(kind == hipMemcpyDefault, hipErrorInvalidValue)?;
        copy([(to, 0), (from, 0)], bytes, 1, &*streams::find(stream)?)?
    }

    fn hipMemcpy2DAsync(
        to: usize, to_pitch: usize, from: usize, from_pitch: usize, bytes: usize, rows: usize,
        kind: hipMemcpyKind, stream: usize,
    ) {
        require(kind == hipMemcpyDefault, hipErrorInvalidValue)?;
        require(bytes <= to_pitch.min(from_pitch), hipErrorInvalidPitchValue)?;
        copy([(to, to_pitch), (from, from_pitch)], bytes, rows, &*streams::find(stream)?)?
    }

    fn hipMemsetAsync(start: usize, value: c_int, bytes: usize, stream: usize) {
        holder(start, bytes)?.ok_or(hipErrorInvalidValue)?;
        // SAFETY: the range is in one block, which outlasts the stream's work.
        streams::find(stream)?.push(move || unsafe { (start as *mut u8).write_bytes(value as u8, bytes) })
    }
}
