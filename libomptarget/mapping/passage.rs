//! Constructs that leave the table as they found it, and so need not be waited for.

use ferry_terms::address::HostRange;

use crate::block::Storage;
use crate::clauses::{Attach, Clauses, MapItem, Modifiers};
use crate::layout;
use crate::memory::Memory;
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

    /// The size of the items that are not present, or are always copied.
    pub fn bytes_to_move(&self, clauses: &Clauses) -> usize {
        let may_move = |item: &&MapItem| {
            item.has(Modifiers::ALWAYS) || self.blocks.overlapping(item.range).next().is_none()
        };
        clauses
            .items
            .iter()
            .filter(|it| !it.range.is_empty())
            .filter(may_move)
            .map(|it| it.range.len())
            .sum()
    }

    /// The short way for the usual region, which finds all present and copies nothing.
    #[inline]
    pub(crate) fn pass_if_present(
        &mut self,
        clauses: &Clauses,
        plan: &mut Plan,
        lend: &mut impl FnMut(&Memory),
    ) -> bool {
        let is_there = |item: &MapItem| {
            let block = self.blocks.holding(item.range).filter(|it| it.lowest_base <= item.base);
            !item.has(Modifiers::ALWAYS) && block.is_some_and(|it| it.check_usable().is_ok())
        };
        if !clauses.privates.is_empty()
            || clauses.strided.iter().any(|it| it.item.has(Modifiers::ALWAYS))
            || !clauses.items.iter().all(is_there)
            || self.check_pointers(clauses).is_err()
            || !clauses.attaches.iter().all(|attach| self.changes_no_old_pointer(attach, true))
        {
            return false;
        }
        self.pass += 1;
        self.expose();
        self.look_up(clauses, plan);
        self.lend(clauses, lend);
        true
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
            && clauses.strided.is_empty()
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

    /// Shows `lend` the memory of each block that the construct names.
    #[inline]
    pub(crate) fn lend(&self, clauses: &Clauses, lend: &mut impl FnMut(&Memory)) {
        for block in clauses.items.iter().flat_map(|item| self.blocks.overlapping(item.range)) {
            if let Storage::Mapped(memory) = &block.storage {
                lend(memory);
            }
        }
    }
}
