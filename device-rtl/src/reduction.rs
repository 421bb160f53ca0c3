//! Reductions in a warp, a team and across teams.
//!
//! The runtime never sees a type. It gets a list of a thread's private copies and functions that
//! the compiler made for that list, and says which threads are to combine their copy with the
//! original by returning 1 to them.
//!
//! In an SPMD kernel every thread has its own copy of a variable that the teams reduce, so a team's
//! part is that of all its threads together.

use core::ffi::c_void;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ferry_contract::{KernelConfiguration, LaunchEnvironment};

use crate::arch::{self, LaneMask, warp_size};
use crate::failure::check;
use crate::mode::{self, Mode};
use crate::shared::team_local;
use crate::{Location, team};

type List = *mut c_void;
/// Fetches the list of the lane `distance` above, and combines it as `lane` and `rule` say.
type Shuffle = extern "C" fn(List, lane: i16, distance: i16, rule: i16);
/// Moves the list of each warp's first lane to the thread whose number is the warp's.
type GatherWarps = extern "C" fn(List, warps: u32);
/// Copies or combines between a list and one of the launch's records.
type Transfer = extern "C" fn(records: *mut c_void, index: u32, List);

team_local! {
    static LAUNCH: *mut LaunchEnvironment;
    static IS_LAST_TEAM: bool;
    static HAS_REDUCED_TEAMS: bool;
}

/// Called as the kernel starts, by the threads that run its body.
pub fn prepare(mode: Mode, configuration: &KernelConfiguration, launch: *mut LaunchEnvironment) {
    LAUNCH.set(launch);
    HAS_REDUCED_TEAMS.set(false);
    // A thread that starts late must not clear what an early one has set.
    if mode == Mode::GenericSpmd && configuration.reduction_record_bytes != 0 {
        arch::sync_block_aligned();
    }
}

/// Whether the kernel has reached its last lines, which only thread 0 of one team runs in full.
pub fn has_reduced_teams() -> bool {
    HAS_REDUCED_TEAMS.get()
}

/// Leaves the lists of the warp's first `lanes` lanes combined in the first.
fn reduce_lanes(list: List, shuffle: Shuffle, lanes: u32, bound: u32) {
    // Under this rule a lane combines if the number given for it is even, and copies nothing.
    const EVEN_LANES_COMBINE: i16 = 2;
    for step in (0..warp_size().ilog2()).rev() {
        let distance = 1 << step;
        if distance < bound {
            let lacks_partner = arch::lane() + distance >= lanes;
            shuffle(list, lacks_partner.into(), distance as i16, EVEN_LANES_COMBINE);
        }
    }
}

/// Leaves the lists of the first `count` threads combined in thread 0. All of the team call it.
fn reduce_threads(list: List, shuffle: Shuffle, gather: GatherWarps, count: u32) {
    let warp_start = arch::thread() - arch::lane();
    reduce_lanes(list, shuffle, count.saturating_sub(warp_start).min(warp_size()), warp_size());
    let warps = count.div_ceil(warp_size());
    if warps > 1 {
        gather(list, warps);
        if warp_start == 0 {
            reduce_lanes(list, shuffle, warps, warps);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_nvptx_parallel_reduce_nowait_v2(
    _: Location,
    _bytes: u64,
    list: List,
    shuffle: Shuffle,
    gather: GatherWarps,
) -> i32 {
    let member = team::worksharing_member();
    if member.count > 1 {
        reduce_threads(list, shuffle, gather, member.count);
    }
    (member.index == 0).into()
}

/// Publishes the team's record, and says whether every other team had done so before.
fn publish(records: *mut c_void, list: List, store: Transfer) -> bool {
    check!(!LAUNCH.get().is_null());
    // SAFETY: a kernel that reduces across teams is given an environment for this launch alone.
    let finished = unsafe { AtomicU32::from_ptr(&raw mut (*LAUNCH.get()).reduction_counters[0]) };
    store(records, arch::block(), list);
    arch::fence_device();
    let is_last = finished.fetch_add(1, Relaxed) == arch::grid_size() - 1;
    if is_last {
        finished.store(0, Relaxed);
        arch::fence_device();
    }
    is_last
}

/// The last team to finish combines the records, in an order that does not depend on which it is.
#[unsafe(no_mangle)]
extern "C" fn __kmpc_nvptx_teams_reduce_nowait_v2(
    _: Location,
    records: *mut c_void,
    _record_count: u32,
    _bytes: u64,
    list: List,
    shuffle: Shuffle,
    gather: GatherWarps,
    store: Transfer,
    _combine_into_record: Transfer,
    load: Transfer,
    combine_into_list: Transfer,
) -> i32 {
    let teams = arch::grid_size();
    let combine_records = |first: u32, stride: u32| {
        load(records, first, list);
        let mut index = first + stride;
        // Four at a time, so that their loads are in flight together.
        while index + 3 * stride < teams {
            for _ in 0..4 {
                combine_into_list(records, index, list);
                index += stride;
            }
        }
        // The rest too. A larger batch would cost the whole kernel registers.
        if index + 2 * stride < teams {
            (0..3).for_each(|step| combine_into_list(records, index + step * stride, list));
        } else if index + stride < teams {
            (0..2).for_each(|step| combine_into_list(records, index + step * stride, list));
        } else if index < teams {
            combine_into_list(records, index, list);
        }
    };

    if mode::current() != Mode::Spmd {
        // The team has one copy, so one thread does all.
        HAS_REDUCED_TEAMS.set(true);
        let leads = mode::current() == Mode::Generic || arch::thread() == 0;
        let is_last = leads && publish(records, list, store);
        if is_last {
            combine_records(0, 1);
        }
        return is_last.into();
    }

    let (thread, threads) = (arch::thread(), team::outer_size());
    reduce_threads(list, shuffle, gather, threads);
    if teams > 1 {
        if thread == 0 {
            IS_LAST_TEAM.set(publish(records, list, store));
        }
        team::barrier();
        if !IS_LAST_TEAM.get() {
            return 0;
        }
        if thread < teams {
            combine_records(thread, threads);
        }
        reduce_threads(list, shuffle, gather, threads.min(teams));
    }
    (thread == 0).into()
}

/// clang 23's name for the above.
#[unsafe(no_mangle)]
extern "C" fn __kmpc_gpu_xteam_reduce_nowait(
    location: Location,
    list: List,
    shuffle: Shuffle,
    gather: GatherWarps,
    store: Transfer,
    load: Transfer,
    combine_into_list: Transfer,
) -> i32 {
    let records = __kmpc_reduction_get_fixed_buffer();
    __kmpc_nvptx_teams_reduce_nowait_v2(
        location,
        records,
        0,
        0,
        list,
        shuffle,
        gather,
        store,
        store,
        load,
        combine_into_list,
    )
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_reduction_get_fixed_buffer() -> *mut c_void {
    // SAFETY: as in `publish`. The field is a device address.
    unsafe { (&raw const (*LAUNCH.get()).reduction_records).cast::<*mut c_void>().read() }
}

/// The lanes of this warp that are in the team. Those that have exited may be named too.
fn team_lanes() -> LaneMask {
    team::partial_size().map_or(LaneMask::MAX, |size| {
        let lanes = (size - (arch::thread() - arch::lane())).min(warp_size());
        LaneMask::MAX >> (LaneMask::BITS - lanes)
    })
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_shuffle_int32(value: u32, distance: i16, width: i16) -> u32 {
    arch::shuffle_down(team_lanes(), value, distance as u32, width as u32)
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_shuffle_int64(value: u64, distance: i16, width: i16) -> u64 {
    arch::shuffle_down_wide(team_lanes(), value, distance as u32, width as u32)
}
