//! Loops whose threads ask for each chunk: dynamic, guided and runtime schedules, and `ordered`.
//!
//! The team has one record, so a loop starts with a barrier. A thread's own progress is in the
//! bounds that it passes back: clang sets them to the whole loop, and then leaves them to us.

use core::sync::atomic::Ordering::Relaxed;

use super::{Counter, Schedule, Span, doacross};
use crate::shared::{PerThread, team_local};
use crate::team::{self, Member};
use crate::{Location, arch, controls};

#[derive(Clone, Copy)]
struct Loop {
    all: Span,
    chunk: u64,
    schedule: Schedule,
    is_ordered: bool,
}

team_local! {
    static LOOP: Loop;
    /// How many iterations have been handed out.
    static CLAIMED: u64;
    /// In an ordered loop, the first iteration that has not finished.
    static TURN: u64;
    /// Whether the thread has yet to ask for a chunk of the loop that it started last.
    static IS_STARTING: PerThread<bool>;
}

fn runtime_schedule() -> (Schedule, u64) {
    let (kind, chunk) = controls::current().schedule();
    let schedule = match (kind, chunk) {
        (1, 0) => Schedule::Blocks,
        (2, _) => Schedule::Dynamic,
        (3, _) => Schedule::Guided,
        _ => Schedule::Cyclic,
    };
    (schedule, chunk.into())
}

fn start(kind: u32, all: Span, chunk: u64) {
    IS_STARTING.set_mine(true);
    let member = team::worksharing_member();
    if member.count == 1 {
        return;
    }
    team::barrier();
    if member.index == 0 {
        let (schedule, chunk) = match Schedule::decode(kind) {
            Schedule::Runtime => runtime_schedule(),
            schedule => (schedule, chunk),
        };
        let is_ordered = Schedule::is_ordered(kind);
        // A lane that comes back to ask again finds its chunk by its place alone.
        let is_dealt = arch::IS_LOCK_STEP && is_ordered && schedule != Schedule::Blocks;
        let schedule = if is_dealt { Schedule::Cyclic } else { schedule };
        let chunk = chunk.min(all.count).max(1);
        LOOP.set(Loop { all, chunk, schedule, is_ordered });
        CLAIMED.set(0);
        TURN.set(all.first);
    }
    team::barrier();
}

impl Loop {
    fn run(self, chunk: Span) -> Step {
        Step::Run(chunk, chunk.end() == self.all.end())
    }

    fn claim(self, member: Member, previous: Option<Span>) -> Span {
        let Self { all, chunk, .. } = self;
        let claim = |length| all.part(CLAIMED.atomic().fetch_add(length, Relaxed), length);
        match (self.schedule, previous) {
            (Schedule::Blocks, None) => all.block(member),
            (Schedule::Blocks, Some(_)) => all.part(all.count, 0),
            (Schedule::Dynamic, _) => claim(chunk),
            (Schedule::Guided, _) => {
                // A stale count makes a chunk a little longer, which spares a contended exchange.
                let left = all.count.saturating_sub(CLAIMED.atomic().load(Relaxed));
                claim(chunk.max(left / (2 * u64::from(member.count))))
            }
            (_, None) => all.part(chunk.saturating_mul(member.index.into()), chunk),
            (_, Some(previous)) => {
                let round = chunk.saturating_mul(member.count.into());
                all.part(round.saturating_add(previous.first - all.first), chunk)
            }
        }
    }
}

/// What a thread is to do next.
enum Step {
    /// A chunk, which may be empty, and whether it ends the loop.
    Run(Span, bool),
    /// Run no iteration, and ask again for the chunk that starts here.
    AskAgain(u64),
}

/// In an ordered loop, lanes in lock-step go round the program's own loop until their turn comes.
/// If they waited in here, the lane whose turn it is could not leave.
fn next_in_lock_step(this: Loop, member: Member, previous: Option<Span>) -> Step {
    let chunk = match previous {
        Some(asked) if asked.count == 0 && this.schedule == Schedule::Blocks => {
            this.all.block(member)
        }
        Some(asked) if asked.count == 0 => this.all.part(asked.first - this.all.first, this.chunk),
        Some(finished) => {
            arch::fence_block();
            TURN.atomic().store(finished.end(), Relaxed);
            this.claim(member, previous)
        }
        None => this.claim(member, None),
    };
    arch::sync_lanes(arch::active_lanes());
    let must_wait = chunk.count != 0 && TURN.atomic().load(Relaxed) != chunk.first;
    if arch::ballot(arch::LaneMask::MAX, !must_wait) == 0 {
        arch::pause();
    }
    arch::fence_block();
    if must_wait { Step::AskAgain(chunk.first) } else { this.run(chunk) }
}

fn next(bounds: Span) -> Step {
    let previous = (!IS_STARTING.mine()).then_some(bounds);
    IS_STARTING.set_mine(false);
    let member = team::worksharing_member();
    if member.count == 1 {
        return Step::Run(bounds.part(0, if previous.is_none() { bounds.count } else { 0 }), true);
    }
    let Some(member) = doacross::sharing(member) else { return Step::Run(bounds.part(0, 0), true) };

    // The chunks of an ordered loop run one after another, so `ordered` itself need not wait.
    let this = LOOP.get();
    if arch::IS_LOCK_STEP && this.is_ordered {
        return next_in_lock_step(this, member, previous);
    }
    if this.is_ordered
        && let Some(previous) = previous
    {
        arch::fence_block();
        TURN.atomic().store(previous.end(), Relaxed);
    }
    let chunk = this.claim(member, previous);
    if this.is_ordered && chunk.count != 0 {
        while TURN.atomic().load(Relaxed) != chunk.first {
            arch::pause();
        }
        arch::fence_block();
    }
    this.run(chunk)
}

macro_rules! dispatch {
    ($($type:ty: $init:ident, $next:ident, $fini:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $init(
            _: Location,
            _thread: i32,
            kind: u32,
            first: $type,
            last: $type,
            _step: $type,
            chunk: $type,
        ) {
            start(kind, Span::inclusive(first, last), chunk.widen());
        }

        #[unsafe(no_mangle)]
        extern "C" fn $next(
            _: Location,
            _thread: i32,
            runs_last_iteration: &mut i32,
            first: &mut $type,
            last: &mut $type,
            stride: &mut $type,
        ) -> i32 {
            let (chunk, ends_loop) = match next(Span::inclusive(*first, *last)) {
                Step::Run(chunk, _) if chunk.count == 0 => return 0,
                Step::Run(chunk, ends_loop) => (chunk, ends_loop),
                Step::AskAgain(first) => (Span { first, count: 0 }, false),
            };
            (*first, *last) = chunk.bounds();
            *stride = 1;
            *runs_last_iteration = ends_loop.into();
            1
        }

        #[unsafe(no_mangle)]
        extern "C" fn $fini(_: Location, _thread: i32) {}
    )*};
}

dispatch! {
    i32: __kmpc_dispatch_init_4, __kmpc_dispatch_next_4, __kmpc_dispatch_fini_4;
    u32: __kmpc_dispatch_init_4u, __kmpc_dispatch_next_4u, __kmpc_dispatch_fini_4u;
    i64: __kmpc_dispatch_init_8, __kmpc_dispatch_next_8, __kmpc_dispatch_fini_8;
    u64: __kmpc_dispatch_init_8u, __kmpc_dispatch_next_8u, __kmpc_dispatch_fini_8u;
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_dispatch_deinit(_: Location, _thread: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_ordered(_: Location, _thread: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_end_ordered(_: Location, _thread: i32) {}
