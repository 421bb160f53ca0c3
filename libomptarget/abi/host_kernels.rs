//! The device runtime for flang's kernels on a host device.
//!
//! clang's code for that device calls libomp. flang's calls what it would on a GPU, so these
//! functions stand between it and libomp.

use std::ffi::c_void;

use ferry_contract::WITHOUT_BARRIER;
use ferry_process::libomp::{self, Location, RegionBody};

/// Tells the one thread that a kernel starts with to run its body.
#[unsafe(no_mangle)]
extern "C" fn __kmpc_target_init(_kernel_environment: usize, _launch_environment: usize) -> i32 {
    -1
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_target_deinit() {}

/// flang gathers a region's captures in one struct, so there is at most one argument.
#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_parallel_60(
    _: Option<&Location>,
    _thread: i32,
    is_parallel: i32,
    threads: i32,
    _binding: i32,
    body: RegionBody,
    _wrapper: usize,
    arguments: *const *mut c_void,
    count: usize,
) {
    assert!(count <= 1, "a parallel region on the host device has {count} arguments");
    let threads = match (is_parallel, threads) {
        (0, _) => 1,
        (_, ..=0) => libomp::omp_get_max_threads(),
        _ => threads,
    };
    let limit = ferry_runtime::thread_limit().and_then(|limit| limit.try_into().ok());
    // SAFETY: the compiler's contract.
    unsafe {
        let argument = if count == 0 { std::ptr::null_mut() } else { *arguments };
        libomp::fork(threads, limit, body, argument);
    }
}

/// One of `count` teams or threads, and the size of its chunks. Zero asks for one chunk each.
#[derive(Clone, Copy)]
struct Share {
    index: u64,
    count: u64,
    chunk: u64,
}

impl Share {
    const ALL: Self = Self { index: 0, count: 1, chunk: 0 };

    fn of_team(chunk: u64) -> Self {
        let (index, count) = (libomp::omp_get_team_num(), libomp::omp_get_num_teams());
        Self { index: index as u64, count: count as u64, chunk }
    }

    fn of_thread(chunk: u64) -> Self {
        let (index, count) = (libomp::omp_get_thread_num(), libomp::omp_get_num_threads());
        Self { index: index as u64, count: count as u64, chunk }
    }

    fn chunks(self, all: std::ops::Range<u64>) -> impl Iterator<Item = std::ops::Range<u64>> {
        let even = (all.end - all.start).div_ceil(self.count).max(1);
        let chunk = if self.chunk == 0 { even } else { self.chunk };
        let first = all.start.saturating_add(chunk.saturating_mul(self.index));
        let starts = (first..all.end).step_by(chunk.saturating_mul(self.count) as usize);
        starts.map(move |start| start..start.saturating_add(chunk).min(all.end))
    }
}

macro_rules! loops {
    ($($type:ty, $run:ident: $for:ident, $distribute:ident, $distribute_for:ident;)*) => {$(
        fn $run(
            body: extern "C" fn($type, *mut c_void),
            captures: *mut c_void,
            count: $type,
            [team, thread]: [Share; 2],
        ) {
            let all = 0..i128::from(count).max(0) as u64;
            for iteration in team.chunks(all).flat_map(|of_team| thread.chunks(of_team)).flatten() {
                body(iteration as $type, captures);
            }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $for(
            _: Option<&Location>,
            body: extern "C" fn($type, *mut c_void),
            captures: *mut c_void,
            count: $type,
            _threads: $type,
            chunk: $type,
            flags: u8,
        ) {
            $run(body, captures, count, [Share::ALL, Share::of_thread(chunk as _)]);
            if flags & WITHOUT_BARRIER == 0 {
                libomp::barrier();
            }
        }

        #[unsafe(no_mangle)]
        extern "C" fn $distribute(
            _: Option<&Location>,
            body: extern "C" fn($type, *mut c_void),
            captures: *mut c_void,
            count: $type,
            chunk: $type,
        ) {
            $run(body, captures, count, [Share::of_team(chunk as _), Share::ALL]);
        }

        #[unsafe(no_mangle)]
        extern "C" fn $distribute_for(
            _: Option<&Location>,
            body: extern "C" fn($type, *mut c_void),
            captures: *mut c_void,
            count: $type,
            _threads: $type,
            team_chunk: $type,
            thread_chunk: $type,
        ) {
            let shares = [Share::of_team(team_chunk as _), Share::of_thread(thread_chunk as _)];
            $run(body, captures, count, shares);
        }
    )*};
}

loops! {
    i32, run_i32: __kmpc_for_static_loop_4, __kmpc_distribute_static_loop_4, __kmpc_distribute_for_static_loop_4;
    u32, run_u32: __kmpc_for_static_loop_4u, __kmpc_distribute_static_loop_4u, __kmpc_distribute_for_static_loop_4u;
    i64, run_i64: __kmpc_for_static_loop_8, __kmpc_distribute_static_loop_8, __kmpc_distribute_for_static_loop_8;
    u64, run_u64: __kmpc_for_static_loop_8u, __kmpc_distribute_static_loop_8u, __kmpc_distribute_for_static_loop_8u;
}
