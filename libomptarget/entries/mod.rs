//! From a host address to a kernel or a global, for each device and each loaded library.
//!
//! Registering a library only records it. A device loads the libraries that have globals before
//! its next use, since any construct may name one, and the others at their first launch. A
//! program's only image is surely needed, so it is loaded at once, and not inside a timed loop.

mod identity;
mod library;
mod load;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

pub use library::{Entry, EntryKind, Library, REGISTRY};

use self::load::Loaded;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::exec::Kernel;
use crate::once::SlowOnce;

pub struct ReadyKernel {
    pub kernel: Kernel,
    owner: Arc<Loaded>,
}

type Loading = Arc<SlowOnce<Result<Arc<Loaded>>>>;

#[derive(Default)]
pub struct Entries {
    /// The state of the registry whose globals are in the mapping table.
    generation: AtomicU64,
    libraries: Mutex<FxHashMap<usize, Loading>>,
    kernels: RwLock<FxHashMap<usize, Arc<ReadyKernel>>>,
    heap: SlowOnce<Result<load::Heap>>,
}

impl Device {
    /// Makes the globals of every registered library present.
    #[inline]
    pub fn catch_up(&self) {
        let generation = REGISTRY.generation();
        if self.entries.generation.load(Ordering::Acquire) != generation {
            let libraries = REGISTRY.libraries();
            libraries.iter().for_each(|library| self.add_globals(library));
            if let [only] = &libraries[..] {
                // A failure is kept for the launch that needs the image.
                let _ = self.load(only);
                self.unload_if_gone(only);
            }
            self.entries.generation.store(generation, Ordering::Release);
        }
    }

    fn add_globals(&self, library: &Library) {
        if library.globals().next().is_none() {
            return;
        }
        let loaded = self.load(library);
        for (range, name) in library.globals() {
            let address = loaded.clone().and_then(|loaded| loaded.global(name, range, library));
            self.add_global(library.id, range, address);
        }
        self.unload_if_gone(library);
    }

    fn load(&self, library: &Library) -> Result<Arc<Loaded>> {
        let loading = self.entries.libraries.lock().entry(library.id).or_default().clone();
        loading.get_or_init(|| Loaded::new(self, library).map(Arc::new)).clone()
    }

    #[inline]
    pub fn kernel(&self, host_address: usize) -> Result<Arc<ReadyKernel>> {
        let known = self.entries.kernels.read().get(&host_address).cloned();
        known.map_or_else(|| self.prepare_kernel(host_address), Ok)
    }

    #[cold]
    fn prepare_kernel(&self, host_address: usize) -> Result<Arc<ReadyKernel>> {
        let (library, name) = REGISTRY.find_kernel(host_address).ok_or_else(|| {
            Error::new("the target region has no code").note(
                "Its object file was linked without offloading. Link with `ferry cc`, or with the \
                 same -fopenmp-targets or --offload-arch as it was compiled with.",
            )
        })?;
        let owner = self.load(&library)?;
        let kernel = Arc::new(ReadyKernel { kernel: owner.kernel(self, name, &library)?, owner });
        self.entries.kernels.write().insert(host_address, kernel.clone());
        Ok(kernel)
    }

    /// Another thread may have closed the library while this one was loading it.
    fn unload_if_gone(&self, library: &Library) {
        if !library.is_registered() {
            self.unload(library);
        }
    }

    /// Runs the image's destructors, and leaves its kernels and globals usable.
    pub fn destruct(&self, library: &Library) {
        let loading = self.entries.libraries.lock().get(&library.id).cloned();
        if let Some(Ok(loaded)) = loading.as_deref().and_then(SlowOnce::get) {
            loaded.destruct();
        }
    }

    /// The image's destructors run when its last running kernel ends.
    pub fn unload(&self, library: &Library) {
        let Some(_loading) = self.entries.libraries.lock().remove(&library.id) else { return };
        library.globals().for_each(|(range, _)| self.remove_global(library.id, range));
        self.entries.kernels.write().retain(|_, kernel| kernel.owner.library != library.id);
    }
}
