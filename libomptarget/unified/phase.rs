//! Where new blocks come from.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering};

use ferry_plugin_api::Device;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Glibc,
    /// No device has been used, and one may turn out to need Ferry's heap.
    Early,
    Managed,
}

static PHASE: AtomicU8 = AtomicU8::new(Phase::Glibc as u8);

/// The first that needed it. The other GPUs of its driver share what it pins and manages.
pub static DEVICE: OnceLock<&'static dyn Device> = OnceLock::new();

#[inline]
pub fn current() -> Phase {
    match PHASE.load(Ordering::Acquire) {
        0 => Phase::Glibc,
        1 => Phase::Early,
        _ => Phase::Managed,
    }
}

pub fn enter(phase: Phase) {
    PHASE.store(phase as u8, Ordering::Release);
}

pub fn leave(phase: Phase) {
    let order = Ordering::SeqCst;
    let _ = PHASE.compare_exchange(phase as u8, Phase::Glibc as u8, order, order);
}
