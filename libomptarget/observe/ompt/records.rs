//! The records of a device's trace, laid out as `omp-tools.h` has them.

use std::ffi::{c_int, c_uint};

use crate::event::Scope;

/// `ompt_record_ompt_t`.
#[repr(C)]
pub struct Record {
    /// The number of the callback that tells of the same thing.
    pub kind: c_uint,
    pub time: u64,
    pub thread: u64,
    pub region: u64,
    pub body: AnyBody,
}

/// The header's union has more members, but none that is larger.
#[repr(C)]
pub union AnyBody {
    region: Region,
    data: DataOperation,
    kernel: KernelRun,
}

#[derive(Clone, Copy)]
pub enum Body {
    Region(Region),
    Data(DataOperation),
    Kernel(KernelRun),
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Region {
    pub kind: c_int,
    pub endpoint: c_int,
    pub device: c_int,
    pub task: u64,
    pub id: u64,
    pub caller: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataOperation {
    pub id: u64,
    pub kind: c_int,
    pub from: usize,
    pub from_device: c_int,
    pub to: usize,
    pub to_device: c_int,
    pub bytes: usize,
    pub end: u64,
    pub caller: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct KernelRun {
    pub id: u64,
    pub requested_teams: c_uint,
    pub granted_teams: c_uint,
    pub end: u64,
}

/// The numbers of each kind's callback, and of its form with a beginning and an end.
pub const KINDS: [[c_uint; 2]; 3] = [[8, 33], [9, 34], [10, 35]];

impl Body {
    pub fn split(self) -> ([c_uint; 2], AnyBody) {
        match self {
            Self::Region(region) => (KINDS[0], AnyBody { region }),
            Self::Data(data) => (KINDS[1], AnyBody { data }),
            Self::Kernel(kernel) => (KINDS[2], AnyBody { kernel }),
        }
    }
}

impl DataOperation {
    /// Each side is an address and its device's number.
    pub fn new(
        kind: c_int,
        (from, from_device): (usize, c_int),
        (to, to_device): (usize, c_int),
        bytes: usize,
        scope: &Scope<'_>,
    ) -> Self {
        Self { id: 0, kind, from, from_device, to, to_device, bytes, end: 0, caller: scope.caller }
    }
}
