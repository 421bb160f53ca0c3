//! Static schedules, where clang's code steps through the chunks by itself.

use ferry_contract::ACROSS_TEAMS;

use super::{Counter, Schedule, Span, doacross};
use crate::Location;
use crate::team::{self, Member};

/// A member's first chunk, the step to its next, and whether the loop's last chunk is one of its.
struct Share {
    first: Span,
    stride: u64,
    runs_last: bool,
}

fn share<T: Counter>(all: Span, member: Member, schedule: Schedule, chunk: u64) -> Share {
    if schedule == Schedule::Blocks {
        let first = all.block(member);
        let runs_last = first.count != 0 && first.end() == all.end();
        return Share { first, stride: all.end() - first.first, runs_last };
    }
    let (index, members) = (u64::from(member.index), u64::from(member.count.max(1)));
    let chunk = chunk.max(1);
    let runs_last = all.count != 0 && (all.count - 1) / chunk % members == index;
    // Nothing goes further than the loop's end needs, so that the counter cannot overflow.
    if chunk == 1 {
        // The default in a combined construct, where it runs once for each iteration.
        let first = Span { first: T::narrow(all.first).advance(member.index).widen(), count: 1 };
        return Share { first, stride: members, runs_last };
    }
    let first = all.part(index.saturating_mul(chunk), chunk);
    Share { first, stride: members.saturating_mul(chunk).min(all.end() - first.first), runs_last }
}

/// One iteration at a time, among the threads of all teams. The teams have one size.
fn share_in_league<T: Counter>(all: Span) -> Share {
    let (team, thread) = (team::league_member(), team::member_at(1));
    let index = u64::from(team.index) * u64::from(thread.count) + u64::from(thread.index);
    let members = (u64::from(team.count) * u64::from(thread.count)).max(1);
    let runs_last = all.count != 0 && (all.count - 1) % members == index;
    let first = Span { first: (all.first + index).min(T::MOST), count: 1 };
    Share { first, stride: members.min(T::MOST), runs_last }
}

fn share_of_thread<T: Counter>(all: Span, kind: u32, chunk: u64) -> Share {
    /// clang 23 leaves out the `distribute` loop of a combined construct, and asks for this schedule.
    const IN_LEAGUE: u8 = 93;
    if kind & ACROSS_TEAMS != 0 || kind as u8 == IN_LEAGUE {
        return share_in_league::<T>(all);
    }
    match doacross::sharing(team::worksharing_member()) {
        Some(member) => share::<T>(all, member, Schedule::decode(kind), chunk),
        None => Share { first: all.part(all.count, 0), stride: 1, runs_last: false },
    }
}

fn share_of_team<T: Counter>(all: Span, kind: u32, chunk: u64) -> Share {
    share::<T>(all, team::league_member(), Schedule::decode(kind), chunk)
}

macro_rules! static_init {
    ($($name:ident: $type:ty, $share:ident;)*) => {$(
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
            let share = $share::<$type>(all, kind, chunk.widen());
            (*first, *last) = share.first.bounds();
            *stride = Counter::narrow(share.stride);
            *runs_last_iteration = share.runs_last.into();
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
extern "C" fn __ferry_sharing_threads() -> u32 {
    team::worksharing_member().count
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_for_static_fini(_: Location, _thread: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_distribute_static_fini(_: Location, _thread: i32) {}
