//! What every value has, and what constants have.

use llvm_sys::prelude::LLVMValueRef;

use super::{Opcode, Type, borrowed_bytes, list};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Value(pub(super) LLVMValueRef);

macro_rules! kinds {
    ($($name:ident: $test:ident;)*) => {$(
        pub fn $name(self) -> bool {
            !llvm!($test(self.0)).is_null()
        }
    )*};
}

impl Value {
    pub(super) fn some(value: LLVMValueRef) -> Option<Self> {
        (!value.is_null()).then_some(Self(value))
    }

    kinds! {
        is_function: LLVMIsAFunction;
        is_variable: LLVMIsAGlobalVariable;
        is_global: LLVMIsAGlobalValue;
        is_constant: LLVMIsAConstant;
        is_parameter: LLVMIsAArgument;
        is_instruction: LLVMIsAInstruction;
        is_assembly: LLVMIsAInlineAsm;
    }

    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        if self.is_instruction() {
            return Some(llvm!(LLVMGetInstructionOpcode(self.0)));
        }
        Self::some(llvm!(LLVMIsAConstantExpr(self.0))).map(|_| llvm!(LLVMGetConstOpcode(self.0)))
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn ty(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.0)))
    }

    pub fn name_bytes(self) -> Vec<u8> {
        let mut length = 0;
        let start = llvm!(LLVMGetValueName2(self.0, &mut length));
        borrowed_bytes(start, length).to_vec()
    }

    pub fn name(self) -> String {
        String::from_utf8_lossy(&self.name_bytes()).into_owned()
    }

    pub fn set_name(self, name: impl AsRef<[u8]>) {
        let name = name.as_ref();
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    pub fn operand(self, index: usize) -> Self {
        Self(llvm!(LLVMGetOperand(self.0, index as u32)))
    }

    pub fn operands(self) -> Vec<Self> {
        (0..llvm!(LLVMGetNumOperands(self.0)) as usize).map(|index| self.operand(index)).collect()
    }

    pub fn set_operand(self, index: usize, value: Self) {
        llvm!(LLVMSetOperand(self.0, index as u32, value.0));
    }

    pub fn replace_operand(self, old: Self, new: Self) {
        for (index, _) in self.operands().into_iter().enumerate().filter(|it| it.1 == old) {
            self.set_operand(index, new);
        }
    }

    /// One for each use, the oldest first.
    pub fn users(self) -> Vec<Self> {
        if self.is_global() {
            llvm!(ferry_remove_dead_constant_users(self.0));
        }
        let uses = list(llvm!(LLVMGetFirstUse(self.0)), llvm_sys::core::LLVMGetNextUse);
        uses.into_iter().rev().map(|it| Self(llvm!(LLVMGetUser(it)))).collect()
    }

    pub fn replace_uses(self, new: Self) {
        llvm!(LLVMReplaceAllUsesWith(self.0, new.0));
    }

    /// The pointer from which casts of the address space made this one.
    pub fn uncast(self) -> Self {
        if self.is(Opcode::LLVMAddrSpaceCast) { self.operand(0).uncast() } else { self }
    }

    /// Its users, and those of its casts in place of the casts.
    pub fn users_through_casts(self) -> Vec<Self> {
        let through = |user: Self| match user.opcode() {
            Some(Opcode::LLVMAddrSpaceCast) => user.users_through_casts(),
            _ => vec![user],
        };
        self.users().into_iter().flat_map(through).collect()
    }

    pub fn as_integer(self) -> Option<i64> {
        let constant = Self::some(llvm!(LLVMIsAConstantInt(self.0)))?;
        (self.ty().integer_bits()? <= 64).then(|| llvm!(LLVMConstIntGetSExtValue(constant.0)))
    }

    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self.0)) != 0
    }

    /// The fields or elements of a constant.
    pub fn elements(self) -> Vec<Self> {
        let element = |index| Self::some(llvm!(LLVMGetAggregateElement(self.0, index as u32)));
        (0..self.ty().length()).map_while(element).collect()
    }

    /// The integers of a constant, as they lie in memory if no other kind of value comes between.
    pub fn leading_bytes(self) -> Vec<u8> {
        let (mut bytes, mut pending) = (Vec::new(), vec![self]);
        while let Some(value) = pending.pop() {
            if let (Some(number), Some(bits)) = (value.as_integer(), value.ty().integer_bits()) {
                let width = bits.div_ceil(8) as usize;
                bytes.resize(bytes.len().next_multiple_of(width), 0);
                bytes.extend(&number.to_le_bytes()[..width]);
            } else {
                pending.extend(value.elements().into_iter().rev());
            }
        }
        bytes
    }

    /// Of a constant array of characters.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        let array = Self::some(llvm!(LLVMIsAConstantDataArray(self.0)))?;
        let mut length = 0;
        let start = llvm!(LLVMGetAsString(array.0, &mut length));
        Some(borrowed_bytes(start, length).to_vec())
    }

    /// The text of a constant array of characters, up to its last zero.
    pub fn as_text(self) -> Option<String> {
        let bytes = self.as_bytes()?;
        Some(String::from_utf8_lossy(&bytes[..bytes.len().saturating_sub(1)]).into_owned())
    }

    /// A constant pointer in another address space.
    pub fn in_space(self, pointer: Type) -> Self {
        Self(llvm!(LLVMConstPointerCast(self.0, pointer.0)))
    }

    /// Of a load, a store, an atomic, a local or a global.
    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.0))
    }

    pub fn set_alignment(self, bytes: u32) {
        llvm!(LLVMSetAlignment(self.0, bytes));
    }

    /// The file and line that the debug information gives an instruction.
    pub fn source_line(self) -> Option<(String, u32)> {
        let mut length = 0;
        let start = llvm!(LLVMGetDebugLocFilename(self.0, &mut length));
        let line = llvm!(LLVMGetDebugLocLine(self.0));
        (line != 0).then(|| (super::borrowed_text(start, length as usize), line))
    }
}
