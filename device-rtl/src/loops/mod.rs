//! Worksharing loops and `distribute`.
//!
//! The compilers number a loop's iterations from zero in steps of one, so the schedules are written
//! once, for `u64`. The optimiser narrows them where the program's counter is smaller.

mod callback;
mod combined;
mod dispatch;
pub mod doacross;
mod fixed;

use crate::team::Member;

/// One of the four types in which the compilers count iterations.
trait Counter: Copy + Ord {
    /// It is past every loop's end.
    const MOST: u64;
    fn widen(self) -> u64;
    fn narrow(wide: u64) -> Self;
    /// `count` further on, or the greatest value, which is past every loop's end.
    fn advance(self, count: u32) -> Self;
}

macro_rules! counter {
    ($($type:ty as $unsigned:ty),*) => {$(
        impl Counter for $type {
            const MOST: u64 = Self::MAX as u64;

            fn widen(self) -> u64 {
                self as $unsigned as u64
            }

            fn narrow(wide: u64) -> Self {
                wide as Self
            }

            fn advance(self, count: u32) -> Self {
                self.min(Self::MAX - count as Self) + count as Self
            }
        }
    )*};
}
counter!(i32 as u32, u32 as u32, i64 as u64, u64 as u64);

/// Consecutive iterations.
#[derive(Clone, Copy)]
struct Span {
    first: u64,
    count: u64,
}

impl Span {
    fn inclusive<T: Counter>(first: T, last: T) -> Self {
        let count = if last < first { 0 } else { last.widen() - first.widen() + 1 };
        Self { first: first.widen(), count }
    }

    fn end(self) -> u64 {
        self.first + self.count
    }

    /// An empty span's last iteration lies before its first.
    fn bounds<T: Counter>(self) -> (T, T) {
        (T::narrow(self.first), T::narrow(self.end().wrapping_sub(1)))
    }

    /// At most `length` iterations, from `offset` on.
    fn part(self, offset: u64, length: u64) -> Self {
        let offset = offset.min(self.count);
        Self { first: self.first + offset, count: length.min(self.count - offset) }
    }

    /// The member's one block, when the blocks differ in length by one at most.
    fn block(self, member: Member) -> Self {
        let (index, members) = (u64::from(member.index), u64::from(member.count.max(1)));
        let (length, longer) = (self.count / members, self.count % members);
        Self {
            first: self.first + index * length + index.min(longer),
            count: length + u64::from(index < longer),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Schedule {
    /// One block for each member.
    Blocks,
    /// Chunks dealt to the members in turn.
    Cyclic,
    Dynamic,
    Guided,
    Runtime,
}

impl Schedule {
    /// From the compiler's `sched_type`, whose upper bits hold modifiers.
    fn decode(kind: u32) -> Self {
        match kind & 0x1f {
            2 | 28 => Self::Blocks,
            3 => Self::Dynamic,
            4 | 14 => Self::Guided,
            5 | 15 => Self::Runtime,
            _ => Self::Cyclic,
        }
    }

    fn is_ordered(kind: u32) -> bool {
        kind & 0x40 != 0
    }
}
