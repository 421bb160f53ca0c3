//! What memory a kernel can use, and by way of which arguments.
//!
//! Code that can only end in a trap does not count, since the program stops there.

use crate::ir::{Block, Map, Opcode, Set, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A stack, team-shared or constant memory.
    Local,
    /// The kernel's first argument, through which its teams combine their results.
    Runtime,
    Global,
    Argument(usize),
    Unknown,
}

/// The instructions that may use memory, but for those on the way to a trap.
fn body_of(function: Value) -> Vec<Value> {
    let leading_to = |end| {
        let mut pending =
            Vec::from_iter(function.blocks().into_iter().filter(|it| it.terminator().is(end)));
        let mut found = Set::from_iter(pending.iter().copied());
        while let Some(block) = pending.pop() {
            pending.extend(block.predecessors().into_iter().filter(|it| found.insert(*it)));
        }
        found
    };
    let (returning, trapping) = (leading_to(Opcode::LLVMRet), leading_to(Opcode::LLVMUnreachable));
    let blocks =
        function.blocks().into_iter().filter(|it| returning.contains(it) || !trapping.contains(it));
    let uses_memory =
        |it: &Value| it.is_call() || it.is(Opcode::LLVMFence) || it.accessed_pointer().is_some();
    blocks.flat_map(Block::instructions).filter(uses_memory).collect()
}

pub struct Footprint {
    entry: Value,
    /// Its own, and those of all that it calls.
    instructions: Vec<Value>,
    calls: Map<Value, Vec<Value>>,
}

impl Footprint {
    /// `bodies` keeps what the kernels of an image share.
    pub fn new(entry: Value, bodies: &mut Map<Value, Vec<Value>>) -> Self {
        let mut kernel = Self { entry, instructions: Vec::new(), calls: Map::default() };
        let mut pending = vec![entry];
        while let Some(function) = pending.pop() {
            for &instruction in &*bodies.entry(function).or_insert_with(|| body_of(function)) {
                let Some(callee) = instruction.callee().filter(|it| !it.is_declaration()) else {
                    kernel.instructions.push(instruction);
                    continue;
                };
                let calls = kernel.calls.entry(callee).or_default();
                pending.extend(calls.is_empty().then_some(callee));
                calls.push(instruction);
            }
        }
        kernel
    }

    /// Each use of memory with its pointer, unless the kernel calls out or may wait for others.
    pub fn uses(&self) -> Option<Vec<(Value, Value)>> {
        let (mut used, mut polled) = (Vec::new(), Vec::new());
        let reduces = self.entry.parameters().first().is_some_and(|it| !it.users().is_empty());
        for &instruction in &self.instructions {
            if is_flush(instruction) && !reduces {
                return None;
            } else if let Some(pointer) = instruction.accessed_pointer() {
                used.push((instruction, pointer));
                let sees_others = instruction.is_atomic() || instruction.is_volatile();
                polled.extend((sees_others && !instruction.users().is_empty()).then_some(pointer));
            } else if instruction.calls_prefix("llvm.") {
                let pointers =
                    instruction.arguments().into_iter().filter(|it| it.ty().is_pointer());
                used.extend(pointers.map(|it| (instruction, it)));
            } else if instruction.is_call() {
                // Assembly has its addresses in brackets, or in what it is given.
                let assembly = Some(instruction.called()).filter(|it| it.is_assembly())?;
                if assembly.assembly_text().contains('[')
                    || instruction.arguments().iter().any(|it| it.ty().is_pointer())
                {
                    return None;
                }
            }
        }
        let is_own = |it: &Origin| matches!(it, Origin::Local | Origin::Runtime);
        self.origins(polled).iter().all(is_own).then_some(used)
    }

    pub fn origins(&self, mut pending: Vec<Value>) -> Set<Origin> {
        const ANY_OR_GLOBAL_SPACE: [u32; 2] = [0, 1];
        let (mut origins, mut seen) = (Set::default(), Set::default());
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            let is_local = value.ty().is_pointer()
                && !ANY_OR_GLOBAL_SPACE.contains(&value.ty().address_space());
            let origin = match value.opcode() {
                _ if is_local => Origin::Local,
                Some(Opcode::LLVMAlloca) => Origin::Local,
                Some(Opcode::LLVMLoad) if self.is_runtimes(value.operand(0)) => Origin::Runtime,
                Some(Opcode::LLVMGetElementPtr) if value.operand(0).is_zero() => Origin::Unknown,
                Some(opcode) => {
                    let sources = sources(value, opcode);
                    origins.extend(sources.is_empty().then_some(Origin::Unknown));
                    pending.extend(sources);
                    continue;
                }
                None if value.is_parameter() => {
                    let function = value.function();
                    let index = value.parameter_index();
                    if function != self.entry {
                        pending
                            .extend(self.calls[&function].iter().map(|call| call.operand(index)));
                        continue;
                    }
                    index.checked_sub(1).map_or(Origin::Runtime, Origin::Argument)
                }
                None if value.is_global() => Origin::Global,
                None if value.as_integer().is_some_and(|it| it != 0) => Origin::Unknown,
                // Null, or undefined.
                None => continue,
            };
            origins.insert(origin);
        }
        origins
    }

    fn is_runtimes(&self, pointer: Value) -> bool {
        let base = self.entry.module().base_and_offset(pointer).0.uncast();
        self.entry.parameters().first() == Some(&base)
    }
}

/// What a pointer was made from, if it leads to the same memory as those do.
fn sources(pointer: Value, opcode: Opcode) -> Vec<Value> {
    use Opcode::*;
    match opcode {
        LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMFreeze | LLVMIntToPtr | LLVMPtrToInt => {
            vec![pointer.operand(0)]
        }
        LLVMPHI => pointer.operands(),
        LLVMSelect => pointer.operands().split_off(1),
        _ => Vec::new(),
    }
}

/// A loop with one of these may be waiting on plain memory.
fn is_flush(instruction: Value) -> bool {
    let is_wide_fence = instruction.is(Opcode::LLVMFence)
        && ["", "agent"].iter().any(|it| instruction.has_scope(it));
    is_wide_fence
        || ["llvm.nvvm.membar.gl", "llvm.nvvm.membar.sys"].iter().any(|it| instruction.calls(it))
}
