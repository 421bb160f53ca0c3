//! Cases for images and kernels. `test/plugins/suite.c` defines the kernels.

use anyhow::{Result, ensure};
use ferry_plugin_api::{ErrorKind, Launch, MemoryKind, Module};

use crate::bench::{Bench, launch_alone};

crate::cases![
    a_kernel_gets_each_of_its_arguments,
    every_thread_of_the_grid_runs,
    each_load_has_its_own_globals,
    constructors_run,
    a_missing_symbol_is_named,
    a_truncated_image_is_refused,
    kernels_use_pinned_and_managed_memory,
    kernels_use_memory_that_the_program_pinned,
    queues_work_from_many_threads,
];

fn a_kernel_gets_each_of_its_arguments(bench: &Bench) -> Result<()> {
    let module = bench.load()?;
    let seen = bench.buffer_of(&[0u64; 9])?;
    let values = [1, u64::MAX, 3, 1 << 40, 5, 6, 7, 8, 9];
    let arguments = [&[seen.address.0][..], &values].concat();
    let mut queue = bench.device.create_queue()?;
    // SAFETY: `record_nine` takes a pointer to nine words, then nine words.
    unsafe { launch_alone(&mut *queue, &module.kernel("record_nine")?, &arguments) }?;
    queue.wait()?;
    // SAFETY: the buffer has that size.
    ensure!(unsafe { bench.read::<u64>(seen.address, 9) }? == values);
    Ok(())
}

fn every_thread_of_the_grid_runs(bench: &Bench) -> Result<()> {
    let limits = bench.plugin.devices()[0].capabilities;
    let module = bench.load()?;
    let kernel = module.kernel("count_threads")?;
    let teams = [limits.max_teams.min(5), 1, 1];
    let threads = [kernel.max_threads.min(96), 1, 1];
    ensure!(bench.device.resident_teams(&kernel, threads[0], 0)? >= 1);

    let count = bench.buffer_of(&[0u64])?;
    let mut queue = bench.device.create_queue()?;
    let arguments = &[count.address.0];
    // SAFETY: `count_threads` takes a pointer to a word, and the grid is within the limits.
    unsafe {
        queue.launch(&Launch { kernel: &kernel, teams, threads, shared_bytes: 0, arguments })
    }?;
    queue.wait()?;
    // SAFETY: the buffer has that size.
    ensure!(unsafe { bench.read::<u64>(count.address, 1) }? == [u64::from(teams[0] * threads[0])]);
    Ok(())
}

fn read_word(bench: &Bench, module: &dyn Module, name: &str) -> Result<u64> {
    let global = module.global(name)?;
    ensure!(global.bytes == size_of::<u64>());
    // SAFETY: the global has that size.
    Ok(unsafe { bench.read::<u64>(global.address, 1) }?[0])
}

/// Adds one to the word at `address`, `times` over, on a new queue.
///
/// # Safety
/// Kernels can use the word.
unsafe fn increment(bench: &Bench, module: &dyn Module, address: u64, times: u32) -> Result<()> {
    let (kernel, mut queue) = (module.kernel("count_threads")?, bench.device.create_queue()?);
    for _ in 0..times {
        // SAFETY: `count_threads` takes a pointer to a word.
        unsafe { launch_alone(&mut *queue, &kernel, &[address]) }?;
    }
    Ok(queue.wait()?)
}

fn each_load_has_its_own_globals(bench: &Bench) -> Result<()> {
    let (changed, untouched) = (bench.load()?, bench.load()?);
    // SAFETY: the global is a word.
    unsafe { increment(bench, &*changed, changed.global("starts_at_seven")?.address.0, 1) }?;
    ensure!(read_word(bench, &*changed, "starts_at_seven")? == 8);
    ensure!(read_word(bench, &*untouched, "starts_at_seven")? == 7);
    drop(changed);
    ensure!(read_word(bench, &*bench.load()?, "starts_at_seven")? == 7);
    Ok(())
}

fn constructors_run(bench: &Bench) -> Result<()> {
    ensure!(read_word(bench, &*bench.load()?, "set_by_constructor")? == 42);
    Ok(())
}

fn a_missing_symbol_is_named(bench: &Bench) -> Result<()> {
    let module = bench.load()?;
    // The C library defines it, and the image does not.
    for refusal in [module.kernel("getpid").err(), module.global("getpid").err()] {
        let named = |e: &ferry_plugin_api::Error| {
            e.kind == ErrorKind::MissingSymbol && e.message.contains("getpid")
        };
        ensure!(refusal.as_ref().is_some_and(named), "{refusal:?}");
    }
    Ok(())
}

fn a_truncated_image_is_refused(bench: &Bench) -> Result<()> {
    let refusal = bench.load_bytes(&bench.image[..bench.image.len() / 2]).err();
    ensure!(refusal.as_ref().is_some_and(|e| e.kind == ErrorKind::BadImage), "{refusal:?}");
    Ok(())
}

fn kernels_use_pinned_and_managed_memory(bench: &Bench) -> Result<()> {
    let module = bench.load()?;
    for kind in [MemoryKind::Pinned, MemoryKind::Managed] {
        let buffer = bench.buffer(kind, size_of::<u64>())?;
        let word = buffer.address.0 as *mut u64;
        ensure!(bench.device.shares(word.cast(), size_of::<u64>()), "{kind:?}");
        // SAFETY: the host and kernels can both use these kinds, and take turns.
        unsafe {
            word.write(10);
            increment(bench, &*module, buffer.address.0, 1)?;
            ensure!(word.read() == 11, "{kind:?}");
        }
    }
    Ok(())
}

fn kernels_use_memory_that_the_program_pinned(bench: &Bench) -> Result<()> {
    let module = bench.load()?;
    let mut words = vec![20u64; 1024];
    let start = words.as_mut_ptr().cast();
    // SAFETY: `words` outlives the pinning, and the kernel has finished before it ends.
    unsafe {
        let address = bench.device.pin(start, size_of_val(&*words))?;
        increment(bench, &*module, address.0, 1)?;
        bench.device.unpin(start)?;
    }
    ensure!(words[0] == 21);
    Ok(())
}

fn queues_work_from_many_threads(bench: &Bench) -> Result<()> {
    let module = bench.load()?;
    let count_to = |times| {
        let count = bench.buffer_of(&[0u64])?;
        // SAFETY: the buffer holds one word.
        unsafe {
            increment(bench, &*module, count.address.0, times)?;
            ensure!(bench.read::<u64>(count.address, 1)? == [u64::from(times)]);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (20..28).map(|times| scope.spawn(move || count_to(times))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("no case panics"))
    })
}
