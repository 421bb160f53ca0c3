//! Streams, whose work runs on a thread of its own, and only once someone waits for it.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Instant;

use ferry_plugin_amdgpu::sys::*;
use ferry_plugin_api::Error;
use parking_lot::Mutex;

use crate::{CURRENT, Outcome, api, hipErrorInvalidHandle, require, rule};

pub struct Stream {
    pub device: c_int,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    waiting: Vec<Box<dyn FnOnce() + Send>>,
    running: Option<JoinHandle<()>>,
}

#[derive(Clone)]
struct Event {
    device: c_int,
    /// `None` until it is recorded, and empty until its stream gets there.
    time: Option<Arc<OnceLock<Instant>>>,
    stream: Option<Arc<Stream>>,
}

impl Event {
    fn is_reached(&self) -> bool {
        // Asking is what sets a stream going.
        self.stream.as_ref().map(|stream| stream.is_idle());
        self.time.as_ref().is_none_or(|time| time.get().is_some())
    }

    fn finish(&self) {
        while !self.is_reached() {
            std::thread::yield_now();
        }
    }
}

static STREAMS: Mutex<BTreeMap<usize, Arc<Stream>>> = Mutex::new(BTreeMap::new());
static EVENTS: Mutex<BTreeMap<usize, Event>> = Mutex::new(BTreeMap::new());
static LISTENER: OnceLock<hsa_amd_system_event_callback_t> = OnceLock::new();
static HAS_FAULTED: AtomicBool = AtomicBool::new(false);

pub fn new_handle() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
    NEXT.fetch_add(8, Relaxed)
}

pub fn find(handle: usize) -> Outcome<Arc<Stream>> {
    rule!(handle != 0, "the null stream waits for the program's own streams");
    let stream = STREAMS.lock().get(&handle).cloned();
    rule!(stream.is_some(), "ROCm 7 crashes on a stream that does not exist");
    stream.ok_or(hipErrorInvalidHandle)
}

pub fn finish_all(device: c_int) {
    let streams: Vec<_> = STREAMS.lock().values().cloned().collect();
    streams.iter().filter(|stream| stream.device == device).for_each(|stream| stream.finish());
}

/// What ROCm does when a kernel goes wrong: its stream never ends, and the process aborts.
pub fn fault(cause: &Error) -> ! {
    HAS_FAULTED.store(true, Relaxed);
    if let Some((listener, address)) = LISTENER.get().zip(cause.address) {
        // SAFETY: the event holds only integers.
        let mut event: hsa_amd_event_t = unsafe { std::mem::zeroed() };
        event.event_type = HSA_AMD_GPU_MEMORY_FAULT_EVENT;
        event.memory_fault.virtual_address = address.0 & !0xfff;
        event.memory_fault.fault_reason_mask = HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT;
        listener(&event, std::ptr::null_mut());
    }
    eprintln!("HIP stand-in: ROCm aborts: {cause}");
    std::process::abort()
}

impl Stream {
    pub fn push(&self, work: impl FnOnce() + Send + 'static) {
        self.state.lock().waiting.push(Box::new(work));
    }

    fn is_idle(&self) -> bool {
        let mut state = self.state.lock();
        if let Some(thread) = state.running.take_if(|thread| thread.is_finished()) {
            thread.join().expect("no work panics");
        }
        if state.running.is_none() && !state.waiting.is_empty() {
            let all = std::mem::take(&mut state.waiting);
            state.running = Some(std::thread::spawn(|| all.into_iter().for_each(|work| work())));
        }
        state.running.is_none()
    }

    pub fn finish(&self) {
        while !self.is_idle() {
            rule!(!HAS_FAULTED.load(Relaxed), "a call that blocks behind a fault never returns");
            std::thread::yield_now();
        }
    }
}

fn event(handle: usize) -> Outcome<Event> {
    EVENTS.lock().get(&handle).cloned().ok_or(hipErrorInvalidHandle)
}

api! {
    fn hsa_amd_register_system_event_handler(listener: hsa_amd_system_event_callback_t, _data: usize) {
        rule!(LISTENER.set(listener).is_ok(), "each listener would delay the abort again")
    }

    fn hipStreamCreateWithFlags(handle: &mut usize, flags: c_uint) {
        rule!(flags == hipStreamNonBlocking, "such a stream waits for the null stream");
        *handle = new_handle();
        let stream = Stream { device: CURRENT.get(), state: Mutex::default() };
        STREAMS.lock().insert(*handle, Arc::new(stream))
    }

    fn hipStreamDestroy(handle: usize) {
        find(handle)?.finish();
        STREAMS.lock().remove(&handle)
    }

    fn hipStreamQuery(handle: usize) {
        require(find(handle)?.is_idle(), hipErrorNotReady)?
    }

    fn hipStreamSynchronize(handle: usize) {
        find(handle)?.finish()
    }

    fn hipStreamWaitEvent(stream: usize, handle: usize, flags: c_uint) {
        rule!(flags == 0, "HIP takes no flag here");
        let event = event(handle)?;
        find(stream)?.push(move || event.finish())
    }

    fn hipDeviceSynchronize() {
        finish_all(CURRENT.get())
    }

    fn hipEventQuery(handle: usize) {
        require(event(handle)?.is_reached(), hipErrorNotReady)?
    }

    fn hipEventSynchronize(handle: usize) {
        rule!(event(handle)?.is_reached(), "a call that blocks behind a fault never returns")
    }

    fn hipEventCreate(handle: &mut usize) {
        *handle = new_handle();
        EVENTS.lock().insert(*handle, Event { device: CURRENT.get(), time: None, stream: None })
    }

    fn hipEventDestroy(handle: usize) {
        EVENTS.lock().remove(&handle).ok_or(hipErrorInvalidHandle)?
    }

    fn hipEventRecord(handle: usize, stream: usize) {
        let (stream, time) = (find(stream)?, Arc::new(OnceLock::new()));
        require(event(handle)?.device == stream.device, hipErrorInvalidHandle)?;
        let (device, recorded) = (stream.device, Some(time.clone()));
        EVENTS.lock().insert(handle, Event { device, time: recorded, stream: Some(stream.clone()) });
        stream.push(move || _ = time.set(Instant::now()))
    }

    fn hipEventElapsedTime(milliseconds: &mut f32, from: usize, to: usize) {
        let time = |handle| {
            let time = event(handle)?.time.ok_or(hipErrorInvalidHandle)?;
            time.get().copied().ok_or(hipErrorNotReady)
        };
        *milliseconds = (time(to)? - time(from)?).as_secs_f32() * 1e3
    }
}
