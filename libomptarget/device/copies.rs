//! Copies that the program asks for by address, between any two of the host and the devices.

use ferry_plugin_api::{DeviceAddress, Place, Rect, RectSide, Target};

use super::Device;
use crate::address::{HostRange, size};
use crate::error::{Context, Error, Result};
use crate::mapping::{Plan, Source, Transfer};
use crate::observe::{self, Operation};

/// A copy between devices of two plugins passes through the host in parts of this size.
const RELAY_BYTES: usize = 64 << 20;

/// An address on a device, or on the host.
#[derive(Clone, Copy)]
pub struct Side {
    pub device: Option<&'static Device>,
    pub address: usize,
}

impl Side {
    pub fn offset(self, bytes: usize) -> Result<Self> {
        if self.address == 0 {
            return Err(Error::new("the pointer is null"));
        }
        let address = self.address.checked_add(bytes);
        Ok(Self { address: address.ok_or_else(|| Error::new("the offset overflows"))?, ..self })
    }

    /// A host device's memory is the process's, so only other devices need a driver.
    fn remote(self) -> Option<&'static Device> {
        self.device.filter(|device| device.info().target != Target::Cpu)
    }

    fn on_device(self) -> DeviceAddress {
        DeviceAddress(self.address as u64)
    }

    fn on_host(self) -> *mut u8 {
        self.address as *mut u8
    }

    fn place(self) -> Place {
        self.remote().map_or(Place::Host(self.on_host()), |_| Place::Device(self.on_device()))
    }

    fn check(self, bytes: usize) -> Result<()> {
        HostRange::new(self.address, bytes)
            .ok_or_else(|| Error::new(format!("a length of {bytes} bytes overflows")))?;
        self.device.map_or(Ok(()), |device| device.check_range(self.on_device(), bytes))
    }

    /// # Safety
    /// The program vouches for the range.
    pub unsafe fn fill(self, value: u8, bytes: usize) -> Result<()> {
        self.check(bytes)?;
        match self.remote() {
            Some(device) => device.fill(self.on_device(), value, bytes),
            // SAFETY: the caller's contract.
            None => unsafe {
                self.on_host().write_bytes(value, bytes);
                Ok(())
            },
        }
    }
}

impl Device {
    /// # Safety
    /// Both ranges are valid.
    pub unsafe fn write(&self, to: DeviceAddress, from: *const u8, bytes: usize) -> Result<()> {
        let mut plan = Plan::default();
        plan.uploads.push(Transfer::plain(Source::Host(from as usize), to, bytes));
        self.executor.transfer(&mut plan).map_err(|error| error.on_device(self.number()))
    }

    /// # Safety
    /// Both ranges are valid.
    pub unsafe fn read(&self, to: *mut u8, from: DeviceAddress, bytes: usize) -> Result<()> {
        let mut plan = Plan::default();
        plan.downloads.push(Transfer::plain(to as usize, from, bytes));
        self.executor.transfer(&mut plan).map_err(|error| error.on_device(self.number()))
    }

    pub fn fill(&self, start: DeviceAddress, value: u8, bytes: usize) -> Result<()> {
        // SAFETY: a device refuses a range that it does not have.
        self.directly("fill", bytes, |queue| unsafe { queue.fill(start, value, bytes) })
    }

    fn directly(
        &self,
        verb: &str,
        bytes: usize,
        work: impl FnOnce(&mut dyn ferry_plugin_api::Queue) -> ferry_plugin_api::Result<()>,
    ) -> Result<()> {
        let done = self.executor.with_lane(|lane| {
            let done = work(&mut *lane.queue).and_then(|()| lane.queue.wait());
            done.context(|| format!("cannot {verb} {}", size(bytes)))
        });
        done.map_err(|error| error.on_device(self.number()))
    }
}

/// # Safety
/// The program vouches for both ranges, and `bytes` is not zero.
pub unsafe fn copy(to: Side, from: Side, bytes: usize) -> Result<()> {
    to.check(bytes).and_then(|()| from.check(bytes))?;
    // SAFETY: the caller's contract.
    watch("omp_target_memcpy", to, from, bytes, || unsafe { move_bytes(to, from, bytes) })
}

fn watch(
    routine: &'static str,
    to: Side,
    from: Side,
    bytes: usize,
    copy: impl FnOnce() -> Result<()>,
) -> Result<()> {
    match to.device.or(from.device) {
        Some(device) => {
            observe::around_routine(device, routine, Operation::Copy { to, from, bytes }, copy)
        }
        None => copy(),
    }
}

/// # Safety
/// Both ranges are valid.
unsafe fn move_bytes(to: Side, from: Side, bytes: usize) -> Result<()> {
    // SAFETY: the caller's contract.
    unsafe {
        match (to.remote(), from.remote()) {
            (None, None) => to.on_host().copy_from(from.on_host(), bytes),
            (Some(device), None) => device.write(to.on_device(), from.on_host(), bytes)?,
            (None, Some(device)) => device.read(to.on_host(), from.on_device(), bytes)?,
            (Some(device), Some(source)) if device.kind == source.kind => {
                device
                    .directly("copy", bytes, |queue| queue.copy(to.place(), from.place(), bytes))?;
            }
            (Some(device), Some(source)) => {
                let mut relay = vec![0; bytes.min(RELAY_BYTES)];
                for offset in (0..bytes).step_by(RELAY_BYTES) {
                    let part = RELAY_BYTES.min(bytes - offset);
                    source.read(relay.as_mut_ptr(), from.on_device() + offset, part)?;
                    device.write(to.on_device() + offset, relay.as_ptr(), part)?;
                }
            }
        }
    }
    Ok(())
}

/// Each side comes with its row pitch and the rows of one of its slices.
///
/// # Safety
/// The program vouches for each row. No extent is zero, and none overflows on either side.
pub unsafe fn copy_rect(sides: [(Side, usize, usize); 2], rect: Rect) -> Result<()> {
    for side in sides {
        side.0.check(offset(side, rect.slices - 1, rect.rows - 1) + rect.row_bytes)?;
    }
    let (to, from, bytes) = (sides[0].0, sides[1].0, rect.row_bytes * rect.rows * rect.slices);
    // SAFETY: the caller's contract.
    watch("omp_target_memcpy_rect", to, from, bytes, || unsafe { move_rect(sides, rect) })
}

fn offset((_, pitch, rows): (Side, usize, usize), slice: usize, row: usize) -> usize {
    (slice * rows + row) * pitch
}

/// # Safety
/// Each row is valid on both sides.
unsafe fn move_rect(sides: [(Side, usize, usize); 2], rect: Rect) -> Result<()> {
    let [to, from] = sides;
    let native = match (to.0.remote(), from.0.remote()) {
        (Some(device), Some(source)) if device.kind != source.kind => None,
        (device, source) => device.or(source),
    };
    if let Some(device) = native {
        let [to, from] = sides.map(|(side, row_pitch, slice_rows)| RectSide {
            start: side.place(),
            row_pitch,
            slice_rows,
        });
        let bytes = rect.row_bytes * rect.rows * rect.slices;
        // SAFETY: the caller's contract.
        return device.directly("copy", bytes, |queue| unsafe { queue.copy_rect(to, from, rect) });
    }
    for slice in 0..rect.slices {
        for row in 0..rect.rows {
            let [to, from] = sides.map(|side| side.0.offset(offset(side, slice, row)));
            // SAFETY: the caller's contract.
            unsafe { move_bytes(to?, from?, rect.row_bytes) }?;
        }
    }
    Ok(())
}
