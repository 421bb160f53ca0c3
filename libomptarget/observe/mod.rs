//! All that Ferry prints, and the stream of events that tells what it does.

mod info;
mod report;

use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use ferry_plugin_api::{DeviceAddress, Launch};

pub use report::{error, print, route_logs_and_panics, stop, warn};

use crate::address::HostRange;
use crate::device::Side;
use crate::mapping::{Plan, Source};
use crate::settings::settings;
use crate::source::{PastSite, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToDevice,
    FromDevice,
}

pub enum Event<'a> {
    Mapped { range: HostRange, address: DeviceAddress, origin: PastSite },
    Unmapped { range: HostRange, address: DeviceAddress, origin: PastSite },
    Transfer { direction: Direction, host: usize, address: DeviceAddress, bytes: usize, name: Text },
    Launch { name: &'a str, launch: &'a Launch<'a>, execution_mode: u8 },
}

static INFO_BITS: AtomicU32 = AtomicU32::new(0);

/// Subscribes whoever the environment names.
pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| INFO_BITS.store(settings().info, Ordering::Relaxed));
}

pub fn set_info_bits(bits: u32) {
    start();
    INFO_BITS.store(bits, Ordering::Relaxed);
}

fn is_heard() -> bool {
    INFO_BITS.load(Ordering::Relaxed) != 0
}

fn transfer(
    device: usize,
    direction: Direction,
    host: usize,
    address: DeviceAddress,
    bytes: usize,
    name: Text,
) {
    emit(device, || Event::Transfer { direction, host, address, bytes, name });
}

/// Tells of a plan's copies as the program asked for them, before they are merged.
#[inline]
pub fn transfers(device: usize, plan: &Plan) {
    if !is_heard() {
        return;
    }
    for it in &plan.uploads {
        if let Source::Host(host) = it.host {
            transfer(device, Direction::ToDevice, host, it.device, it.bytes, it.name);
        }
    }
    downloads(device, plan);
    let rows =
        [(Direction::ToDevice, &plan.row_uploads), (Direction::FromDevice, &plan.row_downloads)];
    for (direction, transfers) in rows {
        for it in transfers {
            transfer(device, direction, it.host, it.device, it.rows * it.row_bytes, it.name);
        }
    }
}

#[inline]
pub fn downloads(device: usize, plan: &Plan) {
    if is_heard() {
        for it in &plan.downloads {
            transfer(device, Direction::FromDevice, it.host, it.device, it.bytes, it.name);
        }
    }
}

/// Tells of a copy that a routine makes between the host and a device.
pub fn copy(to: Side, from: Side, bytes: usize) {
    let (device, direction, host, other) = match (to.device, from.device) {
        (Some(device), None) => (device, Direction::ToDevice, from, to),
        (None, Some(device)) => (device, Direction::FromDevice, to, from),
        _ => return,
    };
    let address = DeviceAddress(other.address as u64);
    transfer(device.number(), direction, host.address, address, bytes, Text::default());
}

/// With no subscriber, this is one branch.
#[inline]
pub fn emit<'a>(device: usize, event: impl FnOnce() -> Event<'a>) {
    let bits = INFO_BITS.load(Ordering::Relaxed);
    if bits != 0 {
        info::show(bits, device, &event());
    }
}
