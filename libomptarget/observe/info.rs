//! A line for each event. `LIBOMPTARGET_INFO` picks them by bits, and `LIBOMPTARGET_DEBUG` by module.
//!
//! People grep these lines, so they begin as LLVM's do, and name their fields alike.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ferry_plugin_api::KernelResources;

use crate::event::{Event, Operation, Scope, ScopeKind, Side, Subject, Submission};
use ferry_mapping::{
    Argument, BlockView, Change, Clauses, Direction, Lifetime, MapItem, Modifiers, SharedTable,
};
use ferry_process::report::print;
use ferry_terms::source::Text;

const ARGUMENTS: u32 = 0x01;
const ALREADY_MAPPED: u32 = 0x02;
const TABLE_ON_FAILURE: u32 = 0x04;
const TABLE_CHANGES: u32 = 0x08;
const LAUNCHES: u32 = 0x10;
const TRANSFERS: u32 = 0x20;
const NO_COUNTERPART: u32 = 0x40;

#[derive(Default)]
pub struct Lines {
    bits: AtomicU32,
}

impl Lines {
    /// Says whether any event will have a line.
    pub fn choose(&self, bits: u32) -> bool {
        self.bits.store(bits, Relaxed);
        let is_logged = |module: &&str| log::log_enabled!(target: module, log::Level::Debug);
        bits & !TABLE_ON_FAILURE != 0
            || ["abi", "runtime", "entries", "mapping", "exec"].iter().any(is_logged)
    }

    pub fn wants_table_on_failure(&self) -> bool {
        self.bits.load(Relaxed) & TABLE_ON_FAILURE != 0
    }

    pub fn hear(&self, scope: &Scope<'_>, event: &Event<'_>) {
        say_lines(self.bits.load(Relaxed), scope, event);
    }
}

fn say_lines(bits: u32, scope: &Scope<'_>, event: &Event<'_>) {
    let device = scope.device.number();
    let say = |bit: u32, module: &str, lines: &dyn Fn() -> Vec<String>| {
        if bits & bit != 0 {
            print(with_prefix(device, lines()));
        } else {
            log::debug!(target: module, "device {device}: {}", lines().join("\n  "));
        }
    };
    match *event {
        Event::Began(Some(clauses)) => say(ARGUMENTS, "abi", &|| arguments(scope, clauses)),
        Event::DeviceStarted => {
            log::debug!(target: "runtime", "started device {device}, {}", scope.device.info().name);
        }
        Event::ImageLoaded { path, image, .. } => {
            log::debug!(target: "entries", "device {device}: loaded {} bytes of {path}", image.len());
        }
        Event::Table(change) => {
            if let Some(bit) = bit_for(scope, change) {
                say(bit, "mapping", &|| vec![describe_change(change)]);
            }
        }
        Event::Starting(Operation::Launch(launch @ Submission { name, grid, mode, .. })) => {
            say(LAUNCHES, "exec", &|| {
                vec![format!("Launching kernel {name} with {grid} in {mode} mode")]
            });
            if let Some(resources) = launch.handle.resources
                && bits & LAUNCHES != 0
            {
                print(format_args!("AMDGPU device {device} info: {}", usage(launch, resources)));
            }
        }
        Event::Starting(copy) => {
            say(TRANSFERS, "exec", &|| describe_copy(copy).into_iter().collect())
        }
        _ => {}
    }
}

fn with_prefix(device: usize, lines: Vec<String>) -> String {
    let prefixed =
        lines.iter().map(|line| format!("omptarget device {device} info: {}", line.trim_end()));
    prefixed.collect::<Vec<_>>().join("\n")
}

fn name(text: Text) -> String {
    text.expression().unwrap_or_else(|| "unknown".into())
}

fn arguments(scope: &Scope<'_>, clauses: &Clauses) -> Vec<String> {
    let mapped = |item: &MapItem| {
        let implicit = if item.has(Modifiers::IMPLICIT) { "(implicit)" } else { "" };
        format!("{}({})[{}] {implicit}", item.kind(), name(item.name), item.range.len())
    };
    let items = clauses.items.iter().chain(clauses.strided.iter().map(|strided| &strided.item));
    let mut lines: Vec<_> = items.map(mapped).collect();
    let pointers = clauses.lookups.iter().filter(|lookup| lookup.range.is_empty());
    lines.extend(pointers.map(|lookup| format!("use_address({})[0]", name(lookup.name))));
    lines.extend(clauses.privates.iter().map(|private| {
        let kind = if private.initialised { "firstprivate" } else { "private" };
        format!("{kind}({})[{}]", name(private.name), private.range.len())
    }));
    lines.extend(clauses.arguments.iter().filter_map(|argument| match *argument {
        Argument::Literal(value, text) => {
            Some(format!("firstprivate({}) = {value:#x}", name(text)))
        }
        _ => None,
    }));
    let action = match scope.kind {
        ScopeKind::Kernel(_) => "Entering OpenMP kernel",
        ScopeKind::Enter => "Entering OpenMP data region",
        ScopeKind::Exit => "Exiting OpenMP data region",
        _ => "Updating OpenMP data",
    };
    lines.insert(0, format!("{action} at {} with {} arguments:", scope.place, lines.len()));
    lines
}

fn bit_for(scope: &Scope<'_>, change: &Change) -> Option<u32> {
    match change {
        Change::Created(_) | Change::Removed(_) => Some(TABLE_CHANGES),
        Change::Entered(..) | Change::Left(..) => Some(ALREADY_MAPPED),
        // Any other has been told of as an item.
        Change::Found(lookup, _) => {
            (lookup.range.is_empty() && !scope.is_routine()).then_some(ALREADY_MAPPED)
        }
        Change::Absent(range, _) => {
            (range.start != 0 && !scope.unified_memory).then_some(NO_COUNTERPART)
        }
    }
}

fn describe_change(change: &Change) -> String {
    let extent = |block: &BlockView| {
        let (host, device, bytes) = (block.range.start, block.device, block.range.len());
        format!("HstPtrBegin={host:#x}, TgtPtrBegin={device:?}, Size={bytes}")
    };
    let exists = |block: &BlockView, moved: &str, text: Text| {
        let counts = match (block.lifetime, block.counts) {
            (Lifetime::Counted, [count, holds]) => format!("{count}{moved}, HoldRefCount={holds}"),
            _ => "INF, HoldRefCount=0".into(),
        };
        format!("Mapping exists with {}, DynRefCount={counts}, Name={}", extent(block), name(text))
    };
    match change {
        Change::Created(block) => format!(
            "Creating new map entry with HstPtrBase={:#x}, {}, Name={}",
            block.base,
            extent(block),
            name(block.origin.item())
        ),
        Change::Removed(block) => {
            format!("Removing map entry with {}, Name={}", extent(block), name(block.origin.item()))
        }
        Change::Entered(item, block) => exists(block, " (incremented)", item.name),
        Change::Left(item, block) => exists(block, " (decremented)", item.name),
        Change::Found(lookup, block) => exists(block, "", lookup.name),
        Change::Absent(range, text) => format!(
            "Variable {} does not have a valid device counterpart, HstPtrBegin={:#x}",
            name(*text),
            range.start
        ),
    }
}

fn describe_copy(operation: &Operation) -> Option<String> {
    let (direction, host, device, text) = match *operation {
        Operation::Motion(ref it) => {
            (it.direction, it.rows.host, it.rows.device.0 as usize, it.rows.name)
        }
        Operation::Copy { to, from: Side { device: None, address }, .. } => {
            (Direction::ToDevice, address, to.address, Text::default())
        }
        Operation::Copy { to: Side { device: None, address }, from, .. } => {
            (Direction::FromDevice, address, from.address, Text::default())
        }
        Operation::Copy { to, from, bytes } => {
            let (to, from) = (to.address, from.address);
            return Some(format!(
                "Copying data from device to device, SrcPtr={from:#x}, DstPtr={to:#x}, Size={bytes}"
            ));
        }
        Operation::Launch(_) => return None,
    };
    let way = match direction {
        Direction::ToDevice => format!("host to device, HstPtr={host:#x}, TgtPtr={device:#x}"),
        Direction::FromDevice => format!("device to host, TgtPtr={device:#x}, HstPtr={host:#x}"),
    };
    Some(format!("Copying data from {way}, Size={}, Name={}", operation.bytes(), name(text)))
}

fn usage(launch: &Submission, resources: KernelResources) -> String {
    let KernelResources { lds_bytes, sgprs, vgprs, sgpr_spills, vgpr_spills } = resources;
    format!(
        "#Args: {} Teams x Thrds: {:4}x{:4} (MaxFlatWorkGroupSize: {}) LDS Usage: {lds_bytes}B \
         #SGPRs/VGPRs: {sgprs}/{vgprs} #SGPR/VGPR Spills: {sgpr_spills}/{vgpr_spills} Tripcount: {}",
        // With the runtime's own.
        launch.arguments.len() + 1,
        launch.grid.teams[0],
        launch.grid.threads[0],
        launch.handle.max_threads,
        launch.geometry.trip_count
    )
}

pub fn table(table: &SharedTable) -> Vec<String> {
    let describe = |block: BlockView| {
        let state = match (block.lifetime, block.counts) {
            (Lifetime::Counted, [count, holds]) => format!("count {count}, holds {holds}"),
            (Lifetime::Associated, _) => "associated".into(),
            (Lifetime::Global, _) => "declare target".into(),
            (Lifetime::Missing, _) => "declare target, missing from the image".into(),
        };
        format!("  {} at {:?}, {state}  {}", block.range, block.device, block.origin.describe())
    };
    let mut lines: Vec<_> = table.lock().present().map(describe).collect();
    let state = if lines.is_empty() { " table empty" } else { ":" };
    lines.insert(0, format!("OpenMP Host-Device pointer mappings{state}"));
    lines
}

pub fn dump_table(subject: Subject<'_>) {
    print(with_prefix(subject.device.number(), table(subject.table)));
}
