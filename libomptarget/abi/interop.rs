//! The `interop` construct and its routines.
//!
//! A target task ends only with its kernel. So once an `interop` construct's dependences are met,
//! foreign work may start; and a construct that waits for the stream orders what depends on it.

use std::ffi::{CStr, c_char, c_int};
use std::sync::Arc;

use ferry_plugin_registry::PluginKind;

use crate::the_runtime::runtime;
use ferry_process::libomp::{self, Dependence, Location};
use ferry_runtime::Interop;
use ferry_terms::error::{Error, Result};

/// `omp_interop_t`: null, or an `Arc` that the program owns.
type Handle = *const Interop;

fn or_stop<T>(location: Option<&Location>, result: Result<T>) -> T {
    let place = || Location::text(location).line().unwrap_or_else(|| "interop".into());
    result.unwrap_or_else(|error| runtime().program.stop(&error.at(place())))
}

/// The host has no foreign runtime, and gives `omp_interop_none`.
fn create(device: i64, has_stream: bool, dependences: Vec<Dependence>) -> Result<Handle> {
    libomp::wait_for(dependences);
    let started = runtime().device_for_construct(device)?;
    let Some(device) = started.map(|it| it.device) else { return Ok(std::ptr::null()) };
    let interop =
        Interop::new(device, has_stream).map_err(|error| error.on_device(device.number()))?;
    Ok(Arc::into_raw(Arc::new(interop)))
}

/// Gives up `interop` after waiting for the dependences, and then for the stream.
fn wait(
    location: Option<&Location>,
    interop: Option<Arc<Interop>>,
    dependences: Vec<Dependence>,
    nowait: bool,
) {
    let work = move || interop.map_or(Ok(()), |interop| interop.wait());
    if nowait {
        libomp::defer(dependences, move || or_stop(None, work()));
    } else {
        libomp::wait_for(dependences);
        or_stop(location, work());
    }
}

/// # Safety
/// `handle` is null, or from [`create`] and not given up.
unsafe fn take(handle: Handle) -> Option<Arc<Interop>> {
    // SAFETY: the caller's contract.
    (!handle.is_null()).then(|| unsafe { Arc::from_raw(handle) })
}

/// # Safety
/// As for [`take`].
unsafe fn share(handle: Handle) -> Option<Arc<Interop>> {
    // SAFETY: the caller's contract. The program's own reference is not dropped.
    unsafe { take(handle) }.inspect(|interop| std::mem::forget(interop.clone()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __tgt_interop_init(
    location: Option<&Location>,
    _thread: i32,
    handle: &mut Handle,
    _kind: i32,
    device: i32,
    count: i32,
    list: *const Dependence,
) {
    // SAFETY: the compiler's contract.
    let dependences = unsafe { Dependence::join([(count, list)]).collect() };
    // clang passes the same kind for `target` and for `target, targetsync`.
    *handle = or_stop(location, create(device.into(), true, dependences));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __tgt_interop_use(
    location: Option<&Location>,
    _thread: i32,
    handle: &Handle,
    _device: i32,
    count: i32,
    list: *const Dependence,
    nowait: i32,
) {
    // SAFETY: the compiler's contract.
    unsafe {
        wait(location, share(*handle), Dependence::join([(count, list)]).collect(), nowait != 0)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __tgt_interop_destroy(
    location: Option<&Location>,
    _thread: i32,
    handle: &mut Handle,
    _device: i32,
    count: i32,
    list: *const Dependence,
    nowait: i32,
) {
    // SAFETY: the compiler's contract.
    unsafe {
        wait(
            location,
            take(std::mem::take(handle)),
            Dependence::join([(count, list)]).collect(),
            nowait != 0,
        )
    }
}

/// The forms for OpenMP 6.0 take these in place of loose arguments.
#[repr(C)]
struct Clauses {
    version: u32,
    flags: u32,
    thread: i32,
}

#[repr(C)]
struct Dependences {
    counts: [i32; 2],
    lists: [*const Dependence; 2],
}

fn is_nowait(clauses: Option<&Clauses>) -> bool {
    clauses.is_some_and(|clauses| clauses.flags & 2 != 0)
}

/// # Safety
/// The lists have their counts.
unsafe fn unpack(dependences: Option<&Dependences>) -> Vec<Dependence> {
    // SAFETY: the caller's contract.
    let join = |it: &Dependences| unsafe {
        Dependence::join([0, 1].map(|i| (it.counts[i], it.lists[i]))).collect()
    };
    dependences.map(join).unwrap_or_default()
}

/// Each device has one foreign runtime, so there is nothing to prefer.
#[unsafe(no_mangle)]
unsafe extern "C" fn __tgt_interop_get(
    location: Option<&Location>,
    kind: i32,
    device: i64,
    _preference_count: i32,
    _preferences: usize,
    _clauses: Option<&Clauses>,
    dependences: Option<&Dependences>,
) -> Handle {
    const TARGETSYNC: i32 = 1;
    // SAFETY: the compiler's contract.
    or_stop(location, create(device, kind == TARGETSYNC, unsafe { unpack(dependences) }))
}

macro_rules! waiting_forms {
    ($($name:ident: $hold:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            location: Option<&Location>,
            handle: Handle,
            clauses: Option<&Clauses>,
            dependences: Option<&Dependences>,
        ) -> c_int {
            // SAFETY: the compiler's contract.
            unsafe { wait(location, $hold(handle), unpack(dependences), is_nowait(clauses)) };
            crate::routine::SUCCESS
        }
    )*};
}

waiting_forms! {
    __tgt_interop_use60: share;
    __tgt_interop_release: take;
}

#[unsafe(no_mangle)]
extern "C" fn ompx_interop_add_completion_callback(
    interop: Option<&Interop>,
    callback: Option<extern "C" fn(usize)>,
    data: usize,
) -> c_int {
    crate::routine::status("ompx_interop_add_completion_callback", || {
        let both = interop.zip(callback);
        let (interop, callback) = both.ok_or_else(|| Error::new("an argument is null"))?;
        interop.after_next_wait(Box::new(move || callback(data)));
        Ok(())
    })
}

#[derive(Clone, Copy)]
enum Value {
    Integer(isize),
    Pointer(usize),
    Text(&'static CStr),
    Absent,
}

/// A foreign runtime. The numbers and names are those of OpenMP's additional definitions.
struct Foreign {
    runtime: (isize, &'static CStr),
    vendor: (isize, &'static CStr),
    /// Of a device, a context and a stream.
    types: [&'static CStr; 3],
}

const CUDA: Foreign = Foreign {
    runtime: (1, c"cuda"),
    vendor: (11, c"nvidia"),
    types: [c"CUdevice", c"CUcontext", c"CUstream"],
};
const HIP: Foreign = Foreign {
    runtime: (5, c"hip"),
    vendor: (1, c"amd"),
    types: [c"hipDevice_t", c"hipCtx_t", c"hipStream_t"],
};
const NONE: Foreign = Foreign { runtime: (0, c""), vendor: (0, c"unknown"), types: [c"N/A"; 3] };

/// The name, C type and value of each property, from `omp_ipr_fr_id`, which is -1, downwards.
fn property(interop: &Interop, id: c_int) -> Option<(&'static CStr, &'static CStr, Value)> {
    use Value::{Absent, Integer, Pointer, Text};
    let Foreign { runtime, vendor, types: [device, context, stream] } = match interop.device.kind {
        PluginKind::Cuda => CUDA,
        PluginKind::Amdgpu => HIP,
        PluginKind::Sim | PluginKind::Host => NONE,
    };
    let handles = interop.device.driver().native_handles();
    let foreign = |value| if runtime == NONE.runtime { Absent } else { value };
    Some(match id {
        -1 => (c"fr_id", c"omp_interop_fr_t", foreign(Integer(runtime.0))),
        -2 => (c"fr_name", c"const char *", foreign(Text(runtime.1))),
        -3 => (c"vendor", c"int", Integer(vendor.0)),
        -4 => (c"vendor_name", c"const char *", Text(vendor.1)),
        -5 => (c"device_num", c"int", Integer(interop.device.number() as isize)),
        -6 => (c"platform", c"N/A", Absent),
        -7 => (c"device", device, foreign(Integer(handles.device as isize))),
        -8 => (c"device_context", context, foreign(Pointer(handles.context))),
        -9 => (c"targetsync", stream, foreign(interop.stream.map_or(Absent, Pointer))),
        _ => return None,
    })
}

/// Gives zero, and an `omp_interop_rc_t` that says why, unless `pick` accepts the value.
fn read(
    interop: Option<&Interop>,
    id: c_int,
    code: Option<&mut c_int>,
    pick: fn(Value) -> Option<usize>,
) -> usize {
    let value = interop.map(|interop| property(interop, id).map(|(_, _, value)| value));
    let picked = value.flatten().and_then(pick);
    if let Some(code) = code {
        *code = match value {
            _ if picked.is_some() => 0,
            Some(Some(Value::Absent)) => 1,
            None => -1,
            Some(None) => -2,
            Some(Some(Value::Integer(_))) => -3,
            Some(Some(Value::Pointer(_))) => -4,
            Some(Some(Value::Text(_))) => -5,
        };
    }
    picked.unwrap_or(0)
}

macro_rules! readers {
    ($($name:ident: $pattern:pat => $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(interop: Option<&Interop>, id: c_int, code: Option<&mut c_int>) -> usize {
            read(interop, id, code, |value| if let $pattern = value { Some($value) } else { None })
        }
    )*};
}

readers! {
    omp_get_interop_int: Value::Integer(integer) => integer as usize;
    omp_get_interop_ptr: Value::Pointer(pointer) => pointer;
    omp_get_interop_str: Value::Text(text) => text.as_ptr() as usize;
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_interop_name(interop: Option<&Interop>, id: c_int) -> *const c_char {
    interop.and_then(|it| property(it, id)).map_or(std::ptr::null(), |(name, _, _)| name.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_interop_type_desc(interop: Option<&Interop>, id: c_int) -> *const c_char {
    interop.and_then(|it| property(it, id)).map_or(std::ptr::null(), |(_, kind, _)| kind.as_ptr())
}
