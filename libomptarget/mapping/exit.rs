//! Leaving a data environment: the end of `target` or `target data`, and `target exit data`.

use super::blocks::Search;
use super::changes::Change;
use super::clauses::{Clauses, MapItem, Modifiers};
use super::errors;
use super::plan::{Plan, Reference};
use super::table::{Block, Planned, Table};

/// Which of a construct's items are left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaving {
    /// All, in a call of its own.
    Data,
    /// Those in blocks that the plan created and still claims. No other construct can have used
    /// them, so this can be planned while the kernel runs.
    OwnBlocks,
    /// Those that the plan entered and has not left yet.
    Rest,
}

impl Table {
    pub fn exit(&mut self, clauses: &Clauses, leaving: Leaving, plan: &mut Plan) -> Planned {
        let mut references = std::mem::take(&mut plan.references);
        let is_left = |index: usize| match leaving {
            Leaving::Data => true,
            Leaving::OwnBlocks => references[index] == Reference::ToNewBlock,
            Leaving::Rest => references[index] != Reference::None,
        };
        let items = clauses.items.iter().enumerate().filter(|&(index, _)| is_left(index));
        let planned = self.exit_items(items.map(|(_, item)| item), clauses, leaving, plan);
        if leaving == Leaving::OwnBlocks {
            let left = references.iter_mut().filter(|held| **held == Reference::ToNewBlock);
            left.for_each(|held| *held = Reference::None);
        }
        plan.references = references;
        planned
    }

    fn exit_items<'a>(
        &mut self,
        items: impl Iterator<Item = &'a MapItem> + Clone,
        clauses: &Clauses,
        leaving: Leaving,
        plan: &mut Plan,
    ) -> Planned {
        if leaving != Leaving::OwnBlocks {
            for item in items.clone() {
                self.blocks.overlapping(item.range).try_for_each(Block::check_usable)?;
                if leaving == Leaving::Data {
                    self.check_present(item, clauses)?;
                }
            }
        }

        // Move every count before any copy is chosen: in `map(from: a) map(release: a)` it is the
        // whole construct that takes the count to zero, not one of its items.
        self.pass += 1;
        for item in items.clone() {
            let mut search = Search::new(item.range);
            while let Some(block) = self.blocks.next_mut(&mut search) {
                if let Some(count) = block.count_to_move(item, self.pass) {
                    *count = count.saturating_sub(1);
                }
                if item.has(Modifiers::DELETE) {
                    block.counts[0] = 0;
                }
            }
        }
        for item in items {
            self.note_if_absent(item, plan);
            let mut search = Search::new(item.range);
            while let Some(block) = self.blocks.next_mut(&mut search) {
                plan.record(|| Change::Left(*item, block.view()));
                let is_last = block.is_unreferenced();
                if is_last {
                    // Until its bytes are back, another thread must not map the host's stale ones.
                    block.claim(plan);
                }
                if item.has(Modifiers::FROM) && (is_last || item.has(Modifiers::ALWAYS)) {
                    self.attachments.download(block.window(plan), item.range, item.name, plan);
                }
            }
        }
        Ok(())
    }

    pub(super) fn check_present(&self, item: &MapItem, clauses: &Clauses) -> Planned {
        let must_be_mapped = item.has(Modifiers::PRESENT) && !clauses.unified_memory;
        if must_be_mapped && self.blocks.holding(item.range).is_none() {
            return Err(errors::absent(item).into());
        }
        Ok(())
    }
}
