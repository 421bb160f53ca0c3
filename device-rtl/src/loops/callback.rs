//! flang's loops, which hand the runtime their body as a function of the iteration.

use core::ffi::c_void;

use ferry_contract::WITHOUT_BARRIER;

use super::{Counter, Span};
use crate::Location;
use crate::team::{self, Member};

/// Calls `visit` with each of the member's chunks.
fn for_each_chunk(all: Span, member: Member, chunk: u64, mut visit: impl FnMut(Span)) {
    let mut offset = chunk.saturating_mul(member.index.into());
    while offset < all.count {
        visit(all.part(offset, chunk));
        offset = offset.saturating_add(chunk.saturating_mul(member.count.into()));
    }
}

/// Runs the iterations of one thread. A chunk size of zero asks for the default.
fn run<T: Counter>(
    body: impl Fn(T),
    count: T,
    (team, team_chunk): (Member, u64),
    (thread, thread_chunk): (Member, u64),
) {
    let count = if count < T::narrow(0) { 0 } else { count.widen() };
    if team_chunk == 0 && thread_chunk <= 1 {
        // Neighbouring threads take neighbouring iterations, across the whole grid.
        let threads = u64::from(thread.count);
        let mut iteration = u64::from(team.index) * threads + u64::from(thread.index);
        while iteration < count {
            body(T::narrow(iteration));
            iteration += u64::from(team.count) * threads;
        }
        return;
    }
    let thread_chunk = thread_chunk.max(1);
    let team_chunk = match team_chunk {
        0 => thread_chunk.saturating_mul(thread.count.into()),
        given => given,
    };
    for_each_chunk(Span { first: 0, count }, team, team_chunk, |of_team| {
        for_each_chunk(of_team, thread, thread_chunk, |of_thread| {
            for iteration in of_thread.first..of_thread.end() {
                body(T::narrow(iteration));
            }
        });
    });
}

const UNSHARED: (Member, u64) = (Member::ALONE, 0);

macro_rules! loops {
    ($($type:ty: $for:ident, $distribute:ident, $distribute_for:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $for(
            _: Location,
            body: extern "C" fn($type, *mut c_void),
            captures: *mut c_void,
            count: $type,
            _threads: $type,
            chunk: $type,
            flags: u8,
        ) {
            let threads = (team::worksharing_member(), chunk.widen());
            run(|iteration| body(iteration, captures), count, UNSHARED, threads);
            // flang leaves the barrier of `end do` to this.
            if flags & WITHOUT_BARRIER == 0 {
                team::barrier();
            }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $distribute(
            _: Location,
            body: extern "C" fn($type, *mut c_void),
            captures: *mut c_void,
            count: $type,
            chunk: $type,
            _one_iteration_each: u8,
        ) {
            // By default each team gets one chunk.
            let league = team::league_member();
            let whole = count.widen().div_ceil(league.count.into());
            let teams = (league, if chunk == 0 { whole } else { chunk.widen() });
            run(|iteration| body(iteration, captures), count, teams, UNSHARED);
        }

        #[unsafe(no_mangle)]
        extern "C" fn $distribute_for(
            _: Location,
            body: extern "C" fn($type, *mut c_void),
            captures: *mut c_void,
            count: $type,
            _threads: $type,
            team_chunk: $type,
            thread_chunk: $type,
            _one_iteration_each: u8,
        ) {
            let teams = (team::league_member(), team_chunk.widen());
            let threads = (team::worksharing_member(), thread_chunk.widen());
            run(|iteration| body(iteration, captures), count, teams, threads);
        }
    )*};
}

loops! {
    i32: __kmpc_for_static_loop_4, __kmpc_distribute_static_loop_4,
        __kmpc_distribute_for_static_loop_4;
    u32: __kmpc_for_static_loop_4u, __kmpc_distribute_static_loop_4u,
        __kmpc_distribute_for_static_loop_4u;
    i64: __kmpc_for_static_loop_8, __kmpc_distribute_static_loop_8,
        __kmpc_distribute_for_static_loop_8;
    u64: __kmpc_for_static_loop_8u, __kmpc_distribute_static_loop_8u,
        __kmpc_distribute_for_static_loop_8u;
}
