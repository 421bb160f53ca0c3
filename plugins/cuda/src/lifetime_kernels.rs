//! Runs the constructors and destructors of an image's globals.
//!
//! NVIDIA's linker has no `.init_array`. So LLVM leaves each function's address in a symbol named
//! `__init_array_object_NAME_HASH_PRIORITY`, and adds a kernel that calls whatever lies between
//! `__init_array_start` and `__init_array_end`. The host has to build that array.

use ferry_plugin_api::{DeviceAddress, Error, ErrorKind, Launch, Module, Place, Queue, Result};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSymbol};

use crate::code::Code;
use crate::driver::{call, query};
use crate::fence::Fences;
use crate::queue::CudaQueue;

const POINTER_BYTES: usize = 8;

#[derive(Clone, Copy)]
pub struct Phase {
    kernel: &'static str,
    object_prefix: &'static str,
    bounds: [&'static str; 2],
}

impl Phase {
    pub const CONSTRUCT: Self = Self {
        kernel: "nvptx$device$init",
        object_prefix: "__init_array_object_",
        bounds: ["__init_array_start", "__init_array_end"],
    };
    pub const DESTRUCT: Self = Self {
        kernel: "nvptx$device$fini",
        object_prefix: "__fini_array_object_",
        bounds: ["__fini_array_start", "__fini_array_end"],
    };

    /// Lowest priority first. The destructors' kernel walks its array backwards.
    fn objects(self, symbols: &[String]) -> Vec<&str> {
        let priority = |name: &&str| name.rsplit('_').next().and_then(|n| n.parse::<u32>().ok());
        let names = symbols.iter().map(String::as_str);
        let mut objects: Vec<_> = names.filter(|n| n.starts_with(self.object_prefix)).collect();
        objects.sort_by_key(priority);
        objects
    }
}

fn lifetime_symbols<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let prefixes = [Phase::CONSTRUCT.object_prefix, Phase::DESTRUCT.object_prefix];
    names.filter(|name| prefixes.iter().any(|p| name.starts_with(p))).map(String::from).collect()
}

pub fn symbols_of_cubin(cubin: &[u8]) -> Result<Vec<String>> {
    let elf = ElfFile64::<LittleEndian>::parse(cubin)
        .map_err(|cause| Error::new(ErrorKind::BadImage, cause.to_string()))?;
    Ok(lifetime_symbols(elf.symbols().filter_map(|symbol| symbol.name().ok())))
}

pub fn symbols_of_ptx(ptx: &[u8]) -> Vec<String> {
    let ptx = String::from_utf8_lossy(ptx);
    let definitions = ptx.lines().filter_map(|line| line.split_once(" = "));
    lifetime_symbols(definitions.filter_map(|(declaration, _)| declaration.rsplit(' ').next()))
}

pub fn run(module: &Code, phase: Phase, symbols: &[String]) -> Result<()> {
    let objects = phase.objects(symbols);
    if objects.is_empty() {
        return Ok(());
    }
    let kernel = module.kernel(phase.kernel)?;
    let bytes = objects.len() * POINTER_BYTES;
    let fences = Fences::new(module.context.clone());
    let mut queue = CudaQueue::new(module.context.clone(), fences, None)?;
    // SAFETY: the context is current.
    let array = module.context.with(|driver| unsafe { query!(driver, cuMemAlloc_v2(bytes)) })?;
    let mut bounds = [array, array + bytes as u64];

    // SAFETY: each global holds one pointer, `array` has room for all, and `bounds` outlives the
    // wait. The kernel takes no arguments.
    let queued = (|| unsafe {
        for (index, name) in objects.iter().enumerate() {
            let slot = Place::Device(DeviceAddress(array) + index * POINTER_BYTES);
            queue.copy(slot, Place::Device(module.global(name)?.address), POINTER_BYTES)?;
        }
        for (name, bound) in phase.bounds.iter().zip(&mut bounds) {
            let global = Place::Device(module.global(name)?.address);
            queue.copy(global, Place::Host((&raw mut *bound).cast()), POINTER_BYTES)?;
        }
        let one = [1; 3];
        queue.launch(&Launch {
            kernel: &kernel,
            teams: one,
            threads: one,
            shared_bytes: 0,
            arguments: &[],
        })
    })();
    let finished = queued.and(queue.wait());
    // SAFETY: the queue is idle.
    finished.and(module.context.with(|driver| unsafe { call!(driver, cuMemFree_v2(array)) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_of_ptx_are_ordered_by_priority_as_a_number() {
        let ptx = b".visible .const .align 8 .u64 __init_array_object_a_1f_65535 = a;\n\
                    .visible .const .align 8 .u64 __fini_array_object_c_1f_65535 = c;\n\
                    .visible .const .align 8 .u64 __init_array_object_b_1f_700 = b;\n\
                    .global .align 4 .u32 counter = 7;\n";
        assert_eq!(
            Phase::CONSTRUCT.objects(&symbols_of_ptx(ptx)),
            ["__init_array_object_b_1f_700", "__init_array_object_a_1f_65535"]
        );
    }
}
