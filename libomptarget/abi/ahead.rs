//! What the compiler stage's checks call while any thread is ahead of its constructs.

use ferry_contract::ahead::PREFIX;
use ferry_process::dynamic_linker;

use crate::callers::if_ahead;

const SMALLEST_PAGE: usize = 4096;

fn has_checks(address: usize) -> bool {
    // The page before a function's own may not be there.
    let start =
        dynamic_linker::function_before(address).filter(|it| it % SMALLEST_PAGE >= PREFIX.len());
    // SAFETY: the bytes are in the function's page.
    start.is_some_and(|start| unsafe { *((start - PREFIX.len()) as *const [u8; 16]) == PREFIX })
}

/// Before a call or a return to the function that has the byte before `address`, or to unknown code
/// if that is zero.
#[unsafe(no_mangle)]
extern "C" fn __ferry_before_entering(address: usize) {
    if_ahead(|local| {
        if local.checked_code.contains(&address) {
            return;
        }
        if address != 0 && has_checks(address) {
            local.checked_code.insert(address);
        } else {
            local.caller.catch_up();
            local.caller.hand_over_tasks();
        }
    });
}

/// Before code that can tell whether a region has ended, and has nothing to do with tasks.
#[unsafe(no_mangle)]
extern "C" fn __ferry_before_telling(_: usize) {
    if_ahead(|local| local.caller.catch_up());
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_before_taskwait(_: usize) {
    if_ahead(|local| {
        local.caller.catch_up();
        local.caller.wait_for_tasks();
    });
}
