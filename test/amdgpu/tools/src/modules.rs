//! Code objects, and launches of their kernels.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ferry_plugin_amdgpu::sys::*;
use ferry_plugin_api::{Image, ImageFormat, Launch, Module};
use parking_lot::Mutex;

use crate::devices::{self, LDS_BYTES, MAX_THREADS};
use crate::memory::{self, Origin};
use crate::metadata::{self, Kernel, Metadata};
use crate::{
    CURRENT, MACHINE, Outcome, api, hipErrorInvalidConfiguration, hipErrorInvalidHandle, is_rocm_5,
    is_rocm_7, require, rule, streams,
};

struct Loaded {
    device: c_int,
    /// The caller's bytes, which HIP does not copy, and what they were.
    image: (&'static [u8], Vec<u8>),
    metadata: Metadata,
    twin: Box<dyn Module>,
    globals: Mutex<Vec<usize>>,
}

static MODULES: Mutex<BTreeMap<usize, Arc<Loaded>>> = Mutex::new(BTreeMap::new());
/// Each with its module, and its place among that module's kernels.
static FUNCTIONS: Mutex<BTreeMap<usize, (usize, usize)>> = Mutex::new(BTreeMap::new());

fn module(handle: usize) -> Outcome<Arc<Loaded>> {
    let loaded = MODULES.lock().get(&handle).cloned().ok_or(hipErrorNotFound)?;
    rule!(loaded.device == CURRENT.get(), "a module needs its own device to be current");
    rule!(loaded.image.0 == loaded.image.1, "an image must outlast its module");
    Ok(loaded)
}

fn function(handle: usize) -> Outcome<(Arc<Loaded>, Kernel)> {
    let (owner, index) = FUNCTIONS.lock().get(&handle).copied().ok_or(hipErrorInvalidHandle)?;
    let loaded = module(owner)?;
    let kernel = loaded.metadata.kernels[index].clone();
    Ok((loaded, kernel))
}

/// HIP is not told an image's length, and believes its headers. lld puts the sections' last.
///
/// # Safety
/// `start` is that of a whole ELF file.
unsafe fn extent(start: *const u8) -> &'static [u8] {
    // SAFETY: the caller's contract.
    unsafe {
        let header = start.cast::<libc::Elf64_Ehdr>().read();
        let table_bytes = usize::from(header.e_shnum) * usize::from(header.e_shentsize);
        std::slice::from_raw_parts(start, header.e_shoff as usize + table_bytes)
    }
}

fn fits(built: &str, gpu: &str) -> bool {
    let (mut built, gpu) = (built.split(':'), gpu.split(':').collect::<Vec<_>>());
    let is_of_family = |name: &str| {
        name.strip_suffix("-generic").is_some_and(|it| gpu[0].starts_with(&it.replace('-', "")))
    };
    built.next().is_some_and(|name| name == gpu[0] || is_of_family(name))
        && built.all(|feature| gpu.contains(&feature))
}

impl Loaded {
    /// HIP runs the kernels of the kind `init` when it loads, and `fini` when it unloads.
    fn run_all_of_kind(&self, kind: &str) {
        for kernel in self.metadata.kernels.iter().filter(|it| it.fields.text("kind") == kind) {
            self.run(kernel.fields.text("name"), [[1; 3]; 2], 0, &[]);
        }
    }

    fn run(&self, name: &str, [teams, threads]: [[u32; 3]; 2], shared_bytes: u32, words: &[u64]) {
        let launch = || {
            let (kernel, mut queue) = (&self.twin.kernel(name)?, MACHINE.simulator.create_queue()?);
            // SAFETY: the launch was checked against the metadata, and the twin is of one source.
            unsafe {
                queue.launch(&Launch { kernel, teams, threads, shared_bytes, arguments: words })?;
            }
            queue.wait()
        };
        let ran = match name {
            "amdgcn.device.init" => self.twin.construct(),
            "amdgcn.device.fini" => self.twin.destruct(),
            _ => launch(),
        };
        ran.unwrap_or_else(|cause| streams::fault(&cause));
    }
}

/// The explicit arguments, from where the metadata says that they lie.
///
/// # Safety
/// `extra` is as `hipModuleLaunchKernel` documents it.
unsafe fn arguments(kernel: &Kernel, extra: &[usize; 5]) -> Outcome<Vec<u64>> {
    let &[HIP_LAUNCH_PARAM_BUFFER_POINTER, start, HIP_LAUNCH_PARAM_BUFFER_SIZE, size, end] = extra
    else {
        return Err(hipErrorInvalidValue);
    };
    require(end == HIP_LAUNCH_PARAM_END, hipErrorInvalidValue)?;
    // SAFETY: the caller's contract.
    let buffer = unsafe { std::slice::from_raw_parts(start as *const u8, *(size as *const usize)) };
    let explicit =
        kernel.arguments.iter().filter(|it| !it.text("value_kind").starts_with("hidden"));
    let word = |argument: &metadata::Fields| {
        let (offset, bytes) =
            (argument.number("offset") as usize, argument.number("size") as usize);
        rule!(
            offset + bytes <= buffer.len(),
            "HIP reads every argument, whatever the buffer's size"
        );
        buffer[offset..][..bytes].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
    };
    let is_taken_for_explicit =
        |it: &&metadata::Fields| is_rocm_5() && it.text("value_kind") == "hidden_dynamic_lds_size";
    kernel.arguments.iter().filter(is_taken_for_explicit).for_each(|it| _ = word(it));
    let words = Vec::from_iter(explicit.map(word));
    require(!is_rocm_7() || words.is_empty() == buffer.is_empty(), hipErrorInvalidValue)?;
    Ok(words)
}

fn check_grid(kernel: &Kernel, [teams, threads]: [[u32; 3]; 2], shared_bytes: u32) -> Outcome {
    require(!teams.contains(&0) && !threads.contains(&0), hipErrorInvalidConfiguration)?;
    let most = [i32::MAX, i32::MAX / 1024, i32::MAX / 1024].map(|it| it as u32);
    require(teams.iter().zip(most).all(|(&teams, most)| teams <= most), hipErrorInvalidValue)?;
    let counts = |dimension: usize| teams[dimension].checked_mul(threads[dimension]).is_some();
    require(counts(0), hipErrorInvalidConfiguration)?;
    rule!(counts(1) && counts(2), "HIP cuts the grid's other dimensions to 32 bits");
    let size: u32 = threads.iter().product();
    require(size <= MAX_THREADS && shared_bytes <= LDS_BYTES, hipErrorInvalidValue)?;
    require(size <= kernel.fields.number("max_flat_workgroup_size"), hipErrorLaunchFailure)?;
    let lds_bytes = kernel.fields.number("group_segment_fixed_size") + shared_bytes;
    rule!(lds_bytes <= LDS_BYTES, "HIP aborts on a launch with {lds_bytes} bytes of LDS");
    Ok(())
}

api! {
    fn hipModuleLoadData(handle: &mut usize, start: *const u8) {
        // SAFETY: the caller's contract.
        let image = unsafe { extent(start) };
        let (metadata, device) = (metadata::read(image).ok_or(hipErrorInvalidImage)?, CURRENT.get());
        let version = image[libc::EI_ABIVERSION] + 2;
        require(version <= if is_rocm_5() { 5 } else { 6 }, hipErrorSharedObjectInitFailed)?;
        let is_known = MACHINE.version >= 60_400_000 || !metadata.target_id.contains("generic");
        require(is_known, hipErrorSharedObjectInitFailed)?;
        require(fits(&metadata.target_id, devices::target_id(device)?), hipErrorNoBinaryForGpu)?;
        let twin = Image {
            format: ImageFormat::Bitcode,
            bytes: &MACHINE.twin,
            uses_host_memory: devices::target_id(device)?.contains("xnack+"),
            substitutes: &[],
        };
        // SAFETY: the twin is the test's own.
        let twin = unsafe { MACHINE.simulator.load(&twin) }.expect("the twin loads");
        let image = (image, image.to_vec());
        let loaded = Loaded { device, image, metadata, twin, globals: Mutex::default() };
        loaded.run_all_of_kind("init");
        *handle = streams::new_handle();
        MODULES.lock().insert(*handle, Arc::new(loaded))
    }

    fn hipModuleUnload(handle: usize) {
        let loaded = module(handle)?;
        loaded.run_all_of_kind("fini");
        loaded.globals.lock().iter().for_each(|&start| _ = memory::withdraw(start, Origin::Global));
        MODULES.lock().remove(&handle)
    }

    fn hipModuleGetFunction(handle: &mut usize, owner: usize, name: *const c_char) {
        // SAFETY: the caller's contract.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        let is_it = |kernel: &Kernel| kernel.fields.text("name") == name;
        let index = module(owner)?.metadata.kernels.iter().position(is_it).ok_or(hipErrorNotFound)?;
        *handle = streams::new_handle();
        FUNCTIONS.lock().insert(*handle, (owner, index))
    }

    fn hipModuleGetGlobal(start: &mut usize, bytes: &mut usize, owner: usize, name: *const c_char) {
        // SAFETY: the caller's contract.
        let (name, loaded) = (unsafe { CStr::from_ptr(name) }.to_string_lossy(), module(owner)?);
        let size = loaded.metadata.variables.get(&*name);
        rule!(size.is_some(), "HIP may abort when asked for `{name}`, which is not exported");
        let global = loaded.twin.global(&name).expect("the twin has the same variables");
        rule!(size == Some(&global.bytes), "the twin's `{name}` has another size");
        (*start, *bytes) = (global.address.0 as usize, global.bytes);
        memory::admit(*start, *bytes, Origin::Global);
        loaded.globals.lock().push(*start)
    }

    fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        teams: &mut c_uint, handle: usize, threads: c_uint, shared_bytes: usize,
    ) {
        require(threads > 0, hipErrorInvalidValue)?;
        let lds_bytes = function(handle)?.1.fields.number("group_segment_fixed_size");
        *teams = (MAX_THREADS / threads).min(LDS_BYTES / (lds_bytes + shared_bytes as u32).max(1))
    }

    fn hipModuleLaunchKernel(
        handle: usize, x: u32, y: u32, z: u32, tx: u32, ty: u32, tz: u32, shared_bytes: u32,
        stream: usize, listed: usize, extra: &[usize; 5],
    ) {
        rule!(listed == 0, "HIP's headers say that only `extra` can pass arguments");
        let ((loaded, kernel), stream) = (function(handle)?, streams::find(stream)?);
        require(loaded.device == stream.device, hipErrorInvalidHandle)?;
        let (name, grid) = (kernel.fields.text("name").to_owned(), [[x, y, z], [tx, ty, tz]]);
        check_grid(&kernel, grid, shared_bytes)?;
        // SAFETY: the caller's contract.
        let words = unsafe { arguments(&kernel, extra) }?;
        if std::env::var_os("HIP_STAND_IN_TRACE").is_some() {
            let stack_bytes = devices::stack_bytes(loaded.device).load(Relaxed);
            eprintln!("HIP stand-in: GPU {} runs {name}, stack {stack_bytes}", loaded.device);
        }
        let module = Arc::downgrade(&loaded);
        stream.push(move || {
            let loaded = module.upgrade();
            rule!(loaded.is_some(), "a module was unloaded before its kernel {name} had run");
            loaded.inspect(|loaded| loaded.run(&name, grid, shared_bytes, &words));
        })
    }
}
