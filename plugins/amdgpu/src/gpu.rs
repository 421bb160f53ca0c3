//! One GPU, made current only for as long as a call needs it.

use std::sync::atomic::{AtomicU64, Ordering::Acquire};
use std::sync::{Arc, OnceLock};

use ferry_plugin_api::{Error, MemoryKind, Result};

use crate::hip::{Hip, call, query};
use crate::sys::*;
use crate::{describe, faults};

/// The host sees what a kernel writes there while the kernel runs.
pub const PINNED: u32 = hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent;

pub struct Gpu {
    pub hip: Arc<Hip>,
    pub ordinal: i32,
    /// The most that a team can have.
    pub lds_bytes: u32,
    /// Set once a kernel has stopped itself. Its other threads may wait for it for ever, and so
    /// would `hipFree` and whatever else waits for the device.
    lost: OnceLock<Error>,
    pub has_stopped: OnceLock<&'static AtomicU64>,
}

impl Gpu {
    pub fn new(hip: Arc<Hip>, ordinal: i32) -> Result<Arc<Self>> {
        let lds_bytes =
            describe::attribute(&hip, ordinal, hipDeviceAttributeMaxSharedMemoryPerBlock)?;
        Ok(Arc::new(Self {
            hip,
            ordinal,
            lds_bytes,
            lost: OnceLock::new(),
            has_stopped: OnceLock::new(),
        }))
    }

    /// Every later call fails as this one did.
    pub fn lose(&self, cause: Error) -> Error {
        self.lost.get_or_init(|| cause).clone()
    }

    #[inline]
    pub fn check_health(&self) -> Result<()> {
        if self.has_stopped.get().is_some_and(|flag| flag.load(Acquire) != 0) {
            return Err(Error::stopped());
        }
        self.lost.get().or(faults::reported()).map_or(Ok(()), |cause| Err(cause.clone()))
    }

    /// Runs `work` with this GPU current, then gives the thread its own back.
    #[inline]
    pub fn with<T>(&self, work: impl FnOnce(&Hip) -> Result<T>) -> Result<T> {
        self.check_health()?;
        let hip = &*self.hip;
        // SAFETY: HIP checks an ordinal.
        let switch = |ordinal| unsafe { call!(hip, hipSetDevice(ordinal)) };
        // SAFETY: it only writes its result.
        let previous = unsafe { query!(hip, hipGetDevice()) }?;
        if previous == self.ordinal {
            return work(hip);
        }
        switch(self.ordinal)?;
        let result = work(hip);
        switch(previous).and(result)
    }

    /// `None` for memory that HIP does not know. ROCm 5 says so with an error, and 6 with a null.
    pub fn locate(&self, address: u64) -> Result<Option<hipPointerAttribute_t>> {
        // SAFETY: zeros are valid attributes, and HIP does not read through the address.
        self.with(|hip| unsafe {
            let mut found: hipPointerAttribute_t = std::mem::zeroed();
            let status = (hip.functions.hipPointerGetAttributes)(&mut found, address as *const _);
            if status == hipErrorInvalidValue {
                return Ok(None);
            }
            hip.check("hipPointerGetAttributes", status)?;
            Ok((!found.devicePointer.is_null()).then_some(found))
        })
    }

    /// Managed memory passes for pinned, since ROCm's versions differ in how they tell it.
    pub fn kind_at(&self, address: u64) -> Option<MemoryKind> {
        let found = self.locate(address).ok()??;
        Some(if found.hostPointer.is_null() { MemoryKind::Device } else { MemoryKind::Pinned })
    }

    /// For the answer of a function that asks whether work has ended.
    pub fn has_ended(&self, function: &str, status: hipError_t) -> Result<bool> {
        // ROCm 7 fails the call after a fault, but only the listener has the address.
        self.check_health()?;
        if status == hipErrorNotReady {
            return Ok(false);
        }
        self.hip.check(function, status).map(|()| true)
    }
}
