//! Serves LLVM's device runtime, which has one call: `__llvm_omp_host_call(function, data, bytes)`.
//!
//! A warp takes a *port*, and passes it packets of 64 bytes for each lane. Each side has a bit, and flips
//! it to hand the packets over: they are the host's while the two differ. The first has the size and the
//! start of the data, and more follow while any lane has any left. The last has the function, and takes
//! the result back.
//!
//! There is one port. With more, LLVM 22's lanes can meet while each tries another, and then go on as if
//! they all held the same.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use ferry_process::dynamic_linker;
use ferry_terms::error::{Error, Result};
use parking_lot::Mutex;

use crate::Host;
use crate::listener::Service;

const MOST_LANES: usize = 64;
const HOST_CALL: u32 = (b'o' as u32) << 24;

type Packet = [AtomicU64; 8];

#[repr(C)]
struct Header {
    lanes: AtomicU64,
    operation: AtomicU32,
}

/// In the host's memory. It starts as zeros.
#[repr(C)]
pub struct Port {
    hosts_bit: AtomicU32,
    devices_bit: AtomicU32,
    header: Header,
    packets: [Packet; MOST_LANES],
}

/// One lane's.
struct Call {
    lane: usize,
    bytes: usize,
    data: Vec<u64>,
}

pub struct RpcServer {
    port: &'static Port,
    host: &'static dyn Host,
    calls: Mutex<Vec<Call>>,
}

impl RpcServer {
    /// The size of `__llvm_rpc_client`, which goes on with the device's own locks.
    pub const CLIENT_BYTES: usize = 552;

    pub fn new(port: &'static Port, host: &'static dyn Host) -> Self {
        Self { port, host, calls: Mutex::default() }
    }

    /// The start of that variable, for a port at this address of the device's.
    pub fn client(port: u64) -> [u64; 5] {
        use std::mem::offset_of;
        let offsets = [
            offset_of!(Port, hosts_bit),
            offset_of!(Port, devices_bit),
            offset_of!(Port, header),
            offset_of!(Port, packets),
        ];
        let ([a, b, c, d], port_count) = (offsets.map(|offset| port + offset as u64), 1);
        [port_count, a, b, c, d]
    }

    fn take_packets(&self, calls: &mut Vec<Call>) -> Result<()> {
        let packet = |lane: usize| &self.port.packets[lane];
        let words = |lane| packet(lane).iter().map(|word| word.load(Relaxed));
        let is_unfinished = |call: &Call| size_of_val(&*call.data) < call.bytes;
        if calls.is_empty() {
            let Header { lanes, operation } = &self.port.header;
            if operation.load(Relaxed) != HOST_CALL {
                return Err(Error::new(
                    "a kernel calls the host through LLVM's C library for GPUs",
                )
                .note("Build the program without -lc and -gpulibc, or with `ferry cc`."));
            }
            let start = |lane| {
                let bytes = packet(lane)[0].load(Relaxed) as usize;
                Call { lane, bytes, data: words(lane).skip(1).collect() }
            };
            calls.extend(
                (0..MOST_LANES).filter(|lane| lanes.load(Relaxed) >> lane & 1 != 0).map(start),
            );
        } else if calls.iter().any(is_unfinished) {
            let unfinished = calls.iter_mut().filter(|call| is_unfinished(call));
            unfinished.for_each(|call| call.data.extend(words(call.lane)));
        } else {
            for Call { lane, mut data, .. } in calls.drain(..) {
                let [first, ..] = packet(lane);
                first.store(run(first.load(Relaxed) as usize, &mut data)?, Relaxed);
            }
        }
        Ok(())
    }
}

fn run(function: usize, data: &mut [u64]) -> Result<u64> {
    type Function = unsafe extern "C" fn(*mut u64) -> u64;
    if !dynamic_linker::segment_at(function).is_some_and(|it| it.is_code) {
        let what = format!("a kernel calls {function:#x}, which is not a function on the host");
        return Err(Error::new(what));
    }
    // SAFETY: it is the program's code, and the program vouches for its type.
    Ok(unsafe { std::mem::transmute::<usize, Function>(function)(data.as_mut_ptr()) })
}

impl Service for RpcServer {
    fn serve(&self) -> bool {
        let Port { hosts_bit, devices_bit, .. } = self.port;
        let is_ours = devices_bit.load(Acquire) != hosts_bit.load(Relaxed);
        if is_ours {
            let served = self.take_packets(&mut self.calls.lock());
            served.unwrap_or_else(|error| self.host.stop(&error));
            hosts_bit.fetch_xor(1, Release);
        }
        is_ours
    }

    /// It holds its lock only while a kernel waits for it.
    fn forget_parents_thread(&self) {}
}
