//! The large pieces of memory from which blocks are cut.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use ferry_plugin_api::{Device, DeviceAddress, MANAGED_ALIGNMENT, MemoryKind, Result};
use ferry_process::pages::{self, PAGE_BYTES};

use crate::allowance::Allowance;
use crate::lock::Lock;
use crate::phase::{self, DEVICE, Phase};

/// What an area is wanted as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Managed,
    /// The program's, which may yet become managed.
    Early,
    Host,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Managed,
    /// With room after it for [`Device::manage`].
    Early,
    Pageable,
    Pinned,
}

pub struct Area {
    end: usize,
    state: State,
    allowance: Option<Allowance>,
}

/// By their starts.
pub static AREAS: Lock<BTreeMap<usize, Area>> = Lock::new(BTreeMap::new());

static HAS_NEW: AtomicBool = AtomicBool::new(false);

fn managed(bytes: usize) -> Option<(Range<usize>, State, Option<Allowance>)> {
    let device = *DEVICE.get()?;
    let allowance = Allowance::take(device, bytes)?;
    let start = device.allocate(MemoryKind::Managed, bytes).ok()?.0 as usize;
    Some((start..start + bytes, State::Managed, Some(allowance)))
}

/// Says too whether it holds zeros.
pub fn take(kind: Kind, bytes: usize) -> Option<(Range<usize>, bool)> {
    let preferred = match kind {
        Kind::Managed => managed(bytes),
        Kind::Early => {
            let whole = bytes.checked_next_multiple_of(MANAGED_ALIGNMENT)?;
            let range = pages::map(whole.checked_add(MANAGED_ALIGNMENT)?, MANAGED_ALIGNMENT);
            range.map(|it| (it.start..it.start + whole, State::Early, None))
        }
        Kind::Host => None,
    };
    let (range, state, allowance) =
        preferred.or_else(|| Some((pages::map(bytes, PAGE_BYTES)?, State::Pageable, None)))?;
    AREAS.with(|areas| areas.insert(range.start, Area { end: range.end, state, allowance }));
    HAS_NEW.fetch_or(state != State::Managed, SeqCst);
    Some((range, state != State::Managed))
}

/// # Safety
/// Nothing uses the area that holds `address` any more, and no thread is pinning areas.
pub unsafe fn give_back(address: usize) {
    let remove = |areas: &mut BTreeMap<usize, Area>| {
        let start = *areas.range(..=address).next_back()?.0;
        areas.remove_entry(&start)
    };
    let Some((start, Area { end, state, allowance: _held })) = AREAS.with(remove) else { return };
    // A child of `fork` may not call the driver, and one that has shut down has let go already.
    let device = DEVICE.get().filter(|_| phase::current() == Phase::Managed);
    // SAFETY: the caller's contract.
    unsafe {
        match state {
            State::Managed => {
                device.map(|it| it.free(MemoryKind::Managed, DeviceAddress(start as u64)));
            }
            State::Early => pages::unmap(start..end + MANAGED_ALIGNMENT),
            State::Pageable | State::Pinned => {
                device.filter(|_| state == State::Pinned).map(|it| it.unpin(start as *mut u8));
                pages::unmap(start..end);
            }
        }
    }
}

fn in_states(states: &[State]) -> Vec<(Range<usize>, State)> {
    AREAS.with(|areas| {
        let wanted = areas.iter().filter(|(_, area)| states.contains(&area.state));
        wanted.map(|(&start, area)| (start..area.end, area.state)).collect()
    })
}

fn set_state(start: usize, state: State) {
    AREAS.with(|areas| areas.get_mut(&start).map(|area| area.state = state));
}

/// One thread at a time. `pin` says whether it could.
pub fn pin_new(mut pin: impl FnMut(Range<usize>) -> bool) {
    if !HAS_NEW.swap(false, SeqCst) {
        return;
    }
    for (range, state) in in_states(&[State::Early, State::Pageable]) {
        if state == State::Early {
            // SAFETY: nothing lies in the room after it.
            unsafe { pages::unmap(range.end..range.end + MANAGED_ALIGNMENT) };
        }
        set_state(range.start, if pin(range.clone()) { State::Pinned } else { State::Pageable });
    }
}

/// Makes the early areas managed where they lie, as far as the device can.
///
/// # Safety
/// No other thread uses the program's memory meanwhile.
pub unsafe fn manage_early(device: &dyn Device) -> Result<()> {
    for (range, _) in in_states(&[State::Early]) {
        let (start, bytes) = (range.start as *mut u8, range.len());
        let Some(allowance) = Allowance::take(device, bytes) else { continue };
        let Some(aside) = pages::map(bytes, PAGE_BYTES) else { continue };
        // SAFETY: the caller's contract, and the area has the room that the device asks for.
        unsafe {
            move_contents(range.start, aside.start, bytes);
            let is_managed = device.manage(start, bytes)?;
            move_contents(aside.start, range.start, bytes);
            pages::unmap(aside);
            if is_managed {
                let area =
                    Area { end: range.end, state: State::Managed, allowance: Some(allowance) };
                AREAS.with(|areas| areas.insert(range.start, area));
            }
        }
    }
    Ok(())
}

/// Leaves zeros behind. It never has much in both places, and touches no page of `to` needlessly.
///
/// # Safety
/// Both are private pages of that size, and `to` holds zeros.
unsafe fn move_contents(from: usize, to: usize, bytes: usize) {
    const STEP: usize = 2 << 20;
    static ZEROS: [u8; PAGE_BYTES] = [0; _];
    for offset in (0..bytes).step_by(STEP) {
        let (source, length) = ((from + offset) as *mut u8, STEP.min(bytes - offset));
        // SAFETY: the caller's contract.
        unsafe {
            if std::slice::from_raw_parts(source, length).chunks(PAGE_BYTES).any(|it| it != ZEROS) {
                source.copy_to_nonoverlapping((to + offset) as *mut u8, length);
            }
            libc::madvise(source.cast(), length, libc::MADV_DONTNEED);
        }
    }
}
