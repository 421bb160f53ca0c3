//! Staging, deferral, large copies and the pool, on a stand-in for a GPU: it has little memory, and
//! does a copy only when it is waited for.

use std::collections::HashMap;

use fastrand::Rng;
use ferry_plugin_api::{
    self as api, DeviceAddress, ErrorKind, Image, Launch, Module, NativeHandles, Place, Queue,
};
use ferry_plugin_registry::PluginKind;

use super::*;
use crate::mapping::{Source, Transfer};

const MEMORY_BYTES: usize = 256 << 20;

#[derive(Default)]
struct Gpu {
    allocations: Mutex<HashMap<DeviceAddress, (MemoryKind, Vec<u8>)>>,
    copies: Arc<AtomicUsize>,
}

impl Gpu {
    fn bytes_of(&self, wanted: MemoryKind) -> usize {
        let allocations = self.allocations.lock();
        allocations.values().filter(|(kind, _)| *kind == wanted).map(|(_, bytes)| bytes.len()).sum()
    }
}

impl Device for Gpu {
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> api::Result<DeviceAddress> {
        if self.bytes_of(kind) + bytes > MEMORY_BYTES {
            return Err(api::Error::new(ErrorKind::OutOfMemory, "full"));
        }
        let mut memory = vec![0; bytes];
        let address = DeviceAddress(memory.as_mut_ptr() as u64);
        self.allocations.lock().insert(address, (kind, memory));
        Ok(address)
    }

    unsafe fn free(&self, _: MemoryKind, address: DeviceAddress) -> api::Result<()> {
        self.allocations.lock().remove(&address).expect("it is freed once");
        Ok(())
    }

    fn is_pageable(&self, _: *const u8) -> bool {
        true
    }

    fn create_queue(&self) -> api::Result<Box<dyn Queue>> {
        Ok(Box::new(LateQueue { queued: Vec::new(), copies: self.copies.clone() }))
    }

    unsafe fn pin(&self, _: *mut u8, _: usize) -> api::Result<DeviceAddress> {
        unreachable!()
    }

    unsafe fn unpin(&self, _: *mut u8) -> api::Result<()> {
        unreachable!()
    }

    fn shares(&self, _: *const u8, _: usize) -> bool {
        unreachable!()
    }

    unsafe fn load(&self, _: &Image<'_>) -> api::Result<Box<dyn Module>> {
        unreachable!()
    }

    fn resident_teams(&self, _: &api::Kernel, _: u32, _: u32) -> api::Result<u32> {
        unreachable!()
    }

    fn native_handles(&self) -> NativeHandles {
        unreachable!()
    }
}

struct LateQueue {
    queued: Vec<[usize; 3]>,
    copies: Arc<AtomicUsize>,
}

impl Queue for LateQueue {
    unsafe fn copy(&mut self, to: Place, from: Place, bytes: usize) -> api::Result<()> {
        let [to, from] = [to, from].map(|place| match place {
            Place::Host(pointer) => pointer as usize,
            Place::Device(address) => address.0 as usize,
        });
        self.copies.fetch_add(1, Ordering::Relaxed);
        self.queued.push([to, from, bytes]);
        Ok(())
    }

    fn wait(&mut self) -> api::Result<()> {
        for [to, from, bytes] in self.queued.drain(..) {
            // SAFETY: the contract of `copy`.
            unsafe { (to as *mut u8).copy_from(from as *const u8, bytes) };
        }
        Ok(())
    }

    unsafe fn fill(&mut self, _: DeviceAddress, _: u8, _: usize) -> api::Result<()> {
        unreachable!()
    }

    unsafe fn launch(&mut self, _: &Launch<'_>) -> api::Result<()> {
        unreachable!()
    }

    fn native_handle(&self) -> usize {
        unreachable!()
    }
}

fn start() -> (Arc<Gpu>, Executor) {
    crate::processors::remember();
    let mut info = PluginKind::Host.start().unwrap().devices()[0].clone();
    info.capabilities.prefers_staged_copies = true;
    info.memory_bytes = MEMORY_BYTES as u64;
    let gpu = Arc::new(Gpu::default());
    (gpu.clone(), Executor::new(0, info, gpu))
}

fn contents(memory: &Memory, bytes: usize) -> Vec<u8> {
    // SAFETY: the stand-in's memory is on the heap, and the caller allocated that much.
    unsafe { std::slice::from_raw_parts(memory.address().0 as *const u8, bytes) }.to_vec()
}

fn part<H>(memory: &Memory, host: H, offset: usize, bytes: usize) -> Transfer<H> {
    let allocation = memory.address();
    Transfer { allocation, ..Transfer::plain(host, allocation + offset, bytes) }
}

#[test]
fn random_copies_move_their_own_bytes_and_no_others() {
    const BYTES: usize = 1 << 20;
    let (mut random, (_, executor)) = (Rng::with_seed(1), start());
    let memory = executor.allocate(MemoryKind::Device, BYTES).unwrap();
    let (mut host, mut device) = (vec![0; BYTES], vec![0; BYTES]);
    for _ in 0..150 {
        random.fill(&mut host);
        let (mut plan, mut expected, goes_up) = (Plan::default(), host.clone(), random.bool());
        let longest = 1 << random.usize(3..19);
        for _ in 0..random.usize(1..60) {
            let bytes = random.usize(1..=longest);
            let offset = random.usize(..=(BYTES - bytes).min(longest * 40));
            let (address, range) = (host.as_mut_ptr() as usize + offset, offset..offset + bytes);
            if goes_up {
                plan.uploads.push(part(&memory, Source::Host(address), offset, bytes));
                device[range.clone()].copy_from_slice(&host[range]);
            } else {
                let transfer = part(&memory, address, offset, bytes);
                plan.downloads.push(Transfer { may_bridge: true, ..transfer });
                expected[range.clone()].copy_from_slice(&device[range]);
            }
        }
        if goes_up && random.bool() {
            // They have been captured, and they land before the next plan's.
            executor.defer_uploads(&mut plan).unwrap();
            continue;
        }
        executor.transfer(&mut plan).unwrap();
        assert!(host == expected && contents(&memory, BYTES) == device);
    }
}

#[test]
fn neighbours_travel_as_one() {
    let (gpu, executor) = start();
    let (memory, host) = (executor.allocate(MemoryKind::Device, 8000).unwrap(), [7u8; 900]);
    let mut plan = Plan::default();
    let upload =
        |index: usize| part(&memory, Source::Host(host.as_ptr() as usize), index * 1000, 900);
    plan.uploads.extend((0..8).rev().map(|index| Transfer { may_bridge: true, ..upload(index) }));
    executor.transfer(&mut plan).unwrap();
    assert_eq!(gpu.copies.load(Ordering::Relaxed), 1);
    assert!(contents(&memory, 8000).chunks(1000).all(|chunk| chunk[..900] == host));
}

#[test]
fn a_large_copy_arrives_whole_within_the_pinned_budget() {
    const BYTES: usize = (40 << 20) + 13;
    let (gpu, executor) = start();
    let memory = executor.allocate(MemoryKind::Device, BYTES).unwrap();
    let (mut sent, mut received, mut plan) = (vec![0; BYTES], vec![0; BYTES], Plan::default());
    // The first round earns the buffers that the second uses.
    for round in 0..2 {
        sent.chunks_mut(4099).enumerate().for_each(|(at, chunk)| chunk.fill((at + round) as u8));
        plan.uploads.push(part(&memory, Source::Host(sent.as_ptr() as usize), 0, BYTES));
        plan.downloads.push(part(&memory, received.as_mut_ptr() as usize, 0, BYTES));
        executor.transfer(&mut plan).unwrap();
        assert!(received == sent);
    }
    assert!(gpu.bytes_of(MemoryKind::Pinned) <= 64 << 20);
}

#[test]
fn the_pool_is_bounded_and_is_emptied_before_an_allocation_fails() {
    let (mut random, (gpu, executor)) = (Rng::with_seed(2), start());
    let allocate = |bytes| executor.allocate(MemoryKind::Device, bytes);
    let sizes = std::iter::repeat_with(|| 1 + random.usize(..) % (1 << random.usize(1..22)));
    let mut held: Vec<_> = sizes.take(500).map(|bytes| (allocate(bytes).unwrap(), bytes)).collect();
    held.sort_by_key(|(memory, _)| memory.address());
    assert!(held.array_windows().all(|[(a, bytes), (b, _)]| a.address() + *bytes <= b.address()));

    drop(held);
    // A sixteenth of the device, and a chunk for each size of slot.
    assert!((1..=MEMORY_BYTES / 16 + (24 << 20)).contains(&gpu.bytes_of(MemoryKind::Device)));
    let all = allocate(MEMORY_BYTES).unwrap();
    assert!(allocate(1).is_err_and(|cause| cause.kind == ErrorKind::OutOfMemory));
    drop(all);
}
