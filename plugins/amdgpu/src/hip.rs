//! HIP's functions, all resolved at the start, and their failures as errors.

#![allow(non_upper_case_globals)]

use std::ffi::{CStr, c_char};
use std::path::Path;

use ferry_plugin_api::{Error, ErrorKind, Result};

use crate::library;
use crate::sys::*;

pub struct Hip {
    pub functions: Functions,
    path: &'static Path,
}

/// Calls a function of HIP's, and names it if it fails.
macro_rules! call {
    ($hip:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $hip.check(stringify!($name), ($hip.functions.$name)($($argument),*))
    };
    ($hip:expr, optional $name:ident($($argument:expr),*)) => {
        match $hip.functions.$name {
            Some(function) => $hip.check(stringify!($name), function($($argument),*)),
            None => Err($hip.lacks(stringify!($name))),
        }
    };
}

/// As `call!`, and gives what the function wrote through its first parameter.
macro_rules! query {
    ($hip:expr, $($name:ident)+($($argument:expr),*)) => {{
        let mut out = std::mem::MaybeUninit::zeroed();
        let status = $crate::hip::call!($hip, $($name)+(out.as_mut_ptr() $(, $argument)*));
        status.map(|()| out.assume_init())
    }};
}

pub(crate) use {call, query};

impl Hip {
    pub fn open() -> Result<Self> {
        let (library, path) = library::open()?;
        let functions = Functions::resolve(library);
        Ok(Self { functions: functions.map_err(|names| lacks(path, &names.join(", ")))?, path })
    }

    pub fn lacks(&self, function: &str) -> Error {
        lacks(self.path, function)
    }

    /// The major and the minor number.
    pub fn version(&self) -> Result<(i32, i32)> {
        // SAFETY: it only writes its result.
        let number = unsafe { query!(self, hipRuntimeGetVersion()) }?;
        Ok((number / 10_000_000, number / 100_000 % 100))
    }

    #[inline]
    pub fn check(&self, function: &str, status: hipError_t) -> Result<()> {
        if status == hipSuccess { Ok(()) } else { Err(self.error(function, status)) }
    }

    #[cold]
    fn error(&self, function: &str, status: hipError_t) -> Error {
        // SAFETY: both give a static string for any code.
        let text = |get: unsafe extern "C" fn(hipError_t) -> *const c_char| unsafe {
            CStr::from_ptr(get(status)).to_string_lossy()
        };
        let (meaning, name) =
            (text(self.functions.hipGetErrorString), text(self.functions.hipGetErrorName));
        Error::new(classify(status), format!("{meaning} ({function}: {name}, {status})"))
    }
}

fn lacks(library: &Path, functions: &str) -> Error {
    let message = format!("AMD's {} lacks {functions}; a newer ROCm has all", library.display());
    Error::new(ErrorKind::Unavailable, message)
}

fn classify(status: hipError_t) -> ErrorKind {
    match status {
        hipErrorOutOfMemory => ErrorKind::OutOfMemory,
        hipErrorNotFound => ErrorKind::MissingSymbol,
        hipErrorNotSupported => ErrorKind::Unsupported,
        hipErrorNoDevice => ErrorKind::Unavailable,
        hipErrorInvalidImage
        | hipErrorNoBinaryForGpu
        | hipErrorInvalidKernelFile
        | hipErrorSharedObjectSymbolNotFound
        | hipErrorSharedObjectInitFailed => ErrorKind::BadImage,
        hipErrorIllegalAddress | hipErrorAssert | hipErrorLaunchFailure => ErrorKind::Fault,
        _ => ErrorKind::Driver,
    }
}
