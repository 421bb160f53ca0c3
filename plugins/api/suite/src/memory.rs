//! Cases for memory and copies.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::{Result, ensure};
use ferry_plugin_api::{ALLOCATION_ALIGNMENT, Error, ErrorKind, MemoryKind, Place, Rect, RectSide};

use crate::bench::Bench;

crate::cases![
    devices_have_distinct_uids,
    allocations_are_aligned,
    too_much_memory_is_refused_and_the_device_lives,
    copies_return_the_same_bytes,
    work_runs_in_order,
    a_rect_moves_only_its_rows,
    marks_time_the_work_between_them,
];

fn pattern(bytes: usize) -> Vec<u8> {
    (0..bytes).map(|index| (index % 251) as u8).collect()
}

fn devices_have_distinct_uids(bench: &Bench) -> Result<()> {
    let devices = bench.plugin.devices();
    let uids: HashSet<_> = devices.iter().map(|device| &device.uid).collect();
    ensure!(uids.len() == devices.len());
    ensure!(devices.iter().all(|device| !device.name.is_empty() && device.memory_bytes > 0));
    Ok(())
}

fn allocations_are_aligned(bench: &Bench) -> Result<()> {
    for kind in [MemoryKind::Device, MemoryKind::Pinned, MemoryKind::Managed] {
        let buffers = [1, 3, 1000, 1 << 20].map(|bytes| bench.buffer(kind, bytes));
        for buffer in buffers {
            let address = buffer?.address;
            ensure!(address.0.is_multiple_of(ALLOCATION_ALIGNMENT as u64), "{kind:?} {address:?}");
        }
    }
    Ok(())
}

fn too_much_memory_is_refused_and_the_device_lives(bench: &Bench) -> Result<()> {
    let refusal = bench.device.allocate(MemoryKind::Device, 1 << 60).err();
    ensure!(refusal.as_ref().is_some_and(|e| e.kind == ErrorKind::OutOfMemory), "{refusal:?}");
    bench.buffer_of(&[1u8]).map(drop)
}

fn copies_return_the_same_bytes(bench: &Bench) -> Result<()> {
    for bytes in [1, 7, 4096, (3 << 20) + 5] {
        let sent = pattern(bytes);
        let buffer = bench.buffer_of(&sent)?;
        // SAFETY: the buffer has that size.
        ensure!(unsafe { bench.read::<u8>(buffer.address, bytes) }? == sent, "{bytes} bytes");
    }
    Ok(())
}

fn work_runs_in_order(bench: &Bench) -> Result<()> {
    let (first, second) = (bench.buffer_of(&[0u8; 8])?, bench.buffer_of(&[0u8; 8])?);
    let mut queue = bench.device.create_queue()?;
    let mut seen = [0u8; 8];
    // SAFETY: all ranges lie within their eight bytes, which outlive the wait.
    unsafe {
        queue.fill(first.address, 1, 8)?;
        queue.fill(first.address + 2, 2, 3)?;
        queue.copy(Place::Device(second.address + 1), Place::Device(first.address), 6)?;
        queue.fill(first.address, 3, 8)?;
        queue.copy(Place::Host(seen.as_mut_ptr()), Place::Device(second.address), 8)?;
    }
    queue.wait()?;
    ensure!(seen == [0, 1, 1, 2, 2, 2, 1, 0], "{seen:?}");
    Ok(())
}

fn marks_time_the_work_between_them(bench: &Bench) -> Result<()> {
    const BYTES: usize = 8 << 20;
    let buffer = bench.buffer(MemoryKind::Device, BYTES)?;
    let mut queue = bench.device.create_queue()?;
    for count in [3, 2] {
        let start = Instant::now();
        for _ in 0..count {
            // SAFETY: the buffer has that size, and outlives the wait.
            unsafe { queue.fill(buffer.address, 1, BYTES) }?;
            queue.mark()?;
        }
        queue.wait()?;
        let times = queue.take_marks()?;
        if times.is_empty() {
            return Err(Error::new(ErrorKind::Unsupported, "the queue has no clock").into());
        }
        ensure!(times.len() == count && times[0].is_zero(), "{times:?}");
        ensure!(
            times.is_sorted_by(|a, b| a < b) && times[count - 1] < start.elapsed(),
            "{times:?}"
        );
    }
    Ok(())
}

fn a_rect_moves_only_its_rows(bench: &Bench) -> Result<()> {
    // From [3][4][7] on the host into [2][3][5] on the device.
    let mut source = pattern(3 * 4 * 7);
    let buffer = bench.buffer_of(&[0xffu8; 2 * 3 * 5])?;
    let from =
        RectSide { start: Place::Host(source.as_mut_ptr()) + 8, row_pitch: 7, slice_rows: 4 };
    let to = RectSide { start: Place::Device(buffer.address + 1), row_pitch: 5, slice_rows: 3 };
    let mut queue = bench.device.create_queue()?;
    // SAFETY: the rect lies within both arrays.
    unsafe { queue.copy_rect(to, from, Rect { row_bytes: 3, rows: 2, slices: 2 }) }?;
    queue.wait()?;

    let mut expected = [0xffu8; 2 * 3 * 5];
    for (to, from) in [(1, 8), (6, 15), (16, 36), (21, 43)] {
        expected[to..to + 3].copy_from_slice(&source[from..from + 3]);
    }
    // SAFETY: the buffer has that size.
    ensure!(unsafe { bench.read::<u8>(buffer.address, expected.len()) }? == expected);
    Ok(())
}
