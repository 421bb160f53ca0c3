//! `target update`. What is not present is left out, unless the item says `present`.

use crate::block::{Block, Planned};
use crate::clauses::{Clauses, Dimension, MapItem, Modifiers, Strided};
use crate::plan::{Plan, RowsTransfer};
use crate::table::Table;
use ferry_terms::address::HostRange;

impl Table {
    pub fn update(&mut self, clauses: &Clauses, plan: &mut Plan) -> Planned {
        for item in clauses.items.iter().chain(clauses.strided.iter().map(|strided| &strided.item))
        {
            self.blocks.overlapping(item.range).try_for_each(Block::check_usable)?;
            self.check_present(item, clauses)?;
        }
        self.pass += 1;
        for item in &clauses.items {
            self.note_if_absent(item, plan);
            self.update_range(item, item.range, plan);
        }
        for strided in &clauses.strided {
            self.note_if_absent(&strided.item, plan);
            self.update_strided(strided, strided.item, plan);
        }
        Ok(())
    }

    /// Copies, one way, the elements of each mapped item with gaps that says `always` or is due.
    pub(crate) fn move_strided(
        &self,
        clauses: &Clauses,
        direction: Modifiers,
        is_due: impl Fn(&Block) -> bool,
        plan: &mut Plan,
    ) {
        for strided in clauses.strided.iter().filter(|it| it.item.has(direction)) {
            let item = strided.item;
            if item.has(Modifiers::ALWAYS) || self.blocks.overlapping(item.range).any(&is_due) {
                self.update_strided(strided, MapItem { modifiers: direction, ..item }, plan);
            }
        }
    }

    fn update_range(&self, item: &MapItem, range: HostRange, plan: &mut Plan) {
        for block in self.blocks.overlapping(range) {
            let window = block.window(plan);
            if item.has(Modifiers::TO) {
                self.attachments.upload(window, range, false, item.name, plan);
            }
            if item.has(Modifiers::FROM) {
                self.attachments.download(window, range, item.name, plan);
            }
        }
    }

    fn update_strided(&self, strided: &Strided, item: MapItem, plan: &mut Plan) {
        let Strided { ref dimensions, run_bytes, .. } = *strided;
        if self.blocks.overlapping(item.range).next().is_none() {
            return;
        }
        let is_plain = self.attachments.within(item.range).next().is_none();
        match (self.blocks.holding(item.range), dimensions.split_last()) {
            // One copy for each plane, however many rows it has.
            (Some(block), Some((rows, outer))) if is_plain && rows.stride >= run_bytes => {
                block.window(plan);
                for_each_start(item.range.start, outer, &mut |host| {
                    let transfer = RowsTransfer {
                        host,
                        device: block.translate(host),
                        row_bytes: run_bytes,
                        rows: rows.count,
                        pitch: rows.stride,
                        name: item.name,
                    };
                    if item.has(Modifiers::TO) {
                        plan.row_uploads.push(transfer);
                    }
                    if item.has(Modifiers::FROM) {
                        plan.row_downloads.push(transfer);
                    }
                });
            }
            _ => strided.for_each_run(|run| self.update_range(&item, run, plan)),
        }
    }
}

impl Strided {
    /// Takes inner dimensions that have no gaps into the run.
    pub fn new(item: MapItem, mut dimensions: Vec<Dimension>, element_bytes: usize) -> Self {
        let mut run_bytes = element_bytes;
        while let Some(inner) = dimensions.pop_if(|inner| inner.stride == run_bytes) {
            run_bytes *= inner.count;
        }
        Self { item, dimensions, run_bytes }
    }

    /// Calls `visit` with each part that has no gap.
    pub fn for_each_run(&self, mut visit: impl FnMut(HostRange)) {
        for_each_start(self.item.range.start, &self.dimensions, &mut |start| {
            visit(HostRange { start, end: start + self.run_bytes });
        });
    }
}

fn for_each_start(start: usize, dimensions: &[Dimension], visit: &mut impl FnMut(usize)) {
    let Some((outer, inner)) = dimensions.split_first() else { return visit(start) };
    for index in 0..outer.count {
        for_each_start(start + index * outer.stride, inner, visit);
    }
}
