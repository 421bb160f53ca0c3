//! OMPT's callbacks for devices. libomp starts the tool and keeps its callbacks, and Ferry asks for
//! each when it is due, so a tool may register one at any time.

mod records;
mod tracing;

use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Once, OnceLock};
use std::time::Instant;

use libloading::os::unix::Library;

use self::records::{Body, DataOperation, KernelRun, Region};
use self::tracing::Tracer;
use crate::event::{self, Event, Operation, Scope, ScopeKind, Side, Span};
use ferry_mapping::{Change, Clauses, Direction, Lifetime, Lookup, MapItem, Modifiers};
use ferry_process::libomp;

const BEGIN: c_int = 1;
const END: c_int = 2;

const ALLOCATE: c_int = 1;
const TO_DEVICE: c_int = 2;
const FROM_DEVICE: c_int = 3;
const DELETE: c_int = 4;
const ASSOCIATE: c_int = 5;
const DISASSOCIATE: c_int = 6;

type FindFunction = unsafe extern "C" fn(*const c_char) -> *const c_void;
/// An `ompt_data_t`, which is the tool's to fill.
type Data = *mut u64;

/// What libomp offers to the offload runtime.
struct Host {
    callback: unsafe extern "C" fn(c_int, *mut *const c_void) -> c_int,
    task_data: extern "C" fn() -> Data,
    target_task_data: extern "C" fn() -> Data,
}

// A process has one tool, and libomp's calls carry nothing by which to find a runtime.
static HOST: OnceLock<Host> = OnceLock::new();
static HAS_TOOL: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn has_tool() -> bool {
    HAS_TOOL.load(Relaxed)
}

/// Defines a function for each callback, which calls it and says whether the tool has one.
macro_rules! callbacks {
    ($($number:literal => $name:ident($($parameter:ident: $type:ty),*);)*) => {$(
        #[allow(clippy::too_many_arguments)]
        fn $name($($parameter: $type),*) -> bool {
            let mut address = std::ptr::null();
            // SAFETY: libomp gives the callback of that number, whose signature is the specification's.
            unsafe {
                let is_set = HOST.get().is_some_and(|host| (host.callback)($number, &mut address) != 0);
                if is_set {
                    std::mem::transmute::<*const c_void, extern "C" fn($($type),*)>(address)($($parameter),*);
                }
                is_set
            }
        }
    )*};
}

callbacks! {
    8 => target(kind: c_int, endpoint: c_int, device: c_int, task: Data, id: u64, caller: usize);
    9 => data_op(
        id: u64, operation: u64, kind: c_int, from: usize, from_device: c_int, to: usize,
        to_device: c_int, bytes: usize, caller: usize
    );
    10 => submit(id: u64, operation: u64, teams: c_uint);
    12 => device_initialize(
        device: c_int, kind: *const c_char, handle: &'static Tracer, find: FindFunction,
        documentation: *const c_char
    );
    13 => device_finalize(device: c_int);
    14 => device_load(
        device: c_int, file: *const c_char, offset: i64, in_file: usize, bytes: usize,
        on_host: *const u8, on_device: usize, module: u64
    );
    22 => target_map(
        id: u64, count: c_uint, on_host: *const usize, on_device: *const usize, bytes: *const usize,
        flags: *const c_uint, caller: usize
    );
    33 => target_emi(
        kind: c_int, endpoint: c_int, device: c_int, task: Data, target_task: Data, region: Data,
        caller: usize
    );
    34 => data_op_emi(
        endpoint: c_int, target_task: Data, region: Data, operation: Data, kind: c_int, from: usize,
        from_device: c_int, to: usize, to_device: c_int, bytes: usize, caller: usize
    );
    35 => submit_emi(endpoint: c_int, region: Data, operation: Data, teams: c_uint);
}

/// libomp calls back only if it has a tool.
pub fn connect() {
    #[repr(C)]
    struct Connection(
        unsafe extern "C" fn(FindFunction, c_int, Data) -> c_int,
        extern "C" fn(Data),
        u64,
    );

    unsafe extern "C" fn initialise(find: FindFunction, _: c_int, _: Data) -> c_int {
        let names = [c"ompt_get_callback", c"ompt_get_task_data", c"ompt_get_target_task_data"];
        // SAFETY: libomp looks the names up, and they are those of `Host`'s functions, in order.
        unsafe {
            let functions = names.map(|name| find(name.as_ptr()));
            if !functions.contains(&std::ptr::null()) {
                use std::mem::transmute;
                #[expect(clippy::missing_transmute_annotations, reason = "`Host` has the types")]
                HOST.get_or_init(|| Host {
                    callback: transmute(functions[0]),
                    task_data: transmute(functions[1]),
                    target_task_data: transmute(functions[2]),
                });
                HAS_TOOL.store(true, Relaxed);
            }
        }
        1
    }

    extern "C" fn finalise(_: Data) {
        HAS_TOOL.store(false, Relaxed);
    }

    static CONNECTION: Connection = Connection(initialise, finalise, 0);
    static CONNECTED: Once = Once::new();
    if CONNECTED.is_completed() {
        return;
    }
    // Outside the `Once`, since it takes the dynamic linker's lock. A libomp may be built without it.
    // SAFETY: that is its signature.
    let found =
        unsafe { Library::this().get::<extern "C" fn(&'static Connection)>("ompt_libomp_connect") };
    CONNECTED.call_once(|| _ = found.map(|connect| connect(&CONNECTION)));
}

pub fn finish() {
    if !HAS_TOOL.swap(false, Relaxed) {
        return;
    }
    for tracer in tracing::take_all() {
        tracer.stop();
        device_finalize(tracer.device);
    }
}

pub fn hear(scope: &Scope<'_>, event: &Event<'_>) {
    let (device, host) = (scope.device.number() as c_int, scope.host_number as c_int);
    let at_once = |kind, from, to, bytes| {
        let (operation, start) = (DataOperation::new(kind, from, to, bytes, scope), Instant::now());
        // The address of new memory is not known before it has been allocated.
        let to = if kind == ALLOCATE { 0 } else { operation.to };
        begin_data_operation(scope, &DataOperation { to, ..operation }, &operation);
        end_data_operation(scope, &operation);
        trace_data_operation(scope, operation, Span { start, end: start, stream: None });
    };
    match *event {
        Event::DeviceStarted => {
            let info = scope.device.info();
            // The tool may keep it.
            let kind = CString::new(format!("{} ({})", info.name, info.target)).unwrap_or_default();
            let tracer = tracing::add(device, info.capabilities.multiprocessors);
            device_initialize(device, kind.into_raw(), tracer, tracing::find, std::ptr::null());
        }
        Event::ImageLoaded { library, path, image } => {
            const NO_ADDRESS: usize = !0;
            let path = CString::new(path).unwrap_or_default();
            let (start, bytes) = (image.as_ptr(), image.len());
            device_load(
                device,
                path.as_ptr(),
                -1,
                NO_ADDRESS,
                bytes,
                start,
                NO_ADDRESS,
                library as u64,
            );
        }
        Event::Began(Some(_)) => region(scope, BEGIN),
        Event::Ended if !scope.is_routine() => region(scope, END),
        Event::Planned(clauses) => map(scope, clauses),
        Event::Table(change @ (Change::Created(block) | Change::Removed(block))) => {
            let (original, copy) = ((block.range.start, host), (block.device.0 as usize, device));
            let bytes = block.range.len();
            match (matches!(change, Change::Created(_)), block.lifetime) {
                (true, Lifetime::Counted) => at_once(ALLOCATE, original, copy, bytes),
                (false, Lifetime::Counted) => at_once(DELETE, copy, (0, host), bytes),
                (true, Lifetime::Associated) => at_once(ASSOCIATE, original, copy, bytes),
                (false, Lifetime::Associated) => at_once(DISASSOCIATE, original, copy, bytes),
                _ => {}
            }
        }
        Event::Allocated { address, bytes } => {
            at_once(ALLOCATE, (0, host), (address.0 as usize, device), bytes)
        }
        Event::Freeing { address, bytes } => {
            at_once(DELETE, (address.0 as usize, device), (0, host), bytes)
        }
        Event::Starting(operation) | Event::Started(operation) | Event::Finished(operation, _) => {
            let numbered = |side: Side| (side.address, side.device.map_or(host, |it| it as c_int));
            let (from, to) = match *operation {
                Operation::Launch(ref launch) => {
                    let granted = launch.grid.teams.iter().product();
                    return kernel(scope, event, launch.geometry.teams[0], granted);
                }
                Operation::Copy { to, from, .. } => (numbered(from), numbered(to)),
                Operation::Motion(ref motion) => {
                    let (here, there) =
                        ((motion.rows.host, host), (motion.rows.device.0 as usize, device));
                    if motion.direction == Direction::ToDevice {
                        (here, there)
                    } else {
                        (there, here)
                    }
                }
            };
            let kind = if to.1 == host { FROM_DEVICE } else { TO_DEVICE };
            let copy = DataOperation::new(kind, from, to, operation.bytes(), scope);
            match *event {
                Event::Starting(_) => begin_data_operation(scope, &copy, &copy),
                Event::Finished(_, span) => trace_data_operation(scope, copy, span),
                _ => end_data_operation(scope, &copy),
            }
        }
        _ => {}
    }
}

/// The task's data, and the target task's.
fn tasks() -> [Data; 2] {
    // libomp has none for a thread until that has called it.
    libomp::omp_get_default_device();
    HOST.get()
        .map_or([std::ptr::null_mut(); 2], |host| [(host.task_data)(), (host.target_task_data)()])
}

/// What the tool knows the construct by: its own word for it, or else Ferry's number.
fn region_id(scope: &Scope<'_>) -> u64 {
    match scope.tool_data.region.get() {
        0 if !scope.is_routine() => scope.id,
        word => word,
    }
}

fn new_operation(scope: &Scope<'_>) -> u64 {
    scope.tool_data.operation.set(event::next_id());
    scope.tool_data.operation.get()
}

fn region(scope: &Scope<'_>, endpoint: c_int) {
    let waiting = match scope.kind {
        ScopeKind::Enter => 2,
        ScopeKind::Exit => 3,
        ScopeKind::Update => 4,
        _ => 1,
    };
    let kind = if scope.nowait { waiting + 8 } else { waiting };
    let (device, caller, [task, target_task]) =
        (scope.device.number() as c_int, scope.caller, tasks());
    if !target_emi(
        kind,
        endpoint,
        device,
        task,
        target_task,
        scope.tool_data.region.as_ptr(),
        caller,
    ) {
        target(kind, endpoint, device, task, scope.id, caller);
    }
    // SAFETY: libomp gives null, or the current task's data.
    let task = unsafe { task.as_ref() }.map_or(0, |&word| word);
    let body = Region { kind, endpoint, device, task, id: region_id(scope), caller };
    tracing::record(device, region_id(scope), Instant::now(), Body::Region(body));
}

fn map(scope: &Scope<'_>, clauses: &Clauses) {
    let flags = |item: &MapItem| {
        let kind = match item.kind() {
            "alloc" if scope.kind == ScopeKind::Exit => 0x08,
            "alloc" => 0x04,
            "delete" => 0x10,
            _ => {
                c_uint::from(item.has(Modifiers::TO)) | c_uint::from(item.has(Modifiers::FROM)) << 1
            }
        };
        kind | if item.has(Modifiers::IMPLICIT) { 0x20 } else { 0 }
    };
    let on_device = |&MapItem { range, base, name, .. }: &MapItem| {
        let block = scope.table.lock().view_of(Lookup::new(base, range, name));
        block.map_or(0, |it| (it.device + range.start.wrapping_sub(it.range.start)).0 as usize)
    };
    let items = clauses.items.iter();
    let on_host: Vec<_> = items.clone().map(|item| item.range.start).collect();
    let on_device: Vec<_> = items.clone().map(on_device).collect();
    let bytes: Vec<_> = items.clone().map(|item| item.range.len()).collect();
    let flags: Vec<_> = items.map(flags).collect();
    if !on_host.is_empty() {
        let (count, id) = (on_host.len() as c_uint, region_id(scope));
        target_map(
            id,
            count,
            on_host.as_ptr(),
            on_device.as_ptr(),
            bytes.as_ptr(),
            flags.as_ptr(),
            scope.caller,
        );
    }
}

fn bracket_data_operation(scope: &Scope<'_>, endpoint: c_int, operation: &DataOperation) -> bool {
    let DataOperation { kind, from, from_device, to, to_device, bytes, caller, .. } = *operation;
    let (region, id) = (scope.tool_data.region.as_ptr(), scope.tool_data.operation.as_ptr());
    data_op_emi(
        endpoint,
        tasks()[1],
        region,
        id,
        kind,
        from,
        from_device,
        to,
        to_device,
        bytes,
        caller,
    )
}

/// The older callback comes only once, so it gets all that is known of the operation.
fn begin_data_operation(scope: &Scope<'_>, so_far: &DataOperation, whole: &DataOperation) {
    let id = new_operation(scope);
    if !bracket_data_operation(scope, BEGIN, so_far) {
        let DataOperation { kind, from, from_device, to, to_device, bytes, caller, .. } = *whole;
        data_op(region_id(scope), id, kind, from, from_device, to, to_device, bytes, caller);
    }
}

fn end_data_operation(scope: &Scope<'_>, operation: &DataOperation) {
    bracket_data_operation(scope, END, operation);
}

fn trace_data_operation(scope: &Scope<'_>, operation: DataOperation, span: Span) {
    let (id, end) = (scope.tool_data.operation.get(), tracing::device_time(span.end));
    let body = Body::Data(DataOperation { id, end, ..operation });
    tracing::record(scope.device.number() as c_int, region_id(scope), span.start, body);
}

fn kernel(scope: &Scope<'_>, event: &Event<'_>, requested_teams: c_uint, granted_teams: c_uint) {
    let (region, id) = (scope.tool_data.region.as_ptr(), &scope.tool_data.operation);
    match *event {
        Event::Starting(_) => {
            let number = new_operation(scope);
            if !submit_emi(BEGIN, region, id.as_ptr(), requested_teams) {
                submit(region_id(scope), number, requested_teams);
            }
        }
        Event::Finished(_, span) => {
            let end = tracing::device_time(span.end);
            let body =
                Body::Kernel(KernelRun { id: id.get(), requested_teams, granted_teams, end });
            tracing::record(scope.device.number() as c_int, region_id(scope), span.start, body);
        }
        _ => _ = submit_emi(END, region, id.as_ptr(), requested_teams),
    }
}
