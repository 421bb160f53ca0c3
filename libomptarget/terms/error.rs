//! The one error type. Each layer adds what it knows on the way up.

use std::fmt;

use ferry_plugin_api::{DeviceAddress, Error as PluginError, ErrorKind};

pub type Result<T> = std::result::Result<T, Error>;

/// Shown as `PLACE: WHAT on device N: CAUSE`, and then a line for each note.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, Default)]
struct Details {
    place: Option<String>,
    what: String,
    device: Option<usize>,
    cause: Option<PluginError>,
    notes: Vec<String>,
    is_fatal: bool,
}

impl Error {
    #[cold]
    pub fn new(what: impl Into<String>) -> Self {
        Self(Box::new(Details { what: what.into(), ..Details::default() }))
    }

    pub fn because(mut self, cause: PluginError) -> Self {
        self.0.cause = Some(cause);
        self
    }

    /// A fact, or what to do about it.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.0.notes.extend(notes);
        self
    }

    pub fn on_device(mut self, number: usize) -> Self {
        self.0.device.get_or_insert(number);
        self
    }

    /// The construct's source line, or the routine's name.
    pub fn at(mut self, place: impl Into<String>) -> Self {
        self.0.place = Some(place.into());
        self
    }

    /// For a caller that knows better what it was that failed.
    pub fn renamed(mut self, what: &str) -> Self {
        self.0.what = what.into();
        self
    }

    /// Even a routine that could return a failure has to stop the program.
    pub fn fatal(mut self) -> Self {
        self.0.is_fatal = true;
        self
    }

    pub fn is_fatal(&self) -> bool {
        self.0.is_fatal || self.is_device_fault()
    }

    /// The device's memory can no longer be trusted.
    pub fn is_device_fault(&self) -> bool {
        self.0.cause.as_ref().is_some_and(|cause| cause.kind == ErrorKind::Fault)
    }

    pub fn fault_address(&self) -> Option<DeviceAddress> {
        self.0.cause.as_ref()?.address
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { place, what, device, cause, notes, .. } = &*self.0;
        if let Some(place) = place {
            write!(f, "{place}: ")?;
        }
        f.write_str(what)?;
        if let Some(device) = device {
            write!(f, " on device {device}")?;
        }
        if let Some(cause) = cause {
            write!(f, ": {cause}")?;
        }
        notes.iter().try_for_each(|note| write!(f, "\n  {}", note.trim_end()))
    }
}

/// Says what a plugin was asked to do when it failed.
pub trait Context<T> {
    fn context<S: Into<String>>(self, what: impl FnOnce() -> S) -> Result<T>;
}

impl<T> Context<T> for ferry_plugin_api::Result<T> {
    #[inline]
    fn context<S: Into<String>>(self, what: impl FnOnce() -> S) -> Result<T> {
        self.map_err(|cause| Error::new(what()).because(cause))
    }
}
