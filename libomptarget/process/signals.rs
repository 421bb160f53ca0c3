//! Hears of a crash, in a program that has no handler of its own.

use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV};

const SPARE_STACK_BYTES: usize = 256 << 10;

/// A report that takes longer has met what the crash left broken.
const SECONDS_TO_REPORT: u32 = 5;

/// Linux keeps this much free below a stack.
const GAP_BYTES: usize = 1 << 20;

pub struct Crash {
    pub what: &'static str,
    pub address: usize,
    pub is_stack_overflow: bool,
    /// An address in each function that was running, the innermost first.
    pub calls: Vec<usize>,
}

static LISTENER: OnceLock<fn(&Crash)> = OnceLock::new();

/// If the listener returns, the process ends as it would have without it.
pub fn listen(listener: fn(&Crash)) {
    if LISTENER.set(listener).is_ok() {
        handle_if_unhandled(&[SIGSEGV, SIGBUS, SIGFPE, SIGILL], handle as *const () as usize);
    }
}

pub(crate) fn end_by(signal: c_int) {
    // SAFETY: both take any signal.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

pub(crate) fn handle_if_unhandled(signals: &[c_int], handler: usize) {
    for &signal in signals {
        // SAFETY: zeros are a valid action, and Ferry's library is never unloaded.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            if libc::sigaction(signal, null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_DFL
            {
                action.sa_sigaction = handler;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
                libc::sigaction(signal, &action, null_mut());
            }
        }
    }
}

extern "C" fn handle(signal: c_int, details: &libc::siginfo_t, context: &libc::ucontext_t) {
    #[cfg(target_arch = "x86_64")]
    let stack = context.uc_mcontext.gregs[libc::REG_RSP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    let stack = context.uc_mcontext.sp as usize;
    // SAFETY: these signals come with an address, and `backtrace` writes at most that many.
    unsafe {
        // One that was sent by `kill` has a code of zero or less.
        if let Some(listener) = LISTENER.get().filter(|_| details.si_code > 0) {
            libc::alarm(SECONDS_TO_REPORT);
            let (address, mut calls) = (details.si_addr() as usize, [0usize; 32]);
            let depth = libc::backtrace(calls.as_mut_ptr().cast(), calls.len() as c_int);
            let what = match signal {
                SIGFPE => "an arithmetic error, such as a division by zero",
                SIGILL => "an illegal instruction",
                _ => "a bad access to memory",
            };
            let is_stack_overflow = signal == SIGSEGV && address.abs_diff(stack) < GAP_BYTES;
            let calls = calls[..depth as usize].to_vec();
            listener(&Crash { what, address, is_stack_overflow, calls });
        }
    }
    end_by(signal);
}

/// Lets the handler run on the thread that made this, once that thread's stack is full.
pub struct SpareStack(Vec<u8>);

impl SpareStack {
    /// A thread that has one already keeps it.
    pub fn for_this_thread() -> Self {
        if !Self::current().is_null() {
            return Self(Vec::new());
        }
        let mut memory = Vec::<u8>::with_capacity(SPARE_STACK_BYTES);
        let (ss_sp, ss_size) = (memory.as_mut_ptr().cast(), memory.capacity());
        // SAFETY: the memory lasts until it is withdrawn.
        unsafe { libc::sigaltstack(&libc::stack_t { ss_sp, ss_flags: 0, ss_size }, null_mut()) };
        Self(memory)
    }

    fn current() -> *mut c_void {
        let mut stack = libc::stack_t { ss_sp: null_mut(), ss_flags: 0, ss_size: 0 };
        // SAFETY: it only writes its result.
        unsafe { libc::sigaltstack(null(), &mut stack) };
        stack.ss_sp
    }
}

impl Drop for SpareStack {
    fn drop(&mut self) {
        if Self::current() == self.0.as_mut_ptr().cast() {
            let none = libc::stack_t { ss_sp: null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
            // SAFETY: no memory is named.
            unsafe { libc::sigaltstack(&none, null_mut()) };
        }
    }
}

pub fn stack_bytes_of_this_thread() -> usize {
    let mut bytes = 0;
    // SAFETY: the attributes are read only if they have been filled in.
    unsafe {
        let mut attributes = std::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstacksize(&attributes, &mut bytes);
            libc::pthread_attr_destroy(&mut attributes);
        }
    }
    bytes
}
