//! Drives the table and a plain model of the specification with the same random constructs.
//!
//! The model keeps a list of ranges, searches it from end to end, and copies byte by byte. The
//! table's plans are carried out on real memory, as the engine would, so the two must agree on what is
//! present, on each count, and on every byte of either side.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use fastrand::Rng;
use ferry_plugin_api::{DeviceAddress, Reached};

use super::*;
use ferry_terms::address::{HostRange, POINTER_BYTES};
use ferry_terms::source::Text;

const HOST_BYTES: usize = 192;

/// The first words of the host's memory are pointers, which only attachment changes on the device.
const POINTERS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Construct {
    Enter,
    Exit,
    Update,
    Target,
}

#[derive(Clone, Debug)]
struct Item {
    range: Range<usize>,
    modifiers: Modifiers,
}

#[derive(Clone, Debug)]
struct Entry {
    range: Range<usize>,
    counts: [u32; 2],
    /// `None` where the specification leaves the value undefined.
    bytes: Vec<Option<u8>>,
}

#[derive(Default)]
struct Model {
    host: Vec<Option<u8>>,
    entries: Vec<Entry>,
    /// From an attached pointer's offset to the device address that it was given.
    attached: BTreeMap<usize, u64>,
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

fn holds(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl Model {
    fn entry_at(&self, offset: usize) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.range.contains(&offset))
    }

    fn allows(&self, construct: Construct, items: &[Item]) -> bool {
        items.iter().all(|item| {
            let is_present = self.entries.iter().any(|entry| holds(&entry.range, &item.range));
            let is_absent = !self.entries.iter().any(|entry| overlap(&entry.range, &item.range));
            let may_be_partial = matches!(construct, Construct::Exit | Construct::Update);
            is_present
                || !item.modifiers.contains(Modifiers::PRESENT) && (is_absent || may_be_partial)
        })
    }

    /// Copies the bytes of each item that `wanted` picks for the entry that they lie in.
    fn copy(&mut self, items: &[Item], way: Modifiers, wanted: impl Fn(&Item, &Entry) -> bool) {
        for item in items.iter().filter(|item| item.modifiers.contains(way)) {
            for entry in self.entries.iter_mut().filter(|entry| wanted(item, entry)) {
                for offset in item.range.clone().filter(|offset| entry.range.contains(offset)) {
                    let on_device = &mut entry.bytes[offset - entry.range.start];
                    match self.attached.contains_key(&(offset - offset % POINTER_BYTES)) {
                        true => {}
                        false if way == Modifiers::TO => *on_device = self.host[offset],
                        false => self.host[offset] = *on_device,
                    }
                }
            }
        }
    }

    /// Each count of an entry moves once if any item asks for it.
    fn move_counts(&mut self, items: &[Item], change: fn(u32) -> u32) {
        for entry in &mut self.entries {
            for which in [0, 1] {
                let asks = |item: &Item| {
                    overlap(&item.range, &entry.range)
                        && item.modifiers.contains(Modifiers::HOLD) == (which == 1)
                };
                if items.iter().any(asks) {
                    entry.counts[which] = change(entry.counts[which]);
                }
            }
        }
    }

    /// Gives the ranges that are new.
    fn enter(&mut self, items: &[Item]) -> Vec<Range<usize>> {
        let mut fresh: Vec<Range<usize>> = Vec::new();
        for item in items.iter().filter(|item| self.entry_at(item.range.start).is_none()) {
            let joined = fresh.extract_if(.., |other| overlap(other, &item.range));
            let all =
                joined.fold(item.range.clone(), |a, b| a.start.min(b.start)..a.end.max(b.end));
            fresh.push(all);
        }
        for range in fresh.iter().cloned() {
            self.entries.push(Entry { bytes: vec![None; range.len()], counts: [0; 2], range });
        }
        self.move_counts(items, |count| count + 1);
        self.copy(items, Modifiers::TO, |item, entry| {
            fresh.contains(&entry.range) || item.modifiers.contains(Modifiers::ALWAYS)
        });
        fresh
    }

    fn attach(&mut self, pointer: usize, value: u64) {
        self.attached.insert(pointer, value);
        let entry = self.entries.iter_mut().find(|entry| entry.range.contains(&pointer)).unwrap();
        let at = pointer - entry.range.start;
        entry.bytes[at..at + POINTER_BYTES].copy_from_slice(&value.to_ne_bytes().map(Some));
    }

    fn exit(&mut self, items: &[Item]) {
        self.move_counts(items, |count| count.saturating_sub(1));
        for item in items.iter().filter(|item| item.modifiers.contains(Modifiers::DELETE)) {
            let deleted = self.entries.iter_mut().filter(|it| overlap(&it.range, &item.range));
            deleted.for_each(|entry| entry.counts[0] = 0);
        }
        self.copy(items, Modifiers::FROM, |item, entry| {
            entry.counts == [0; 2] || item.modifiers.contains(Modifiers::ALWAYS)
        });
        for gone in self.entries.extract_if(.., |entry| entry.counts == [0; 2]) {
            self.attached.retain(|pointer, _| !gone.range.contains(pointer));
        }
    }
}

struct Heap {
    packs: bool,
}

struct HeapMemory(Box<[AtomicU8]>);

impl DeviceMemory for HeapMemory {
    fn extent(&self) -> Extent {
        Extent::whole(DeviceAddress(self.0.as_ptr() as u64), self.0.len())
    }
}

impl Allocator for Heap {
    unsafe fn allocate(
        &self,
        bytes: usize,
        _: Option<HostRange>,
    ) -> ferry_plugin_api::Result<Memory> {
        Ok(Arc::new(HeapMemory((0..bytes).map(|_| AtomicU8::new(0xee)).collect())))
    }

    fn packs(&self) -> bool {
        self.packs
    }
}

/// A byte of the host's or the device's memory, both of which are on the heap.
fn byte<'a>(address: usize) -> &'a AtomicU8 {
    // SAFETY: each address comes from the table, which is what is under test, and is used at once.
    unsafe { &*(address as *const AtomicU8) }
}

struct Trial {
    random: Rng,
    model: Model,
    table: SharedTable,
    heap: Heap,
    host: Box<[AtomicU8]>,
    passages: usize,
}

impl Trial {
    fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            model: Model { host: vec![Some(0); HOST_BYTES], ..Model::default() },
            table: SharedTable::default(),
            passages: 0,
            heap: Heap { packs: seed.is_multiple_of(2) },
            host: (0..HOST_BYTES).map(|_| AtomicU8::new(0)).collect(),
        }
    }

    fn address(&self, offset: usize) -> usize {
        self.host.as_ptr() as usize + offset
    }

    fn on_device(&self, offset: usize) -> Option<usize> {
        let found = self
            .table
            .lock()
            .device_address(self.address(offset))
            .ok()
            .expect("nothing is claimed");
        found.map(|address| address.0 as usize)
    }

    fn on_claimed(&self, host: usize) -> u64 {
        self.table.lock().blocks.holding(HostRange::at(host)).unwrap().translate(host).0
    }

    fn random_item(&mut self, construct: Construct) -> Item {
        // Often a range that is there already, or nothing would be mapped twice.
        let known = self.random.choice(&self.model.entries).map(|entry| entry.range.clone());
        let within = known.filter(|_| self.random.u8(..3) > 0).unwrap_or(0..HOST_BYTES);
        let words = within.start / POINTER_BYTES..within.end / POINTER_BYTES;
        let first = self.random.usize(words.clone());
        let end = self.random.usize(first + 1..=words.end.min(first + 5));

        let (to, from, always) = (Modifiers::TO, Modifiers::FROM, Modifiers::ALWAYS);
        let mut modifiers = Modifiers::from_bits_truncate(self.random.u8(..));
        modifiers &= match construct {
            Construct::Enter => to | always | Modifiers::HOLD,
            Construct::Exit => from | always | Modifiers::HOLD | Modifiers::DELETE,
            Construct::Update => Modifiers::empty(),
            Construct::Target => to | from | always | Modifiers::HOLD,
        };
        modifiers.set(Modifiers::PRESENT, self.random.u8(..10) == 0);
        Item { range: first * POINTER_BYTES..end * POINTER_BYTES, modifiers }
    }

    fn carry_out(&mut self, plan: &mut Plan) {
        let copy = |to: usize, from: usize, bytes| {
            (0..bytes).for_each(|i| byte(to + i).store(byte(from + i).load(Relaxed), Relaxed));
        };
        // A plan promises that the order does not matter.
        self.random.shuffle(&mut plan.uploads);
        plan.uploads
            .iter()
            .for_each(|it| copy(it.device.0 as usize, it.host.start() as usize, it.bytes));
        plan.downloads.iter().for_each(|it| copy(it.host, it.device.0 as usize, it.bytes));
        plan.clear_transfers();
    }

    fn write_somewhere(&mut self, on_device: bool) {
        for _ in 0..8 {
            let offset = self.random.usize(POINTERS * POINTER_BYTES..HOST_BYTES);
            let value = self.random.u8(..);
            let entry = self.model.entries.iter_mut().find(|entry| entry.range.contains(&offset));
            match entry {
                _ if !on_device => {
                    self.model.host[offset] = Some(value);
                    self.host[offset].store(value, Relaxed);
                }
                Some(entry) => {
                    entry.bytes[offset - entry.range.start] = Some(value);
                    byte(self.on_claimed(self.address(offset)) as usize).store(value, Relaxed);
                }
                None => {}
            }
        }
    }

    fn step(&mut self) {
        use Construct::*;
        let construct = self.random.choice([Enter, Enter, Exit, Exit, Update, Target]).unwrap();
        let mut items: Vec<_> =
            (0..self.random.usize(1..4)).map(|_| self.random_item(construct)).collect();
        let way = if self.random.bool() { Modifiers::TO } else { Modifiers::FROM };
        if construct == Update {
            items.iter_mut().for_each(|item| item.modifiers |= way);
        }
        let name = Text::default();
        let as_clause = |item: &Item| {
            let (start, end) = (self.address(item.range.start), self.address(item.range.end));
            MapItem {
                range: HostRange { start, end },
                base: start,
                modifiers: item.modifiers,
                name,
            }
        };
        let mut clauses =
            Clauses { items: items.iter().map(as_clause).collect(), ..Clauses::default() };
        let (pointer, pointee) =
            (self.random.usize(..POINTERS) * POINTER_BYTES, items[0].range.start);
        let (base, always) = (self.address(pointee), self.random.bool());
        clauses.attaches.push(Attach {
            pointer: self.address(pointer),
            pointee: Lookup::new(base, HostRange::at(base), name),
            always,
            trailing_bytes: 0,
        });

        let mut plan = Plan::default();
        let passage =
            self.random.choice([None, Some(Passage::Plain), Some(Passage::Task)]).unwrap();
        // SAFETY: the host's memory outlives the table.
        let pass =
            |it| unsafe { self.table.pass_through(&clauses, &self.heap, it, &mut plan, |_| ()) };
        let has_passed = passage.filter(|_| construct == Target).is_some_and(pass);
        if has_passed {
            assert!(!plan.has_claims() && self.model.allows(construct, &items));
            assert!(passage == Some(Passage::Task) || plan.downloads.is_empty());
            self.carry_out(&mut plan);
            self.model.enter(&items);
            self.model.exit(&items);
            self.passages += 1;
            return;
        }
        let planned = match construct {
            // SAFETY: as above.
            Enter | Target => unsafe {
                self.table.enter(&clauses, &self.heap, Sharing::Together, &mut plan).map(drop)
            },
            Exit => self.table.plan(|table| table.exit(&clauses, Leaving::Data, &mut plan)),
            Update => self.table.plan(|table| table.update(&clauses, &mut plan)),
        };
        assert_eq!(
            planned.is_ok(),
            self.model.allows(construct, &items),
            "{construct:?} {items:?}"
        );
        if planned.is_err() {
            return;
        }
        self.carry_out(&mut plan);
        match construct {
            Exit => self.model.exit(&items),
            Update => self.model.copy(&items, way, |_, _| true),
            Enter | Target => {
                let fresh = self.model.enter(&items);
                let is_fresh = |offset| fresh.iter().any(|range| range.contains(&offset));
                if self.model.entry_at(pointer).is_some()
                    && (always || is_fresh(pointer) || is_fresh(pointee))
                {
                    self.model.attach(pointer, self.on_claimed(base));
                }
            }
        }
        if construct == Target {
            self.write_somewhere(true);
            self.table.lock().foresee_exit(&clauses, &mut plan);
            let shape = |it: &Transfer<usize>| (it.host, it.device, it.bytes);
            let foreseen = std::mem::take(&mut plan.downloads);
            match self.random.bool() {
                true => self.table.settle(&mut plan),
                false => self.table.settle_at(Arc::new(Reached), &mut plan),
            }
            let has_fetched = self.random.bool();
            assert_eq!(self.table.leave(&clauses, has_fetched, &mut plan).unwrap(), has_fetched);
            if has_fetched {
                plan.downloads.extend(&foreseen);
            }
            assert!(plan.downloads.iter().map(shape).eq(foreseen.iter().map(shape)));
            self.carry_out(&mut plan);
            self.model.exit(&items);
        }
        self.table.settle(&mut plan);
    }

    fn compare(&self) {
        assert_eq!(self.table.lock().blocks.iter().count(), self.model.entries.len());
        let agrees =
            |expected: Option<u8>, at| expected.is_none_or(|it| it == byte(at).load(Relaxed));
        for offset in 0..HOST_BYTES {
            assert!(agrees(self.model.host[offset], self.address(offset)), "host byte {offset}");
            let entry = self.model.entry_at(offset);
            assert_eq!(self.on_device(offset).is_some(), entry.is_some(), "presence of {offset}");
            if let Some((entry, address)) = entry.zip(self.on_device(offset)) {
                assert!(
                    agrees(entry.bytes[offset - entry.range.start], address),
                    "device byte {offset}"
                );
                let table = self.table.lock();
                let block = table.blocks.holding(HostRange::at(self.address(offset)));
                assert_eq!(block.unwrap().counts, entry.counts);
            }
        }
    }
}

#[test]
fn the_table_agrees_with_the_model() {
    let (mut attachments, mut passages) = (0, 0);
    for seed in 0..120 {
        println!("seed {seed}");
        let mut trial = Trial::new(seed);
        for _ in 0..100 {
            trial.write_somewhere(false);
            trial.step();
            trial.compare();
            attachments += trial.model.attached.len();
        }
        passages += trial.passages;
    }
    assert!(attachments > 1000, "the trials hardly ever attach a pointer");
    assert!(passages > 100, "hardly any region passes through");
}
