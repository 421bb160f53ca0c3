//! Static schedules, where clang's code steps through the chunks by itself.

use super::{Counter, Schedule, Span, combined, doacross};
use crate::team::{self, Member};
use crate::{Location, arch};

/// A member's first chunk, the step to its next, and the loop's last chunk if that is one of its.
struct Share {
    first: Span,
    stride: u64,
    last: Option<Span>,
}

fn share(all: Span, member: Member, schedule: Schedule, chunk: u64) -> Share {
    if schedule == Schedule::Blocks {
        let first = all.block(member);
        let runs_last = first.count != 0 && first.end() == all.end();
        return Share { first, stride: all.end() - first.first, last: runs_last.then_some(first) };
    }
    let (index, members) = (u64::from(member.index), u64::from(member.count.max(1)));
    let chunk = chunk.max(1);
    let earlier_chunks = all.count.saturating_sub(1) / chunk;
    let runs_last = all.count != 0 && earlier_chunks % members == index;
    let last = runs_last.then_some(all.part(earlier_chunks * chunk, chunk));
    if chunk == 1 {
        // The default in a combined construct, where it runs once for each iteration.
        return Share { first: Span { first: all.first + index, count: 1 }, stride: members, last };
    }
    // Nothing goes further than the loop's end needs, so that large chunks cannot overflow.
    let first = all.part(index.saturating_mul(chunk), chunk);
    Share { first, stride: members.saturating_mul(chunk).min(all.end() - first.first), last }
}

fn share_of_thread(all: Span, schedule: Schedule, chunk: u64) -> Share {
    let Some(mut member) = doacross::sharing(team::worksharing_member()) else {
        return Share { first: all.part(all.count, 0), stride: 1, last: None };
    };
    let Member { index, count } = member;
    if schedule == Schedule::Blocks && combined::is_running() && all.count > count.into() {
        // OpenMP leaves open which thread gets which block.
        member.index = (index + count - 1 - combined::last_thread(all, count)) % count.max(1);
    }
    share(all, member, schedule, chunk)
}

fn share_of_team(all: Span, schedule: Schedule, chunk: u64) -> Share {
    combined::note_distribute();
    let share = share(all, team::league_member(), schedule, chunk);
    let is_told = |&last: &Span| {
        !combined::is_running() || arch::thread() == combined::last_thread(last, team::capacity())
    };
    Share { last: share.last.filter(is_told), ..share }
}

macro_rules! static_init {
    ($($name:ident: $type:ty, $share:path;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(
            _: Location,
            _thread: i32,
            kind: u32,
            runs_last_iteration: &mut i32,
            first: &mut $type,
            last: &mut $type,
            stride: &mut $type,
            _step: $type,
            chunk: $type,
        ) {
            let all = Span::inclusive(*first, *last);
            let share = $share(all, Schedule::decode(kind), chunk.widen());
            (*first, *last) = share.first.bounds();
            *stride = Counter::narrow(share.stride);
            *runs_last_iteration = share.last.is_some().into();
        }
    )*};
}

static_init! {
    __kmpc_for_static_init_4: i32, share_of_thread;
    __kmpc_for_static_init_4u: u32, share_of_thread;
    __kmpc_for_static_init_8: i64, share_of_thread;
    __kmpc_for_static_init_8u: u64, share_of_thread;
    __kmpc_distribute_static_init_4: i32, share_of_team;
    __kmpc_distribute_static_init_4u: u32, share_of_team;
    __kmpc_distribute_static_init_8: i64, share_of_team;
    __kmpc_distribute_static_init_8u: u64, share_of_team;
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_for_static_fini(_: Location, _thread: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_distribute_static_fini(_: Location, _thread: i32) {}
