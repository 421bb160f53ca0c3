//! How many teams and threads a launch gets.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ferry_contract::llvm::Convention;
use ferry_contract::{KernelConfiguration, execution_mode};
use ferry_plugin_api::Capabilities;

use crate::resources::Resources;
use ferry_terms::error::{Context, Error, Result};

/// flang sets this bit in the mode of a kernel that has one iteration for each thread, and no loop.
const WITHOUT_LOOP: u8 = 4;

const DEFAULT_THREADS: u32 = 256;
const SMALL_TEAM_WARPS: u32 = 4;

/// For each multiprocessor: small teams fill it twice over.
const MANY_TEAMS_EACH: u64 = 32;

/// How many times over a loop's teams may fill the device. More teams balance uneven iterations,
/// and fewer cost less to start.
const MOST_WAVES: u64 = 32;

/// Fewer teams are started rather than take more than this for their partial results.
const MOST_REDUCTION_BYTES: u64 = 256 << 20;

pub struct Kernel {
    pub name: Arc<str>,
    pub handle: ferry_plugin_api::Kernel,
    pub configuration: KernelConfiguration,
    pub convention: &'static Convention,
    has_our_runtime: bool,
    /// How many iterations a thread can run at once.
    batch: u32,
    /// The last answer of the driver, beside the team size and shared memory that it was for.
    residency: AtomicU64,
}

/// What a construct's clauses and its loop ask for. Zero leaves the choice open.
#[derive(Clone, Copy, Debug, Default)]
pub struct Geometry {
    pub teams: [u32; 3],
    pub threads: [u32; 3],
    pub trip_count: u64,
    pub shared_bytes: u32,
}

#[derive(Clone, Copy)]
pub struct Grid {
    pub teams: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
}

/// In the words of LLVM's launch line, which people grep.
impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([x, y, z], [tx, ty, tz]) = (self.teams, self.threads);
        write!(f, "[{x},{y},{z}] blocks and [{tx},{ty},{tz}] threads")
    }
}

fn stated(value: impl TryInto<u32>) -> Option<u32> {
    value.try_into().ok().filter(|&value| value > 0)
}

impl Kernel {
    pub fn mode(&self) -> &'static str {
        match self.configuration.execution_mode {
            execution_mode::GENERIC => "Generic",
            execution_mode::GENERIC_SPMD => "Generic-SPMD",
            execution_mode::BARE => "BARE",
            _ => "SPMD",
        }
    }

    pub fn new(
        name: String,
        handle: ferry_plugin_api::Kernel,
        configuration: KernelConfiguration,
        convention: &'static Convention,
        has_our_runtime: bool,
    ) -> Self {
        let (name, residency) = (name.into(), AtomicU64::new(0));
        Self { name, handle, configuration, convention, has_our_runtime, batch: 1, residency }
    }

    pub fn with_batch(self, batch: u32) -> Self {
        Self { batch: batch.max(1), ..self }
    }

    fn record_bytes(&self) -> Option<u32> {
        stated(self.configuration.reduction_record_bytes)
    }

    pub(crate) fn has_sized_environment(&self) -> bool {
        self.convention.environment_is_sized && !self.has_our_runtime
    }

    pub(crate) fn reduction_bytes(&self, teams: u32) -> usize {
        // LLVM's older device runtimes take turns on a fixed number of records.
        let takes_turns = !self.has_our_runtime && !self.convention.environment_is_sized;
        let fixed = stated(self.configuration.reduction_record_count);
        let records = fixed.filter(|_| takes_turns).unwrap_or(teams);
        self.record_bytes().map_or(0, |bytes| bytes as usize * records as usize)
    }

    pub(crate) fn grid(&self, geometry: &Geometry, resources: &Resources) -> Result<Grid> {
        if resources.info.capabilities.is_the_host {
            return Ok(Grid { teams: [1; 3], threads: [1; 3], shared_bytes: 0 });
        }
        let shared_bytes = geometry.shared_bytes.max(resources.settings.dynamic_shared_bytes);
        if self.configuration.execution_mode == execution_mode::BARE {
            return self.bare_grid(geometry, shared_bytes);
        }
        let device = &resources.info.capabilities;
        let threads = self.threads(geometry, device, resources.settings.thread_limit);
        let full =
            || Ok(self.resident_teams(threads, shared_bytes, resources)? * device.multiprocessors);
        let teams = self.teams(geometry, threads, resources.settings.teams, full)?;
        if teams > device.max_teams && self.configuration.execution_mode & WITHOUT_LOOP != 0 {
            let what = format!("a loop of {} iterations needs too many teams", geometry.trip_count);
            return Err(
                Error::new(what).note("Build without -fopenmp-assume-teams-oversubscription.")
            );
        }
        Ok(Grid {
            teams: [teams.min(device.max_teams), 1, 1],
            threads: [threads, 1, 1],
            shared_bytes,
        })
    }

    /// `ompx_bare` code counts on exactly the grid that it asked for.
    fn bare_grid(&self, geometry: &Geometry, shared_bytes: u32) -> Result<Grid> {
        let [teams, threads] = [geometry.teams, geometry.threads].map(|it| it.map(|n| n.max(1)));
        let (asked, most) =
            (threads.map(u128::from).iter().product::<u128>(), self.handle.max_threads);
        if asked > most.into() {
            let what = format!("thread_limit asks for {asked} threads, but a team can have {most}");
            return Err(Error::new(what));
        }
        Ok(Grid { teams, threads, shared_bytes })
    }

    /// Whether each thread takes iterations of the outer loop, and not each team.
    fn spreads_over_threads(&self) -> bool {
        self.configuration.execution_mode & !WITHOUT_LOOP == execution_mode::SPMD
    }

    fn threads(&self, geometry: &Geometry, device: &Capabilities, limit: Option<u32>) -> u32 {
        let default = || {
            // Many small teams even out their work, and waste less on a short inner loop.
            let teams_each = geometry.trip_count / u64::from(device.multiprocessors);
            if !self.spreads_over_threads() && teams_each >= MANY_TEAMS_EACH {
                return DEFAULT_THREADS.min(SMALL_TEAM_WARPS * device.warp_size);
            }
            // A short loop is better spread over all the multiprocessors.
            let is_league = geometry.teams[0] == 0 && self.spreads_over_threads();
            let share = geometry.trip_count.div_ceil(device.multiprocessors.into());
            let share = stated(share.next_multiple_of(device.warp_size.into()));
            share.filter(|_| is_league).map_or(DEFAULT_THREADS, |it| it.min(DEFAULT_THREADS))
        };
        let wanted = stated(geometry.threads[0]).or(limit).unwrap_or_else(default);
        let wanted = wanted.min(limit.unwrap_or(u32::MAX));
        // The main thread of a Generic kernel has a warp to itself.
        let is_generic = self.configuration.execution_mode == execution_mode::GENERIC;
        let main_warp = if is_generic { device.warp_size } else { 0 };
        let bound = stated(self.configuration.max_threads).unwrap_or(u32::MAX);
        wanted.saturating_add(main_warp).min(bound).min(self.handle.max_threads)
    }

    /// `full` gives the number of teams that the device holds at once.
    fn teams(
        &self,
        geometry: &Geometry,
        threads: u32,
        from_environment: Option<u32>,
        full: impl FnOnce() -> Result<u32>,
    ) -> Result<u32> {
        let per_team = if self.spreads_over_threads() { threads } else { 1 };
        let needed = geometry.trip_count.div_ceil(per_team.into());
        let narrow = |teams: u64| teams.clamp(1, u32::MAX.into()) as u32;
        if self.configuration.execution_mode & WITHOUT_LOOP != 0 {
            return Ok(narrow(needed));
        }
        if let Some(teams) = stated(geometry.teams[0]).or(from_environment) {
            return Ok(teams);
        }
        let full = u64::from(full()?);
        let is_batched = self.spreads_over_threads() && needed > full;
        let needed = if is_batched { needed.div_ceil(self.batch.into()) } else { needed };
        let most = match self.record_bytes() {
            // Each team ends with a reduction, and one team then reads every record.
            Some(bytes) => full.min(MOST_REDUCTION_BYTES / u64::from(bytes)),
            None => full * MOST_WAVES,
        };
        Ok(narrow(if needed == 0 { full } else { needed }.min(most)))
    }

    fn resident_teams(
        &self,
        threads: u32,
        shared_bytes: u32,
        resources: &Resources,
    ) -> Result<u32> {
        const ANSWER_BITS: u32 = 16;
        let question = (u64::from(shared_bytes) << 16 | u64::from(threads)) << ANSWER_BITS;
        let last = self.residency.load(Relaxed);
        if last >> ANSWER_BITS << ANSWER_BITS == question {
            return Ok((last - question) as u32);
        }
        let teams = resources.driver.resident_teams(&self.handle, threads, shared_bytes);
        let teams = teams.context(|| "cannot choose the kernel's grid")?.min(u16::MAX.into());
        log::debug!("a multiprocessor holds {teams} teams of {threads} threads of {}", self.name);
        self.residency.store(question + u64::from(teams), Relaxed);
        Ok(teams)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEVICE: Capabilities = Capabilities {
        warp_size: 32,
        max_threads_per_team: 1024,
        max_teams: i32::MAX as u32,
        multiprocessors: 100,
        max_threads_per_multiprocessor: 2048,
        clock_frequency: 1,
        reaches_pageable_memory: false,
        is_the_host: false,
        has_own_heap: true,
        checks_bounds: false,
    };
    const FULL: u32 = 800;

    fn kernel(execution_mode: u8, reduction_record_bytes: i32) -> Kernel {
        let configuration =
            KernelConfiguration { execution_mode, reduction_record_bytes, ..Default::default() };
        let handle = ferry_plugin_api::Kernel {
            handle: 0,
            max_threads: 1024,
            buffers_output: false,
            registers: None,
            resources: None,
        };
        Kernel::new(
            String::new(),
            handle,
            configuration,
            ferry_contract::llvm::OWN.convention,
            true,
        )
    }

    fn of_loop(trip_count: u64) -> Geometry {
        Geometry { trip_count, ..Geometry::default() }
    }

    fn choose(kernel: &Kernel, geometry: Geometry) -> (u32, u32) {
        let threads = kernel.threads(&geometry, &DEVICE, None);
        (kernel.teams(&geometry, threads, None, || Ok(FULL)).unwrap(), threads)
    }

    #[test]
    fn a_short_loop_is_spread_over_the_multiprocessors() {
        assert_eq!(choose(&kernel(execution_mode::SPMD, 0), of_loop(6400)), (100, 64));
    }

    #[test]
    fn a_thread_gets_a_batch_once_the_device_is_full() {
        let kernel = kernel(execution_mode::SPMD, 0).with_batch(4);
        assert_eq!(choose(&kernel, of_loop(256 * 800)).0, 800);
        assert_eq!(choose(&kernel, of_loop(256 * 8000)).0, 2000);
    }

    #[test]
    fn a_reduction_fills_the_device_once() {
        assert_eq!(choose(&kernel(execution_mode::SPMD, 8), of_loop(1 << 40)).0, FULL);
    }

    #[test]
    fn a_distribute_loop_gets_a_team_for_each_iteration() {
        assert_eq!(choose(&kernel(execution_mode::GENERIC_SPMD, 0), of_loop(1000)), (1000, 256));
        assert_eq!(choose(&kernel(execution_mode::GENERIC_SPMD, 0), of_loop(9000)), (9000, 128));
    }

    #[test]
    fn a_kernel_without_a_loop_gets_a_thread_for_each_iteration() {
        let (teams, threads) =
            choose(&kernel(execution_mode::SPMD | WITHOUT_LOOP, 0), of_loop(1 << 30));
        assert_eq!(u64::from(teams) * u64::from(threads), 1 << 30);
    }

    #[test]
    fn a_clause_beats_the_number_of_teams_from_the_environment_but_not_the_thread_limit() {
        let (kernel, geometry) = (kernel(execution_mode::SPMD, 0), of_loop(1 << 20));
        let clauses = Geometry { teams: [7, 0, 0], threads: [512, 0, 0], ..geometry };
        assert_eq!(kernel.teams(&clauses, 64, Some(3), || Ok(FULL)).unwrap(), 7);
        assert_eq!(kernel.teams(&geometry, 64, Some(3), || Ok(FULL)).unwrap(), 3);
        assert_eq!(kernel.threads(&clauses, &DEVICE, Some(40)), 40);
    }
}
