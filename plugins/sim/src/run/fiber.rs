//! A GPU thread's stack, and switching to and from it.

use std::hash::{DefaultHasher, Hasher};
use std::io;

use corosensei::stack::StackPointer;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use memmap2::{Advice, MmapMut, MmapOptions};
use parking_lot::Mutex;

use ferry_sim_abi::{Context, Entry, Service, Span};

/// For spilled registers in one frame, the support functions, and the C library's that they call.
const MARGIN_BYTES: u64 = 64 << 10;

/// How many callers a report shows.
const MAX_FRAMES: usize = 24;

/// It has no guard page: each function checks the stack pointer as it starts. So thousands of
/// stacks cost only the pages that they touch, and few of the process's mappings.
pub struct Stack {
    _pages: MmapMut,
    span: Span,
}

// SAFETY: the span lies in the pages and is aligned, and the checks keep a fiber inside it.
unsafe impl corosensei::stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.span.end() as usize).expect("a mapping is not at zero")
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.span.start as usize).expect("a mapping is not at zero")
    }
}

/// The stacks of one image, kept from launch to launch.
pub struct StackPool {
    /// Below the floor there is room for the frame that crosses it.
    floor_bytes: u64,
    total_bytes: u64,
    idle: Mutex<Vec<Stack>>,
    all: Mutex<Vec<Span>>,
}

impl StackPool {
    /// `local_bytes` is the size of all the variables of all the image's functions.
    pub fn new(local_bytes: u64, extra_bytes: u64) -> Self {
        let floor_bytes = local_bytes.saturating_add(MARGIN_BYTES);
        let total_bytes = floor_bytes.saturating_mul(2).saturating_add(extra_bytes);
        Self { floor_bytes, total_bytes, idle: Mutex::default(), all: Mutex::default() }
    }

    pub fn take(&self) -> io::Result<Stack> {
        if let Some(stack) = self.idle.lock().pop() {
            return Ok(stack);
        }
        let pages =
            MmapOptions::new().len(self.total_bytes as usize).no_reserve_swap().map_anon()?;
        // A kernel without huge pages refuses the advice, and has no need of it.
        let _ = pages.advise(Advice::NoHugePage);
        let start = pages.as_ptr() as u64;
        // Stacks that began at the same offset in a page would compete for the same cache sets.
        let stagger = fastrand::Rng::with_seed(start).u64(..32) * 64;
        let span = Span { start, bytes: (self.total_bytes & !4095) - stagger };
        self.all.lock().push(span);
        Ok(Stack { _pages: pages, span })
    }

    pub fn has(&self, address: u64) -> bool {
        self.all.lock().iter().any(|stack| stack.holds(address, 1))
    }

    pub fn give_back(&self, stacks: &mut Vec<Stack>) {
        self.idle.lock().append(stacks);
    }
}

#[derive(Clone, Copy)]
pub struct Request {
    pub service: Service,
    pub arguments: [u64; 4],
}

/// What [`Context::request`] points to.
///
/// # Safety
/// The caller is the fiber that was last resumed with this context.
pub unsafe extern "C" fn request(
    context: &Context,
    service: Service,
    a: u64,
    b: u64,
    c: u64,
    d: u64,
) -> u64 {
    let yielder = context.yielder.get();
    // SAFETY: a fiber puts its yielder there each time that it gets to run.
    let reply = unsafe { &*yielder.cast::<Yielder<u64, Request>>() }
        .suspend(Request { service, arguments: [a, b, c, d] });
    context.yielder.set(yielder);
    reply
}

pub struct Fiber {
    coroutine: Coroutine<u64, Request, (), Stack>,
    stack: Span,
    frame: u64,
    stack_pointer: u64,
}

impl Fiber {
    /// # Safety
    /// The arguments are those that `entry` expects. They and the context outlast the fiber, and
    /// the entry's image is bound to the context on this OS thread.
    #[inline]
    pub unsafe fn new(
        stack: Stack,
        context: &Context,
        entry: Entry,
        arguments: *const u64,
    ) -> Self {
        let (span, context) = (stack.span, std::ptr::from_ref(context));
        let coroutine = Coroutine::with_stack(stack, move |yielder: &Yielder<u64, Request>, _| {
            // SAFETY: as the caller of `new` has promised.
            unsafe {
                (*context).yielder.set(std::ptr::from_ref(yielder).cast());
                entry(arguments);
            }
        });
        Self { coroutine, stack: span, frame: 0, stack_pointer: span.end() }
    }

    /// Runs the thread up to its next request, or to its end.
    #[inline]
    pub fn resume(&mut self, context: &Context, pool: &StackPool, reply: u64) -> Option<Request> {
        context.stack.set(self.stack);
        context.stack_floor.set(self.stack.start + pool.floor_bytes);
        let CoroutineResult::Yield(request) = self.coroutine.resume(reply) else { return None };
        (self.frame, self.stack_pointer) = (context.frame.get(), context.stack_pointer.get());
        Some(request)
    }

    /// Ends the thread, wherever it is.
    #[inline]
    pub fn into_stack(mut self) -> Stack {
        // SAFETY: nothing on the stack has a destructor.
        unsafe { self.coroutine.force_reset() };
        self.coroutine.into_stack()
    }

    /// The return addresses of a suspended thread, innermost first.
    pub fn callers(&self) -> Vec<u64> {
        let (mut frame, mut callers) = (self.frame, Vec::new());
        while callers.len() < MAX_FRAMES && self.stack.holds(frame, 16) {
            // SAFETY: it is within the stack, which nothing is running on.
            let [outer, caller] = unsafe { (frame as *const [u64; 2]).read_unaligned() };
            callers.push(caller);
            frame = outer;
        }
        callers
    }

    /// The return address into the code whose access the thread is asking about.
    #[inline]
    pub fn accessor(&self) -> u64 {
        // SAFETY: the frames of the request and of the two functions that lead to it are on the stack.
        let outer = |frame: u64| unsafe { (frame as *const [u64; 2]).read_unaligned() };
        outer(outer(outer(self.frame)[0])[0])[1]
    }

    /// A digest of all that a suspended thread holds, its registers too.
    pub fn fingerprint(&self) -> u64 {
        let mut digest = DefaultHasher::new();
        let bytes = (self.stack.end() - self.stack_pointer) as usize;
        // SAFETY: this is the used part of the stack, which nothing is running on.
        digest.write(unsafe { std::slice::from_raw_parts(self.stack_pointer as *const u8, bytes) });
        digest.finish()
    }
}
