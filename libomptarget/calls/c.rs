//! The calls of C's library.

use std::ffi::CString;

use ferry_contract::call::{STANDARD_ERROR, STANDARD_OUTPUT};
use ferry_kernel_output::Arguments;
use ferry_process::streams;
use ferry_terms::error::{Error, Result};

use crate::message::{Reply, Units};

fn stream(handle: u64) -> Result<*mut libc::FILE> {
    match handle {
        STANDARD_OUTPUT => Ok(streams::standard_output()),
        STANDARD_ERROR => Ok(streams::standard_error()),
        _ if streams::is_open(handle as _) => Ok(handle as _),
        _ => Err(Error::new(format!("a kernel writes to {handle:#x}, which is not an open file"))
            .note("Pass the host's `FILE *` itself, and do not map what it points to.")),
    }
}

fn text(units: &mut Units<'_>) -> Result<Vec<u8>> {
    ferry_kernel_output::format(&units.bytes()?, units)
}

fn write_to(handle: u64, bytes: &[u8]) -> Result<usize> {
    let stream = stream(handle)?;
    // SAFETY: the bytes are ours, and the stream is open.
    Ok(unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stream) })
}

pub fn print(units: &mut Units<'_>) -> Result<Reply> {
    let (handle, text) = (units.wide()?, text(units)?);
    let is_whole = write_to(handle, &text)? == text.len();
    Ok(Reply::of(if is_whole { text.len() as i64 } else { -1 }))
}

pub fn format(units: &mut Units<'_>) -> Result<Reply> {
    let (most, mut bytes) = (units.wide()?, text(units)?);
    let value = bytes.len() as i64;
    bytes.truncate(most as usize);
    Ok(Reply { value, address: 0, bytes })
}

pub fn write(units: &mut Units<'_>) -> Result<Reply> {
    Ok(Reply::of(write_to(units.wide()?, &units.bytes()?)? as i64))
}

pub fn flush(units: &mut Units<'_>) -> Result<Reply> {
    match units.wide()? {
        0 => {
            streams::flush_c_streams();
            Ok(Reply::default())
        }
        // SAFETY: the stream is open.
        handle => stream(handle).map(|stream| Reply::of(unsafe { libc::fflush(stream) })),
    }
}

pub fn parse_real(units: &mut Units<'_>) -> Result<Reply> {
    let (bytes, text) = (units.unit()?, CString::new(units.bytes()?).unwrap_or_default());
    let (start, mut end) = (text.as_ptr(), std::ptr::null_mut());
    // SAFETY: the text ends in a zero, and `errno` is this thread's.
    let (value, error) = unsafe {
        let errno = libc::__errno_location();
        let before = errno.replace(0);
        let value = match bytes {
            4 => libc::strtof(start, &mut end).into(),
            _ => libc::strtod(start, &mut end),
        };
        (value, errno.replace(before))
    };
    let (address, bytes) = ((end.addr() - start.addr()) as u64, vec![0; (error != 0).into()]);
    Ok(Reply { value: value.to_bits() as i64, address, bytes })
}
