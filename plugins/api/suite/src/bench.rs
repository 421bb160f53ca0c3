//! The device under test, with checked ways to use it.

use anyhow::Result;
use ferry_image::Code;
use ferry_plugin_api::{
    Device, DeviceAddress, DeviceOptions, Image, ImageFormat, Kernel, Launch, MemoryKind, Module,
    Place, Plugin, Queue,
};

pub struct Bench {
    pub device: Box<dyn Device>,
    pub plugin: Box<dyn Plugin>,
    pub image: Vec<u8>,
}

impl Bench {
    pub fn new(plugin: Box<dyn Plugin>, image: Vec<u8>) -> Result<Self> {
        let code = Code::identify(&image);
        let index = plugin.devices().iter().position(|info| code.runs_on(info.target));
        let mut options = DeviceOptions::default();
        options.jit.library_folder =
            concat!(env!("CARGO_MANIFEST_DIR"), "/../../../build/stage/lib").into();
        let device = plugin.open(index.unwrap_or(0), &options)?;
        Ok(Self { device, plugin, image })
    }

    pub fn load(&self) -> Result<Box<dyn Module>> {
        let module = self.load_bytes(&self.image)?;
        module.construct()?;
        Ok(module)
    }

    pub fn load_bytes(&self, bytes: &[u8]) -> ferry_plugin_api::Result<Box<dyn Module>> {
        let format = match self.image.first() {
            Some(0x7f) => ImageFormat::Elf,
            Some(b'B') => ImageFormat::Bitcode,
            _ => ImageFormat::Ptx,
        };
        let image = Image { format, bytes, uses_host_memory: false, substitutes: &[] };
        // SAFETY: the image is the suite's own.
        unsafe { self.device.load(&image) }
    }

    pub fn buffer(&self, kind: MemoryKind, bytes: usize) -> Result<Buffer<'_>> {
        let address = self.device.allocate(kind, bytes)?;
        Ok(Buffer { device: &*self.device, kind, address })
    }

    pub fn buffer_of<T: Copy>(&self, values: &[T]) -> Result<Buffer<'_>> {
        let buffer = self.buffer(MemoryKind::Device, size_of_val(values))?;
        let mut queue = self.device.create_queue()?;
        let source = Place::Host(values.as_ptr().cast_mut().cast());
        // SAFETY: both ranges have that size, and outlive the wait.
        unsafe { queue.copy(Place::Device(buffer.address), source, size_of_val(values)) }?;
        queue.wait()?;
        Ok(buffer)
    }

    /// # Safety
    /// `count` values lie at `address`, and any bits are a valid `T`.
    pub unsafe fn read<T: Copy + Default>(
        &self,
        address: DeviceAddress,
        count: usize,
    ) -> Result<Vec<T>> {
        let mut values = vec![T::default(); count];
        let mut queue = self.device.create_queue()?;
        let target = Place::Host(values.as_mut_ptr().cast());
        // SAFETY: the caller vouches for the source, and `values` outlives the wait.
        unsafe { queue.copy(target, Place::Device(address), size_of_val(&*values)) }?;
        queue.wait()?;
        Ok(values)
    }
}

pub struct Buffer<'a> {
    device: &'a dyn Device,
    kind: MemoryKind,
    pub address: DeviceAddress,
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        // SAFETY: each case waits before it lets go of a buffer.
        unsafe { self.device.free(self.kind, self.address) }.expect("a buffer can be freed");
    }
}

/// # Safety
/// The kernel takes these arguments.
pub unsafe fn launch_alone(
    queue: &mut dyn Queue,
    kernel: &Kernel,
    arguments: &[u64],
) -> Result<()> {
    let launch = Launch { kernel, teams: [1; 3], threads: [1; 3], shared_bytes: 0, arguments };
    // SAFETY: one thread is within any limit, and the caller vouches for the rest.
    Ok(unsafe { queue.launch(&launch) }?)
}
