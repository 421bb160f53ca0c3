//! Writes instructions.

use std::ffi::c_char;
use std::ops::Deref;

use llvm_sys::LLVMAtomicOrdering;
use llvm_sys::prelude::LLVMBuilderRef;

use super::relation::Relation;
use super::{AtomicOperation, Block, FloatRelation, Module, Opcode, Type, Value};

const UNNAMED: *const c_char = c"".as_ptr();

/// A value, or a number that takes the type of the operand beside it.
pub trait Operand: Copy {
    fn as_type(self, ty: Type) -> Value;
}

impl Operand for Value {
    fn as_type(self, _: Type) -> Value {
        self
    }
}

impl Operand for i64 {
    fn as_type(self, ty: Type) -> Value {
        ty.integer(self)
    }
}

impl Operand for f64 {
    fn as_type(self, ty: Type) -> Value {
        ty.float(self)
    }
}

pub struct Builder {
    raw: LLVMBuilderRef,
    module: Module,
}

impl Deref for Builder {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}

macro_rules! arithmetic {
    ($($name:ident: $function:ident;)*) => {$(
        pub fn $name(&self, x: Value, y: impl Operand) -> Value {
            let y = y.as_type(x.ty());
            Value(llvm!($function(self.raw, x.0, y.0, UNNAMED)))
        }
    )*};
}

impl Builder {
    pub fn at_end(block: Block) -> Self {
        let module = block.function().module();
        let builder = Self { raw: llvm!(LLVMCreateBuilderInContext(module.context())), module };
        builder.go_to(block);
        builder
    }

    /// What it writes has no source line.
    pub fn at_start(function: Value) -> Self {
        let builder = Self::at_end(function.entry());
        if let Some(first) = Value::some(function.entry().first().0) {
            llvm!(LLVMPositionBuilderBefore(builder.raw, first.0));
            llvm!(LLVMSetCurrentDebugLocation2(builder.raw, std::ptr::null_mut()));
        }
        builder
    }

    /// What it writes has the instruction's source line.
    pub fn before(instruction: Value) -> Self {
        let builder = Self::at_end(instruction.block());
        llvm!(LLVMPositionBuilderBefore(builder.raw, instruction.0));
        let line = instruction.line_or_zero();
        llvm!(LLVMSetCurrentDebugLocation2(builder.raw, line));
        builder
    }

    pub fn after(instruction: Value) -> Self {
        Self::before(instruction.next().expect("it is not a terminator"))
    }

    /// Adds a function that only this module can name, and gives its parameters too.
    pub fn new_function(module: Module, name: &str, ty: Type) -> (Self, Vec<Value>) {
        let function = module.add_function(name, ty);
        function.make_local();
        function.mark(&["nounwind"]);
        (Self::at_end(function.add_block()), function.parameters())
    }

    pub fn block(&self) -> Block {
        Block(llvm!(LLVMGetInsertBlock(self.raw)))
    }

    pub fn this_function(&self) -> Value {
        self.block().function()
    }

    pub fn go_to(&self, block: Block) {
        llvm!(LLVMPositionBuilderAtEnd(self.raw, block.0));
    }

    arithmetic! {
        add: LLVMBuildAdd;
        sub: LLVMBuildSub;
        mul: LLVMBuildMul;
        div: LLVMBuildUDiv;
        signed_div: LLVMBuildSDiv;
        rem: LLVMBuildURem;
        and: LLVMBuildAnd;
        or: LLVMBuildOr;
        xor: LLVMBuildXor;
        shl: LLVMBuildShl;
        shr: LLVMBuildLShr;
        signed_shr: LLVMBuildAShr;
        float_add: LLVMBuildFAdd;
        float_sub: LLVMBuildFSub;
        float_mul: LLVMBuildFMul;
        float_div: LLVMBuildFDiv;
    }

    pub fn compare(&self, x: Value, relation: Relation, y: impl Operand) -> Value {
        let y = y.as_type(x.ty());
        Value(llvm!(LLVMBuildICmp(self.raw, relation, x.0, y.0, UNNAMED)))
    }

    pub fn compare_floats(&self, x: Value, relation: FloatRelation, y: Value) -> Value {
        Value(llvm!(LLVMBuildFCmp(self.raw, relation, x.0, y.0, UNNAMED)))
    }

    pub fn select(&self, test: Value, chosen: Value, other: impl Operand) -> Value {
        let other = other.as_type(chosen.ty());
        Value(llvm!(LLVMBuildSelect(self.raw, test.0, chosen.0, other.0, UNNAMED)))
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(llvm!(LLVMBuildFreeze(self.raw, value.0, UNNAMED)))
    }

    /// Writes an instruction again, with other operands.
    pub fn copy_of(&self, instruction: Value, operand: impl Fn(Value) -> Value) -> Value {
        let new = Value(llvm!(LLVMInstructionClone(instruction.0)));
        for (index, old) in instruction.operands().into_iter().enumerate() {
            new.set_operand(index, operand(old));
        }
        llvm!(LLVMInsertIntoBuilder(self.raw, new.0));
        new
    }

    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value(llvm!(LLVMBuildCast(self.raw, opcode, value.0, to.0, UNNAMED)))
    }

    /// Cuts an integer, or widens it with zeros.
    pub fn resize(&self, value: Value, bits: u32) -> Value {
        self.resize_as(value, bits, false)
    }

    pub fn resize_as(&self, value: Value, bits: u32, is_signed: bool) -> Value {
        let to = self.int(bits);
        Value(llvm!(LLVMBuildIntCast2(self.raw, value.0, to.0, is_signed.into(), UNNAMED)))
    }

    pub fn resize_float(&self, value: Value, bits: u32) -> Value {
        Value(llvm!(LLVMBuildFPCast(self.raw, value.0, self.float(bits).0, UNNAMED)))
    }

    pub fn bitcast(&self, value: Value, to: Type) -> Value {
        self.cast(Opcode::LLVMBitCast, value, to)
    }

    /// To a pointer in another address space, or in the same.
    pub fn cast_pointer(&self, pointer: Value, to: Type) -> Value {
        Value(llvm!(LLVMBuildPointerCast(self.raw, pointer.0, to.0, UNNAMED)))
    }

    /// The bits of an integer, a pointer or a floating-point number, as an `i64`.
    pub fn to_word(&self, value: Value) -> Value {
        match value.ty().float_bits() {
            Some(bits) => self.resize(self.bitcast(value, self.int(bits)), 64),
            None if value.ty().is_pointer() => self.cast(Opcode::LLVMPtrToInt, value, self.int(64)),
            None => self.resize(value, 64),
        }
    }

    /// The reverse of [`Self::to_word`].
    pub fn word_as(&self, word: Value, to: Type) -> Value {
        match to.float_bits().or(to.integer_bits()) {
            Some(bits) => self.bitcast(self.resize(word, bits), to),
            None => self.cast(Opcode::LLVMIntToPtr, word, to),
        }
    }

    /// A struct, an array or a vector of these values.
    pub fn compose(&self, ty: Type, parts: &[Value]) -> Value {
        parts.iter().zip(0..).fold(ty.undefined(), |whole, (part, index)| {
            Value(if ty.is_vector() {
                let index = self.i32(index.into());
                llvm!(LLVMBuildInsertElement(self.raw, whole.0, part.0, index.0, UNNAMED))
            } else {
                llvm!(LLVMBuildInsertValue(self.raw, whole.0, part.0, index, UNNAMED))
            })
        })
    }

    /// Of a struct or an array.
    pub fn part(&self, whole: Value, index: u32) -> Value {
        Value(llvm!(LLVMBuildExtractValue(self.raw, whole.0, index, UNNAMED)))
    }

    /// Of a vector.
    pub fn element(&self, vector: Value, index: impl Operand) -> Value {
        let index = index.as_type(self.int(32));
        Value(llvm!(LLVMBuildExtractElement(self.raw, vector.0, index.0, UNNAMED)))
    }

    pub fn offset(&self, pointer: Value, bytes: impl Operand) -> Value {
        let (byte, mut bytes) = (self.int(8), bytes.as_type(self.int(64)));
        Value(llvm!(LLVMBuildGEP2(self.raw, byte.0, pointer.0, &mut bytes.0, 1, UNNAMED)))
    }

    /// A variable of the function, as a pointer that can lead to any memory.
    pub fn local(&self, ty: Type) -> Value {
        let start = Self::at_start(self.this_function());
        start.cast_pointer(Value(llvm!(LLVMBuildAlloca(start.raw, ty.0, UNNAMED))), self.pointer())
    }

    pub fn local_with(&self, value: Value) -> Value {
        let local = self.local(value.ty());
        self.store(value, local);
        local
    }

    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        Value(llvm!(LLVMBuildLoad2(self.raw, ty.0, pointer.0, UNNAMED)))
    }

    pub fn store(&self, value: Value, pointer: Value) -> Value {
        Value(llvm!(LLVMBuildStore(self.raw, value.0, pointer.0)))
    }

    pub fn copy(&self, to: Value, from: Value, bytes: Value) {
        llvm!(LLVMBuildMemCpy(self.raw, to.0, 1, from.0, 1, bytes.0));
    }

    /// An atomic that orders nothing else.
    pub fn update(&self, operation: AtomicOperation, pointer: Value, value: Value) -> Value {
        let ordering = LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic;
        Value(llvm!(LLVMBuildAtomicRMW(self.raw, operation, pointer.0, value.0, ordering, 0)))
    }

    /// Orders this thread's accesses for the whole system.
    pub fn fence(&self) {
        let ordering = LLVMAtomicOrdering::LLVMAtomicOrderingSequentiallyConsistent;
        llvm!(LLVMBuildFence(self.raw, ordering, 0, UNNAMED));
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let call = self.call_pointer(function.value_type(), function, arguments);
        llvm!(LLVMSetInstructionCallConv(call.0, LLVMGetFunctionCallConv(function.0)));
        call
    }

    pub fn call_pointer(&self, ty: Type, pointer: Value, arguments: &[Value]) -> Value {
        let (first, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        Value(llvm!(LLVMBuildCall2(self.raw, ty.0, pointer.0, first, count, UNNAMED)))
    }

    /// Declares the function if the module lacks it.
    pub fn call_named(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let ty = result.function(&Vec::from_iter(arguments.iter().map(|it| it.ty())));
        let function = self.function(name).unwrap_or_else(|| self.add_function(name, ty));
        self.call_pointer(ty, function, arguments)
    }

    /// `name` is without `llvm.`, and `overloads` are the types that end its full name.
    pub fn intrinsic(&self, name: &str, overloads: &[Type], arguments: &[Value]) -> Value {
        let name = format!("llvm.{name}");
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert!(id != 0, "LLVM has no {name}");
        let (first, count) = (overloads.as_ptr().cast_mut().cast(), overloads.len());
        let function = llvm!(LLVMGetIntrinsicDeclaration(self.module.0, id, first, count));
        self.call(Value(function), arguments)
    }

    /// An intrinsic that is overloaded on its first argument, as most of arithmetic is.
    pub fn math(&self, name: &str, arguments: &[Value]) -> Value {
        self.intrinsic(name, &[arguments[0].ty()], arguments)
    }

    /// It goes first in the block, since no debug record may come before it.
    pub fn phi(&self, ty: Type, incoming: &[(Value, Block)]) -> Value {
        let block = llvm!(LLVMGetInsertBlock(self.raw));
        let start = Self::at_end(Block(block));
        let first = llvm!(LLVMGetFirstInstruction(block));
        llvm!(LLVMPositionBuilderBeforeDbgRecords(start.raw, block, first));
        let phi = Value(llvm!(LLVMBuildPhi(start.raw, ty.0, UNNAMED)));
        incoming.iter().for_each(|&(value, from)| phi.add_incoming(value, from));
        phi
    }

    pub fn jump(&self, target: Block) {
        llvm!(LLVMBuildBr(self.raw, target.0));
    }

    pub fn branch(&self, test: Value, then: Block, otherwise: Block) {
        llvm!(LLVMBuildCondBr(self.raw, test.0, then.0, otherwise.0));
    }

    /// Leaves for `target` unless the test holds, and goes on in a new block if it does.
    pub fn require(&self, test: Value, target: Block) {
        let next = self.this_function().add_block();
        self.branch(test, next, target);
        self.go_to(next);
    }

    pub fn switch(&self, value: Value, otherwise: Block) -> Value {
        Value(llvm!(LLVMBuildSwitch(self.raw, value.0, otherwise.0, 0)))
    }

    /// A value of no type, such as some calls have, returns nothing.
    pub fn give(&self, value: Value) {
        if value.ty().is_void() {
            return self.finish();
        }
        llvm!(LLVMBuildRet(self.raw, value.0));
    }

    pub fn finish(&self) {
        llvm!(LLVMBuildRetVoid(self.raw));
    }
}
