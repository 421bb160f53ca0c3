//! The devices' part of `omp_pause_resource` and `omp_pause_resource_all`.

use std::ffi::c_int;

use crate::routine::status;
use crate::the_runtime::runtime;
use ferry_process::libomp;
use ferry_terms::error::Error;

const SOFT: c_int = 1;
const HARD: c_int = 2;
/// What libomp passes for `omp_pause_resource_all`.
const EVERY_DEVICE: c_int = -11;

/// libomp looks this name up. Either kind of pause keeps what is mapped, as a hard one may.
#[unsafe(no_mangle)]
extern "C" fn tgt_pause_resource(kind: c_int, device: c_int) -> c_int {
    // libomp knows the host only by its other number.
    if i64::from(device) == ferry_runtime::INITIAL_DEVICE {
        return libomp::omp_pause_resource(kind, runtime().device_count() as c_int);
    }
    status("omp_pause_resource", || {
        if ![SOFT, HARD].contains(&kind) {
            return Err(Error::new(format!("{kind} is not omp_pause_soft or omp_pause_hard")));
        }
        if device != EVERY_DEVICE {
            runtime().named_slot(device.into())?;
        }
        runtime()
            .started_devices()
            .filter(|started| [EVERY_DEVICE, started.number() as c_int].contains(&device))
            .for_each(|started| started.engine.release_idle_memory());
        Ok(())
    })
}
