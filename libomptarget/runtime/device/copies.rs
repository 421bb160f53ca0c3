//! Copies that the program asks for by address, between any two of the host and the devices.

use ferry_plugin_api::{DeviceAddress, Place, Rect, RectSide};

use super::started::Device;
use ferry_engine::{Command, HostAccess};
use ferry_mapping::{Source, Transfer};
use ferry_observe::Operation;
use ferry_terms::address::HostRange;
use ferry_terms::error::{Error, Result};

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
        self.device.filter(|device| !device.is_the_host())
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
            // SAFETY: the caller's contract.
            Some(device) => unsafe {
                device.run(Command::Fill { start: self.on_device(), value, bytes })
            },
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
    pub(crate) unsafe fn write(
        &self,
        to: DeviceAddress,
        from: *const u8,
        bytes: usize,
    ) -> Result<()> {
        let transfer = Transfer::plain(Source::Host(from as usize), to, bytes);
        // SAFETY: the caller's contract.
        unsafe { self.run(Command::Upload(&mut vec![transfer], HostAccess::UntilWait)) }
    }

    /// # Safety
    /// Both ranges are valid.
    pub(crate) unsafe fn read(&self, to: *mut u8, from: DeviceAddress, bytes: usize) -> Result<()> {
        let transfer = Transfer::plain(to as usize, from, bytes);
        // SAFETY: the caller's contract.
        unsafe { self.run(Command::Download(&mut vec![transfer], HostAccess::UntilWait)) }
    }

    /// # Safety
    /// The command's ranges are valid.
    unsafe fn run(&self, command: Command<'_>) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.engine.run([command]) }.map_err(|error| error.on_device(self.number()))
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
    let Some(watch) = to.device.or(from.device).and_then(|it| it.watch(routine, None)) else {
        return copy();
    };
    let [to, from] = [to, from].map(|Side { device, address }| ferry_observe::Side {
        device: device.map(Device::number),
        address,
    });
    // SAFETY: no listener uses the memory of a routine's copy.
    unsafe { watch.around(&Operation::Copy { to, from, bytes }, copy) }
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
                device.run(Command::Copy { to: to.place(), from: from.place(), bytes })?;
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
        // SAFETY: the caller's contract.
        return unsafe { device.run(Command::CopyRect { to, from, rect }) };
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
