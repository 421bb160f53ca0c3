//! Basic blocks, and the ways between them.

use llvm_sys::prelude::LLVMBasicBlockRef;

use super::{Opcode, Set, Value, list};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

impl Block {
    pub fn function(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockParent(self.0)))
    }

    pub fn instructions(self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstInstruction(self.0));
        list(first, llvm_sys::core::LLVMGetNextInstruction).into_iter().map(Value).collect()
    }

    pub fn first(self) -> Value {
        Value(llvm!(LLVMGetFirstInstruction(self.0)))
    }

    /// The first instruction before which any other may go.
    pub fn first_after_phis(self) -> Value {
        let mut all = std::iter::successors(Some(self.first()), |it| it.next());
        all.find(|it| !it.is(Opcode::LLVMPHI)).expect("a block has a terminator")
    }

    pub fn phis(self) -> Vec<Value> {
        let all = std::iter::successors(Some(self.first()), |it| it.next());
        all.take_while(|it| it.is(Opcode::LLVMPHI)).collect()
    }

    pub fn terminator(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    /// For a branch with a condition, the way that it takes when that holds comes first.
    pub fn successors(self) -> Vec<Self> {
        let end = self.terminator().0;
        let count = llvm!(LLVMGetNumSuccessors(end));
        (0..count).map(|index| Self(llvm!(LLVMGetSuccessor(end, index)))).collect()
    }

    pub fn set_successor(self, index: usize, target: Self) {
        llvm!(LLVMSetSuccessor(self.terminator().0, index as u32, target.0));
    }

    /// One for each branch that leads here.
    pub fn predecessors(self) -> Vec<Self> {
        let users = Value(llvm!(LLVMBasicBlockAsValue(self.0))).users();
        users.into_iter().filter(|it| it.is_instruction()).map(Value::block).collect()
    }

    /// The blocks from which it can be reached, going back no further than `first`.
    pub fn earlier(self, first: Option<Self>) -> Set<Self> {
        let (mut found, mut pending) = (Set::default(), self.predecessors());
        while let Some(block) = pending.pop() {
            if found.insert(block) && Some(block) != first {
                pending.extend(block.predecessors());
            }
        }
        found
    }

    /// This block and all that can follow it, without entering `barrier`.
    pub fn reachable(self, barrier: Option<Self>) -> Set<Self> {
        let (mut found, mut pending) = (Set::default(), vec![self]);
        while let Some(block) = pending.pop() {
            if Some(block) != barrier && found.insert(block) {
                pending.extend(block.successors());
            }
        }
        found
    }
}
