//! Runs constructs on several threads in every order that loom can find, through the real table,
//! engine and constructs. Only the plugin is a stand-in, whose queues work as late as they may.
//!
//! The device's copy of the one variable is a cell that loom watches, so a copy or a kernel that is not
//! ordered after the last write fails the test, as does a wait that never ends.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, LazyLock};

use ferry_contract::ahead::Reach;
use ferry_engine::{Geometry, Kernel};
use ferry_mapping::{Argument, Lookup, MapItem, Modifiers};
use ferry_plugin_api::{
    self as api, DeviceAddress, Fence, Launch, MemoryKind, Place, Queue, Result, Signal,
};
use ferry_plugin_registry::PluginKind;
use ferry_terms::address::HostRange;
use ferry_terms::settings::Settings;
use ferry_terms::source::Text;
use loom::cell::UnsafeCell;
use loom::sync::{Mutex, Notify};
use loom::thread::JoinHandle;

use crate::ahead::Plain;
use crate::construct::Construct;
use crate::device::Device;
use crate::entries::ReadyKernel;
use crate::program::Program;
use crate::work::Workspace;

const TO_FROM: Modifiers = Modifiers::TO.union(Modifiers::FROM);

/// The kernels, by their handles.
#[derive(Clone, Copy, PartialEq)]
enum Code {
    ExpectOne,
    Increment,
    WaitForFlag,
    RaiseFlag,
}

struct Watched(UnsafeCell<u32>);

// SAFETY: loom runs one thread at a time, and panics at an access that would be a race.
unsafe impl Sync for Watched {}

#[derive(Default)]
struct Gpu {
    /// Not under one of loom's locks, which would order the threads for the runtime.
    cells: parking_lot::Mutex<BTreeMap<u64, Option<Arc<Watched>>>>,
    flag: Notify,
}

struct Driver(Arc<Gpu>);

impl Gpu {
    fn at(&self, address: u64) -> Arc<Watched> {
        self.cells.lock()[&address].clone().expect("it has been freed")
    }
}

impl api::Device for Driver {
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<DeviceAddress> {
        if kind == MemoryKind::Pinned {
            // SAFETY: it takes any size.
            return Ok(DeviceAddress(unsafe { libc::malloc(bytes) } as u64));
        }
        let cell = Arc::new(Watched(UnsafeCell::new(0)));
        let mut cells = self.0.cells.lock();
        let address = (cells.len() as u64 + 1) << 12;
        cells.insert(address, Some(cell));
        Ok(DeviceAddress(address))
    }

    unsafe fn free(&self, kind: MemoryKind, address: DeviceAddress) -> Result<()> {
        match kind {
            // SAFETY: it came from `malloc`.
            MemoryKind::Pinned => unsafe { libc::free(address.0 as *mut _) },
            _ => _ = self.0.cells.lock().insert(address.0, None),
        }
        Ok(())
    }

    fn create_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Late { gpu: self.0.clone(), work: Arc::default(), count: 0 }))
    }

    fn resident_teams(&self, _: &api::Kernel, _: u32, _: u32) -> Result<u32> {
        Ok(1)
    }

    unsafe fn pin(&self, _: *mut u8, _: usize) -> Result<DeviceAddress> {
        unreachable!()
    }

    unsafe fn unpin(&self, _: *mut u8) -> Result<()> {
        unreachable!()
    }

    fn shares(&self, _: *const u8, _: usize) -> bool {
        unreachable!()
    }

    unsafe fn load(&self, _: &api::Image<'_>) -> Result<Box<dyn api::Module>> {
        unreachable!()
    }

    fn native_handles(&self) -> api::NativeHandles {
        unreachable!()
    }
}

type Step = Box<dyn FnOnce() + Send>;
type UntilRun = Arc<Mutex<Option<Step>>>;

/// A queue, and each of its fences. Each step has a lock, under which the first to need it runs it.
#[derive(Clone)]
struct Late {
    gpu: Arc<Gpu>,
    work: Arc<parking_lot::Mutex<VecDeque<UntilRun>>>,
    count: usize,
}

impl Late {
    fn push(&mut self, step: impl FnOnce(&Gpu) + Send + 'static) -> Result<()> {
        let gpu = self.gpu.clone();
        let step = Arc::new(Mutex::new(Some(Box::new(move || step(&gpu)) as Step)));
        self.work.lock().push_back(step);
        self.count += 1;
        Ok(())
    }
}

impl Signal for Late {
    fn is_reached(&self) -> Result<bool> {
        unreachable!()
    }

    fn wait(&self) -> Result<()> {
        for index in 0..self.count {
            let step = self.work.lock()[index].clone();
            let mut step = step.lock().unwrap();
            step.take().into_iter().for_each(|step| step());
        }
        Ok(())
    }
}

impl Queue for Late {
    unsafe fn copy(&mut self, to: Place, from: Place, _: usize) -> Result<()> {
        let (host, device, goes_up) = match (to, from) {
            (Place::Device(device), Place::Host(host)) => (host as usize, device, true),
            (Place::Host(host), Place::Device(device)) => (host as usize, device, false),
            _ => unreachable!(),
        };
        // SAFETY: the contract of `copy`, and see `Watched`.
        self.push(move |gpu| unsafe {
            match goes_up {
                true => gpu.at(device.0).0.with_mut(|cell| *cell = *(host as *const u32)),
                false => gpu.at(device.0).0.with(|cell| *(host as *mut u32) = *cell),
            }
        })
    }

    unsafe fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        let (code, address) = (launch.kernel.handle, launch.arguments[1]);
        // SAFETY: see `Watched`.
        self.push(move |gpu| unsafe {
            if code == Code::Increment as usize {
                return gpu.at(address).0.with_mut(|cell| *cell += 1);
            }
            gpu.at(address).0.with(|cell| assert_eq!(*cell, 1));
            if code == Code::WaitForFlag as usize {
                gpu.flag.wait();
            } else if code == Code::RaiseFlag as usize {
                gpu.flag.notify();
            }
        })
    }

    fn wait(&mut self) -> Result<()> {
        Signal::wait(self)
    }

    fn signal(&mut self) -> Result<Fence> {
        Ok(Arc::new(self.clone()))
    }

    unsafe fn fill(&mut self, _: DeviceAddress, _: u8, _: usize) -> Result<()> {
        unreachable!()
    }

    fn native_handle(&self) -> usize {
        unreachable!()
    }
}

/// One host thread.
struct Host {
    device: &'static Device,
    variable: HostRange,
    plain: Plain,
}

fn kernel(code: Code) -> Arc<ReadyKernel> {
    let handle = api::Kernel {
        handle: code as usize,
        max_threads: 1,
        buffers_output: false,
        registers: None,
        resources: None,
    };
    let kernel = Kernel::new(
        String::new(),
        handle,
        Default::default(),
        ferry_contract::llvm::OWN.convention,
        true,
    );
    ReadyKernel::without_image(kernel, Some(Reach::Arguments(1)))
}

impl Host {
    fn workspace(&self, modifiers: Modifiers, is_region: bool) -> Workspace {
        let (range, base, name) = (self.variable, self.variable.start, Text::default());
        let mut space = Workspace::default();
        space.clauses.items.push(MapItem { range, base, modifiers, name });
        if is_region {
            space.clauses.lookups.push(Lookup::new(base, range, name));
            space.clauses.arguments.push(Argument::Mapped(0));
        }
        space
    }

    fn construct(
        &mut self,
        mut space: Workspace,
        work: impl FnOnce(&mut Construct<'_>) -> ferry_terms::error::Result<()>,
    ) {
        // SAFETY: the variable outlives the threads, and each kernel takes its address.
        unsafe { Construct::new(self.device, &mut space, &mut self.plain, None) }
            .perform(work)
            .unwrap();
    }

    fn enter_data(&mut self, modifiers: Modifiers) {
        self.construct(self.workspace(modifiers, false), |it| it.enter_data());
    }

    fn exit_data(&mut self, modifiers: Modifiers) {
        self.construct(self.workspace(modifiers, false), |it| it.exit_data());
    }

    fn target(&mut self, modifiers: Modifiers, code: Code) {
        self.construct(self.workspace(modifiers, true), |it| {
            it.run(&kernel(code).kernel, &Geometry::default())
        });
    }

    fn target_ahead(&mut self, modifiers: Modifiers, code: Code) {
        let (mut space, region) =
            (self.workspace(modifiers, true), (&kernel(code), &Geometry::default()));
        // SAFETY: as in `construct`.
        if !unsafe { self.plain.run(self.device, &mut space, region) }.unwrap() {
            self.construct(space, |it| it.run(&region.0.kernel, region.1));
        }
    }
}

fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    loom::thread::Builder::new().stack_size(1 << 16).spawn(work).unwrap()
}

/// The variable starts at 1. At the end it has `last` on the host, and nothing is left on the device.
fn in_every_order(threads: [fn(&mut Host); 2], last: u32) {
    static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
        Program::new(|| Settings { pool_threshold: Some(0), ..Settings::default() })
    });
    let mut info = PluginKind::Host.start().unwrap().devices()[0].clone();
    info.capabilities.is_the_host = false;
    let run = move || {
        let (gpu, mut value) = (Arc::new(Gpu::default()), Box::new(1u32));
        let driver = Arc::new(Driver(gpu.clone()));
        let owner = Box::new(Device::new(&PROGRAM, 0, (PluginKind::Sim, 0), info.clone(), driver));
        // SAFETY: it outlives the threads.
        let device = unsafe { &*std::ptr::from_ref(&*owner) };
        let variable = HostRange::new(&raw mut *value as usize, size_of::<u32>()).unwrap();
        let start = |work: fn(&mut Host)| {
            spawn(move || {
                let mut host = Host { device, variable, plain: Plain::default() };
                work(&mut host);
                host.plain.catch_up();
                host.plain
            })
        };
        // They are kept to the end, since loom cannot see that a `Weak` has expired.
        drop(threads.map(start).map(|thread| thread.join().unwrap()));
        assert_eq!(*value, last);
        assert_eq!(device.table.lock().present().count(), 0);
        assert!(gpu.cells.lock().values().all(Option::is_none));
    };
    let (mut model, run) = (loom::model::Builder::new(), Arc::new(run));
    model.preemption_bound = Some(3);
    model.check(move || {
        let run = run.clone();
        spawn(move || run()).join().unwrap();
    });
}

#[test]
fn data_that_is_found_present_has_landed() {
    let read = |it: &mut Host| it.target(TO_FROM, Code::ExpectOne);
    in_every_order([read, read], 1);
    in_every_order([read, |it| it.target_ahead(Modifiers::TO, Code::ExpectOne)], 1);
}

#[test]
fn a_long_kernel_lets_another_thread_share_its_data() {
    in_every_order(
        [|it| it.target(TO_FROM, Code::WaitForFlag), |it| it.target(TO_FROM, Code::RaiseFlag)],
        1,
    );
}

fn hold(host: &mut Host) {
    host.enter_data(Modifiers::TO);
    host.exit_data(Modifiers::FROM);
}

#[test]
fn a_result_reaches_the_host_whichever_thread_unmaps_last() {
    in_every_order([|it| it.target(TO_FROM, Code::Increment), hold], 2);
}

#[test]
fn the_last_copy_back_follows_a_kernel_that_nobody_has_waited_for() {
    in_every_order([|it| it.target_ahead(TO_FROM, Code::Increment), hold], 2);
}

#[test]
fn a_kernel_keeps_its_memory_when_another_thread_deletes_the_mapping() {
    let read = |it: &mut Host| {
        it.enter_data(Modifiers::TO);
        it.target_ahead(Modifiers::TO, Code::ExpectOne);
        it.exit_data(Modifiers::empty());
    };
    in_every_order([read, |it| it.exit_data(Modifiers::DELETE)], 1);
}
