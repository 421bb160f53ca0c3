//! Cases for fences and polling.

use anyhow::{Result, ensure};
use ferry_plugin_api::{Error, ErrorKind, MemoryKind, Place, poll_until};

use crate::bench::{Bench, launch_alone};

crate::cases![
    a_fence_is_reached_with_nobody_waiting,
    a_queue_waits_for_anothers_fence,
    a_fence_does_not_wait_for_later_work,
    kinds_of_memory_are_told_apart,
];

fn needs_own_time(bench: &Bench) -> Result<()> {
    match bench.plugin.devices()[0].capabilities.is_the_host {
        true => Err(Error::new(ErrorKind::Unsupported, "the device is the host").into()),
        false => Ok(()),
    }
}

fn a_fence_is_reached_with_nobody_waiting(bench: &Bench) -> Result<()> {
    let buffer = bench.buffer_of(&[0u8; 8])?;
    let mut queue = bench.device.create_queue()?;
    // SAFETY: the buffer has that size, and outlives the work.
    unsafe { queue.fill(buffer.address, 5, 8) }?;
    let fence = queue.signal()?;
    poll_until(|| fence.is_reached())?;
    poll_until(|| queue.is_idle())?;
    bench.device.signal_everything()?.wait()?;
    // SAFETY: the buffer has that size.
    ensure!(unsafe { bench.read::<u8>(buffer.address, 8) }? == [5; 8]);
    Ok(())
}

fn a_queue_waits_for_anothers_fence(bench: &Bench) -> Result<()> {
    const BYTES: usize = 32 << 20;
    let (large, last) = (bench.buffer(MemoryKind::Device, BYTES)?, bench.buffer_of(&[0u8])?);
    let (mut first, mut second) = (bench.device.create_queue()?, bench.device.create_queue()?);
    for value in 1..=4 {
        // SAFETY: the ranges lie in the buffers, which outlive the waits.
        unsafe {
            first.fill(large.address, value, BYTES)?;
            second.wait_for(&first.signal()?)?;
            second.copy(
                Place::Device(last.address),
                Place::Device(large.address + (BYTES - 1)),
                1,
            )?;
            second.signal()?.wait()?;
            ensure!(bench.read::<u8>(last.address, 1)? == [value]);
        }
    }
    Ok(first.wait().and(second.wait())?)
}

fn a_fence_does_not_wait_for_later_work(bench: &Bench) -> Result<()> {
    needs_own_time(bench)?;
    let (module, flag) = (bench.load()?, bench.buffer(MemoryKind::Pinned, 8)?);
    let (mut queue, word) = (bench.device.create_queue()?, flag.address.0 as *mut u64);
    let kernel = module.kernel("wait_for_flag")?;
    // SAFETY: both sides can use the word, and the kernel takes its address.
    unsafe {
        word.write_volatile(0);
        let before = queue.signal()?;
        launch_alone(&mut *queue, &kernel, &[flag.address.0])?;
        let after = queue.signal()?;
        before.wait()?;
        let has_ended_early = after.is_reached()? || queue.is_idle()?;
        word.write_volatile(1);
        after.wait()?;
        ensure!(!has_ended_early && after.is_reached()?);
    }
    Ok(queue.wait()?)
}

fn kinds_of_memory_are_told_apart(bench: &Bench) -> Result<()> {
    needs_own_time(bench)?;
    let kind_of = |kind| -> Result<_> {
        Ok(bench.device.kind_at(bench.buffer(kind, 64)?.address.0 as usize + 63))
    };
    ensure!(kind_of(MemoryKind::Device)? == Some(MemoryKind::Device));
    ensure!(kind_of(MemoryKind::Pinned)? == Some(MemoryKind::Pinned));
    ensure!(kind_of(MemoryKind::Managed)?.is_some_and(|kind| kind != MemoryKind::Device));
    ensure!(bench.device.kind_at(bench.image.as_ptr().addr()).is_none());
    Ok(())
}
