//! `omp_get_wtime`, by the only clock that all of a GPU's multiprocessors share.

use crate::arch;
use crate::from_host::FromHost;

/// NVIDIA's clock counts from 1970, and a `double` of that many seconds has steps of 238 ns.
#[unsafe(export_name = "__ferry_clock_start")]
#[unsafe(link_section = ".ferry.host")]
static START: FromHost<u64> = FromHost::new(0);

/// The clock moves in steps, of 32 ns on an H100 and of 1 µs on older GPUs. It is exact as it moves.
fn next_step() -> u64 {
    let before = arch::clock();
    loop {
        let now = arch::clock();
        if now != before {
            return now;
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_wtime() -> f64 {
    let now = next_step();
    now.checked_sub(*START.get()).unwrap_or(now) as f64 * arch::seconds_per_tick()
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_wtick() -> f64 {
    let first = next_step();
    (next_step() - first) as f64 * arch::seconds_per_tick()
}
