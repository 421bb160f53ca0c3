//! Work that nobody waits for yet.
//!
//! Its constructs have left the mapping table already, so it keeps the memory that they named. It
//! takes no kernel that may wait for anything, so any thread can wait for all of it.

use std::sync::{Arc, Weak};

use ferry_mapping::Memory;
use ferry_plugin_api::DeviceAddress;
use ferry_terms::error::Result;
use ferry_terms::sync::Mutex;
use rustc_hash::FxHashMap;

use crate::stream::Stream;
use crate::streams::Streams;

/// Bounds the memory that is kept for blocks which have been unmapped.
const MOST_LOANS: usize = 1024;

/// Dropping it waits for the work.
pub struct Backlog {
    streams: Arc<Streams>,
    /// Held from before a construct is planned until its work is queued.
    stream: Mutex<Option<Box<Stream>>>,
    /// Taken under the table's lock, and so never held while waiting.
    loans: Mutex<Loans>,
}

type Loans = FxHashMap<DeviceAddress, Memory>;

impl Backlog {
    #[inline]
    pub fn with_stream<T>(&self, work: impl FnOnce(&mut Stream) -> T) -> T {
        work(self.stream.lock().as_mut().expect("it is there until the backlog is dropped"))
    }

    /// Keeps `memory` until the next wait. Call it inside [`Backlog::with_stream`]. Says whether there
    /// is room for more.
    #[inline]
    pub fn borrow(&self, memory: &Memory) -> bool {
        let mut loans = self.loans.lock();
        loans.entry(memory.address()).or_insert_with(|| memory.clone());
        loans.len() < MOST_LOANS
    }

    pub fn wait(&self) -> Result<()> {
        let returned =
            self.with_stream(|it| it.wait().map(|()| std::mem::take(&mut *self.loans.lock())));
        returned.map(drop)
    }

    fn has_borrowed(&self, memory: &[Memory]) -> bool {
        let loans = self.loans.lock();
        memory.iter().any(|it| loans.contains_key(&it.address()))
    }
}

impl Drop for Backlog {
    fn drop(&mut self) {
        if let Some(stream) = self.stream.lock().take() {
            self.streams.give_back(stream);
        }
    }
}

/// The list is replaced whole, so that it can be read with no lock held.
#[derive(Default)]
pub struct Backlogs(Mutex<Arc<[Weak<Backlog>]>>);

impl Backlogs {
    pub fn open(&self, streams: &Arc<Streams>) -> Result<Arc<Backlog>> {
        let (stream, loans) = (Mutex::new(Some(streams.take()?)), Mutex::default());
        let backlog = Arc::new(Backlog { streams: streams.clone(), stream, loans });
        let mut all = self.0.lock();
        let open = all.iter().filter(|known| known.strong_count() > 0).cloned();
        *all = open.chain([Arc::downgrade(&backlog)]).collect();
        Ok(backlog)
    }

    pub fn wait_for_borrowers(&self, memory: &[Memory]) -> Result<()> {
        let all = self.0.lock().clone();
        let open = all.iter().filter_map(Weak::upgrade);
        open.filter(|it| it.has_borrowed(memory)).try_for_each(|it| it.wait())
    }
}
