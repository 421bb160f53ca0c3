//! Turns the dependences of a thread's `nowait` constructs into order on the device.
//!
//! A *chain* is a stream, and a *link* is one construct on it, or a run of them with the same
//! dependences. A link follows its predecessors by being on their chain, or by their fences. libomp
//! hears of the links only when the thread is about to do something with tasks other than wait.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use ferry_mapping::Passage;
use ferry_plugin_api::Fence;
use ferry_process::libomp::Dependence;
use ferry_terms::error::{Context, Result};
use rustc_hash::FxHashMap;

use crate::ahead::{Region, Unfinished};
use crate::device::Device;
use crate::work::Workspace;

/// For each device. Beyond these, independent constructs take turns.
const MOST_CHAINS: usize = 8;

/// Bounds the memory and the fences. A thread that names more waits for what it has submitted.
const MOST_ADDRESSES: usize = 4096;

struct Link {
    chain: usize,
    /// Rises in the order of submission.
    number: u64,
    dependences: Vec<Dependence>,
    /// Signalled only if it is needed, and at the latest before the chain goes on.
    fence: OnceCell<Fence>,
}

struct Chain {
    work: Unfinished,
    last: Option<Rc<Link>>,
}

/// The links that a new dependence on one address would have to follow.
#[derive(Default)]
struct Uses {
    writer: Option<Rc<Link>>,
    /// The last on each chain.
    readers: Vec<Rc<Link>>,
}

#[derive(Default)]
pub struct Chains {
    chains: Vec<Chain>,
    uses: FxHashMap<usize, Uses>,
    link_count: u64,
}

impl Link {
    /// Whatever had followed it on another chain would have had its fence, and on its own chain would
    /// have ended it. Readers do not continue each other, so that they can run side by side.
    fn is_continued_by(&self, next: &[Dependence]) -> bool {
        self.fence.get().is_none()
            && self.dependences == next
            && next.iter().any(Dependence::writes)
    }

    /// Whether nothing that comes after `later` on its chain could need this link without `later`.
    fn is_hidden_by(&self, later: &[Dependence]) -> bool {
        let hides = |own: &Dependence| {
            later.iter().any(|it| it.address == own.address && (it.writes() || !own.writes()))
        };
        self.dependences.iter().all(hides)
    }
}

impl Chain {
    /// # Safety
    /// As for [`Chains::run`].
    #[inline]
    unsafe fn submit(
        &mut self,
        space: &mut Workspace,
        region: Option<Region<'_>>,
        after: &[Fence],
    ) -> Result<bool> {
        let work = &mut self.work;
        // SAFETY: the caller's contract.
        let submitted = match unsafe { work.submit(space, region, Passage::Task, after) } {
            Err(error) if error.is_device_fault() => work.fail(error),
            other => other?,
        };
        let Some(submitted) = submitted else { return Ok(false) };
        if submitted.must_wait {
            work.fail_unless_left_behind(work.backlog.wait());
        }
        Ok(true)
    }
}

impl Chains {
    #[inline]
    pub fn is_ahead(&self) -> bool {
        !self.chains.is_empty()
    }

    /// Whether any task of libomp's that this would have to follow is known to have finished.
    pub fn covers(&self, dependence: &Dependence) -> bool {
        let uses = self.uses.get(&dependence.address);
        uses.is_some_and(|uses| uses.writer.is_some() || !dependence.writes())
    }

    fn predecessors(&self, dependences: &[Dependence]) -> impl Iterator<Item = &Rc<Link>> {
        dependences.iter().flat_map(|dependence| {
            let uses = self.uses.get(&dependence.address);
            let readers =
                uses.filter(|_| dependence.writes()).into_iter().flat_map(|it| &it.readers);
            uses.and_then(|uses| uses.writer.as_ref()).into_iter().chain(readers)
        })
    }

    fn fence<'a>(&self, link: &'a Link) -> Result<&'a Fence> {
        if let Some(fence) = link.fence.get() {
            return Ok(fence);
        }
        let fence = self.chains[link.chain].work.backlog.with_stream(|stream| stream.signal())?;
        Ok(link.fence.get_or_init(|| fence))
    }

    fn choose(&mut self, device: &'static Device, dependences: &[Dependence]) -> Result<usize> {
        let is_there = |chain: &Chain| std::ptr::eq(chain.work.device, device);
        let is_an_end = |link: &&Rc<Link>| {
            let chain = &self.chains[link.chain];
            is_there(chain) && chain.last.as_ref().is_some_and(|last| Rc::ptr_eq(last, link))
        };
        if let Some(link) = self.predecessors(dependences).find(is_an_end) {
            return Ok(link.chain);
        }
        let there = || self.chains.iter().enumerate().filter(|(_, chain)| is_there(chain));
        let oldest = there().min_by_key(|(_, chain)| chain.last.as_ref().map(|last| last.number));
        match oldest {
            Some((index, chain)) if chain.last.is_none() || there().count() == MOST_CHAINS => {
                Ok(index)
            }
            _ => {
                self.chains.push(Chain { work: Unfinished::open(device)?, last: None });
                Ok(self.chains.len() - 1)
            }
        }
    }

    /// Says whether the construct was taken. If not, it has to wait for its predecessors on the host.
    ///
    /// # Safety
    /// As for [`Unfinished::submit`], and what it copies is pinned.
    pub unsafe fn run(
        &mut self,
        device: &'static Device,
        space: &mut Workspace,
        region: Option<Region<'_>>,
        dependences: &[Dependence],
    ) -> Result<bool> {
        if self.uses.len() > MOST_ADDRESSES {
            self.wait();
        }
        let is_continued = |chain: &Chain| {
            std::ptr::eq(chain.work.device, device)
                && chain.last.as_ref().is_some_and(|it| it.is_continued_by(dependences))
        };
        if let Some(index) = self.chains.iter().position(is_continued) {
            // SAFETY: the caller's contract.
            return unsafe { self.chains[index].submit(space, region, &[]) };
        }
        let index = self.choose(device, dependences)?;
        let others = self.predecessors(dependences).filter(|link| link.chain != index);
        let after = others.map(|link| self.fence(link).cloned()).collect::<Result<Vec<_>>>()?;
        if let Some(last) =
            self.chains[index].last.as_ref().filter(|it| !it.is_hidden_by(dependences))
        {
            self.fence(last)?;
        }
        // SAFETY: the caller's contract.
        if !unsafe { self.chains[index].submit(space, region, &after) }? {
            return Ok(false);
        }
        self.add_link(index, dependences);
        Ok(true)
    }

    fn add_link(&mut self, chain: usize, dependences: &[Dependence]) {
        let last = &mut self.chains[chain].last;
        self.link_count += 1;
        let (number, fence) = (self.link_count, OnceCell::new());
        let link =
            last.insert(Rc::new(Link { chain, number, dependences: dependences.into(), fence }));
        for dependence in dependences {
            let uses = self.uses.entry(dependence.address).or_default();
            uses.readers.retain(|reader| !dependence.writes() && reader.chain != chain);
            match dependence.writes() {
                true => uses.writer = Some(link.clone()),
                false => uses.readers.push(link.clone()),
            }
        }
    }

    pub fn wait(&mut self) {
        self.uses.clear();
        for Chain { work, .. } in self.chains.drain(..) {
            work.fail_unless_left_behind(work.backlog.wait());
        }
    }

    /// Gives `defer` a task for each link that has not finished and that later work could need.
    pub fn hand_over(&mut self, mut defer: impl FnMut(Vec<Dependence>, Box<dyn FnOnce() + Send>)) {
        let mut links = BTreeMap::<u64, (Rc<Link>, Vec<Dependence>)>::new();
        let mut add = |link: &Rc<Link>, dependence: Option<Dependence>| {
            links
                .entry(link.number)
                .or_insert_with(|| (link.clone(), Vec::new()))
                .1
                .extend(dependence);
        };
        self.chains.iter().filter_map(|chain| chain.last.as_ref()).for_each(|last| add(last, None));
        for (address, Uses { writer, readers }) in self.uses.drain() {
            writer.iter().for_each(|link| add(link, Some(Dependence::new(address, true))));
            readers.iter().for_each(|link| add(link, Some(Dependence::new(address, false))));
        }
        let is_idle = |Chain { work, .. }: &Chain| {
            let is_idle = work.backlog.with_stream(|stream| stream.is_idle());
            is_idle.unwrap_or_else(|error| work.fail(error))
        };
        let are_idle = Vec::from_iter(self.chains.iter().map(is_idle));
        let unfinished = links.into_values().filter(|(link, _)| !are_idle[link.chain]);
        let tasks = Vec::from_iter(unfinished.map(|(link, dependences)| {
            let fence =
                self.fence(&link).unwrap_or_else(|it| self.chains[link.chain].work.fail(it));
            (link.chain, fence.clone(), dependences)
        }));
        let works = Vec::from_iter(self.chains.drain(..).map(|chain| Arc::new(chain.work)));
        for (chain, fence, dependences) in tasks {
            let work = works[chain].clone();
            let wait =
                move || work.fail_unless_left_behind(fence.wait().context(|| "queued work failed"));
            defer(dependences, Box::new(wait));
        }
    }
}
