//! How a plugin fails.

use crate::DeviceAddress;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The machine lacks the driver, one of its functions, or a device.
    Unavailable,
    OutOfMemory,
    /// The image has no kernel or global of that name.
    MissingSymbol,
    /// The image is damaged, or needs what the device lacks.
    BadImage,
    /// This kind of device cannot do that.
    Unsupported,
    /// A kernel went wrong. The device may be of no further use.
    Fault,
    /// Any other failure of the driver or the system.
    Driver,
}

/// `message` is for the user: it has the cause, with the driver's own code where there is one.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// What a faulting kernel tried to reach, if the device tells.
    pub address: Option<DeviceAddress>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), address: None }
    }

    pub fn stopped() -> Self {
        Self::new(ErrorKind::Fault, "it stopped itself, with the message above")
    }
}
