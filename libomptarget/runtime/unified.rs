//! A construct under `requires unified_shared_memory`, on a GPU that cannot use pageable memory.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ferry_mapping::{Clauses, Direction, Modifiers, Plan};
use ferry_plugin_api::MemoryKind;
use ferry_plugin_registry::PluginKind;
use ferry_process::libomp;
use ferry_terms::error::{Context, Error, Result};
use ferry_terms::settings;

use crate::device::Device;
use crate::library::Library;
use crate::work::Action;

/// Less moves as fast by itself.
const LEAST_PREFETCHED: usize = 64 << 10;

/// Only a GPU's driver can tell whether it needs help, and asking would start it.
pub fn anticipate(libraries: &[Arc<Library>]) {
    let is_for =
        |kind: PluginKind| libraries.iter().flat_map(|it| &it.codes).any(|it| kind.may_run(it));
    let may_need_help = |kind: PluginKind| {
        is_for(kind) && (kind.may_lack_pageable_memory() || settings::shuns_pageable_memory())
    };
    let addresses = Vec::from_iter(libraries.iter().map(|library| library.descriptor));
    ferry_unified::anticipate(&addresses, PluginKind::ALL.into_iter().any(may_need_help));
}

impl Device {
    #[inline]
    pub fn needs_help_to_unify(&self) -> bool {
        !self.info().capabilities.reaches_pageable_memory
            && self.program.libraries.requires_unified_memory()
    }

    /// From here on the program's heap is managed memory, and the rest is pinned.
    pub fn prepare_unified_memory(&'static self) -> Result<()> {
        let is_quiet = || {
            libomp::omp_get_level() == 0
                && libomp::omp_get_num_teams() == 1
                && self.program.started_count.load(Relaxed) == 1
        };
        ferry_unified::start(self.driver(), self.kind.survives_fork(), is_quiet)
            .context(|| "cannot make the program's memory managed")?;
        ferry_unified::prepare_launch();
        Ok(())
    }

    /// Brings the address within a kernel's reach if it can be.
    pub fn reaches(&self, address: usize) -> bool {
        let is_usable = || self.driver().shares(address as *const u8, 1) || self.has_alone(address);
        is_usable() || {
            ferry_unified::reach(address);
            is_usable()
        }
    }

    /// A kernel gets the host's own addresses.
    pub(crate) fn check_is_reachable(&self, clauses: &Clauses, plan: &Plan) -> Result<()> {
        let shared =
            clauses.items.iter().filter(|it| !it.range.is_empty() && !it.has(Modifiers::CLOSE));
        shared.for_each(|item| _ = self.reaches(item.range.start));
        for (lookup, &address) in clauses.lookups.iter().zip(&plan.addresses) {
            let start = lookup.range.start;
            // A pointer may be just past its data, or lead nowhere and never be used.
            if address == lookup.base as u64
                && start != 0
                && !self.reaches(start)
                && !(lookup.range.is_empty() && self.reaches(start - 1))
                && let Some(place) = ferry_unified::describe(start)
            {
                let name = lookup.name.expression().unwrap_or_else(|| format!("{start:#x}"));
                let what = format!(
                    "the program requires unified_shared_memory, but {name} is out of reach"
                );
                return Err(Error::new(what)
                    .note(format!("It is {place}."))
                    .notes(self.unified_memory_advice()));
            }
        }
        Ok(())
    }

    pub(crate) fn unified_memory_advice(&self) -> [String; 2] {
        let reach =
            "This GPU can use the heap, stacks and globals, and what map(close, ...) copies.";
        [reach.into(), self.kind.unified_memory_advice().into()]
    }

    /// A region's results stay on the device until the host uses them.
    pub(crate) fn prefetch(&self, action: &Action, clauses: &Clauses) -> Result<()> {
        let items = clauses.items.iter().filter(|item| {
            item.range.len() >= LEAST_PREFETCHED
                && !item.has(Modifiers::CLOSE)
                && self.driver().kind_at(item.range.start) == Some(MemoryKind::Managed)
        });
        let moves = Vec::from_iter(items.filter_map(|item| {
            let mut entered = self.entered.lock();
            let direction = match action {
                Action::EnterData => entered.enter(item),
                Action::ExitData => entered.exit(item),
                Action::Update if item.has(Modifiers::FROM) => Some(Direction::FromDevice),
                Action::Update => Some(Direction::ToDevice),
                Action::Region { .. } => (!entered.holds(item)).then_some(Direction::ToDevice),
            };
            Some((item.range, direction?))
        }));
        if moves.is_empty() { Ok(()) } else { self.engine.migrate(&moves) }
    }
}
