//! Staging, deferral, large copies and the pool, on a stand-in for a GPU: it has little memory, and
//! does a copy only when it is waited for.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use fastrand::Rng;
use ferry_plugin_api::{
    self as api, Device, DeviceAddress, ErrorKind, Fence, Image, Launch, MemoryKind, Module,
    NativeHandles, Place, Queue, Signal,
};
use ferry_plugin_registry::PluginKind;

use crate::{Command, Engine, HostAccess};
use ferry_mapping::{Memory, Plan, Source, Transfer};
use ferry_process::helpers;
use ferry_terms::sync::Mutex;

const MEMORY_BYTES: usize = 256 << 20;

#[derive(Default)]
struct Gpu {
    allocations: Mutex<HashMap<DeviceAddress, (MemoryKind, Vec<u8>)>>,
    copies: Arc<AtomicUsize>,
    foreign_work: Arc<ForeignWork>,
}

/// Another library's, which ends when it is waited for.
#[derive(Default)]
struct ForeignWork(AtomicBool);

impl Signal for ForeignWork {
    fn is_reached(&self) -> api::Result<bool> {
        Ok(self.0.load(Ordering::Relaxed))
    }

    fn wait(&self) -> api::Result<()> {
        self.0.store(true, Ordering::Relaxed);
        Ok(())
    }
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

    fn signal_everything(&self) -> api::Result<Fence> {
        Ok(self.foreign_work.clone())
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

fn start() -> (Arc<Gpu>, Engine) {
    helpers::remember_processors();
    let mut info = PluginKind::Host.start().unwrap().devices()[0].clone();
    info.capabilities.is_the_host = false;
    info.memory_bytes = MEMORY_BYTES as u64;
    let gpu = Arc::new(Gpu::default());
    (gpu.clone(), Engine::new(0, info, gpu, Arc::default()))
}

fn transfer(engine: &Engine, plan: &mut Plan) {
    let up = Command::Upload(&mut plan.uploads, HostAccess::UntilWait);
    let down = Command::Download(&mut plan.downloads, HostAccess::UntilWait);
    // SAFETY: each test keeps both sides.
    unsafe { engine.run([up, down]) }.unwrap();
    plan.clear_transfers();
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
    let (mut random, (_, engine)) = (Rng::with_seed(1), start());
    let memory = engine.allocate(MemoryKind::Device, BYTES).unwrap();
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
                plan.downloads
                    .push(Transfer { slack: usize::MAX, ..part(&memory, address, offset, bytes) });
                expected[range.clone()].copy_from_slice(&device[range]);
            }
        }
        if goes_up && random.bool() {
            // They have been captured, and they land before the next plan's.
            // SAFETY: both sides are there.
            unsafe { engine.defer_uploads(&mut plan) }.unwrap();
            continue;
        }
        transfer(&engine, &mut plan);
        assert!(host == expected && contents(&memory, BYTES) == device);
    }
}

#[test]
fn neighbours_travel_as_one() {
    let (gpu, engine) = start();
    let (memory, host) = (engine.allocate(MemoryKind::Device, 8000).unwrap(), [7u8; 900]);
    let mut plan = Plan::default();
    let upload =
        |index: usize| part(&memory, Source::Host(host.as_ptr() as usize), index * 1000, 900);
    plan.uploads.extend((0..8).rev().map(|index| Transfer { slack: 100, ..upload(index) }));
    transfer(&engine, &mut plan);
    assert_eq!(gpu.copies.load(Ordering::Relaxed), 1);
    assert!(contents(&memory, 8000).chunks(1000).all(|chunk| chunk[..900] == host));
}

#[test]
fn a_large_copy_arrives_whole() {
    const BYTES: usize = (40 << 20) + 13;
    let (gpu, engine) = start();
    let memory = engine.allocate(MemoryKind::Device, BYTES).unwrap();
    let (mut sent, mut received, mut plan) = (vec![0; BYTES], vec![0; BYTES], Plan::default());
    // The first round earns the buffers that the second uses.
    for round in 0..2 {
        sent.chunks_mut(4099).enumerate().for_each(|(at, chunk)| chunk.fill((at + round) as u8));
        plan.uploads.push(part(&memory, Source::Host(sent.as_ptr() as usize), 0, BYTES));
        plan.downloads.push(part(&memory, received.as_mut_ptr() as usize, 0, BYTES));
        transfer(&engine, &mut plan);
        assert!(received == sent);
    }
    let has_shared = gpu.bytes_of(MemoryKind::Pinned) >= 4 << 20;
    assert_eq!(has_shared, helpers::most_threads() > 1);
}

#[test]
fn pinned_memory_is_bounded_however_many_streams_there_are() {
    // With a buffer each, these would take 100 MiB.
    const STREAMS: usize = 200;
    let ((gpu, engine), sent) = (start(), Vec::from_iter(0..STREAMS as u8));
    let memory = engine.allocate(MemoryKind::Device, STREAMS).unwrap();
    let open = |index| {
        let backlog = engine.open_backlog().unwrap();
        let mut byte = vec![part(&memory, Source::Host(sent.as_ptr() as usize + index), index, 1)];
        backlog.with_stream(|stream| {
            // SAFETY: both sides outlive the wait.
            unsafe { stream.submit([Command::Upload(&mut byte, HostAccess::UntilWait)], &[]) }
                .unwrap();
            stream.wait().unwrap();
        });
        backlog
    };
    let _all = Vec::from_iter((0..STREAMS).map(open));
    assert_eq!(gpu.bytes_of(MemoryKind::Pinned), 64 << 20);
    assert_eq!(contents(&memory, STREAMS), sent);
}

#[test]
fn memory_that_the_program_had_is_not_reused_under_another_librarys_work() {
    let (gpu, engine) = start();
    for bytes in [100, 1 << 20] {
        let allocate = || engine.allocate(MemoryKind::Device, bytes).unwrap();
        gpu.foreign_work.0.store(false, Ordering::Relaxed);
        let first = allocate().address();
        assert_eq!(Some(allocate()).inspect(|it| it.escape()).unwrap().address(), first);
        let second = allocate();
        assert_ne!(second.address(), first);
        gpu.foreign_work.0.store(true, Ordering::Relaxed);
        assert_eq!(allocate().address(), first);
    }
}

#[test]
fn the_pool_is_bounded_and_is_emptied_before_an_allocation_fails() {
    let (mut random, (gpu, engine)) = (Rng::with_seed(2), start());
    let allocate = |bytes| engine.allocate(MemoryKind::Device, bytes);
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
