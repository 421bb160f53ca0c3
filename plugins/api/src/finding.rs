//! What a device that watches its kernels has seen them do, short of a fault.

use crate::DeviceAddress;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FindingKind {
    Race,
    /// Only a lock orders two teams' accesses, which OpenMP does not promise.
    LockBetweenTeams,
    UnwrittenRead,
}

pub struct Finding {
    pub kind: FindingKind,
    pub address: DeviceAddress,
    /// The image's variable that is there, and the offset in it.
    pub variable: Option<(String, u64)>,
    /// Who did what, and where in the code.
    pub accesses: String,
}
