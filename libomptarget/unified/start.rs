//! The steps from glibc's heap to managed memory.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Once};

use ferry_plugin_api::{Device, Result};

use crate::phase::{self, DEVICE, Phase};
use crate::reach::{self, REACH};
use crate::{areas, callers, forks, glibc, threads};

static HAS_SEEN_DEVICE: AtomicBool = AtomicBool::new(false);

static IS_BEHIND_FERRY: LazyLock<bool> = LazyLock::new(|| {
    let is_behind_ferry = glibc::is_behind_ferry();
    REACH.with(|reach| reach.is_behind_ferry = is_behind_ferry);
    forks::watch();
    threads::note_this_thread();
    is_behind_ferry
});

/// For a program with the directive. There is an address in each of its files that offload.
pub fn anticipate(libraries: &[usize], may_need_heap: bool) {
    libraries.iter().copied().for_each(callers::add_library);
    REACH.with(|reach| reach.new_files.extend(libraries.iter().chain([&callers::program().start])));
    if *IS_BEHIND_FERRY && may_need_heap && !HAS_SEEN_DEVICE.load(Relaxed) {
        phase::enter(Phase::Early);
    }
}

/// The program uses a device that reaches all of its memory, or none.
pub fn stand_down() {
    HAS_SEEN_DEVICE.store(true, Relaxed);
    phase::leave(Phase::Early);
}

/// For a device that cannot use pageable memory. Only the first counts. `is_quiet` says that no thread
/// of OpenMP's and no device is at work.
pub fn start(
    device: &'static dyn Device,
    survives_fork: bool,
    is_quiet: impl FnOnce() -> bool,
) -> Result<()> {
    static STARTED: Once = Once::new();
    let mut result = Ok(());
    STARTED.call_once(|| {
        HAS_SEEN_DEVICE.store(true, Relaxed);
        forks::LOSES_DEVICE.store(!survives_fork, Relaxed);
        DEVICE.get_or_init(|| device);
        // SAFETY: these only keep glibc's main heap from shrinking, and else send it the large blocks.
        unsafe {
            libc::mallopt(libc::M_TRIM_THRESHOLD, -1);
            (!*IS_BEHIND_FERRY).then(|| libc::mallopt(libc::M_MMAP_MAX, 0));
        }
        if *IS_BEHIND_FERRY {
            phase::enter(Phase::Managed);
        }
        if is_quiet() && threads::is_alone() {
            // SAFETY: that is what has just been checked.
            result = unsafe { areas::manage_early(device) };
        }
        REACH.with(|reach| reach.pin_main_heap());
    });
    result
}

/// Brings within reach all that a kernel of this thread may use, as far as that is known.
pub fn prepare_launch() {
    threads::note_this_thread();
    reach::pin_what_is_new();
}
