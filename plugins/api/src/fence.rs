//! A point in a queue's work, which any thread and any other queue can wait for.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::Result;

/// From here on a waiting thread lets others have its core, which costs a few microseconds.
const SELFISH_TIME: Duration = Duration::from_millis(1);

/// From here on it sleeps between looks, each time for a hundredth of what it has waited.
const WAKEFUL_TIME: Duration = Duration::from_millis(5);
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

pub type Fence = Arc<dyn Signal>;

/// Both methods fail if the work before the fence has.
pub trait Signal: Any + Send + Sync {
    /// Does not block.
    fn is_reached(&self) -> Result<bool>;

    /// Afterwards the host sees all that the work wrote.
    fn wait(&self) -> Result<()> {
        poll_until(|| self.is_reached())
    }
}

impl dyn Signal {
    /// For a plugin to know its own fences.
    pub fn downcast<T: Signal>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }
}

/// The fence of work that has ended.
pub struct Reached;

impl Signal for Reached {
    fn is_reached(&self) -> Result<bool> {
        Ok(true)
    }
}

pub fn poll_until(mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !is_done()? {
        match start.elapsed() {
            long if long > WAKEFUL_TIME => std::thread::sleep(LONGEST_SLEEP.min(long / 100)),
            short if short > SELFISH_TIME => std::thread::yield_now(),
            _ => {}
        }
    }
    Ok(())
}
