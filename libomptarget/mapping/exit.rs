//! Leaving a data environment: the end of `target` or `target data`, and `target exit data`.

use crate::block::{Block, Planned};
use crate::blocks::Search;
use crate::changes::Change;
use crate::clauses::{Clauses, MapItem, Modifiers};
use crate::errors;
use crate::plan::Plan;
use crate::table::Table;

/// Which of a construct's items are left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaving {
    /// All, in a call of its own.
    Data,
    /// Those that the plan entered.
    Region,
}

impl Table {
    pub fn exit(&mut self, clauses: &Clauses, leaving: Leaving, plan: &mut Plan) -> Planned {
        let references = std::mem::take(&mut plan.references);
        let is_left = |&(index, _): &(usize, _)| leaving == Leaving::Data || references[index];
        let items = clauses.items.iter().enumerate().filter(is_left);
        let planned = self.exit_items(items.map(|(_, item)| item), clauses, leaving, plan);
        plan.references = references;
        planned
    }

    /// Plans the downloads that will end a region which has just been entered, if it stays undisturbed.
    pub fn foresee_exit(&self, clauses: &Clauses, plan: &mut Plan) {
        // Rows go straight to the host's memory, so they cannot be fetched on trial.
        if !clauses.strided.is_empty() {
            return;
        }
        for item in clauses.items.iter().filter(|item| item.has(Modifiers::FROM)) {
            for block in self.blocks.overlapping(item.range) {
                if block.created_in == plan.entered_in || item.has(Modifiers::ALWAYS) {
                    self.attachments.download(block.window(plan), item.range, item.name, plan);
                }
            }
        }
    }

    /// Whether no other construct has used the table since the plan's was entered.
    pub(crate) fn is_undisturbed(&self, plan: &Plan) -> bool {
        self.pass == plan.entered_in
    }

    fn exit_items<'a>(
        &mut self,
        items: impl Iterator<Item = &'a MapItem> + Clone,
        clauses: &Clauses,
        leaving: Leaving,
        plan: &mut Plan,
    ) -> Planned {
        for item in items.clone() {
            self.blocks.overlapping(item.range).try_for_each(Block::check_usable)?;
            if leaving == Leaving::Data {
                self.check_present(item, clauses)?;
            }
        }

        // Move every count before any copy is chosen: in `map(from: a) map(release: a)` it is the
        // whole construct that takes the count to zero, not one of its items.
        self.lower_counts(items.clone());
        for item in items {
            self.note_if_absent(item, plan);
            let mut search = Search::new(item.range);
            while let Some(block) = self.blocks.next_mut(&mut search) {
                plan.record(|| Change::Left(*item, block.view()));
                let is_last = block.is_unreferenced();
                if is_last {
                    // Until its bytes are back, another thread must not map the host's stale ones.
                    block.claim(self.pass, plan);
                }
                if item.has(Modifiers::FROM) && (is_last || item.has(Modifiers::ALWAYS)) {
                    self.attachments.download(block.window(plan), item.range, item.name, plan);
                }
            }
        }
        self.move_strided(clauses, Modifiers::FROM, Block::is_unreferenced, plan);
        Ok(())
    }

    pub(crate) fn lower_counts<'a>(&mut self, items: impl Iterator<Item = &'a MapItem>) {
        self.pass += 1;
        for item in items {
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
    }

    pub(crate) fn check_present(&self, item: &MapItem, clauses: &Clauses) -> Planned {
        let must_be_mapped = item.has(Modifiers::PRESENT) && !clauses.unified_memory;
        if must_be_mapped && self.blocks.holding(item.range).is_none() {
            return Err(errors::absent(item).into());
        }
        Ok(())
    }
}
