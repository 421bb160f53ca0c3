//! Ordered work on a device.

use std::sync::Arc;
use std::time::Duration;

use crate::{DeviceAddress, Fence, Kernel, Piece, Place, Reached, Rect, RectSide, Result};

#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub teams: [u32; 3],
    pub threads: [u32; 3],
    /// Team-shared memory beyond what the kernel declares.
    pub shared_bytes: u32,
    /// One for each parameter: OpenMP kernels take only pointers and pointer-sized integers.
    pub arguments: &'a [u64],
}

/// Work runs in the order that it was queued, at any time until [`Queue::wait`] returns, and
/// independently of other queues. A failure may surface at any later call.
pub trait Queue: Send {
    /// # Safety
    /// Both ranges stay valid, and untouched by other threads, until the next wait. They do not
    /// overlap, at most one is on the host, and `bytes` is not zero.
    unsafe fn copy(&mut self, to: Place, from: Place, bytes: usize) -> Result<()>;

    /// # Safety
    /// As for [`Queue::copy`], for each row. No extent is zero.
    unsafe fn copy_rect(&mut self, to: RectSide, from: RectSide, rect: Rect) -> Result<()> {
        // SAFETY: the caller vouches for each row.
        unsafe { copy_rows(self, to, from, rect) }
    }

    /// Copies each piece to the device, in any order.
    ///
    /// # Safety
    /// As for [`Queue::copy`], for each piece.
    unsafe fn scatter(&mut self, pieces: &[Piece]) -> Result<()> {
        // SAFETY: the caller vouches for each piece.
        unsafe { copy_pieces(self, pieces, Piece::to_device) }
    }

    /// Copies each piece from the device, in any order.
    ///
    /// # Safety
    /// As for [`Queue::copy`], for each piece.
    unsafe fn gather(&mut self, pieces: &[Piece]) -> Result<()> {
        // SAFETY: the caller vouches for each piece.
        unsafe { copy_pieces(self, pieces, Piece::to_host) }
    }

    /// # Safety
    /// The range stays valid until the next wait, and `bytes` is not zero.
    unsafe fn fill(&mut self, start: DeviceAddress, value: u8, bytes: usize) -> Result<()>;

    /// Moves managed memory to the device, or else to the host, sooner than its use would.
    fn migrate(&mut self, _start: DeviceAddress, _bytes: usize, _to_device: bool) -> Result<()> {
        Ok(())
    }

    /// # Safety
    /// The kernel is from this device, the arguments are those that it expects, and the grid is
    /// within its limits.
    unsafe fn launch(&mut self, launch: &Launch<'_>) -> Result<()>;

    /// The same, but the kernel need not start before the queue's next call of another method. So a
    /// plugin can start several together.
    ///
    /// # Safety
    /// As for [`Queue::launch`].
    unsafe fn launch_or_hold(&mut self, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: the same contract.
        unsafe { self.launch(launch) }
    }

    /// Returns when all that was queued has finished, also by others through
    /// [`Queue::native_handle`].
    fn wait(&mut self) -> Result<()>;

    /// Whether [`Queue::wait`] would return at once. The defaults here and below are for a queue
    /// that does its work as it is queued.
    fn is_idle(&mut self) -> Result<bool> {
        Ok(true)
    }

    /// Gives a fence that is reached when the work that is queued so far has ended.
    fn signal(&mut self) -> Result<Fence> {
        Ok(Arc::new(Reached))
    }

    /// Holds back the work that is queued from now on until `fence` is reached.
    fn wait_for(&mut self, fence: &Fence) -> Result<()> {
        fence.wait()
    }

    /// Notes, by the device's clock, when the work that is queued so far ends. A queue that works
    /// at once has no need to: the host's clock tells the same.
    fn mark(&mut self) -> Result<()> {
        Ok(())
    }

    /// Keeps the device busy for as long as it takes to queue a mark and a launch.
    fn pause(&mut self) -> Result<()> {
        Ok(())
    }

    /// For each mark since the last call, the time from the first of them. Call it after a wait.
    fn take_marks(&mut self) -> Result<Vec<Duration>> {
        Ok(Vec::new())
    }

    /// The driver's stream, or zero if there is none.
    fn native_handle(&self) -> usize;
}

/// [`Queue::scatter`] or [`Queue::gather`] with one copy for each piece.
///
/// # Safety
/// As for those.
#[inline]
pub unsafe fn copy_pieces(
    queue: &mut (impl Queue + ?Sized),
    pieces: &[Piece],
    sides: fn(&Piece) -> [Place; 2],
) -> Result<()> {
    pieces.iter().try_for_each(|piece| {
        let [to, from] = sides(piece);
        // SAFETY: the caller vouches for each piece.
        unsafe { queue.copy(to, from, piece.bytes) }
    })
}

/// [`Queue::copy_rect`] for a driver that cannot do it in one call.
///
/// # Safety
/// As for [`Queue::copy_rect`].
pub unsafe fn copy_rows(
    queue: &mut (impl Queue + ?Sized),
    to: RectSide,
    from: RectSide,
    rect: Rect,
) -> Result<()> {
    for slice in 0..rect.slices {
        for row in 0..rect.rows {
            // SAFETY: the caller vouches for each row.
            unsafe { queue.copy(to.row(slice, row), from.row(slice, row), rect.row_bytes)? };
        }
    }
    Ok(())
}
