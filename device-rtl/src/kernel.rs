//! A kernel's start and end, and what stays the same between them.

use ferry_contract::{KernelEnvironment, LaunchEnvironment, execution_mode};

use crate::shared::team_local;
use crate::{arch, controls, loops, memory, reduction, team, workers};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// One thread runs the sequential part, and wakes the others for each parallel region.
    Generic,
    /// A combined construct: there is no sequential part.
    Spmd,
    /// Every thread runs the sequential part, and thread 0 makes its stores.
    GenericSpmd,
}

// Every thread writes the same values before it reads them, so these need no barrier.
team_local! {
    static EXECUTION_MODE: u8;
    static MAY_NEST: u8;
}

pub fn mode() -> Mode {
    decode(EXECUTION_MODE.get())
}

fn decode(bits: u8) -> Mode {
    if bits & execution_mode::SPMD == 0 {
        Mode::Generic
    } else if bits & execution_mode::GENERIC == 0 {
        Mode::Spmd
    } else {
        Mode::GenericSpmd
    }
}

/// False if the thread is certain to meet no parallel region inside another.
pub fn may_nest() -> bool {
    // LLVM's analysis does not look into every kind of task.
    MAY_NEST.get() != 0 || controls::current().in_explicit_task()
}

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
    let mode = decode(configuration.execution_mode);
    EXECUTION_MODE.set(configuration.execution_mode);
    MAY_NEST.set(configuration.may_nest_parallelism);
    team::set_level(0);
    controls::set(controls::Controls::INITIAL);
    memory::stack::reset();
    loops::doacross::reset();

    if mode == Mode::Generic && !workers::is_main_thread() {
        if configuration.uses_generic_state_machine != 0 && arch::thread() < workers::count() {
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
    if mode() == Mode::Generic {
        workers::dismiss();
    }
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_is_spmd_exec_mode() -> i8 {
    (mode() != Mode::Generic).into()
}
