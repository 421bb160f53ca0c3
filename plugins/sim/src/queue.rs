//! A queue that does its work at once, on the caller's thread.

use ferry_plugin_api::{DeviceAddress, Launch, Place, Queue, Result};

use crate::module::Routine;
use crate::run::{self, Shape};

pub struct ImmediateQueue;

fn pointer(place: Place) -> *mut u8 {
    match place {
        Place::Host(pointer) => pointer,
        Place::Device(address) => address.0 as *mut u8,
    }
}

impl Queue for ImmediateQueue {
    unsafe fn copy(&mut self, to: Place, from: Place, bytes: usize) -> Result<()> {
        // SAFETY: the caller gives valid ranges that do not overlap.
        unsafe { pointer(to).copy_from_nonoverlapping(pointer(from), bytes) };
        Ok(())
    }

    unsafe fn fill(&mut self, start: DeviceAddress, value: u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller gives a valid range.
        unsafe { pointer(Place::Device(start)).write_bytes(value, bytes) };
        Ok(())
    }

    unsafe fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        let Launch { kernel, teams, threads, shared_bytes, arguments } = *launch;
        // SAFETY: the handle is the address of a routine in a module that is still loaded, and the
        // caller vouches for the arguments.
        unsafe {
            let routine = &*(kernel.handle as *const Routine);
            run::run(routine, Shape { teams, threads, shared_bytes }, arguments)
        }
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    fn native_handle(&self) -> usize {
        0
    }
}
