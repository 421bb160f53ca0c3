//! Loads an image as a shared object of its own, from memory.

use std::collections::HashMap;
use std::ffi::c_void;
use std::fmt::Display;

use ferry_plugin_api::{
    DeviceAddress, Error, ErrorKind, Global, Image, ImageFormat, Kernel, Module, Result,
};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use object::read::elf::ElfFile64;
use object::{NativeEndian, Object, ObjectSymbol};

use crate::constructors::{self, Constructors};
use crate::memory_file::MemoryFile;
use crate::rebind::substitute_imports;

pub struct HostModule {
    library: Library,
    /// What the image itself defines. `dlsym` alone would also find a host variable of the same
    /// name in a library that the image links.
    symbol_sizes: HashMap<Box<[u8]>, usize>,
    constructors: Constructors,
    /// What the loader added to the image's addresses.
    base: usize,
    _file: MemoryFile,
}

impl HostModule {
    /// # Safety
    /// The image's code is trusted.
    pub unsafe fn load(image: &Image<'_>) -> Result<Self> {
        if image.format != ImageFormat::Elf {
            return Err(bad_image("the host device runs only shared objects"));
        }
        let elf = ElfFile64::<NativeEndian>::parse(image.bytes).map_err(bad_image)?;
        let symbol_sizes = elf
            .dynamic_symbols()
            .filter(|symbol| !symbol.is_undefined())
            .map(|symbol| Ok((symbol.name_bytes()?.into(), symbol.size() as usize)))
            .collect::<object::Result<_>>()
            .map_err(bad_image)?;
        let mut bytes = substitute_imports(&elf, image.substitutes).map_err(bad_image)?;
        let constructors = constructors::hide(&elf, &mut bytes).map_err(bad_image)?;
        let file = MemoryFile::new(&bytes).map_err(|cause| {
            Error::new(ErrorKind::Driver, format!("cannot hold the image in memory: {cause}"))
        })?;
        // SAFETY: the caller trusts the image, and what it links.
        let library = unsafe { Library::open(Some(file.path()), RTLD_NOW | RTLD_LOCAL) }
            .map_err(|error| bad_image(std::error::Error::source(&error).unwrap_or(&error)))?;
        let handle = library.into_raw();
        // SAFETY: glibc's handle is its `link_map`, which starts with that number.
        let (library, base) = unsafe { (Library::from_raw(handle), handle.cast::<usize>().read()) };
        Ok(Self { library, symbol_sizes, constructors, base, _file: file })
    }

    fn symbol(&self, name: &str) -> Result<Global> {
        let missing = || Error::new(ErrorKind::MissingSymbol, format!("the image has no `{name}`"));
        let &bytes = self.symbol_sizes.get(name.as_bytes()).ok_or_else(missing)?;
        // SAFETY: only the address is taken.
        let symbol = unsafe { self.library.get::<*mut c_void>(name) }.map_err(|_| missing())?;
        Ok(Global { address: DeviceAddress(symbol.into_raw() as u64), bytes })
    }
}

impl Module for HostModule {
    fn kernel(&self, name: &str) -> Result<Kernel> {
        Ok(Kernel {
            handle: self.symbol(name)?.address.0 as usize,
            max_threads: 1,
            buffers_output: false,
            registers: None,
            resources: None,
        })
    }

    fn global(&self, name: &str) -> Result<Global> {
        self.symbol(name)
    }

    fn construct(&self) -> Result<()> {
        // SAFETY: they are this library's, and `load`'s caller trusts them.
        unsafe { self.constructors.run(self.base) };
        Ok(())
    }
}

fn bad_image(cause: impl Display) -> Error {
    Error::new(ErrorKind::BadImage, cause.to_string())
}
