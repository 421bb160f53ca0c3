//! What the runtime knows that may explain a kernel's fault.

use crate::device::Device;
use ferry_engine::{Grid, Kernel};
use ferry_mapping::{Argument, BlockView, Clauses, Lifetime, Lookup};
use ferry_plugin_registry::PluginKind;
use ferry_terms::address::{HostRange, size};
use ferry_terms::error::Error;
use ferry_terms::source::{self, Text};

/// An address that is further than this from any storage has nothing to do with it.
const REACH: usize = 1 << 30;

/// Device memory that is in use, or lately was.
struct Storage {
    range: HostRange,
    what: String,
}

/// Names the construct that failed, as well as the program's debug information allows.
#[cold]
pub fn place(error: Error, construct: Text, kernel: Option<&str>) -> Error {
    if let Some(line) = construct.line() {
        return error.at(line);
    }
    let error = error.note(source::NAMES_NEED_DEBUG_INFORMATION);
    match kernel {
        Some(name) => error.at(source::describe_kernel(name)),
        None => error,
    }
}

#[cold]
pub fn explain(
    error: Error,
    device: &Device,
    kernel: &Kernel,
    grid: &Grid,
    clauses: &Clauses,
) -> Error {
    if !error.is_device_fault() {
        return error;
    }
    let address = error.fault_address().map(|address| address.0 as usize);
    let (arguments, advice): (Vec<_>, Vec<_>) = (clauses.arguments.iter().enumerate())
        .map(|(index, &argument)| describe(device, clauses, index, argument))
        .unzip();
    let advice: Vec<_> = advice.into_iter().flatten().collect();
    let overrun = (advice.is_empty() && device.program.settings().record.is_none()).then(|| {
        "To find the line, save the region with `ferry run --record DIR`, and replay it on the \
         simulator: see docs/replay.md."
            .to_owned()
    });
    error
        .renamed("the kernel failed")
        .note(format!("kernel {} with {grid} in {} mode", kernel.name, kernel.mode()))
        .notes(arguments)
        .notes(address.and_then(|address| locate(device, address)))
        .notes(
            device
                .needs_help_to_unify()
                .then(|| out_of_reach(device, address))
                .into_iter()
                .flatten(),
        )
        .notes(advice)
        .notes(overrun.filter(|_| address.is_none() && device.kind != PluginKind::Sim))
}

fn out_of_reach(device: &Device, address: Option<usize>) -> Vec<String> {
    let place = match address {
        Some(address) => {
            ferry_unified::describe(address).map(|it| format!("{address:#x} is {it}."))
        }
        None => {
            Some("It may have followed a pointer to memory from mmap or another allocator.".into())
        }
    };
    place.map_or_else(Vec::new, |place| {
        [place].into_iter().chain(device.unified_memory_advice()).collect()
    })
}

/// A line for the list of arguments, and what may be wrong with this one.
fn describe(
    device: &Device,
    clauses: &Clauses,
    index: usize,
    argument: Argument,
) -> (String, Option<String>) {
    let name = |name: Text| name.expression().unwrap_or_else(|| format!("argument {}", index + 1));
    match argument {
        Argument::Literal(value, text) => {
            let storage = nearest(device, value as usize).filter(|(distance, _)| *distance == 0);
            let target = storage.map(|(_, it)| format!(", in {}", it.what)).unwrap_or_default();
            // Its type is not known, but a small value is most likely a count.
            match u32::try_from(value) {
                Ok(small) => (format!("  {} = {small}", name(text)), None),
                Err(_) => (format!("  {} = {value:#x}{target}", name(text)), None),
            }
        }
        Argument::Private(index) => {
            let private = &clauses.privates[index];
            (format!("  {}: a private copy of {}", name(private.name), private.range), None)
        }
        Argument::Mapped(index) => {
            let lookup @ Lookup { base, .. } = clauses.lookups[index];
            let (name, block) = (name(lookup.name), device.table.lock().view_of(lookup));
            match block {
                Some(block) => {
                    let (host, copy) = (block.range, block.on_device());
                    let origin = block.origin.describe();
                    (format!("  {name}: {host} mapped to {:#x}  {origin}", copy.start), None)
                }
                None if base == 0 => (format!("  {name} is null"), None),
                None if clauses.unified_memory => (format!("  {name} = {base:#x}"), None),
                None => (format!("  {name}: not mapped"), Some(unmapped(device, &name, base))),
            }
        }
    }
}

/// The commonest cause of a fault is a pointer to data that was never mapped.
fn unmapped(device: &Device, name: &str, address: usize) -> String {
    let holds = |block: &BlockView| block.range.contains(HostRange::of_pointer(address));
    let cure = match device.table.lock().lately_unmapped().find(holds) {
        Some(block) => format!("Its data has been unmapped since: {}", block.origin.describe()),
        None => "If it is the host's, map what it points to, as in map(p[0:n]).".into(),
    };
    format!(
        "{name} ({address:#x}) leads to no mapped data, so the kernel got it unchanged.\n  {cure}"
    )
}

fn locate(device: &Device, address: usize) -> Option<String> {
    let on_host = HostRange::at(address);
    let original = device.table.lock().view_of(Lookup::new(address, on_host, Text::default()));
    if let Some(block) = original {
        return Some(format!(
            "{address:#x} is the host's address of {}.\n  A pointer to it was copied to the device \
             without being attached: map it through that pointer, as in map(s, s.p[0:n]).",
            label(&block)
        ));
    }
    let (_, Storage { range, what }) = nearest(device, address)?;
    relate(address, range, &what)
}

/// Where an address lies, from storage that is near enough to matter.
pub fn relate(address: usize, range: HostRange, what: &str) -> Option<String> {
    let relation = match address {
        _ if range.start.saturating_sub(address).max(address.saturating_sub(range.end)) > REACH => {
            return None;
        }
        _ if address < range.start => format!("{} before the start", size(range.start - address)),
        _ if address >= range.end => format!("{} past the end", size(address - range.end)),
        _ => format!("at byte {}", address - range.start),
    };
    Some(format!("{address:#x} is {relation} of {what}."))
}

fn label(block: &BlockView) -> String {
    let origin = block.origin.describe();
    let origin = if origin.is_empty() { "mapped data".into() } else { origin };
    format!("{origin} ({})", size(block.range.len()))
}

/// With its distance. Of those that are equally near, one that is in use wins, and then the newest.
fn nearest(device: &Device, address: usize) -> Option<(usize, Storage)> {
    let distance = |range: HostRange| {
        range.start.saturating_sub(address).max(address.saturating_add(1).saturating_sub(range.end))
    };
    let closest = |blocks: &mut dyn Iterator<Item = BlockView>, state: &str| {
        let blocks = blocks.filter(|block| block.lifetime != Lifetime::Missing);
        let block = blocks.min_by_key(|block| distance(block.on_device()))?;
        Some(Storage { range: block.on_device(), what: format!("{}{state}", label(&block)) })
    };
    let allocated = device.allocated_ranges().into_iter().min_by_key(|&range| distance(range));
    let allocated = allocated.map(|range| Storage {
        range,
        what: format!("{} from omp_target_alloc", size(range.len())),
    });
    let table = device.table.lock();
    let present = closest(&mut table.present(), "");
    let unmapped = closest(&mut table.lately_unmapped(), ", which has been unmapped");
    let candidates = [present, allocated, unmapped].into_iter().flatten();
    candidates.map(|storage| (distance(storage.range), storage)).min_by_key(|it| it.0)
}
