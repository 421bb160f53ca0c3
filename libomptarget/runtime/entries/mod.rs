//! From a host address to a kernel or a global, for each device and each loaded library.
//!
//! Registering a library only records it. A device loads the libraries that have globals before
//! its next use, since any construct may name one, and the others at their first launch. A
//! program's only image is surely needed, so it is loaded at once, and not inside a timed loop.

mod calls;
mod heap;
mod lenders;
mod load;

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use ferry_contract::ahead::Reach;
use ferry_contract::llvm::Convention;
use ferry_engine::Kernel;
use ferry_process::once::SlowOnce;
use ferry_terms::error::{Error, Result};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use self::lenders::{Lender, Lenders};
use self::load::Loaded;
use crate::device::Device;
use crate::library::Library;

pub struct ReadyKernel {
    pub kernel: Kernel,
    /// `None` for one that has to be waited for.
    pub reach: Option<Reach>,
    /// Its region's line, from when a thread first ran ahead of it.
    pub line: OnceLock<Option<String>>,
    /// Keeps the image loaded.
    owner: Option<Arc<Loaded>>,
}

impl ReadyKernel {
    /// `run` launches it and waits for it. Its calls of the host are served meanwhile.
    #[inline]
    pub fn attend(&self, run: impl FnOnce() -> Result<()>) -> Result<()> {
        match &self.owner {
            Some(owner) if self.reach.is_none() => owner.attend(run),
            _ => run(),
        }
    }

    #[cfg(all(test, loom))]
    pub fn without_image(kernel: Kernel, reach: Option<Reach>) -> Arc<Self> {
        Arc::new(Self { kernel, reach, line: OnceLock::new(), owner: None })
    }
}

type Loading = Arc<SlowOnce<Result<Arc<Loaded>>>>;

/// One device's.
#[derive(Default)]
pub struct Entries {
    /// The state of the registry whose globals are in the mapping table.
    generation: AtomicU64,
    libraries: Mutex<FxHashMap<usize, Loading>>,
    kernels: RwLock<FxHashMap<usize, Arc<ReadyKernel>>>,
    common: Arc<load::Common>,
}

impl Entries {
    /// Makes the globals of every registered library present.
    #[inline]
    pub fn add_new_libraries(&self, device: &Device) {
        let generation = device.program.libraries.generation();
        if self.generation.load(Ordering::Acquire) != generation {
            let libraries = device.program.libraries.libraries();
            libraries.iter().for_each(|library| self.add_globals(device, library));
            if let [only] = &libraries[..] {
                // A failure is kept for the launch that needs the image.
                let _ = self.load(device, only);
                self.unload_if_gone(device, only);
            }
            self.generation.store(generation, Ordering::Release);
        }
    }

    fn add_globals(&self, device: &Device, library: &Library) {
        if library.globals().next().is_none() {
            return;
        }
        let loaded = self.load(device, library);
        // Files may give one common block different sizes, and the first to be added counts.
        let mut globals = Vec::from_iter(library.globals());
        globals.sort_unstable_by_key(|(range, _)| (range.start, Reverse(range.len())));
        for (range, name) in globals {
            let address =
                loaded.clone().and_then(|loaded| loaded.global(device, name, range, library));
            // SAFETY: `unload` removes it before either side goes.
            unsafe { device.add_global(library.id, range, address) };
        }
        self.unload_if_gone(device, library);
    }

    fn load(&self, device: &Device, library: &Library) -> Result<Arc<Loaded>> {
        let loading = self.libraries.lock().entry(library.id).or_default().clone();
        let lender = |library: &Library| Ok(self.load(device, library)? as Arc<dyn Lender>);
        let lenders = || Lenders::new(device, library, &lender);
        let load = || Loaded::new(device, library, &self.common, lenders()).map(Arc::new);
        let loaded = loading.get_or_init(load).clone()?;
        loaded.construct(device, library).map(|()| loaded)
    }

    #[inline]
    pub fn kernel(
        &self,
        device: &Device,
        host_address: usize,
        convention: &'static Convention,
    ) -> Result<Arc<ReadyKernel>> {
        let known = self.kernels.read().get(&host_address).cloned();
        known.map_or_else(|| self.prepare_kernel(device, host_address, convention), Ok)
    }

    #[cold]
    fn prepare_kernel(
        &self,
        device: &Device,
        host_address: usize,
        convention: &'static Convention,
    ) -> Result<Arc<ReadyKernel>> {
        let (library, name) =
            device.program.libraries.find_kernel(host_address).ok_or_else(|| {
                Error::new("the target region has no code").note(
                "Its object file was linked without offloading. Link with `ferry cc`, or with the \
                 same -fopenmp-targets or --offload-arch as it was compiled with.",
            )
            })?;
        let owner = self.load(device, &library)?;
        let (reach, kernel) =
            (owner.reach(&name), owner.kernel(device, name, convention, &library)?);
        // It may be about to wait for one of the others.
        if reach.is_none() && !device.is_the_host() {
            owner.ask_for_every_kernel(&library);
        }
        let ready =
            Arc::new(ReadyKernel { kernel, reach, line: OnceLock::new(), owner: Some(owner) });
        self.kernels.write().insert(host_address, ready.clone());
        Ok(ready)
    }

    /// Another thread may have closed the library while this one was loading it.
    fn unload_if_gone(&self, device: &Device, library: &Library) {
        if !library.is_registered() {
            self.unload(device, library);
        }
    }

    /// Runs the image's destructors, and leaves its kernels and globals usable.
    pub fn destruct(&self, library: &Library) {
        let loading = self.libraries.lock().get(&library.id).cloned();
        if let Some(Ok(loaded)) = loading.as_deref().and_then(SlowOnce::get) {
            loaded.destruct();
        }
    }

    /// The image's destructors run when its last running kernel ends.
    pub fn unload(&self, device: &Device, library: &Library) {
        let Some(_loading) = self.libraries.lock().remove(&library.id) else { return };
        library.globals().for_each(|(range, _)| device.remove_global(library.id, range));
        let is_its =
            |it: &ReadyKernel| it.owner.as_ref().is_some_and(|it| it.library == library.id);
        self.kernels.write().retain(|_, kernel| !is_its(kernel));
    }
}
