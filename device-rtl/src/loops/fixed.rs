//! Static schedules, where clang's code steps through the chunks by itself.

use super::{Counter, Schedule, Span};
use crate::team::{self, Member};
use crate::{Location, reduction};

/// The loop's variables: its bounds on the way in, the member's first chunk on the way out.
struct Variables<'a, T> {
    runs_last_iteration: &'a mut i32,
    first: &'a mut T,
    last: &'a mut T,
    stride: &'a mut T,
}

fn assign<T: Counter>(member: Member, kind: u32, chunk: u64, variables: Variables<T>) {
    let all = Span::inclusive(*variables.first, *variables.last);
    let (index, members) = (u64::from(member.index), u64::from(member.count.max(1)));
    let (mine, stride, runs_last);
    if Schedule::decode(kind) == Schedule::Blocks {
        mine = all.block(member);
        stride = all.end() - mine.first;
        runs_last = mine.count != 0 && mine.end() == all.end();
    } else {
        let chunk = chunk.max(1);
        runs_last = all.count != 0 && (all.count - 1) / chunk % members == index;
        if chunk == 1 {
            // The default in a combined construct, where it runs once for each iteration.
            mine = Span { first: all.first + index, count: 1 };
            stride = members;
        } else {
            // Nothing goes further than the loop's end needs, so that large chunks cannot overflow.
            mine = all.part(index.saturating_mul(chunk), chunk);
            stride = members.saturating_mul(chunk).min(all.end() - mine.first);
        }
    }
    (*variables.first, *variables.last) = mine.bounds();
    *variables.stride = T::narrow(stride);
    *variables.runs_last_iteration = runs_last.into();
}

fn distributing_member() -> Member {
    reduction::note_distribute();
    team::league_member()
}

macro_rules! static_init {
    ($($name:ident: $type:ty, $member:path;)*) => {$(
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
            let variables = Variables { runs_last_iteration, first, last, stride };
            assign($member(), kind, chunk.widen(), variables);
        }
    )*};
}

static_init! {
    __kmpc_for_static_init_4: i32, team::worksharing_member;
    __kmpc_for_static_init_4u: u32, team::worksharing_member;
    __kmpc_for_static_init_8: i64, team::worksharing_member;
    __kmpc_for_static_init_8u: u64, team::worksharing_member;
    __kmpc_distribute_static_init_4: i32, distributing_member;
    __kmpc_distribute_static_init_4u: u32, distributing_member;
    __kmpc_distribute_static_init_8: i64, distributing_member;
    __kmpc_distribute_static_init_8u: u64, distributing_member;
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_for_static_fini(_: Location, _thread: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_distribute_static_fini(_: Location, _thread: i32) {}
