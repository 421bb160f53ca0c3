//! Schedules the threads of one team.
//!
//! A thread runs until it has to wait, or has had its share. A round ends when no thread is ready;
//! those that gave way in it are ready in the next.

use std::collections::VecDeque;

use super::barrier::{BARRIERS_PER_TEAM, Barrier};
use super::fiber::{Fiber, Request};
use super::grid::Grid;
use super::processor::{Fault, Processor};
use super::report::{Party, Report};
use super::shape::coordinates;
use super::spin::Spin;
use super::warp::{self, Warp, lanes};
use super::watch::{TeamWatch, Upcoming};
use ferry_sim_abi::{Access, Service, Span};

/// A thread's share of a round, in loads and stores since it last polled.
const ACCESSES_PER_ROUND: u32 = 8192;

/// A round in which threads keep meeting ends after they have been woken this often.
const WAKES_PER_ROUND: u32 = 1 << 16;

/// Spinning threads are examined after this many rounds in which nothing else happened.
const QUIET_ROUNDS: u32 = 8;

#[derive(PartialEq, Eq)]
pub enum Progress {
    Unfinished,
    Finished,
}

#[derive(Default)]
struct Thread {
    /// A thread has none before it starts, and after it ends.
    fiber: Option<Fiber>,
    reply: u64,
    accesses: u32,
    spin: Spin,
    /// Under lock-step, the place of each call that it is in, and while it is masked, its own.
    places: Vec<u64>,
    upcoming: Option<Upcoming>,
}

pub struct Team {
    number: u64,
    extents: [u32; 3],
    warp_size: usize,
    stays_whole: bool,
    threads: Vec<Thread>,
    /// What each thread last waited for.
    requests: Vec<Request>,
    warps: Vec<Warp>,
    /// As many as the kernel has used.
    barriers: Vec<Barrier>,
    live: usize,
    ready: VecDeque<usize>,
    gave_way: Vec<usize>,
    wakes: u32,
    /// Whether a thread has done more than read and poll in this round.
    has_worked: bool,
    quiet_rounds: u32,
    is_stuck: bool,
    /// Its shared variables, while another team has the processor.
    pub saved_shared: Vec<u8>,
    watch: Option<TeamWatch>,
}

impl Team {
    pub fn new(grid: &Grid<'_>) -> Self {
        let count = grid.shape.thread_count() as usize;
        let warp_size = grid.routine.code.machine.architecture.warp_size as usize;
        Self {
            number: 0,
            extents: grid.shape.teams,
            warp_size,
            stays_whole: grid.routine.keeps_team_whole,
            threads: std::iter::repeat_with(Thread::default).take(count).collect(),
            requests: vec![Request { service: Service::Exit, arguments: [0; 4] }; count],
            warps: vec![Warp::default(); count.div_ceil(warp_size)],
            barriers: Vec::new(),
            live: 0,
            ready: VecDeque::new(),
            gave_way: Vec::new(),
            wakes: 0,
            has_worked: false,
            quiet_rounds: 0,
            is_stuck: false,
            saved_shared: Vec::new(),
            watch: grid.routine.code.machine.options.watches.then(TeamWatch::default),
        }
    }

    pub fn start(&mut self, number: u64) {
        (self.number, self.live) = (number, self.threads.len());
        (self.wakes, self.quiet_rounds, self.is_stuck) = (0, 0, false);
        for (warp, threads) in self.warps.iter_mut().zip(self.threads.chunks(self.warp_size)) {
            *warp = Warp { live: u64::MAX >> (64 - threads.len()), ..Warp::default() };
        }
        self.barriers.iter_mut().for_each(|barrier| barrier.reset(self.warps.len()));
        self.ready.extend(0..self.live);
        self.saved_shared.clear();
        self.watch.iter_mut().for_each(|watch| watch.start(number, self.live, self.warp_size));
    }

    /// Whether its threads go round in circles, and will until something else changes memory.
    pub fn is_stuck(&self) -> bool {
        self.is_stuck
    }

    /// Runs one round, or with a seed part of one.
    pub fn run(&mut self, processor: &mut Processor<'_>) -> Result<Progress, Report> {
        processor.context.team.set(coordinates(self.number, self.extents));
        processor.context.accesses.set(0);
        let steps = processor.random.as_mut().map_or(u32::MAX, |random| random.u32(1..1024));
        for _ in 0..steps {
            let next = match &mut processor.random {
                _ if self.ready.is_empty() || self.wakes > WAKES_PER_ROUND => None,
                Some(random) => self.ready.swap_remove_back(random.usize(..self.ready.len())),
                None => self.ready.pop_front(),
            };
            let Some(thread) = next else { break };
            self.step(thread, processor)
                .map_err(|fault| Report::fault(self.party(thread, fault), processor.refused))?;
        }
        self.has_worked |= processor.context.accesses.get() & Access::WRITES != 0;
        if self.live == 0 {
            return Ok(Progress::Finished);
        }
        if self.ready.is_empty() || self.wakes > WAKES_PER_ROUND {
            self.end_round()?;
        }
        Ok(Progress::Unfinished)
    }

    fn end_round(&mut self) -> Result<(), Report> {
        let has_worked = std::mem::take(&mut self.has_worked) || !self.ready.is_empty();
        self.quiet_rounds = if has_worked { 0 } else { self.quiet_rounds.saturating_add(1) };
        self.converge();
        self.is_stuck = self.quiet_rounds > QUIET_ROUNDS
            && !self.gave_way.is_empty()
            && self.gave_way.iter().all(|&thread| self.threads[thread].spin.is_circling);
        self.wakes = 0;
        self.ready.extend(self.gave_way.drain(..));
        if self.ready.is_empty() {
            let is_divergent = self.barriers.iter().any(|barrier| barrier.is_in_use);
            return Err(Report::deadlock(is_divergent, self.parties()));
        }
        Ok(())
    }

    /// Runs a thread until it waits, gives way or ends.
    #[inline]
    fn step(&mut self, index: usize, processor: &mut Processor<'_>) -> Result<(), Fault> {
        let budget = processor.random.as_mut().map_or(ACCESSES_PER_ROUND, |random| {
            let scale = random.u32(..8);
            random.u32(..=1 << scale)
        });
        processor.context.budget.set(budget as i32);
        processor.context.thread.set(index as u32);
        let thread = &mut self.threads[index];
        let fiber = match &mut thread.fiber {
            Some(fiber) => fiber,
            unstarted => unstarted.insert(processor.start_fiber()?),
        };
        let mut reply = thread.reply;
        loop {
            if let Some((upcoming, watch)) = thread.upcoming.as_ref().zip(processor.watch.as_mut())
            {
                watch.before(upcoming);
            }
            let request = fiber.resume(&processor.context, &processor.code.stacks, reply);
            if let Some((team, watch)) = self.watch.as_mut().zip(processor.watch.as_mut()) {
                // An atomic read polls before it is made.
                let is_made =
                    request.is_none_or(|it| it.service != Service::Poll || it.arguments[0] == 0);
                thread.upcoming.take_if(|_| is_made).inspect(|it| watch.after(it, team, index));
                let service = request.map(|it| it.service);
                processor.read_journal(team, index, service == Some(Service::Journal));
                match (service, &mut processor.watch) {
                    (Some(Service::Journal), _) => continue,
                    (Some(Service::Fence), Some(watch)) => {
                        watch.fence(team, index);
                        continue;
                    }
                    _ => {}
                }
            }
            let Some(request) = request else { break };
            let [first, second, third, _] = request.arguments;
            match request.service {
                Service::Access => {
                    let access = Access(third as u32);
                    processor.check_access(first, second, access)?;
                    thread.upcoming =
                        processor.upcoming(Span { start: first, bytes: second }, access, fiber);
                    if processor.context.budget.get() >= 0 {
                        continue;
                    }
                    thread.accesses += budget + 1;
                    if thread.accesses < ACCESSES_PER_ROUND {
                        self.ready.push_back(index);
                        return Ok(());
                    }
                    // A loop may wait on a plain load, although that is a race.
                    (thread.accesses, thread.spin.address) = (0, first);
                }
                Service::Poll => {
                    thread.accesses = 0;
                    // SAFETY: an access is checked before it is a poll.
                    if !unsafe { thread.spin.poll(first, second) } {
                        continue;
                    }
                }
                Service::Exit => break,
                Service::EndWarp => {
                    self.end_warp(index, processor);
                    return Ok(());
                }
                Service::Enter => {
                    thread.places.push(first);
                    continue;
                }
                Service::Leave => {
                    thread.places.pop();
                    continue;
                }
                service if service.involves_others() => {
                    self.requests[index] = request;
                    return self.wait(index);
                }
                service => {
                    // To wait for a time of day is to get somewhere.
                    self.has_worked |= service == Service::Clock && first != 0;
                    reply = processor.serve(request)?;
                    continue;
                }
            }
            if self.quiet_rounds >= QUIET_ROUNDS {
                thread.spin.observe(fiber.fingerprint());
            }
            self.requests[index] = request;
            self.gave_way.push(index);
            return Ok(());
        }
        self.end_thread(index, processor);
        Ok(())
    }

    fn place(&self, thread: usize) -> (usize, usize) {
        (thread >> self.warp_size.trailing_zeros(), thread & (self.warp_size - 1))
    }

    fn wake(&mut self, warp: usize, set: u64, reply: u64) {
        for thread in lanes(set).map(|lane| warp * self.warp_size + lane) {
            self.threads[thread].reply = reply;
            self.ready.push_back(thread);
        }
        self.wakes += set.count_ones();
    }

    fn wait(&mut self, thread: usize) -> Result<(), Fault> {
        let Request { service, arguments } = self.requests[thread];
        let (warp, lane) = self.place(thread);
        match service {
            Service::ActiveLanes => self.warps[warp].converging |= 1 << lane,
            Service::Converge => {
                self.threads[thread].places.push(arguments[0]);
                self.warps[warp].masked |= 1 << lane;
                self.advance_lock_step(warp);
            }
            Service::Barrier | Service::Arrive => {
                let (number, count) = (arguments[0] as usize, arguments[1] as usize);
                if number >= BARRIERS_PER_TEAM || !count.is_multiple_of(self.warp_size) {
                    return Err(format!(
                        "used barrier {number} for {count} threads, which no GPU has"
                    ));
                }
                while self.barriers.len() <= number {
                    self.barriers.push_mut(Barrier::default()).reset(self.warps.len());
                }
                self.barriers[number].enter(warp, lane, arguments);
                self.barriers[number].waiting[warp] |=
                    u64::from(service == Service::Barrier) << lane;
                self.advance_barrier(number, warp);
            }
            _ if arguments[0] >> lane & 1 == 0 => {
                return Err(format!(
                    "is not among the lanes {:#x} of its own warp operation",
                    arguments[0]
                ));
            }
            _ => {
                self.warps[warp].exchanging |= 1 << lane;
                self.advance_exchange(warp, lane);
            }
        }
        Ok(())
    }

    #[inline]
    fn end_thread(&mut self, thread: usize, processor: &mut Processor<'_>) {
        if let Some(fiber) = std::mem::take(&mut self.threads[thread]).fiber {
            processor.end_fiber(fiber);
        }
        let (warp, lane) = self.place(thread);
        self.warps[warp].live &= !(1 << lane);
        self.live -= 1;
        self.has_worked = true;
        // It may be the last that others were waiting for.
        if self.warps[warp].masked != 0 {
            self.advance_lock_step(warp);
        }
        for lane in lanes(self.warps[warp].exchanging) {
            if self.warps[warp].exchanging >> lane & 1 == 1 {
                self.advance_exchange(warp, lane);
            }
        }
        for number in 0..self.barriers.len() {
            if self.barriers[number].is_in_use {
                self.advance_barrier(number, warp);
            }
        }
    }

    /// The device runtime does this in place of a trap, and the other warps go on.
    fn end_warp(&mut self, thread: usize, processor: &mut Processor<'_>) {
        processor.grid.stopped.lock().get_or_insert_with(|| self.party(thread, "stopped".into()));
        let (warp, _) = self.place(thread);
        let threads = warp * self.warp_size..(warp + 1) * self.warp_size;
        self.ready.retain(|thread| !threads.contains(thread));
        self.gave_way.retain(|thread| !threads.contains(thread));
        (self.stays_whole, self.warps[warp].masked) = (false, 0);
        for lane in lanes(self.warps[warp].live) {
            self.end_thread(threads.start + lane, processor);
        }
    }

    fn advance_lock_step(&mut self, warp: usize) {
        let threads = &mut self.threads[warp * self.warp_size..];
        let group = self.warps[warp].unmask_earliest(|lane| &threads[lane].places);
        for lane in lanes(group) {
            threads[lane].places.pop();
        }
        self.wake(warp, group, group);
    }

    fn advance_exchange(&mut self, warp: usize, lane: usize) {
        let first = warp * self.warp_size;
        let requests = &self.requests[first..];
        if let Some(group) = self.warps[warp].complete_exchange(requests, lane) {
            warp::exchange(requests, group, |lane, reply| {
                self.threads[first + lane].reply = reply;
                self.ready.push_back(first + lane);
            });
            self.wakes += group.count_ones();
            self.watch.iter_mut().for_each(|watch| watch.meet(1 << warp));
        }
    }

    fn advance_barrier(&mut self, number: usize, warp: usize) {
        let barrier = &mut self.barriers[number];
        if barrier.mark_arrival(warp, &self.warps[warp]) {
            let passing = barrier.lanes[warp] & !barrier.waiting[warp];
            self.wake(warp, passing, 0);
        } else if self.warps[warp].live != 0 {
            return;
        }
        let barrier = &self.barriers[number];
        // A GPU may let such threads through. Here they stay, and the deadlock shows who is where.
        let has_lost_threads = self.live < self.threads.len();
        let is_divergent =
            |site| has_lost_threads || self.requests.iter().any(|r| r.arguments[2] != site);
        if !barrier.is_complete(&self.warps, self.warp_size)
            || barrier.common_site().is_some_and(is_divergent)
            || (has_lost_threads && self.stays_whole && barrier.is_for_all())
        {
            return;
        }
        let votes = barrier.votes;
        self.watch.iter_mut().for_each(|watch| watch.meet(barrier.arrived));
        for warp in 0..self.warps.len() {
            let waiting = self.barriers[number].release(warp);
            self.wake(warp, waiting, votes);
        }
    }

    /// No other lane can join those that have asked which lanes are active, so they are told.
    fn converge(&mut self) {
        for warp in 0..self.warps.len() {
            while let Some(lane) = lanes(self.warps[warp].converging).next() {
                let requests = &self.requests[warp * self.warp_size..];
                let group = warp::alike(requests, self.warps[warp].converging, lane);
                self.warps[warp].converging &= !group;
                self.wake(warp, group, group);
            }
        }
    }

    fn party(&self, thread: usize, doing: String) -> Party {
        let callers = self.threads[thread].fiber.as_ref().map(Fiber::callers).unwrap_or_default();
        Party { team: self.number, threads: vec![thread as u64], doing, callers }
    }

    /// Where each thread is.
    pub fn parties(&self) -> Vec<Party> {
        Party::gather((0..self.threads.len()).map(|thread| {
            let Request { service, arguments: [first, count, ..] } = self.requests[thread];
            let doing = match service {
                _ if self.threads[thread].fiber.is_none() => "left the kernel".into(),
                Service::Barrier | Service::Arrive if count == 0 => "waiting at a barrier".into(),
                Service::Barrier | Service::Arrive => {
                    format!("waiting at a barrier for {count} threads")
                }
                Service::Converge => "masked off, until other lanes of the wavefront go on".into(),
                Service::Poll | Service::Access if self.threads[thread].spin.address != 0 => {
                    format!("spinning on {:#x}", self.threads[thread].spin.address)
                }
                Service::Poll | Service::Access | Service::ActiveLanes => "spinning".into(),
                _ => format!("waiting in a warp operation for the lanes {first:#x}"),
            };
            self.party(thread, doing)
        }))
    }

    pub fn abandon(&mut self, processor: &mut Processor<'_>) {
        let fibers = self.threads.iter_mut().filter_map(|thread| thread.fiber.take());
        fibers.for_each(|fiber| processor.end_fiber(fiber));
    }
}
