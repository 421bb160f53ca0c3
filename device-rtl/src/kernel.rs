//! A kernel's start and end.

use ferry_contract::{KernelEnvironment, LaunchEnvironment};

use crate::mode::{self, Mode};
use crate::{arch, controls, loops, memory, reduction, team, workers};

unsafe extern "C" {
    /// The compiler stage removes the call. A link without the stage fails with this name.
    safe fn __ferry_link_needs_the_flags_that_ferry_flags_prints();
}

/// What `__kmpc_target_init` returns to the threads that are to run the kernel's body.
const RUN_BODY: i32 = -1;

#[unsafe(no_mangle)]
extern "C" fn __kmpc_target_init(
    kernel: &KernelEnvironment,
    launch: *mut LaunchEnvironment,
) -> i32 {
    __ferry_link_needs_the_flags_that_ferry_flags_prints();
    let configuration = &kernel.configuration;
    let mode = mode::start(configuration);
    team::set_level(0);
    controls::set(controls::Controls::INITIAL);
    memory::stack::reset();
    loops::doacross::reset();

    if mode == Mode::Generic && !mode::is_main_thread() {
        if configuration.uses_generic_state_machine != 0 && arch::thread() < mode::worker_count() {
            workers::serve();
        }
        return arch::thread() as i32;
    }
    team::use_all_threads();
    reduction::prepare(mode, configuration, launch);
    RUN_BODY
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_target_deinit() {
    if mode::current() == Mode::Generic {
        workers::dismiss();
    }
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_is_spmd_exec_mode() -> i8 {
    (mode::current() != Mode::Generic).into()
}
