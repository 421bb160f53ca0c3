//! All that a compiled image and the simulator know of each other.

use std::cell::Cell;
use std::ffi::c_char;

pub const MULTIPROCESSORS: u32 = 8;
pub const MAX_THREADS_PER_TEAM: u32 = 1024;

/// What the running thread can see of the machine. Each worker has one.
#[repr(C)]
pub struct Context {
    /// Counts through the team with x fastest.
    pub thread: Cell<u32>,
    pub team: Cell<[u32; 3]>,
    pub threads: [u32; 3],
    pub teams: [u32; 3],
    pub dynamic_shared_bytes: u32,
    /// How many more checked accesses the thread may make before [`Service::Access`].
    pub budget: Cell<i32>,
    /// Has [`Access::WRITES`] set by each store that is not to the thread's stack.
    pub accesses: Cell<u32>,
    pub stack: Cell<Span>,
    /// A function that starts with the stack pointer below this has overflowed the stack.
    pub stack_floor: Cell<u64>,
    /// The frame of the latest request, and the stack pointer with all registers saved above it.
    pub frame: Cell<u64>,
    pub stack_pointer: Cell<u64>,
    pub request: unsafe extern "C" fn(&Context, Service, u64, u64, u64, u64) -> u64,
    /// The running fiber's way back to the scheduler.
    pub yielder: Cell<*const ()>,
    /// The memory that each instruction last used, by [`Access::slot`]. It mostly uses it again.
    pub recent: [Cell<Span>; RECENT_SLOTS],
    pub amd: AmdLaunch,
    pub journal: Journal,
}

/// The plain accesses that a watched thread has made since its last request. To leave the thread for
/// each would take longer than to check it.
#[repr(C)]
pub struct Journal {
    pub length: Cell<u64>,
    /// A thread that is about to read this word asks for [`Service::Journal`].
    pub unwritten: u32,
    pub entries: [Cell<Noted>; Journal::CAPACITY],
}

impl Journal {
    pub const CAPACITY: usize = 256;
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Noted {
    pub span: Span,
    pub instruction: u64,
    pub access: Access,
}

/// The two records in which a kernel on an AMD GPU reads the shape of its launch.
#[repr(C, align(8))]
pub struct AmdLaunch {
    /// An `hsa_kernel_dispatch_packet_t`.
    pub packet: [u8; 64],
    /// The hidden arguments of code objects from version 5 on.
    pub hidden: [u8; 256],
}

impl AmdLaunch {
    pub fn new(teams: [u32; 3], threads: [u32; 3], dynamic_shared_bytes: u32) -> Self {
        let (mut packet, mut hidden) = ([0; _], [0; _]);
        let put = |record: &mut [u8], offset: usize, bytes: &[u8]| {
            record[offset..][..bytes.len()].copy_from_slice(bytes);
        };
        for axis in 0..3 {
            let team_size = (threads[axis] as u16).to_le_bytes();
            put(&mut packet, 4 + 2 * axis, &team_size);
            put(&mut packet, 12 + 4 * axis, &teams[axis].wrapping_mul(threads[axis]).to_le_bytes());
            put(&mut hidden, 4 * axis, &teams[axis].to_le_bytes());
            put(&mut hidden, 12 + 2 * axis, &team_size);
        }
        put(&mut hidden, 120, &dynamic_shared_bytes.to_le_bytes());
        Self { packet, hidden }
    }

    pub fn span(&self) -> Span {
        Span { start: std::ptr::from_ref(self) as u64, bytes: size_of::<Self>() as u64 }
    }
}

pub const RECENT_SLOTS: usize = 512;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u64,
    pub bytes: u64,
}

impl Span {
    pub fn holds(self, address: u64, bytes: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset < self.bytes && bytes <= self.bytes - offset
    }

    pub fn end(self) -> u64 {
        self.start + self.bytes
    }
}

/// An instruction that uses memory, packed into one argument.
#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub struct Access(pub u32);

impl Access {
    /// The address bits that must be zero.
    pub const ALIGNMENT: u32 = 0xf;
    pub const WRITES: u32 = 0x10;
    pub const UPDATES: u32 = 0x20;
    /// It is atomic or volatile, and may have the next two.
    pub const ATOMIC: u32 = 0x40;
    pub const ACQUIRES: u32 = 0x80;
    pub const RELEASES: u32 = 0x100;
    /// It moves bytes without looking at them.
    pub const COPIES: u32 = 0x200;
    /// It goes into the [`Journal`], and there may have the next.
    pub const NOTED: u32 = 0x400;
    /// It is a write that leaves the bytes as they were.
    pub const SILENT: u32 = 0x800;
    pub const SLOT_SHIFT: u32 = 12;

    pub fn new(site: u32, kind: u32, alignment: u32) -> Self {
        let slot = site % RECENT_SLOTS as u32;
        Self(slot << Self::SLOT_SHIFT | kind | (alignment - 1) & Self::ALIGNMENT)
    }

    pub fn has(self, bits: u32) -> bool {
        self.0 & bits != 0
    }

    pub fn slot(self) -> usize {
        (self.0 >> Self::SLOT_SHIFT) as usize
    }
}

/// What a thread can ask of the scheduler, with the arguments that it passes.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// (address, bytes, [`Access`]): the memory is not the recent one, or the budget is spent.
    Access,
    /// (address, bytes) of an atomic or volatile read, or zeros for a fence or a sleep: the thread
    /// may be waiting for another.
    Poll,
    /// Only in an image that is compiled for watching, which also asks for each access that it does not note.
    Fence,
    /// The journal is full, or its last entry has to be looked at before that access is made.
    Journal,
    /// (address). Gives 2 if it is on the thread's stack, 1 if it is team-shared, and else 0.
    Locate,
    /// (address) of an indirect call.
    Call,
    /// (barrier, thread count or zero for all, site or zero if threads may come from several,
    /// vote). Gives the votes for, plus the votes against shifted by 32.
    Barrier,
    /// As [`Service::Barrier`], but waits only for its own warp.
    Arrive,
    /// (place in the code). Waits until no lane of a warp in lock-step is at an earlier one.
    Converge,
    /// (site). Gives the lanes that are there together.
    ActiveLanes,
    /// (lanes, value, source lane). Gives the source's value.
    Shuffle,
    /// (lanes, vote). Gives the lanes that voted for.
    Ballot,
    /// (lanes, value). Gives the lanes that have the same.
    Match,
    /// (lanes, value), each. They give the result for all the lanes' values, as `i64`s.
    Sum,
    Minimum,
    Maximum,
    And,
    Or,
    Xor,
    /// (whether it is the time of day and not a cycle counter). Gives nanoseconds.
    Clock,
    /// (format, arguments at their natural alignment). Gives the number of arguments.
    Print,
    /// (bytes). Gives an address, or zero.
    Allocate,
    /// (address)
    Free,
    Exit,
    /// Ends every lane of the warp.
    EndWarp,
    /// (place in the code) of a call in which lanes may converge, before it and after it.
    Enter,
    Leave,
    /// (expression, file, line, function)
    AssertionFailed,
    Trap,
    Unreachable,
    BadDivision,
    StackOverflow,
}

impl Service {
    /// Whether the thread has to wait for others of its team.
    pub fn involves_others(self) -> bool {
        (Self::Barrier as u32..=Self::Xor as u32).contains(&(self as u32))
    }
}

/// The one symbol that the simulator looks up in a compiled image: a [`Manifest`].
pub const MANIFEST_SYMBOL: &str = "ferry.sim.manifest";

/// Starts the name of every function that is the simulator's and not the image's.
pub const SUPPORT_PREFIX: &str = "ferry.sim.";

/// Ends the name of a function that was renamed to keep it apart from the C library's.
pub const RENAMED_SUFFIX: &str = ".sim";

/// The most team-shared memory that a launch can ask for.
pub const DYNAMIC_SHARED_BYTES: u32 = 96 << 10;

#[repr(C)]
pub struct Manifest {
    pub symbols: *const Symbol,
    pub symbol_count: usize,
    /// Gives this OS thread its context, and writes where its shared variables are, in the order
    /// of their symbols.
    pub bind: Bind,
}

pub type Bind = unsafe extern "C" fn(*const Context, addresses: *mut u64);

/// Starts a kernel, a constructor or a destructor.
pub type Entry = unsafe extern "C" fn(arguments: *const u64);

#[repr(C)]
pub struct Symbol {
    pub kind: SymbolKind,
    pub name: *const c_char,
    pub address: u64,
    pub size: u64,
}

#[repr(u64)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    Global,
    Shared,
    DynamicShared,
    /// A variable on the stack. It has only a size.
    Local,
    Function,
    /// Its size is its largest team.
    Kernel,
    /// Its size is its priority.
    Constructor,
    Destructor,
}
