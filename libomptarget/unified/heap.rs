//! `malloc` and its like. `caller` is an address in the code that called the program's function.

use std::ptr::null_mut;
use std::sync::OnceLock;

use crate::areas::Kind;
use crate::blocks::{self, Block};
use crate::callers::{self, Caller};
use crate::glibc::{
    self, __libc_calloc, __libc_free, __libc_malloc, __libc_memalign, __libc_realloc,
};
use crate::phase::{self, Phase};
use crate::reach::REACH;

/// That of any block.
pub const ALIGNMENT: usize = 16;

/// From here on glibc may give a block a mapping of its own, which it would unmap unseen.
const LARGE_BYTES: usize = 128 << 10;

#[derive(Clone, Copy)]
pub struct Request {
    pub bytes: usize,
    /// A power of two.
    pub alignment: usize,
    pub is_zeroed: bool,
}

impl Request {
    pub fn of(bytes: usize) -> Self {
        Self { bytes, alignment: ALIGNMENT, is_zeroed: false }
    }

    #[inline]
    fn ask_glibc(self) -> *mut u8 {
        match self {
            Self { is_zeroed: true, bytes, .. } => __libc_calloc(1, bytes),
            Self { alignment: ..=ALIGNMENT, bytes, .. } => __libc_malloc(bytes),
            Self { alignment, bytes, .. } => __libc_memalign(alignment, bytes),
        }
    }

    /// Only its main heap can be found later, and kept from shrinking.
    fn ask_main_heap(self) -> Option<*mut u8> {
        let block = self.ask_glibc();
        if (callers::program().end..glibc::end_of_main_heap()).contains(&block.addr()) {
            return Some(block);
        }
        // SAFETY: it has just been allocated.
        unsafe { __libc_free(block) };
        None
    }

    #[inline]
    fn ask_pool(self, kind: Kind) -> *mut u8 {
        let Some((block, is_zeroed)) = blocks::allocate(kind, self.bytes, self.alignment) else {
            // SAFETY: it is this thread's.
            unsafe { *libc::__errno_location() = libc::ENOMEM };
            return null_mut();
        };
        if self.is_zeroed && !is_zeroed {
            // SAFETY: it has that many bytes.
            unsafe { block.write_bytes(0, self.bytes) };
        }
        block
    }
}

#[inline]
pub fn serves_the_process() -> bool {
    phase::current() != Phase::Glibc
}

/// `None` is for glibc.
#[inline]
fn client(caller: usize) -> Option<(Phase, Caller)> {
    let phase = Some(phase::current()).filter(|&phase| phase != Phase::Glibc)?;
    Some((phase, callers::at(caller))).filter(|it| it.1 != Caller::Runtime)
}

#[inline]
pub fn allocate(request: Request, caller: usize) -> *mut u8 {
    match client(caller) {
        None => request.ask_glibc(),
        Some((Phase::Managed, Caller::Program)) => request.ask_pool(Kind::Managed),
        Some((Phase::Early, _)) if request.bytes < LARGE_BYTES => {
            request.ask_main_heap().unwrap_or_else(|| request.ask_pool(Kind::Host))
        }
        Some((Phase::Early, Caller::Program)) => request.ask_pool(Kind::Early),
        Some(_) => request.ask_pool(Kind::Host),
    }
}

/// For a routine that allocates on the program's behalf. The process's `free` takes it back.
pub fn allocate_for_program(bytes: usize) -> *mut u8 {
    if serves_the_process() {
        return allocate(Request::of(bytes), callers::program().start);
    }
    // SAFETY: it takes any size.
    unsafe { libc::malloc(bytes).cast() }
}

/// # Safety
/// As for `free`.
#[inline]
pub unsafe fn free(start: *mut u8) {
    // SAFETY: the same contract.
    unsafe {
        match (!start.is_null()).then(|| Block::at(start)) {
            None => {}
            Some(None) => __libc_free(start),
            Some(Some(block)) if block.is_whole_area() => REACH.with(|_| block.free()),
            Some(Some(block)) => block.free(),
        }
    }
}

/// # Safety
/// As for `malloc_usable_size`.
pub unsafe fn usable_bytes(start: *mut u8) -> usize {
    static GLIBCS: OnceLock<unsafe extern "C" fn(*mut u8) -> usize> = OnceLock::new();
    // SAFETY: the same contract, and that is the function's type.
    unsafe {
        let block = (!start.is_null()).then(|| Block::at(start)).flatten();
        block.map_or_else(|| glibc::find(&GLIBCS, c"malloc_usable_size")(start), Block::bytes)
    }
}

/// # Safety
/// As for `realloc`.
pub unsafe fn reallocate(start: *mut u8, bytes: usize, caller: usize) -> *mut u8 {
    // SAFETY: the same contract.
    unsafe {
        if start.is_null() {
            return allocate(Request::of(bytes), caller);
        } else if client(caller).is_none() && Block::at(start).is_none() {
            return __libc_realloc(start, bytes);
        } else if bytes == 0 {
            free(start);
            return null_mut();
        }
        let had = usable_bytes(start);
        if (had / 2..=had).contains(&bytes) {
            return start;
        }
        // So that a block which grows by small steps is not copied at each.
        let new = allocate(
            Request::of(if bytes > had { bytes.max(had + had / 4) } else { bytes }),
            caller,
        );
        if !new.is_null() {
            new.copy_from_nonoverlapping(start, had.min(bytes));
            free(start);
        }
        new
    }
}

/// It would replace pages that are pinned.
pub fn trim(spare_bytes: usize) -> i32 {
    static GLIBCS: OnceLock<extern "C" fn(usize) -> i32> = OnceLock::new();
    // SAFETY: that is the function's type.
    let trim = || unsafe { glibc::find(&GLIBCS, c"malloc_trim") }(spare_bytes);
    if phase::DEVICE.get().is_some() { 0 } else { trim() }
}
