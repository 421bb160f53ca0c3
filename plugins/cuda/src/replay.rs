//! Holds back a quick succession of launches, and starts it as one graph if it keeps coming back.
//!
//! That spares the host a call for each, and the GPU most of the pause between two kernels.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use std::time::{Duration, Instant};

use cudarc::driver::sys::CUstream;
use ferry_plugin_api::{Launch, Result};

use crate::context::Context;
use crate::graph::Graph;
use crate::launch::Run;
use crate::lead::Lead;

/// The GPU may be idle while a run is gathered.
const LONGEST_RUN: usize = 20;
const SHORTEST_RUN: usize = 4;

/// After a longer pause the host has work of its own, beside which the GPU should run.
const LONGEST_PAUSE: Duration = Duration::from_micros(20);

/// By then a graph would have saved what it costs to make.
const SIGHTINGS_FOR_A_GRAPH: u32 = 8;
const MOST_RUNS: usize = 256;

pub struct Replay {
    context: Arc<Context>,
    pub lead: Lead,
    held: Run,
    /// When the last launch returned, unless the queue has had other work since.
    last_launch: Option<Instant>,
    /// By their functions.
    known: BTreeMap<Vec<usize>, Known>,
    /// A function's handle can come to mean another when a module goes.
    unloaded_modules: u64,
}

#[derive(Default)]
struct Known {
    latest: Run,
    /// In a row, with most arguments as they were. To change a node costs as much as a launch.
    sightings: u32,
    graph: Option<Graph>,
}

impl Replay {
    pub fn new(context: Arc<Context>, lead: Lead) -> Self {
        let (held, known) = Default::default();
        Self { context, lead, held, last_launch: None, known, unloaded_modules: 0 }
    }

    /// Says whether it has taken the launch. The first of a run is never taken, so that the GPU starts.
    ///
    /// # Safety
    /// The launch is valid until it has been released, and the stream is the queue's.
    #[inline]
    pub unsafe fn hold(&mut self, launch: &Launch<'_>, stream: CUstream) -> Result<bool> {
        // The driver could refuse any other, and has to do so while its region is known.
        let is_plain = launch.shared_bytes == 0
            && launch.teams[1..] == [1, 1]
            && launch.threads[1..] == [1, 1];
        if !is_plain || self.last_launch.is_none_or(|it| it.elapsed() > LONGEST_PAUSE) {
            return Ok(false);
        }
        self.held.push(launch);
        if self.held.functions.len() == LONGEST_RUN {
            // SAFETY: the caller's contract.
            unsafe { self.release(stream) }?;
        }
        Ok(true)
    }

    #[inline]
    pub fn note_launch(&mut self) {
        self.last_launch = Some(Instant::now());
    }

    /// Call it before anything else goes to the stream, or asks about it.
    ///
    /// # Safety
    /// The stream is the queue's.
    #[inline]
    pub unsafe fn release(&mut self, stream: CUstream) -> Result<()> {
        self.last_launch = None;
        if self.held.functions.is_empty() {
            return Ok(());
        }
        // SAFETY: the contract of `hold`.
        let outcome = self.context.clone().with(|driver| unsafe {
            self.lead.shorten(stream)?;
            self.lead.add(self.held.functions.len());
            match self.graph() {
                Some(graph) => graph.launch(stream),
                None => self
                    .held
                    .launches()
                    .try_for_each(|(it, arguments)| it.launch(driver, stream, arguments)),
            }
        });
        self.held.clear();
        outcome
    }

    /// # Safety
    /// The context is current.
    unsafe fn graph(&mut self) -> Option<&Graph> {
        let Self { context, held, known, unloaded_modules, .. } = self;
        if held.functions.len() < SHORTEST_RUN {
            return None;
        }
        let now = context.unloaded_modules.load(Acquire);
        if std::mem::replace(unloaded_modules, now) != now || known.len() > MOST_RUNS {
            known.clear();
        }
        let known = known.entry(held.functions.clone()).or_default();
        let is_alike = 2 * held.differences(&known.latest) <= held.functions.len();
        known.sightings = if is_alike { known.sightings.saturating_add(1) } else { 0 };
        known.latest.clone_from(held);
        if known.sightings < SIGHTINGS_FOR_A_GRAPH && !(is_alike && known.graph.is_some()) {
            return None;
        }
        // SAFETY: the caller's contract, and that of `hold`.
        let graph = unsafe {
            match known.graph.take() {
                Some(mut graph) => graph.update(held).map(|()| graph),
                None => Graph::new(context, held)
                    .inspect(|_| log::debug!("{} launches become a graph", held.functions.len())),
            }
        };
        known.sightings = 0;
        known.graph = graph.inspect_err(|error| log::debug!("no graph: {error}")).ok();
        known.graph.as_ref()
    }
}
