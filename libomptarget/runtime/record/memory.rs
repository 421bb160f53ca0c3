//! The device's memory that a kernel may reach.
//!
//! That is what its arguments lead to, and its image's variables. A pointer in those may lead anywhere,
//! since one to `p[100:50]` lies outside its data. So then all memory is taken.

use ferry_contract::lending::variable_of;
use ferry_engine::Command;
use ferry_mapping::{Argument, BlockView, Lifetime, Memory};
use ferry_plugin_api::{DeviceAddress, Place};
use ferry_recording::{Data, Symbol};
use ferry_terms::address::{HostRange, size};
use ferry_terms::error::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::device::Device;
use crate::library::Library;
use crate::work::Workspace;

/// A word that is this near to the device's memory is taken for a pointer.
const POINTER_REACH: u64 = 64 << 30;

pub struct Copies {
    pub bytes: Vec<Vec<u8>>,
    /// The first that leads to memory from elsewhere, such as `cudaMalloc`'s. They count from 1.
    pub foreign_argument: Option<usize>,
    /// Another thread may unmap it meanwhile.
    _held: Vec<Memory>,
}

fn data(name: String, range: HostRange) -> Data {
    Data { name, address: range.start as u64, bytes: range.len() as u64, ..Data::default() }
}

/// In order of address, and apart.
fn everything(
    device: &Device,
    library: &Library,
    blocks: &[BlockView],
    space: &Workspace,
) -> Vec<Data> {
    let globals = FxHashMap::from_iter(library.globals().map(|(range, name)| (range.start, name)));
    let mapped = |block: &BlockView| {
        let name = Some(block.origin.describe()).filter(|it| !it.is_empty());
        let mapped = data(name.unwrap_or_else(|| "mapped data".into()), block.on_device());
        match block.lifetime {
            Lifetime::Counted | Lifetime::Associated => Some(mapped),
            Lifetime::Global => globals.get(&block.range.start).map(|&name| {
                let global = Symbol {
                    name: name.into(),
                    host_address: block.range.start as u64,
                    bytes: mapped.bytes,
                };
                Data { name: variable_of(name).into(), global: Some(global), ..mapped }
            }),
            Lifetime::Missing => None,
        }
    };
    let mut all = Vec::from_iter(blocks.iter().filter_map(mapped));
    all.extend(
        device
            .allocated_ranges()
            .into_iter()
            .map(|it| data("memory from omp_target_alloc".into(), it)),
    );
    for (private, &base) in space.clauses.privates.iter().zip(&space.plan.private_addresses) {
        let start = private.start_of_copy(base).0 as usize;
        let name = private.name.expression().unwrap_or_else(|| "a private copy".into());
        all.push(data(name, HostRange { start, end: start + private.range.len() }));
    }
    all.retain(|it| it.bytes > 0);
    all.sort_by_key(|it| it.address);
    // An association lies in an allocation, or overlaps another.
    all.dedup_by(|next, kept| {
        let overlaps = next.address < kept.end();
        if overlaps {
            kept.bytes = kept.end().max(next.end()) - kept.address;
        }
        overlaps
    });
    all
}

pub fn copy_reachable(
    device: &Device,
    library: &Library,
    space: &Workspace,
) -> Result<(Vec<Data>, Copies)> {
    let mut held = device.hold_allocations();
    let table = device.table.lock();
    held.extend(table.hold_all());
    let blocks = Vec::from_iter(table.present());
    let looked_up = space.clauses.lookups.iter().filter_map(|&it| table.view_of(it));
    let mut named = Vec::from_iter(looked_up.map(|it| it.device.0));
    drop(table);
    let privates = space.clauses.privates.iter().zip(&space.plan.private_addresses);
    named.extend(privates.map(|(it, &base)| it.start_of_copy(base).0));

    let all = everything(device, library, &blocks, space);
    let holder = |address: u64| {
        let index = all.partition_point(|it| it.end() <= address);
        all.get(index).filter(|it| it.address <= address).map(|_| index)
    };
    let is_foreign = |argument: &Argument| {
        matches!(argument, Argument::Literal(value, _)
        if holder(*value).is_none() && device.driver().kind_at(*value as usize).is_some())
    };
    let foreign_argument = space.clauses.arguments.iter().position(is_foreign).map(|it| it + 1);
    let reached =
        FxHashSet::from_iter(named.iter().chain(&space.arguments).filter_map(|&it| holder(it)));
    let direct =
        all.iter().enumerate().filter(|(index, it)| it.global.is_some() || reached.contains(index));
    let mut data = Vec::from_iter(direct.map(|it| it.1.clone()));
    let mut bytes = read(device, &data)?;

    let near = all.first().map_or(0, |it| it.address.saturating_sub(POINTER_REACH).max(1 << 16))
        ..all.last().map_or(0, |it| it.end() + POINTER_REACH);
    let has_pointer = |(data, bytes): (&Data, &Vec<u8>)| {
        let words =
            bytes.get(data.address.wrapping_neg() as usize % 8..).unwrap_or_default().as_chunks().0;
        words.iter().any(|&word| near.contains(&u64::from_ne_bytes(word)))
    };
    if data.len() < all.len() && data.iter().zip(&bytes).any(has_pointer) {
        drop(bytes);
        (bytes, data) = (read(device, &all)?, all);
    }
    Ok((data, Copies { bytes, foreign_argument, _held: held }))
}

pub fn read(device: &Device, data: &[Data]) -> Result<Vec<Vec<u8>>> {
    let buffer = |data: &Data| {
        let (mut buffer, bytes) = (Vec::new(), data.bytes as usize);
        let failure =
            |_| Error::new(format!("the host has no room for {} of {}", size(bytes), data.name));
        buffer.try_reserve_exact(bytes).map_err(failure)?;
        buffer.resize(bytes, 0);
        Ok(buffer)
    };
    let mut buffers = data.iter().map(buffer).collect::<Result<Vec<Vec<u8>>>>()?;
    let copies = data.iter().zip(&mut buffers).map(|(data, buffer)| Command::Copy {
        to: Place::Host(buffer.as_mut_ptr()),
        from: Place::Device(DeviceAddress(data.address)),
        bytes: buffer.len(),
    });
    // SAFETY: the callers keep the device's side, and each buffer is as long.
    unsafe { device.engine.run(copies) }.map(|()| buffers)
}
