//! Runs constructs on several threads in every order that loom can find, against the real table.
//!
//! Each copy of the one variable is a cell that loom watches, so a copy or a kernel that is not
//! ordered after the last write fails the test, as does a wait that never ends.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use ferry_plugin_api::DeviceAddress;
use loom::cell::UnsafeCell;

use super::*;
use crate::address::HostRange;
use crate::source::Text;

/// The table never touches host memory, so any address will do.
const VARIABLE: HostRange = HostRange { start: 0x10000, end: 0x10008 };
const SPACING: usize = 0x1000;

/// parking_lot's interface, over loom's locks.
pub mod sync {
    use std::ops::{Deref, DerefMut};

    #[derive(Default)]
    pub struct Mutex<T>(loom::sync::Mutex<T>);
    pub struct MutexGuard<'a, T>(Option<loom::sync::MutexGuard<'a, T>>);
    #[derive(Default)]
    pub struct Condvar(loom::sync::Condvar);

    impl<T> Mutex<T> {
        pub fn lock(&self) -> MutexGuard<'_, T> {
            MutexGuard(self.0.lock().ok())
        }
    }

    impl Condvar {
        pub fn wait<T>(&self, guard: &mut MutexGuard<'_, T>) {
            guard.0 = self.0.wait(guard.0.take().unwrap()).ok();
        }

        pub fn notify_all(&self) {
            self.0.notify_all();
        }
    }

    impl<T> Deref for MutexGuard<'_, T> {
        type Target = T;

        fn deref(&self) -> &T {
            self.0.as_ref().unwrap()
        }
    }

    impl<T> DerefMut for MutexGuard<'_, T> {
        fn deref_mut(&mut self) -> &mut T {
            self.0.as_mut().unwrap()
        }
    }
}

#[derive(Default)]
struct Value(UnsafeCell<u32>);

// SAFETY: loom runs one thread at a time, and panics at an access that would be a race.
unsafe impl Sync for Value {}

impl Value {
    fn get(&self) -> u32 {
        // SAFETY: as for `Sync`.
        self.0.with(|value| unsafe { *value })
    }

    fn set(&self, new: u32) {
        // SAFETY: as for `Sync`.
        self.0.with_mut(|value| unsafe { *value = new });
    }
}

struct Allocation {
    address: DeviceAddress,
    value: Value,
}

impl DeviceMemory for Allocation {
    fn address(&self) -> DeviceAddress {
        self.address
    }
}

#[derive(Default)]
struct Machine {
    table: SharedTable,
    host: Value,
    /// Lets loom switch threads before a copy. Relaxed, so it orders nothing.
    bus: loom::sync::atomic::AtomicUsize,
    /// Not under one of loom's locks, which would order the threads for the table.
    allocations: parking_lot::Mutex<Vec<Weak<Allocation>>>,
}

impl Allocator for Machine {
    fn allocate(&self, _: usize, _: Option<HostRange>) -> ferry_plugin_api::Result<Memory> {
        let mut allocations = self.allocations.lock();
        let address = DeviceAddress((allocations.len() * SPACING) as u64);
        let allocation = Arc::new(Allocation { address, value: Value::default() });
        allocations.push(Arc::downgrade(&allocation));
        Ok(allocation)
    }

    fn packs(&self) -> bool {
        false
    }
}

fn clauses(modifiers: Modifiers) -> Clauses {
    let (range, base, name) = (VARIABLE, VARIABLE.start, Text::default());
    Clauses {
        items: vec![MapItem { range, base, modifiers, name }],
        lookups: vec![Lookup::new(base, range, name)],
        ..Clauses::default()
    }
}

/// The steps of each construct are those of `device::Construct`.
impl Machine {
    fn at(&self, address: u64) -> Arc<Allocation> {
        self.allocations.lock()[address as usize / SPACING].upgrade().expect("it has been freed")
    }

    fn copy(&self, plan: &mut Plan) {
        self.bus.fetch_add(1, Relaxed);
        plan.uploads.iter().for_each(|copy| self.at(copy.device.0).value.set(self.host.get()));
        plan.downloads.iter().for_each(|copy| self.host.set(self.at(copy.device.0).value.get()));
        plan.clear_transfers();
    }

    fn enter(&self, clauses: &Clauses) -> Plan {
        let mut plan = Plan::default();
        self.table.plan(|table| table.enter(clauses, self, &mut plan)).unwrap();
        self.copy(&mut plan);
        plan
    }

    fn leave(&self, clauses: &Clauses, leaving: Leaving, plan: &mut Plan) {
        self.table.plan(|table| table.exit(clauses, leaving, plan)).unwrap();
        self.copy(plan);
        self.table.settle(plan);
    }

    fn enter_data(&self, modifiers: Modifiers) {
        self.table.settle(&mut self.enter(&clauses(modifiers)));
    }

    fn exit_data(&self, modifiers: Modifiers) {
        self.leave(&clauses(modifiers), Leaving::Data, &mut Plan::default());
    }

    /// A region that `keeps_claims` queues its copies back behind the kernel.
    fn target(&self, modifiers: Modifiers, keeps_claims: bool, kernel: impl FnOnce(&Value)) {
        let clauses = clauses(modifiers);
        let mut plan = self.enter(&clauses);
        if !keeps_claims {
            self.table.settle(&mut plan);
        }
        kernel(&self.at(plan.addresses[0]).value);
        if plan.has_claims() {
            self.leave(&clauses, Leaving::OwnBlocks, &mut plan);
        }
        if plan.has_references() {
            self.leave(&clauses, Leaving::Rest, &mut plan);
        }
    }
}

/// The variable starts at 1. At the end it has `last` on the host, and nothing is left on the device.
fn in_every_order<const N: usize>(threads: [fn(&Machine); N], last: u32) {
    let mut model = loom::model::Builder::new();
    // Three threads have too many orders to try them all.
    model.preemption_bound = (N > 2).then_some(3);
    model.check(move || {
        let machine = Arc::new(Machine::default());
        machine.host.set(1);
        let start = |work: fn(&Machine)| {
            let machine = machine.clone();
            let builder = loom::thread::Builder::new().stack_size(1 << 16);
            builder.spawn(move || work(&machine)).unwrap()
        };
        threads.map(start).into_iter().for_each(|thread| thread.join().unwrap());
        assert_eq!(machine.host.get(), last);
        assert_eq!(machine.table.lock().present().count(), 0);
        assert!(machine.allocations.lock().iter().all(|it| it.strong_count() == 0));
    });
}

const TO_FROM: Modifiers = Modifiers::TO.union(Modifiers::FROM);

fn read(machine: &Machine, keeps_claims: bool) {
    machine.target(TO_FROM, keeps_claims, |value| assert_eq!(value.get(), 1));
}

#[test]
fn data_that_is_found_present_has_landed() {
    in_every_order([|it| read(it, false), |it| read(it, true), |it| read(it, true)], 1);
}

#[test]
fn a_result_reaches_the_host_whichever_thread_unmaps_last() {
    let compute = |it: &Machine| it.target(TO_FROM, false, |value| value.set(value.get() + 1));
    let hold = |it: &Machine| {
        it.enter_data(Modifiers::TO);
        it.exit_data(Modifiers::FROM);
    };
    in_every_order([compute, hold], 2);
}

#[test]
fn a_copy_keeps_its_memory_when_another_thread_deletes_the_mapping() {
    let copy = |it: &Machine| {
        it.enter_data(Modifiers::TO);
        it.exit_data(Modifiers::FROM | Modifiers::ALWAYS);
    };
    in_every_order([copy, |it| it.exit_data(Modifiers::DELETE)], 1);
}
