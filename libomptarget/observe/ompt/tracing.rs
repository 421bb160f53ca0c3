//! OMPT's device tracing: records go into buffers that the tool lends, and gets back when full.
//!
//! A cursor is the address of a record. There are no native records.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null;
use std::sync::LazyLock;
use std::time::Instant;

use parking_lot::{ReentrantMutex, RwLock};

use super::records::{Body, KINDS, Record};
use ferry_process::libomp;

const RECORD_BYTES: usize = size_of::<Record>();

const SET_ERROR: c_int = 0;
const SET_NEVER: c_int = 1;
const SET_ALWAYS: c_int = 5;

type Request = extern "C" fn(c_int, &mut usize, &mut usize);
type Complete = extern "C" fn(c_int, usize, usize, u64, c_int);

/// What a tool has as its `ompt_device_t`.
pub struct Tracer {
    pub device: c_int,
    processors: u32,
    /// Reentrant, since the tool's callbacks may call the functions here.
    state: ReentrantMutex<State>,
}

#[derive(Default)]
struct State {
    callbacks: Cell<Option<(Request, Complete)>>,
    is_paused: Cell<bool>,
    /// A bit for each callback's number. A tool that never chooses gets everything.
    chosen: Cell<Option<u64>>,
    buffer: Cell<Buffer>,
}

#[derive(Clone, Copy, Default)]
struct Buffer {
    start: usize,
    bytes: usize,
    used: usize,
}

static TRACERS: RwLock<Vec<&'static Tracer>> = RwLock::new(Vec::new());

pub fn add(device: c_int, processors: u32) -> &'static Tracer {
    device_time(Instant::now());
    let tracer =
        Box::leak(Box::new(Tracer { device, processors, state: ReentrantMutex::default() }));
    TRACERS.write().push(tracer);
    tracer
}

pub fn take_all() -> Vec<&'static Tracer> {
    std::mem::take(&mut TRACERS.write())
}

/// In nanoseconds. Zero would mean that there is no time.
pub fn device_time(time: Instant) -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    (time - *EPOCH).as_nanos() as u64 + 1
}

pub fn record(device: c_int, region: u64, start: Instant, body: Body) {
    let Some(tracer) = TRACERS.read().iter().copied().find(|it| it.device == device) else {
        return;
    };
    let (state, (kinds, body)) = (tracer.state.lock(), body.split());
    let is_chosen = |kind: &c_uint| state.chosen.get().is_none_or(|chosen| chosen >> kind & 1 != 0);
    let (Some((request, _)), Some(kind), false) =
        (state.callbacks.get(), kinds.into_iter().find(is_chosen), state.is_paused.get())
    else {
        return;
    };
    let has_room = |buffer: Buffer| buffer.start != 0 && buffer.used + RECORD_BYTES <= buffer.bytes;
    if !has_room(state.buffer.get()) {
        tracer.flush();
        let mut buffer = Buffer::default();
        request(device, &mut buffer.start, &mut buffer.bytes);
        state.buffer.set(buffer);
    }
    // A tool that lends no memory loses the record.
    let buffer = state.buffer.get();
    if has_room(buffer) {
        let thread = rustix::thread::gettid().as_raw_nonzero().get() as u64;
        let record = Record { kind, time: device_time(start), thread, region, body };
        // SAFETY: the tool has lent the buffer, and it has room.
        unsafe { ((buffer.start + buffer.used) as *mut Record).write_unaligned(record) };
        state.buffer.set(Buffer { used: buffer.used + RECORD_BYTES, ..buffer });
    }
}

impl Tracer {
    fn flush(&self) {
        let state = self.state.lock();
        let Buffer { start, used, .. } = state.buffer.take();
        if let Some((_, complete)) = state.callbacks.get().filter(|_| start != 0) {
            // The last argument gives the buffer back for good.
            complete(self.device, start, used, start as u64, 1);
        }
    }

    pub fn stop(&self) {
        let state = self.state.lock();
        self.flush();
        state.callbacks.set(None);
    }
}

/// A null device stands for all that have started, as tools written for AMD's runtime expect.
fn each(device: Option<&'static Tracer>, act: impl Fn(&Tracer, &State)) -> c_int {
    let tracers = device.map_or_else(|| TRACERS.read().clone(), |tracer| vec![tracer]);
    tracers.iter().for_each(|tracer| act(tracer, &tracer.state.lock()));
    (!tracers.is_empty()).into()
}

/// The specification's entry points, each under its name without `ompt_`.
macro_rules! entry_points {
    ($(fn $name:ident($($parameter:tt: $type:ty),*) -> $result:ty $body:block)*) => {
        $(extern "C" fn $name($($parameter: $type),*) -> $result $body)*

        /// # Safety
        /// `name` is null or a string.
        pub unsafe extern "C" fn find(name: *const c_char) -> *const c_void {
            // SAFETY: the caller's contract.
            match unsafe { text(name) }.strip_prefix(b"ompt_") {
                $(Some(name) if name == stringify!($name).as_bytes() => $name as *const c_void,)*
                _ => null(),
            }
        }
    };
}

type Device = Option<&'static Tracer>;

entry_points! {
    fn get_device_num_procs(device: Device) -> c_int {
        device.map_or(0, |tracer| tracer.processors as c_int)
    }

    fn get_device_time(_: Device) -> u64 {
        device_time(Instant::now())
    }

    fn translate_time(_: Device, time: u64) -> f64 {
        libomp::omp_get_wtime() - (device_time(Instant::now()) as f64 - time as f64) / 1e9
    }

    fn set_trace_ompt(device: Device, enable: c_uint, kind: c_uint) -> c_int {
        let kinds = KINDS.as_flattened().iter().filter(|&&known| kind == 0 || known == kind);
        let bits = kinds.fold(0u64, |bits, known| bits | 1 << known);
        if bits == 0 {
            return SET_NEVER;
        }
        let choose = |_: &Tracer, state: &State| {
            state.chosen.set(Some(match enable {
                0 => state.chosen.get().unwrap_or(u64::MAX) & !bits,
                _ => state.chosen.get().unwrap_or(0) | bits,
            }));
        };
        if each(device, choose) == 0 { SET_ERROR } else { SET_ALWAYS }
    }

    fn set_trace_native(_: Device, _: c_int, _: c_int) -> c_int {
        SET_NEVER
    }

    fn start_trace(device: Device, request: Option<Request>, complete: Option<Complete>) -> c_int {
        request.zip(complete).map_or(0, |callbacks| {
            each(device, |tracer, state| {
                tracer.flush();
                state.callbacks.set(Some(callbacks));
            })
        })
    }

    fn pause_trace(device: Device, pauses: c_int) -> c_int {
        each(device, |_, state| state.is_paused.set(pauses != 0))
    }

    fn flush_trace(device: Device) -> c_int {
        each(device, |tracer, _| tracer.flush())
    }

    fn stop_trace(device: Device) -> c_int {
        each(device, |tracer, _| tracer.stop())
    }

    fn advance_buffer_cursor(_: Device, buffer: usize, bytes: usize, current: usize, next: &mut usize) -> c_int {
        *next = current + RECORD_BYTES;
        (*next + RECORD_BYTES <= buffer + bytes).into()
    }

    fn get_record_type(_: usize, _: usize) -> c_int {
        const OMPT: c_int = 1;
        OMPT
    }

    fn get_record_ompt(_: usize, cursor: usize) -> usize {
        cursor
    }

    fn get_record_native(_: usize, _: usize, _: *mut u64) -> *const c_void {
        null()
    }

    fn get_record_abstract(_: usize) -> *const c_void {
        null()
    }
}

/// # Safety
/// `name` is null or a string.
unsafe fn text<'a>(name: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's contract.
    unsafe { name.as_ref().map(|name| CStr::from_ptr(name)) }.unwrap_or_default().to_bytes()
}
