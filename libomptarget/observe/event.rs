//! The events. Each belongs to a [`Scope`]: one construct, or one call of a routine.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ferry_plugin_api::DeviceAddress;

use ferry_terms::address::HostRange;
use ferry_terms::source::Text;

use crate::names::Names;
use ferry_engine::{Engine, Geometry, Grid};
use ferry_mapping::{Change, Clauses, Direction, RowsTransfer, SharedTable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    /// A `target` region, with what the host knows its kernel by.
    Kernel(usize),
    Enter,
    Exit,
    Update,
    /// A routine, or the runtime's own work.
    Routine(&'static str),
}

/// The device that events are about.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub device: &'a Engine,
    pub table: &'a SharedTable,
    pub host_number: usize,
    pub unified_memory: bool,
}

/// One end of a routine's copy.
#[derive(Clone, Copy)]
pub struct Side {
    /// `None` is the host.
    pub device: Option<usize>,
    pub address: usize,
}

/// Unique in the process, since an OMPT tool gets it, and never zero.
pub fn next_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Relaxed) + 1
}

pub struct Scope<'a> {
    pub id: u64,
    pub subject: Subject<'a>,
    pub names: &'a Names,
    pub kind: ScopeKind,
    pub nowait: bool,
    /// `solver.c:88`, or the best that is known without debug information.
    pub place: Arc<str>,
    /// The return address into the program, if anybody needs it.
    pub caller: usize,
    pub began: Instant,
    pub tool_data: ToolData,
    /// If the profile may let it stand for other launches.
    pub likeness: Option<Likeness>,
}

/// What launches have in common that can be expected to take about as long.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Likeness {
    device: usize,
    region: usize,
    magnitudes: [u32; 2],
}

impl Likeness {
    pub fn new(device: usize, region: usize, trip_count: u64, copied_bytes: usize) -> Self {
        let magnitudes = [trip_count, copied_bytes as u64].map(u64::leading_zeros);
        Self { device, region, magnitudes }
    }
}

/// An OMPT tool's own words for the construct, and for its current operation.
#[derive(Default)]
pub struct ToolData {
    pub region: Cell<u64>,
    pub operation: Cell<u64>,
}

pub enum Event<'a> {
    /// A routine has no clauses.
    Began(Option<&'a Clauses>),
    /// The items have been entered or left. What that changed is told next.
    Planned(&'a Clauses),
    Ended,
    DeviceStarted,
    ImageLoaded {
        library: usize,
        path: &'a str,
        image: &'a [u8],
    },
    /// The memory of a block that was removed is still there while this is told.
    Table(&'a Change),
    /// Device memory that is no block's.
    Allocated {
        address: DeviceAddress,
        bytes: usize,
    },
    Freeing {
        address: DeviceAddress,
        bytes: usize,
    },
    Starting(&'a Operation),
    /// It has been queued. In single steps, a copy has also landed.
    Started(&'a Operation),
    /// The wait for what was started has failed, as after a kernel's fault.
    Failed,
    /// Told only if a listener wants times.
    Finished(&'a Operation, Span),
}

pub enum Operation {
    Motion(Motion),
    /// By a routine.
    Copy {
        to: Side,
        from: Side,
        bytes: usize,
    },
    Launch(Submission),
}

/// A copy of mapped data, as the program asked for it: before it is merged with others.
pub struct Motion {
    pub direction: Direction,
    pub rows: RowsTransfer,
    /// The value, if this attaches a pointer. Then the host's bytes are the runtime's own.
    pub pointer: Option<DeviceAddress>,
}

pub struct Submission {
    pub name: Arc<str>,
    pub handle: ferry_plugin_api::Kernel,
    pub mode: &'static str,
    pub geometry: Geometry,
    pub grid: Grid,
    pub arguments: Vec<u64>,
}

#[derive(Clone, Copy)]
pub struct Span {
    pub start: Instant,
    pub end: Instant,
    /// `None` if it was timed on the host, as a routine is.
    pub stream: Option<usize>,
}

impl<'a> std::ops::Deref for Scope<'a> {
    type Target = Subject<'a>;

    fn deref(&self) -> &Subject<'a> {
        &self.subject
    }
}

impl Scope<'_> {
    pub fn variable(&self, name: Text) -> Option<Arc<str>> {
        self.names.remembered(name.identity(), || name.expression())
    }

    pub fn title(&self) -> &'static str {
        match self.kind {
            ScopeKind::Kernel(_) => "target",
            ScopeKind::Enter => "enter data",
            ScopeKind::Exit => "exit data",
            ScopeKind::Update => "update",
            ScopeKind::Routine(name) => name,
        }
    }

    pub fn is_routine(&self) -> bool {
        matches!(self.kind, ScopeKind::Routine(_))
    }
}

impl Operation {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Motion(motion) => motion.bytes(),
            Self::Copy { bytes, .. } => *bytes,
            Self::Launch(_) => 0,
        }
    }
}

impl Motion {
    pub fn bytes(&self) -> usize {
        self.rows.row_bytes * self.rows.rows
    }

    pub fn host_ranges(&self) -> impl Iterator<Item = HostRange> {
        let RowsTransfer { host, row_bytes, rows, pitch, .. } = self.rows;
        (0..rows)
            .map(move |row| host + row * pitch)
            .map(move |start| HostRange { start, end: start + row_bytes })
    }
}

impl Span {
    /// On the host, until now.
    pub fn since(start: Instant) -> Self {
        Self { start, end: Instant::now(), stream: None }
    }

    pub fn duration(&self) -> Duration {
        self.end - self.start
    }
}
