//! The calls of compilers before LLVM 15, which hand-written launchers still make.
//!
//! A `nowait` form takes four more arguments, for dependences. Only `__tgt_target_kernel` is told
//! of a loop's trip count; these forms take it from an earlier call.

use std::cell::Cell;
use std::ffi::{c_char, c_int};
use std::ptr::null;

use super::constructs::{Call, geometry};
use super::items::{Items, MapType, Mapper, Purpose};
use crate::device::TargetRegion;
use crate::libomp::{self, Dependence, Location};

thread_local!(static TRIP_COUNT: Cell<u64> = const { Cell::new(0) });

#[unsafe(no_mangle)]
extern "C" fn __kmpc_push_target_tripcount(_device: i64, trip_count: u64) {
    TRIP_COUNT.set(trip_count);
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_push_target_tripcount_mapper(_: Option<&Location>, _: i64, trip_count: u64) {
    TRIP_COUNT.set(trip_count);
}

/// # Safety
/// The call's items are for this region.
unsafe fn launch(call: Call<'_>, host_address: usize, teams: i32, threads: i32) -> c_int {
    let geometry = geometry([teams, 0, 0], [threads, 0, 0], TRIP_COUNT.take());
    // SAFETY: the caller's contract.
    unsafe { call.launch(&TargetRegion { host_address, geometry, nowait: false }) }
}

/// Defines one form from the groups of parameters that it has.
macro_rules! form {
    ($name:ident($($location:ident)?; $($region:ident)?; $($names:ident $mappers:ident)?;
        $($teams:ident $threads:ident)?; $($nowait:ident)?) $(-> $result:ty)?, $run:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            $($location: Option<&Location>,)?
            device: i64,
            $($region: usize,)?
            count: u32,
            bases: *mut usize,
            starts: *const usize,
            sizes: *const i64,
            types: *const MapType,
            $($names: *const *const c_char, $mappers: *const Option<Mapper>,)?
            $($teams: i32, $threads: i32,)?
            $($nowait: i32, list: *const Dependence, unaliased_count: i32, unaliased: *const Dependence,)?
        ) $(-> $result)? {
            let items = Items { bases, starts, sizes, types, names: null(), mappers: null() };
            $(let items = Items { names: $names, mappers: $mappers, ..items };)?
            let call = Call { location: None, device, count: count as usize, nowait: false, items };
            $(let call = Call { location: $location, ..call };)?
            // SAFETY: the caller's contract is the compiler's.
            unsafe {
                $(libomp::wait_for(Dependence::join([($nowait, list), (unaliased_count, unaliased)]));)?
                $run(call $(, $region)? $(, $teams, $threads)?)
            }
        }
    };
}

macro_rules! data_forms {
    ($($purpose:ident: $waiting:ident, $nowait:ident;)*) => {$(
        form!($waiting(;;;;), |call: Call<'_>| call.data(Purpose::$purpose));
        form!($nowait(;;;; nowait), |call: Call<'_>| call.data(Purpose::$purpose));
    )*};
}

data_forms! {
    Enter: __tgt_target_data_begin, __tgt_target_data_begin_nowait;
    Exit: __tgt_target_data_end, __tgt_target_data_end_nowait;
    Update: __tgt_target_data_update, __tgt_target_data_update_nowait;
}

/// # Safety
/// As for [`launch`].
unsafe fn one_team(call: Call<'_>, host_address: usize) -> c_int {
    // SAFETY: the caller's contract.
    unsafe { launch(call, host_address, 1, 0) }
}

form!(__tgt_target(; region;;;) -> c_int, one_team);
form!(__tgt_target_nowait(; region;;; nowait) -> c_int, one_team);
form!(__tgt_target_mapper(location; region; names mappers;;) -> c_int, one_team);
form!(__tgt_target_nowait_mapper(location; region; names mappers;; nowait) -> c_int, one_team);
form!(__tgt_target_teams(; region;; teams threads;) -> c_int, launch);
form!(__tgt_target_teams_nowait(; region;; teams threads; nowait) -> c_int, launch);
form!(__tgt_target_teams_mapper(location; region; names mappers; teams threads;) -> c_int, launch);
form!(__tgt_target_teams_nowait_mapper(location; region; names mappers; teams threads; nowait) -> c_int, launch);
