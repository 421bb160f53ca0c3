//! Under unified memory nothing is mapped. This counts as if it were, to tell when data should move.

use std::collections::BTreeMap;

use crate::clauses::{MapItem, Modifiers};
use crate::plan::Direction;

/// By its start, each range's end and how often it was entered.
#[derive(Default)]
pub struct Entered(BTreeMap<usize, (usize, usize)>);

impl Entered {
    fn holder(&mut self, item: &MapItem) -> Option<(usize, &mut usize)> {
        let (&start, (end, count)) = self.0.range_mut(..=item.range.start).next_back()?;
        (item.range.end <= *end).then_some((start, count))
    }

    pub fn holds(&mut self, item: &MapItem) -> bool {
        self.holder(item).is_some()
    }

    pub fn enter(&mut self, item: &MapItem) -> Option<Direction> {
        if let Some((_, count)) = self.holder(item) {
            *count += 1;
            return None;
        }
        self.0.insert(item.range.start, (item.range.end, 1));
        Some(Direction::ToDevice)
    }

    pub fn exit(&mut self, item: &MapItem) -> Option<Direction> {
        let (start, count) = self.holder(item)?;
        *count -= 1;
        if *count > 0 && !item.has(Modifiers::DELETE) {
            return None;
        }
        self.0.remove(&start);
        item.has(Modifiers::FROM).then_some(Direction::FromDevice)
    }
}
