//! An `interop` object: a device's own handles, and a stream for the program's foreign work.

use ferry_plugin_api::Queue;
use parking_lot::Mutex;

use super::started::Device;
use ferry_terms::error::{Context, Result};

type Callback = Box<dyn FnOnce() + Send>;

pub struct Interop {
    pub device: &'static Device,
    /// With `targetsync`, the driver's handle for `queue`.
    pub stream: Option<usize>,
    queue: Mutex<Option<Box<dyn Queue>>>,
    callbacks: Mutex<Vec<Callback>>,
}

impl Interop {
    pub fn new(device: &'static Device, has_stream: bool) -> Result<Self> {
        let queue = has_stream.then(|| device.driver().create_queue()).transpose();
        let queue = queue.context(|| "cannot create a stream for interop")?;
        let stream = queue.as_ref().map(|queue| queue.native_handle());
        Ok(Self { device, stream, queue: Mutex::new(queue), callbacks: Mutex::default() })
    }

    pub fn after_next_wait(&self, callback: Callback) {
        self.callbacks.lock().push(callback);
    }

    /// Returns when what the program queued on the stream has finished.
    pub fn wait(&self) -> Result<()> {
        let waited = self.queue.lock().as_mut().map_or(Ok(()), |queue| queue.wait());
        let waited = waited.context(|| "work on an interop stream failed");
        waited.map_err(|error| error.on_device(self.device.number()))?;
        let callbacks = std::mem::take(&mut *self.callbacks.lock());
        callbacks.into_iter().for_each(|callback| callback());
        Ok(())
    }
}
