//! Entering a data environment: `target`, `target data` and `target enter data`.

use crate::attachments::{Attachments, Window};
use crate::block::{Block, Planned, Storage};
use crate::blocks::Search;
use crate::changes::Change;
use crate::clauses::{Attach, Clauses, Lookup, MapItem, Modifiers, Private};
use crate::errors;
use crate::layout::Request;
use crate::plan::{Plan, Source};
use crate::table::Table;
use ferry_terms::address::HostRange;
use ferry_terms::source::{PastSite, Text};

/// Linux maps nothing below this, so such an address is a member of a null pointer.
const NULL_PAGE_END: usize = 4096;

impl Table {
    /// Checks the construct, and finds what memory it needs. Says whether the plan has that.
    pub(crate) fn survey(&self, clauses: &Clauses, plan: &mut Plan) -> Planned<bool> {
        if plan.surveyed_in != Some(self.pass) {
            self.find_wanted(clauses, plan)?;
            plan.surveyed_in = Some(self.pass);
        }
        let shape = |request: &Request| (request.range, request.base);
        Ok(plan.wanted.iter().map(shape).eq(plan.requests.iter().map(shape)))
    }

    fn find_wanted(&self, clauses: &Clauses, plan: &mut Plan) -> Planned {
        plan.wanted.clear();
        for item in &clauses.items {
            if self.needs_block(item, clauses.unified_memory)? {
                plan.wanted.push(Request::new(item.range, item.base, item.name));
            }
        }
        self.check_pointers(clauses)?;

        merge_overlapping(&mut plan.wanted);
        let private = |private: &Private| Request::new(private.range, private.base, private.name);
        plan.wanted.extend(clauses.privates.iter().map(private));
        Ok(())
    }

    /// Call it when [`Table::survey`] has said yes.
    pub(crate) fn enter(&mut self, clauses: &Clauses, plan: &mut Plan) {
        self.pass += 1;
        plan.entered_in = self.pass;
        let block_count = plan.requests.len() - clauses.privates.len();
        let mut requests = std::mem::take(&mut plan.requests);
        let mut site = None;
        for request in requests.drain(..block_count) {
            let site =
                site.get_or_insert_with(|| PastSite::new(clauses.construct, &mut self.names));
            self.create(request, *site, plan);
        }
        for item in clauses.items.iter().filter(|item| item.base < item.range.start) {
            self.extend_to_base(item);
        }
        // Attach first, so that the copies know which bytes to go around.
        for attach in &clauses.attaches {
            self.attach(attach, plan);
        }
        for item in &clauses.items {
            self.reference(item, plan);
        }
        self.move_strided(clauses, Modifiers::TO, |_| false, plan);
        for (private, request) in clauses.privates.iter().zip(requests.drain(..)) {
            self.privatise(private, request, &clauses.attaches, plan);
        }
        plan.requests = requests;
        self.look_up(clauses, plan);
    }

    #[inline]
    pub(crate) fn look_up(&self, clauses: &Clauses, plan: &mut Plan) {
        for &lookup in &clauses.lookups {
            let block = self.find(lookup);
            if !matches!(block.map(|it| &it.storage), Some(Storage::Mapped(_) | Storage::Global(_)))
            {
                plan.strangers.push(plan.addresses.len());
            }
            plan.addresses.push(translate(lookup, block));
            plan.record(|| match block {
                Some(block) => Change::Found(lookup, block.view()),
                None => Change::Absent(lookup.range, lookup.name),
            });
        }
    }

    fn needs_block(&self, item: &MapItem, unified_memory: bool) -> Planned<bool> {
        let (mut overlaps, mut is_inside) = (0, false);
        for block in self.blocks.overlapping(item.range) {
            block.check_usable()?;
            overlaps += 1;
            is_inside = block.range.contains(item.range);
        }
        match overlaps {
            // After `map(a[0:10])`, a kernel that names all of `a` gets the part that is there.
            1 if is_inside || item.has(Modifiers::IMPLICIT) => Ok(false),
            0 if unified_memory && !item.has(Modifiers::CLOSE) => Ok(false),
            0 if item.has(Modifiers::PRESENT) => Err(errors::absent(item).into()),
            0 if item.range.is_empty() => Ok(false),
            0 if item.range.start < NULL_PAGE_END || item.base == 0 => {
                Err(errors::null(item).into())
            }
            0 => Ok(true),
            _ => Err(errors::extends(item, self.blocks.overlapping(item.range)).into()),
        }
    }

    pub(crate) fn check_pointers(&self, clauses: &Clauses) -> Planned {
        let pointers = clauses.attaches.iter().map(|attach| HostRange::of_pointer(attach.pointer));
        let pointees = clauses.attaches.iter().map(|attach| &attach.pointee);
        let holders = pointers.filter_map(|pointer| self.blocks.holding(pointer));
        let targets = pointees.chain(&clauses.lookups).filter_map(|&lookup| self.find(lookup));
        holders.chain(targets).try_for_each(Block::check_usable)
    }

    fn create(&mut self, request: Request, site: PastSite, plan: &mut Plan) {
        let (memory, device) = request.placed.expect("every request has been placed");
        let mut block = Block::new(request.range, device, Storage::Mapped(memory));
        block.base = request.base;
        block.created_in = self.pass;
        block.origin = site.with_item(request.name, &mut self.names);
        block.claim(self.pass, plan);
        plan.record(|| Change::Created(block.view()));
        self.blocks.insert(block);
    }

    fn reference(&mut self, item: &MapItem, plan: &mut Plan) {
        let mut is_referenced = false;
        let mut search = Search::new(item.range);
        while let Some(block) = self.blocks.next_mut(&mut search) {
            let is_new = block.created_in == self.pass;
            if let Some(count) = block.count_to_move(item, self.pass) {
                *count += 1;
            }
            if !is_new {
                plan.record(|| Change::Entered(*item, block.view()));
            }
            if item.has(Modifiers::TO) && (is_new || item.has(Modifiers::ALWAYS)) {
                self.attachments.upload(block.window(plan), item.range, is_new, item.name, plan);
            }
            is_referenced = true;
        }
        plan.references.push(is_referenced);
    }

    fn attach(&mut self, attach: &Attach, plan: &mut Plan) {
        let pointer = HostRange::of_pointer(attach.pointer);
        let Some(holder) = self.blocks.holding(pointer) else { return };
        let holder_is_new = holder.created_in == self.pass;
        let pointee = self.find(attach.pointee);
        let is_new = holder_is_new || pointee.is_some_and(|block| block.created_in == self.pass);
        if !(attach.always || is_new) {
            return;
        }

        let (value, changed) = match pointee.map(|block| block.translate(attach.pointee.base).0) {
            Some(value) => (value, self.attachments.0.insert(pointer.start, value) != Some(value)),
            // As when a Fortran array has been deallocated: the old attachment leads nowhere.
            None => {
                let was_attached = self.attachments.0.remove(&pointer.start).is_some();
                (attach.pointee.base as u64, was_attached || holder_is_new)
            }
        };
        if changed && let Some(holder) = self.blocks.next_mut(&mut Search::new(pointer)) {
            holder.claim(self.pass, plan);
            let window = holder.window(plan);
            let source = Source::Pointer(value);
            plan.uploads.push(window.upload(source, pointer, holder_is_new, Text::default()));
            let rest = HostRange { start: pointer.end, end: pointer.end + attach.trailing_bytes };
            if !rest.is_empty() {
                self.attachments.upload(window, rest, holder_is_new, Text::default(), plan);
            }
        }
    }

    /// A lambda is private to the kernel, but what it captured by reference is mapped.
    fn privatise(&self, private: &Private, request: Request, attaches: &[Attach], plan: &mut Plan) {
        let (memory, device) = request.placed.expect("every request has been placed");
        let window = Window { range: private.range, device, extent: memory.extent() };
        plan.in_use.push(memory);
        plan.private_addresses.push((device + private.base.wrapping_sub(private.range.start)).0);
        if private.initialised {
            let is_inside =
                |attach: &&Attach| private.range.contains(HostRange::of_pointer(attach.pointer));
            let captures = attaches.iter().filter(is_inside);
            let captures =
                captures.map(|it| (it.pointer, translate(it.pointee, self.find(it.pointee))));
            let first = plan.uploads.len();
            Attachments(captures.collect()).upload(window, private.range, true, private.name, plan);
            for upload in &mut plan.uploads[first..] {
                if let Source::Host(address) = upload.host {
                    upload.host = Source::Private(address);
                }
            }
        }
    }
}

/// A pointer that leads to nothing mapped keeps its value: it may be null, or a device address.
fn translate(lookup: Lookup, block: Option<&Block>) -> u64 {
    let unmapped = if lookup.is_null_if_unmapped { 0 } else { lookup.base as u64 };
    block.map_or(unmapped, |block| block.translate(lookup.base).0)
}

/// `map(s, s.a)`, or `map(p[0:8], q[0:8])` where `q` is `p + 4`, is one block, in whichever order
/// the items come.
fn merge_overlapping(requests: &mut Vec<Request>) {
    // The widest first, since it names the block and its base aligns it.
    requests.sort_unstable_by_key(|request| (request.range.start, !request.range.end));
    requests.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
}
