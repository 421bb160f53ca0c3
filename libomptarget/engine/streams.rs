//! A device's streams, which are made as they are needed and then used again.

use std::sync::Arc;

use ferry_terms::error::{Context, Result};
use ferry_terms::sync::Mutex;

use crate::resources::Resources;
use crate::stream::Stream;

pub struct Streams {
    pub resources: Arc<Resources>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    #[expect(clippy::vec_box, reason = "a stream is moved in and out for every construct")]
    idle: Vec<Box<Stream>>,
    made: usize,
}

impl Streams {
    pub fn new(resources: Resources) -> Self {
        Self { resources: Arc::new(resources), state: Mutex::default() }
    }

    #[inline]
    pub fn take(&self) -> Result<Box<Stream>> {
        let mut state = self.state.lock();
        if let Some(stream) = state.idle.pop() {
            return Ok(stream);
        }
        drop(state);
        self.make()
    }

    #[cold]
    fn make(&self) -> Result<Box<Stream>> {
        let queue = self.resources.driver.create_queue().context(|| "cannot create a stream")?;
        let mut state = self.state.lock();
        let number = state.made;
        state.made += 1;
        drop(state);
        log::debug!("device {} has a new stream, number {number}", self.resources.number);
        Ok(Box::new(Stream::new(number, self.resources.clone(), queue)))
    }

    /// Lets what was queued end, since its memory may be about to go.
    #[inline]
    pub fn give_back(&self, mut stream: Box<Stream>) {
        if stream.retire() {
            self.state.lock().idle.push(stream);
        }
    }
}
