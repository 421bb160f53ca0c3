//! The routines that only read: OpenMP's, and those through which the compiler asks the hardware.

use crate::team::{self, Member};
use crate::{arch, controls, environment};

/// Exports each as a function with no parameters.
macro_rules! queries {
    ($($name:ident -> $type:ty = $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> $type {
            $value
        }
    )*};
}

queries! {
    omp_get_thread_num -> u32 = team::member().index;
    omp_get_num_threads -> u32 = team::member().count;
    omp_get_thread_limit -> u32 = team::capacity();
    omp_get_level -> u32 = team::level().into();
    omp_get_active_level -> u32 = is_in_active_region().into();
    omp_in_parallel -> u32 = is_in_active_region().into();
    omp_get_supported_active_levels -> u32 = 1;
    omp_get_nested -> u32 = 0;
    omp_get_dynamic -> u32 = 0;
    omp_get_cancellation -> u32 = 0;
    omp_get_max_task_priority -> u32 = 0;

    omp_get_team_num -> u32 = arch::block();
    omp_get_num_teams -> u32 = arch::grid_size();
    // `nteams-var` is the host's business, and zero is no bound.
    omp_get_max_teams -> u32 = 0;
    omp_get_teams_thread_limit -> u32 = team::capacity();

    omp_get_num_procs -> u32 = environment::device().resident_warps as u32 * arch::warp_size();
    omp_get_proc_bind -> u32 = 0;
    omp_get_num_places -> u32 = 0;
    omp_get_place_num -> i32 = -1;
    omp_get_partition_num_places -> u32 = 0;

    omp_is_initial_device -> u32 = 0;
    omp_get_device_num -> u32 = environment::device().device_number;
    omp_get_default_device -> u32 = environment::device().device_number;
    omp_get_num_devices -> u32 = environment::device().device_count;
    omp_get_initial_device -> u32 = environment::device().device_count;

    __ferry_team_size -> u32 = arch::block_size();
    __kmpc_get_hardware_thread_id_in_block -> u32 = arch::thread();
    __kmpc_get_hardware_num_threads_in_block -> u32 = arch::block_size();
    __kmpc_get_hardware_num_blocks -> u32 = arch::grid_size();
    __kmpc_get_warp_size -> u32 = arch::warp_size();
    __kmpc_warp_active_thread_mask -> arch::LaneMask = arch::active_lanes();
}

fn is_in_active_region() -> bool {
    team::level() > 0 && team::member_at(1).count > 1
}

fn ancestor(level: i32) -> Option<Member> {
    u8::try_from(level).ok().filter(|&level| level <= team::level()).map(team::member_at)
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_ancestor_thread_num(level: i32) -> i32 {
    ancestor(level).map_or(-1, |member| member.index as i32)
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_team_size(level: i32) -> i32 {
    ancestor(level).map_or(-1, |member| member.count as i32)
}

// A device has no places, so these have nothing to count or to fill in.

#[unsafe(no_mangle)]
extern "C" fn omp_get_place_num_procs(_place: i32) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_place_proc_ids(_place: i32, _processors: *mut i32) {}

#[unsafe(no_mangle)]
extern "C" fn omp_get_partition_place_nums(_places: *mut i32) {}

#[unsafe(no_mangle)]
extern "C" fn omp_get_max_threads() -> u32 {
    controls::current().requested_threads().unwrap_or(u32::MAX).min(team::capacity())
}
