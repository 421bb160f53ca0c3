//! The program and its shared libraries, as each has registered itself.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Once, OnceLock};

use ferry_image::{self as image, Code};
use ferry_plugin_api::Target;
use ferry_plugin_registry::PluginKind;
use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use ferry_process::dynamic_linker::file_of;
use ferry_terms::address::HostRange;
use ferry_terms::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    Kernel,
    Global(HostRange),
    /// See [`ferry_image::SymbolKind::Indirect`].
    Indirect {
        bytes: u64,
    },
    HostSymbol,
}

pub struct Entry {
    pub address: usize,
    pub name: String,
    pub kind: EntryKind,
}

/// What a library's constructor tells of it.
pub struct Registration {
    pub descriptor: usize,
    pub images: Vec<&'static [u8]>,
    pub entries: Vec<Entry>,
    pub unified_memory: bool,
}

pub struct Library {
    /// Never used again, unlike an address.
    pub id: usize,
    pub descriptor: usize,
    pub codes: Vec<Code>,
    /// One for each of `codes`, until the library goes and takes them with it.
    images: Mutex<Option<Vec<&'static [u8]>>>,
    kernels: FxHashMap<usize, String>,
    pub host_symbols: FxHashMap<String, usize>,
    others: Vec<Entry>,
    /// It has `requires unified_shared_memory`.
    unified_memory: bool,
    has_warned: Once,
    /// What its image for the host devices defines.
    exports: OnceLock<FxHashSet<String>>,
}

/// What a device needs of a library's memory, copied so that no lock is held while it loads.
pub struct Snapshot {
    pub code: Code,
    pub image: Vec<u8>,
    /// The pointers through which kernels reach `declare target` variables that stay on the host.
    pub references: Vec<(String, u64)>,
}

impl Library {
    pub fn globals(&self) -> impl Iterator<Item = (HostRange, &str)> {
        self.others.iter().filter_map(|entry| match entry.kind {
            EntryKind::Global(range) => Some((range, &*entry.name)),
            _ => None,
        })
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.kernels.values().map(String::as_str)
    }

    pub fn has_kernel(&self, name: &str) -> bool {
        self.kernel_names().any(|it| it == name)
    }

    /// Each with its size.
    pub fn indirect_entries(&self) -> impl Iterator<Item = (&Entry, u64)> {
        self.others.iter().filter_map(|entry| match entry.kind {
            EntryKind::Indirect { bytes } => Some((entry, bytes)),
            _ => None,
        })
    }

    pub fn is_registered(&self) -> bool {
        self.images.lock().is_some()
    }

    pub fn fits(&self, target: Target) -> bool {
        image::best_for(self.codes.iter(), target).is_some()
    }

    pub fn snapshot(&self, target: Target) -> Result<Snapshot> {
        let index = image::best_for(self.codes.iter(), target).ok_or_else(|| {
            Error::new(format!("{} has no code that runs", self.path()))
                .note(format!("It carries code for {}. The device is {target}.", self.carries()))
                .note(image::advice_for(self.codes.iter(), target))
        })?;
        self.warn_of_damage();
        let images = self.images.lock();
        let images =
            images.as_ref().ok_or_else(|| Error::new("a library was closed while in use"))?;
        let is_reference = |(_, name): &(HostRange, &str)| {
            self.unified_memory && name.ends_with("_decl_tgt_ref_ptr")
        };
        // SAFETY: such a global is a pointer, and the library is still loaded.
        let value = |range: HostRange| unsafe { (range.start as *const u64).read() };
        let references = self.globals().filter(is_reference);
        Ok(Snapshot {
            code: self.codes[index].clone(),
            image: images[index].to_vec(),
            references: references.map(|(range, name)| (name.into(), value(range))).collect(),
        })
    }

    /// Whether its image may define `name`. For the host devices, it then does.
    pub fn may_define(&self, name: &str, target: Target) -> bool {
        let images = self.images.lock();
        let index = image::best_for(self.codes.iter(), target);
        let Some(image) = images.as_ref().zip(index).map(|(all, index)| all[index]) else {
            return false;
        };
        match target {
            Target::Cpu => self
                .exports
                .get_or_init(|| image::exports_of(image).into_iter().collect())
                .contains(name),
            _ => memchr::memmem::find(image, name.as_bytes()).is_some(),
        }
    }

    /// The damaged image may be the one for a GPU, which the program then does without.
    fn warn_of_damage(&self) {
        for (number, code) in self.codes.iter().enumerate() {
            if let Code::Damaged(cause) = code {
                let path = self.path();
                self.has_warned.call_once(|| {
                    log::warn!("image {number} of {path} is damaged, and is not used: {cause}");
                });
            }
        }
    }

    pub fn carries(&self) -> String {
        self.codes.iter().map(Code::to_string).collect::<Vec<_>>().join(", ")
    }

    pub fn path(&self) -> String {
        file_of(self.descriptor).map_or_else(|| "a library".into(), |it| it.display().to_string())
    }
}

#[derive(Default)]
pub struct Registry {
    libraries: RwLock<Vec<Arc<Library>>>,
    next_id: AtomicUsize,
    generation: AtomicU64,
    unified_memory: AtomicBool,
}

impl Registry {
    /// # Safety
    /// The images and what the entries point to stay in memory until [`Registry::remove`].
    pub(crate) unsafe fn add(&self, registration: Registration) {
        let Registration { descriptor, images, entries, unified_memory } = registration;
        let (kernels, mut others): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.kind == EntryKind::Kernel);
        let host_symbols = others.extract_if(.., |entry| entry.kind == EntryKind::HostSymbol);
        let host_symbols = host_symbols.map(|entry| (entry.name, entry.address)).collect();
        let library = Library {
            id: self.next_id.fetch_add(1, Ordering::Relaxed),
            descriptor,
            codes: images.iter().map(|image| Code::identify(image)).collect(),
            images: Mutex::new(Some(images)),
            kernels: kernels.into_iter().map(|entry| (entry.address, entry.name)).collect(),
            host_symbols,
            others,
            unified_memory,
            has_warned: Once::new(),
            exports: OnceLock::new(),
        };
        let is_wanted = |&kind: &PluginKind| library.codes.iter().any(|code| kind.may_run(code));
        PluginKind::ALL.into_iter().filter(is_wanted).for_each(PluginKind::anticipate);
        self.change(|libraries| libraries.push(Arc::new(library)));
        self.generation.fetch_add(1, Ordering::Release);
    }

    pub(crate) fn remove(&self, descriptor: usize) -> Option<Arc<Library>> {
        let is_it = |library: &mut Arc<Library>| library.descriptor == descriptor;
        let library = self.change(|libraries| libraries.extract_if(.., is_it).next())?;
        *library.images.lock() = None;
        Some(library)
    }

    /// Changes when there is a library that a device has not seen.
    #[inline]
    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    pub fn libraries(&self) -> Vec<Arc<Library>> {
        self.libraries.read().clone()
    }

    /// The kernel of an inline function may be in several libraries. Any of them serves.
    pub fn find_kernel(&self, host_address: usize) -> Option<(Arc<Library>, String)> {
        let find = |library: &Arc<Library>| {
            library.kernels.get(&host_address).map(|name| (library.clone(), name.clone()))
        };
        self.libraries.read().iter().find_map(find)
    }

    pub fn host_symbol(&self, name: &str) -> Option<usize> {
        self.libraries.read().iter().find_map(|library| library.host_symbols.get(name).copied())
    }

    fn change<T>(&self, change: impl FnOnce(&mut Vec<Arc<Library>>) -> T) -> T {
        let mut libraries = self.libraries.write();
        let result = change(&mut libraries);
        self.unified_memory.store(libraries.iter().any(|it| it.unified_memory), Ordering::Relaxed);
        result
    }

    /// For as long as any library does.
    #[inline]
    pub fn requires_unified_memory(&self) -> bool {
        self.unified_memory.load(Ordering::Relaxed)
    }
}
