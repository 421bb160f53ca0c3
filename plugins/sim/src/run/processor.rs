//! What a worker's teams take turns on: a context, shared memory and stacks. It answers the
//! requests that concern one thread alone.

use std::cell::Cell;
use std::collections::HashSet;
use std::ptr;

use super::code::Code;
use super::fiber::{self, Fiber, Request, Stack};
use super::grid::Grid;
use super::print::{self, Readable};
use super::watch::{self, Areas, TeamWatch, Upcoming, Watch};
use crate::memory::Origin;
use ferry_plugin_api::{GARBAGE, UNWRITTEN};
use ferry_sim_abi::{Access, AmdLaunch, Context, Journal, Noted, Service, Span};

const PAGE_BYTES: u64 = 4096;

/// An address this far past the end of a region is taken for a wrong index into it.
const OVERRUN_BYTES: u64 = 256;

/// What a thread did wrong, worded to follow "the thread".
pub type Fault = String;

pub struct Processor<'a> {
    pub grid: &'a Grid<'a>,
    pub code: &'a Code,
    pub context: Box<Context>,
    /// Only a seeded run has it.
    pub random: Option<fastrand::Rng>,
    shared: Vec<Span>,
    /// The last to be freed is the first to be used, while it is still in the cache.
    stacks: Vec<Stack>,
    /// Under unified memory, the host's pages that are known to exist.
    host_pages: HashSet<u64>,
    has_printed: bool,
    /// The address of an access that was refused.
    pub refused: Option<u64>,
    pub watch: Option<Box<Watch>>,
    areas: Areas,
}

impl<'a> Processor<'a> {
    pub fn new(grid: &'a Grid<'a>) -> Self {
        let code = &*grid.routine.code;
        let context = Box::new(Context {
            thread: Cell::default(),
            team: Cell::default(),
            threads: grid.shape.threads,
            teams: grid.shape.teams,
            dynamic_shared_bytes: grid.shape.shared_bytes,
            budget: Cell::default(),
            accesses: Cell::default(),
            stack: Cell::default(),
            stack_floor: Cell::default(),
            frame: Cell::default(),
            stack_pointer: Cell::default(),
            request: fiber::request,
            yielder: Cell::new(ptr::null()),
            recent: std::array::from_fn(|_| Cell::default()),
            amd: AmdLaunch::new(grid.shape.teams, grid.shape.threads, grid.shape.shared_bytes),
            journal: Journal {
                length: Cell::default(),
                unwritten: u32::from_ne_bytes(UNWRITTEN),
                entries: std::array::from_fn(|_| Cell::default()),
            },
        });
        let mut addresses = vec![0; code.shared_sizes.len()];
        // SAFETY: there is room for each shared variable, and the image reads the context only in
        // this processor's fibers.
        unsafe { (code.bind)(&*context, addresses.as_mut_ptr()) };
        let shared = addresses.into_iter().zip(&code.shared_sizes).map(|(start, bytes)| Span {
            start,
            bytes: bytes.unwrap_or(grid.shape.shared_bytes.into()),
        });
        Self {
            grid,
            code,
            context,
            random: code.machine.options.seed.map(fastrand::Rng::with_seed),
            shared: shared.collect(),
            stacks: Vec::new(),
            host_pages: HashSet::new(),
            has_printed: false,
            refused: None,
            watch: code.machine.options.watches.then(|| Box::new(Watch::new())),
            areas: Areas::default(),
        }
    }

    #[inline]
    pub fn start_fiber(&mut self) -> Result<Fiber, Fault> {
        let stack = self.stacks.pop().map_or_else(|| self.code.stacks.take(), Ok);
        let stack = stack.map_err(|error| format!("could not get a stack: {error}"))?;
        let (entry, arguments) = (self.grid.routine.entry, self.grid.arguments.as_ptr());
        // SAFETY: the caller of `run` vouches for the arguments, `new` bound the context, and a
        // worker ends its fibers before its processor.
        Ok(unsafe { Fiber::new(stack, &self.context, entry, arguments) })
    }

    #[inline]
    pub fn end_fiber(&mut self, fiber: Fiber) {
        self.stacks.push(fiber.into_stack());
    }

    fn shared_variables(&mut self) -> impl Iterator<Item = &mut [u8]> {
        // SAFETY: they are this OS thread's, they do not overlap, and no fiber is running.
        self.shared.iter().map(|span| unsafe {
            std::slice::from_raw_parts_mut(span.start as *mut u8, span.bytes as usize)
        })
    }

    pub fn save_shared(&mut self, saved: &mut Vec<u8>) {
        saved.clear();
        self.shared_variables().for_each(|variable| saved.extend_from_slice(variable));
    }

    /// A team that has saved nothing gets garbage.
    pub fn restore_shared(&mut self, mut saved: &[u8]) {
        for variable in self.shared_variables() {
            match saved.split_off(..variable.len()) {
                Some(bytes) => variable.copy_from_slice(bytes),
                None => variable.fill(GARBAGE),
            }
        }
    }

    /// The memory around `address` that the running thread may use.
    fn region(&mut self, address: u64, bytes: u64) -> Option<Span> {
        let holds = |span: &Span| span.holds(address, bytes);
        let mut own =
            self.shared.iter().copied().chain([self.context.stack.get(), self.context.amd.span()]);
        own.find(holds)
            .or_else(|| self.code.machine.memory.usable_around(address).filter(holds))
            .or_else(|| self.host_region(address, bytes))
    }

    fn host_region(&mut self, address: u64, bytes: u64) -> Option<Span> {
        let start = address & !(PAGE_BYTES - 1);
        let end = address.checked_add(bytes)?.checked_next_multiple_of(PAGE_BYTES)?;
        let exists = self.code.uses_host_memory
            && ((end - start == PAGE_BYTES && self.host_pages.contains(&start))
                || pages_exist(start, end - start));
        exists.then(|| {
            self.host_pages.insert(start);
            Span { start, bytes: end - start }
        })
    }

    #[inline]
    pub fn check_access(&mut self, address: u64, bytes: u64, access: Access) -> Result<(), Fault> {
        let alignment = u64::from(access.0 & Access::ALIGNMENT) + 1;
        let recent = self.context.recent[access.slot()].get();
        let region =
            if recent.holds(address, bytes) { Some(recent) } else { self.region(address, bytes) };
        let problem = match region {
            _ if bytes == 0 => return Ok(()),
            None => self.describe_stray(address),
            Some(_) if !address.is_multiple_of(alignment) => {
                format!("which is not a multiple of {alignment}")
            }
            Some(region) => {
                self.context.recent[access.slot()].set(region);
                return Ok(());
            }
        };
        self.refused = Some(address);
        let verb = match access.0 & (Access::WRITES | Access::UPDATES) {
            Access::WRITES => "wrote",
            Access::UPDATES => "updated",
            _ => "read",
        };
        let unit = if bytes == 1 { "byte" } else { "bytes" };
        Err(format!("{verb} {bytes} {unit} at {address:#x}, {problem}"))
    }

    /// For an access that has just been allowed, if it is to be watched.
    #[inline]
    pub fn upcoming(&mut self, span: Span, access: Access, fiber: &Fiber) -> Option<Upcoming> {
        let region = self.context.recent[access.slot()].get();
        (self.watch.is_some() && span.bytes != 0 && !access.has(Access::NOTED)).then(|| {
            let area = self.areas.of(region, access, self.code, &self.shared);
            Upcoming { span, access, instruction: fiber.accessor(), area, region }
        })
    }

    /// `is_last_to_come` if the thread has not made the last access yet.
    #[inline]
    pub fn read_journal(&mut self, team: &mut TeamWatch, thread: usize, is_last_to_come: bool) {
        let length = self.context.journal.length.take() as usize;
        for index in 0..length {
            let Noted { span, instruction, access } = self.context.journal.entries[index].get();
            // Another thread may have run between the check and the note.
            let recent = Some(self.context.recent[access.slot()].get());
            let region = recent.filter(|it| it.holds(span.start, span.bytes));
            let Some(region) = region.or_else(|| self.region(span.start, span.bytes)) else {
                continue;
            };
            let area = self.areas.of(region, access, self.code, &self.shared);
            let finds_memory_as_it_is = is_last_to_come && index == length - 1;
            if let Some(watch) = &mut self.watch {
                let it = Upcoming { span, access, instruction, area, region };
                watch.compare(&it, team, thread, finds_memory_as_it_is);
            }
        }
    }

    fn describe_stray(&self, address: u64) -> String {
        if let Some(Span { start, bytes }) = self.code.machine.memory.lately_freed(address) {
            return format!("in the {bytes} bytes at {start:#x} that have been unmapped or freed");
        }
        let shared = self.shared.iter().map(|&span| (span, "team-shared variable"));
        let device = self.code.machine.memory.nearest(address).map(|(span, origin)| {
            (span, if origin == Origin::Global { "global variable" } else { "allocation" })
        });
        let overrun = shared
            .chain(device)
            .filter(|(span, _)| (span.start..span.end() + OVERRUN_BYTES).contains(&address))
            .max_by_key(|(span, _)| span.start);
        match overrun {
            _ if address < PAGE_BYTES => {
                "through a null pointer, which is what a pointer to unmapped data may become".into()
            }
            Some((Span { start, bytes }, what)) => {
                format!("past the end of the {what} of {bytes} bytes at {start:#x}")
            }
            None if address >> 32 == u64::from_ne_bytes([GARBAGE; 8]) >> 32 => {
                "through a pointer from memory that nothing has written".into()
            }
            None if self.code.stacks.has(address) => "which is on another thread's stack".into(),
            None if pages_exist(address & !(PAGE_BYTES - 1), PAGE_BYTES) => {
                "which is host memory that is not mapped to the device".into()
            }
            None => "where there is no memory".into(),
        }
    }

    pub fn serve(&mut self, Request { service, arguments }: Request) -> Result<u64, Fault> {
        let [first, second, third, fourth] = arguments;
        let machine = &self.code.machine;
        match service {
            Service::Locate if self.context.stack.get().holds(first, 1) => Ok(2),
            Service::Locate => Ok(self.shared.iter().any(|span| span.holds(first, 1)).into()),
            Service::Call if self.code.functions.binary_search(&first).is_ok() => Ok(0),
            Service::Call => {
                Err(format!("called {first:#x}, which is not a function on the device"))
            }
            Service::Clock => Ok(machine.started.elapsed().as_nanos() as u64),
            Service::Print => {
                self.has_printed = true;
                print::print(self, first, second)
            }
            Service::Allocate => {
                let start = machine.memory.allocate(first, Origin::Heap);
                self.watch
                    .as_mut()
                    .zip(start)
                    .into_iter()
                    .for_each(|(watch, start)| watch.forget(start, first));
                Ok(start.unwrap_or(0))
            }
            // SAFETY: the kernel says that it has done with the memory.
            Service::Free if first == 0 || unsafe { machine.memory.free(first, Origin::Heap) } => {
                self.context.recent.iter().for_each(|recent| recent.set(Span::default()));
                Ok(0)
            }
            Service::Free => Err(format!("freed {first:#x}, which is not in use from malloc")),
            Service::AssertionFailed => {
                let mut text = |address| {
                    let bytes = self.read_string(address, PAGE_BYTES as usize).unwrap_or_default();
                    String::from_utf8_lossy(&bytes).into_owned()
                };
                let (expression, file, function) = (text(first), text(second), text(fourth));
                Err(format!("failed the assertion `{expression}` at {file}:{third} in {function}"))
            }
            Service::Unreachable => {
                Err("reached code that only undefined behaviour leads to".into())
            }
            Service::BadDivision => {
                Err("divided an integer by zero, or the least integer by -1".into())
            }
            Service::StackOverflow => {
                Err("overflowed its stack, which LIBOMPTARGET_STACK_SIZE can enlarge".into())
            }
            _ => Err("trapped".into()),
        }
    }
}

/// For the running thread, with the checks that its own loads have.
impl Readable for Processor<'_> {
    type Fault = Fault;

    fn read<const N: usize>(&mut self, address: u64) -> Result<[u8; N], Fault> {
        self.check_access(address, N as u64, Access::new(0, 0, 1))?;
        // SAFETY: the memory exists.
        Ok(unsafe { (address as *const [u8; N]).read_volatile() })
    }

    /// Stops at a zero byte, which it leaves out, or after `limit` bytes.
    fn read_string(&mut self, address: u64, limit: usize) -> Result<Vec<u8>, Fault> {
        let bytes =
            (0..limit as u64).map(|n| self.read(address.wrapping_add(n)).map(|[byte]| byte));
        bytes.take_while(|byte| *byte != Ok(0)).collect()
    }
}

impl Drop for Processor<'_> {
    fn drop(&mut self) {
        self.code.stacks.give_back(&mut self.stacks);
        if let Some(watch) = self.watch.take() {
            watch::tell(*watch, self.code, &self.grid.shape, &self.shared);
        }
        if self.has_printed {
            ferry_kernel_output::flush();
        }
    }
}

fn pages_exist(start: u64, bytes: u64) -> bool {
    // SAFETY: with MS_ASYNC this only looks for the mappings.
    unsafe { libc::msync(start as *mut libc::c_void, bytes as usize, libc::MS_ASYNC) == 0 }
}
