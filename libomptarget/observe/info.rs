//! The lines of `LIBOMPTARGET_INFO`. People grep them, so they begin as LLVM's do.

use ferry_contract::execution_mode;

use super::{Direction, Event, print};

const TABLE_CHANGES: u32 = 0x08;
const LAUNCHES: u32 = 0x10;
const TRANSFERS: u32 = 0x20;

#[cold]
pub fn show(bits: u32, device: usize, event: &Event<'_>) {
    let line = match *event {
        Event::Mapped { range, address, origin } if bits & TABLE_CHANGES != 0 => {
            format!("Creating new map entry for {range} at {address:?}  {}", origin.describe())
        }
        Event::Unmapped { range, address, origin } if bits & TABLE_CHANGES != 0 => {
            format!("Removing map entry for {range} at {address:?}  {}", origin.describe())
        }
        Event::Transfer { direction, host, address, bytes, name } if bits & TRANSFERS != 0 => {
            let way = match direction {
                Direction::ToDevice => "host to device",
                Direction::FromDevice => "device to host",
            };
            let name = name.expression().unwrap_or_else(|| "unknown".into());
            format!(
                "Copying data from {way}, HstPtr={host:#x}, TgtPtr={address:?}, Size={bytes}, \
                 Name={name}"
            )
        }
        Event::Launch { name, launch, execution_mode } if bits & LAUNCHES != 0 => {
            let ([x, y, z], [tx, ty, tz]) = (launch.teams, launch.threads);
            let mode = match execution_mode {
                execution_mode::GENERIC => "Generic",
                execution_mode::GENERIC_SPMD => "Generic-SPMD",
                execution_mode::BARE => "BARE",
                _ => "SPMD",
            };
            format!(
                "Launching kernel {name} with [{x},{y},{z}] blocks and [{tx},{ty},{tz}] threads \
                 in {mode} mode"
            )
        }
        _ => return,
    };
    print(format_args!("omptarget device {device} info: {}", line.trim_end()));
}
