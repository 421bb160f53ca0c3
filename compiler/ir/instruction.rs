//! What instructions have, and calls among them.

use super::{AtomicOperation, Block, Opcode, Type, Value, borrowed_text};

impl Value {
    pub fn block(self) -> Block {
        Block(llvm!(LLVMGetInstructionParent(self.0)))
    }

    /// That holds an instruction, or has a parameter.
    pub fn function(self) -> Self {
        if self.is_parameter() {
            return Self(llvm!(LLVMGetParamParent(self.0)));
        }
        self.block().function()
    }

    pub fn next(self) -> Option<Self> {
        Self::some(llvm!(LLVMGetNextInstruction(self.0)))
    }

    pub fn erase(self) {
        llvm!(LLVMInstructionEraseFromParent(self.0));
    }

    pub fn replace_with(self, new: Self) {
        self.replace_uses(new);
        self.erase();
    }

    pub fn move_before(self, other: Self) {
        llvm!(ferry_move_before(self.0, other.0));
    }

    /// Starts a new block at this instruction, and ends the old one with a branch to it.
    pub fn split_before(self) -> Block {
        Block(llvm!(ferry_split_before(self.0)))
    }

    /// Passes the result through a local, so that the instruction need not dominate its uses.
    pub fn keep_in_memory(self) {
        llvm!(ferry_keep_in_memory(self.0));
    }

    /// Lets the arithmetic wrap, and a pointer leave its object.
    pub fn allow_overflow(self) {
        llvm!(ferry_drop_poison_flags(self.0));
    }

    /// Lets it run where its result is not needed, and its operands may be undefined.
    pub fn allow_any_operands(self) {
        llvm!(ferry_allow_any_operands(self.0));
    }

    pub fn has_no_signed_wrap(self) -> bool {
        llvm!(LLVMGetNSW(self.0)) != 0
    }

    pub fn allocated_type(self) -> Type {
        Type(llvm!(LLVMGetAllocatedType(self.0)))
    }

    /// What the first index of a `getelementptr` counts.
    pub fn indexed_type(self) -> Type {
        Type(llvm!(LLVMGetGEPSourceElementType(self.0)))
    }

    /// Where a load, a store or an atomic goes.
    pub fn accessed_pointer(self) -> Option<Self> {
        match self.opcode()? {
            Opcode::LLVMLoad | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => {
                Some(self.operand(0))
            }
            Opcode::LLVMStore => Some(self.operand(1)),
            _ => None,
        }
    }

    /// What a load, a store or an atomic moves.
    pub fn accessed_type(self) -> Type {
        match self.opcode() {
            Some(Opcode::LLVMLoad) => self.ty(),
            Some(Opcode::LLVMStore) => self.operand(0).ty(),
            _ => self.operand(1).ty(),
        }
    }

    pub fn is_atomic(self) -> bool {
        llvm!(LLVMIsAtomic(self.0)) != 0
    }

    pub fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self.0)) != 0
    }

    pub fn make_volatile(self) {
        llvm!(LLVMSetVolatile(self.0, 1));
    }

    /// Whether an atomic access acquires, and whether it releases.
    pub fn ordering(self) -> (bool, bool) {
        use llvm_sys::LLVMAtomicOrdering::*;
        let ordering = match self.is(Opcode::LLVMAtomicCmpXchg) {
            true => llvm!(LLVMGetCmpXchgSuccessOrdering(self.0)),
            false => llvm!(LLVMGetOrdering(self.0)),
        };
        let is_both = matches!(
            ordering,
            LLVMAtomicOrderingAcquireRelease | LLVMAtomicOrderingSequentiallyConsistent
        );
        (
            is_both || ordering == LLVMAtomicOrderingAcquire,
            is_both || ordering == LLVMAtomicOrderingRelease,
        )
    }

    /// Lets a load meet another thread's store. It orders nothing else.
    pub fn make_atomic(self) {
        llvm!(LLVMSetOrdering(self.0, llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic));
    }

    /// Whether it reads, changes and writes in one step.
    pub fn is_atomic_update(self) -> bool {
        self.is(Opcode::LLVMAtomicRMW) || self.is(Opcode::LLVMAtomicCmpXchg)
    }

    pub fn atomic_operation(self) -> AtomicOperation {
        llvm!(LLVMGetAtomicRMWBinOp(self.0))
    }

    /// Whether a fence or an atomic is for the named threads. The whole system has an empty name.
    pub fn has_scope(self, name: &str) -> bool {
        let context = llvm!(LLVMGetValueContext(self.0));
        let scope = llvm!(LLVMGetSyncScopeID(context, name.as_ptr().cast(), name.len()));
        llvm!(LLVMGetAtomicSyncScopeID(self.0)) == scope
    }

    /// Adds a way into a `phi`.
    pub fn add_incoming(self, mut value: Self, mut from: Block) {
        llvm!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }

    /// The ways into a `phi`.
    pub fn incoming(self) -> Vec<(Self, Block)> {
        let from = |index| Block(llvm!(LLVMGetIncomingBlock(self.0, index)));
        self.operands().into_iter().zip((0..).map(from)).collect()
    }

    pub fn incoming_from(self, from: Block) -> Self {
        self.incoming().into_iter().find(|it| it.1 == from).expect("it leads here").0
    }

    pub fn replace_incoming(self, old: Block, value: Self, from: Block) {
        llvm!(ferry_replace_incoming(self.0, old.0, value.0, from.0));
    }

    pub fn add_case(self, value: Self, target: Block) {
        llvm!(LLVMAddCase(self.0, value.0, target.0));
    }

    /// What a branch depends on, if it has two ways.
    pub fn condition(self) -> Option<Self> {
        let has_two_ways = self.is(Opcode::LLVMBr) && llvm!(LLVMIsConditional(self.0)) != 0;
        has_two_ways.then(|| Self(llvm!(LLVMGetCondition(self.0))))
    }

    pub fn set_condition(self, condition: Self) {
        llvm!(LLVMSetCondition(self.0, condition.0));
    }

    /// On the branch that closes a loop: those whose names start so.
    pub fn drop_loop_hints(self, prefix: &std::ffi::CStr) {
        llvm!(ferry_drop_loop_hints(self.0, prefix.as_ptr()));
    }

    /// For `-Rpass=ferry`, or else `-Rpass-missed=ferry`.
    pub fn remark(self, is_done: bool, text: &str) {
        llvm!(ferry_remark(self.0, is_done, text.as_ptr(), text.len()));
    }

    pub fn is_call(self) -> bool {
        self.is(Opcode::LLVMCall) || self.is(Opcode::LLVMInvoke)
    }

    /// A function, a pointer to one, or assembly.
    pub fn called(self) -> Self {
        Self(llvm!(LLVMGetCalledValue(self.0)))
    }

    pub fn set_called(self, called: Self) {
        self.set_operand(llvm!(LLVMGetNumOperands(self.0)) as usize - 1, called);
    }

    /// `None` unless this is a direct call.
    pub fn callee(self) -> Option<Self> {
        self.is_call().then(|| self.called().uncast()).filter(|it| it.is_function())
    }

    pub fn calls(self, name: &str) -> bool {
        self.callee().is_some_and(|callee| callee.name_bytes() == name.as_bytes())
    }

    pub fn calls_prefix(self, prefix: &str) -> bool {
        self.callee().is_some_and(|callee| callee.name_bytes().starts_with(prefix.as_bytes()))
    }

    /// Whether nothing may come between it and its function's return.
    pub fn must_be_last(self) -> bool {
        let must = llvm_sys::LLVMTailCallKind::LLVMTailCallKindMustTail;
        self.is(Opcode::LLVMCall) && llvm!(LLVMGetTailCallKind(self.0)) == must
    }

    /// For a call whose result is returned at once.
    pub fn allow_jump(self) {
        llvm!(LLVMSetTailCallKind(self.0, llvm_sys::LLVMTailCallKind::LLVMTailCallKindTail));
    }

    /// The same, also without optimisation. The callee has the caller's parameters.
    pub fn make_jump(self) {
        llvm!(LLVMSetTailCallKind(self.0, llvm_sys::LLVMTailCallKind::LLVMTailCallKindMustTail));
    }

    pub fn is_indirect_call(self) -> bool {
        self.is_call() && !self.called().is_constant() && !self.called().is_assembly()
    }

    pub fn arguments(self) -> Vec<Self> {
        let count = llvm!(LLVMGetNumArgOperands(self.0)) as usize;
        (0..count).map(|index| self.operand(index)).collect()
    }

    /// What the call copies for an argument that is passed `byval`.
    pub fn copied_type(self, argument: usize) -> Option<Type> {
        let kind = super::global::attribute_kind("byval");
        let found = llvm!(LLVMGetCallSiteEnumAttribute(self.0, argument as u32 + 1, kind));
        (!found.is_null()).then(|| Type(llvm!(LLVMGetTypeAttributeValue(found))))
    }

    pub fn set_result_alignment(self, bytes: u32) {
        llvm!(LLVMSetInstrParamAlignment(self.0, 0, bytes));
    }

    pub fn set_argument_alignment(self, argument: usize, bytes: u32) {
        llvm!(LLVMSetInstrParamAlignment(self.0, argument as u32 + 1, bytes));
    }

    /// In a function with lines, a call must have one.
    pub(super) fn line_or_zero(self) -> llvm_sys::prelude::LLVMMetadataRef {
        let (line, function) = (llvm!(LLVMInstructionGetDebugLoc(self.0)), self.function());
        let scope = llvm!(LLVMGetSubprogram(function.0));
        if !line.is_null() || scope.is_null() {
            return line;
        }
        let (context, none) = (function.module().context(), std::ptr::null_mut());
        llvm!(LLVMDIBuilderCreateDebugLocation(context, 0, 0, scope, none))
    }

    pub fn give_line(self) {
        let line = self.line_or_zero();
        llvm!(LLVMInstructionSetDebugLoc(self.0, line));
    }

    /// The optimiser drops the line of what it moves out of a loop. Its user most often follows it.
    pub fn borrow_line(self) {
        const MOST_STEPS: usize = 32;
        let mut onwards = std::iter::successors(Some(self), |it| it.next()).take(MOST_STEPS);
        if let Some(lender) = onwards.find(|it| it.source_line().is_some()) {
            llvm!(LLVMInstructionSetDebugLoc(self.0, lender.line_or_zero()));
        }
    }

    pub fn inline(self) {
        self.give_line();
        assert!(llvm!(ferry_inline(self.0)), "a function of Ferry's could not be inlined");
    }

    pub fn assembly_text(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetInlineAsmAsmString(self.0, &mut length));
        borrowed_text(start, length)
    }
}
