//! Constructs that leave the table as they found it, and so need not be waited for.

use ferry_terms::address::HostRange;

use crate::block::Storage;
use crate::clauses::{Attach, Clauses, MapItem, Modifiers};
use crate::layout;
use crate::plan::Plan;
use crate::table::Table;

/// A plain region that sends more takes longer to capture than to wait for.
const MOST_CAPTURED_BYTES: usize = layout::SMALL_BYTES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passage {
    /// The host goes on as if it had ended. It may map a little, and copy nothing back.
    Plain,
    /// It is planned before its predecessors have ended. It may copy, and map nothing.
    Task,
}

impl Table {
    pub fn has_all(&self, clauses: &Clauses) -> bool {
        clauses.items.iter().all(|item| self.blocks.overlapping(item.range).next().is_some())
    }

    /// A first look at a plain region, which rules most out before anything is set up for them.
    pub fn may_pass(&self, clauses: &Clauses) -> bool {
        !clauses.items.iter().any(|item| self.may_come_back(item, false))
    }

    /// Call it after a survey.
    pub(crate) fn lets_pass(&self, clauses: &Clauses, passage: Passage, plan: &Plan) -> bool {
        let new = &plan.wanted;
        let mut bytes: usize = new.iter().map(|request| request.range.len()).sum();
        let is_allowed = match passage {
            Passage::Task => new.len() == clauses.privates.len(),
            Passage::Plain => clauses.items.iter().all(|item| {
                bytes += if item.has(Modifiers::ALWAYS) { item.range.len() } else { 0 };
                !self.may_come_back(item, new.is_empty())
            }),
        };
        is_allowed
            && bytes <= MOST_CAPTURED_BYTES
            && clauses
                .attaches
                .iter()
                .all(|attach| self.changes_no_old_pointer(attach, new.is_empty()))
    }

    fn may_come_back(&self, item: &MapItem, is_all_present: bool) -> bool {
        let is_new = || !is_all_present && self.blocks.overlapping(item.range).next().is_none();
        item.has(Modifiers::FROM) && (item.has(Modifiers::ALWAYS) || is_new())
    }

    fn changes_no_old_pointer(&self, attach: &Attach, is_all_present: bool) -> bool {
        let value = || Some(self.find(attach.pointee)?.translate(attach.pointee.base).0);
        self.blocks.holding(HostRange::of_pointer(attach.pointer)).is_none()
            || is_all_present && !attach.always
            || value().is_some_and(|value| self.attachments.0.get(&attach.pointer) == Some(&value))
    }

    /// Gives the plan the memory of each block that the construct names.
    pub(crate) fn lend(&self, clauses: &Clauses, plan: &mut Plan) {
        for block in clauses.items.iter().flat_map(|item| self.blocks.overlapping(item.range)) {
            if matches!(block.storage, Storage::Mapped(_)) {
                block.window(plan);
            }
        }
    }
}
