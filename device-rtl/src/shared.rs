//! Variables in a team's shared memory. They start as garbage.

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;

use crate::arch;

/// Declares variables of which each team has its own.
///
/// Rust cannot name the address space, so the build moves what lies in this section there. The
/// names are exported because objects compiled without LTO must agree on one copy.
macro_rules! team_local {
    ($($(#[$attribute:meta])* $seen:vis static $name:ident: $type:ty;)*) => {$(
        $(#[$attribute])*
        #[unsafe(export_name = concat!("__ferry_", stringify!($name)))]
        #[unsafe(link_section = ".ferry.team")]
        $seen static $name: $crate::shared::Shared<$type> = $crate::shared::Shared::garbage();
    )*};
}
pub(crate) use team_local;

#[repr(transparent)]
pub struct Shared<T>(UnsafeCell<MaybeUninit<T>>);

// SAFETY: each variable's module orders its accesses with barriers, or has every thread write the
// same value before reading it.
unsafe impl<T> Sync for Shared<T> {}

impl<T> Shared<T> {
    pub const fn garbage() -> Self {
        Self(UnsafeCell::new(MaybeUninit::uninit()))
    }

    pub fn address(&self) -> *mut T {
        self.0.get().cast()
    }
}

impl<T: Copy> Shared<T> {
    pub fn get(&self) -> T {
        // SAFETY: see `Sync`; each variable is written before it is read.
        unsafe { self.address().read() }
    }

    pub fn set(&self, value: T) {
        // SAFETY: see `Sync`.
        unsafe { self.address().write(value) }
    }
}

/// Defines `atomic`, for counters that threads update with no barrier between them.
macro_rules! atomic_view {
    ($($integer:ty => $atomic:ident),*) => {$(
        impl Shared<$integer> {
            pub fn atomic(&self) -> &core::sync::atomic::$atomic {
                // SAFETY: barriers keep plain accesses apart from the atomic ones.
                unsafe { core::sync::atomic::$atomic::from_ptr(self.address()) }
            }
        }
    )*};
}
atomic_view!(u32 => AtomicU32, u64 => AtomicU64);

/// A value for each thread of the team: a GPU has no thread-local storage.
#[repr(transparent)]
pub struct PerThread<T>([T; arch::MAX_BLOCK_SIZE]);

impl<T: Copy> Shared<PerThread<T>> {
    pub fn of(&self, thread: u32) -> T {
        // SAFETY: a block has no more threads than the array has values.
        unsafe { self.address().cast::<T>().add(thread as usize).read() }
    }

    pub fn mine(&self) -> T {
        self.of(arch::thread())
    }

    pub fn set_mine(&self, value: T) {
        // SAFETY: as in `of`, and no other thread writes this value.
        unsafe { self.address().cast::<T>().add(arch::thread() as usize).write(value) }
    }
}
