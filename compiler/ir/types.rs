//! Types, and the constants that they make.

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::prelude::LLVMTypeRef;

use super::{Value, c_string};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

impl Type {
    pub fn is_void(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMVoidTypeKind
    }

    pub fn is_pointer(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMPointerTypeKind
    }

    pub fn is_struct(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMStructTypeKind
    }

    pub fn is_array(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMArrayTypeKind
    }

    pub fn is_vector(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMVectorTypeKind
    }

    pub fn integer_bits(self) -> Option<u32> {
        (llvm!(LLVMGetTypeKind(self.0)) == LLVMIntegerTypeKind)
            .then(|| llvm!(LLVMGetIntTypeWidth(self.0)))
    }

    /// For the formats of IEEE 754 that GPUs have.
    pub fn float_bits(self) -> Option<u32> {
        match llvm!(LLVMGetTypeKind(self.0)) {
            LLVMHalfTypeKind => Some(16),
            LLVMFloatTypeKind => Some(32),
            LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    pub fn address_space(self) -> u32 {
        llvm!(LLVMGetPointerAddressSpace(self.0))
    }

    /// A struct's fields, an array's or a vector's element, or a function's result and parameters.
    pub fn parts(self) -> Vec<Self> {
        let mut parts = vec![self; llvm!(LLVMGetNumContainedTypes(self.0)) as usize];
        llvm!(LLVMGetSubtypes(self.0, parts.as_mut_ptr().cast()));
        parts
    }

    /// The number of an array's or a vector's elements, or of a struct's fields.
    pub fn length(self) -> usize {
        if self.is_array() {
            llvm!(LLVMGetArrayLength2(self.0)) as usize
        } else if self.is_vector() {
            llvm!(LLVMGetVectorSize(self.0)) as usize
        } else {
            self.parts().len()
        }
    }

    pub fn array(self, length: usize) -> Self {
        Self(llvm!(LLVMArrayType2(self.0, length as u64)))
    }

    pub fn vector(self, length: u32) -> Self {
        Self(llvm!(LLVMVectorType(self.0, length)))
    }

    /// The type of a function that returns this.
    pub fn function(self, parameters: &[Self]) -> Self {
        self.function_with(parameters, false)
    }

    pub fn variadic_function(self, parameters: &[Self]) -> Self {
        self.function_with(parameters, true)
    }

    fn function_with(self, parameters: &[Self], is_variadic: bool) -> Self {
        let (first, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        Self(llvm!(LLVMFunctionType(self.0, first, count, is_variadic.into())))
    }

    pub fn integer(self, value: i64) -> Value {
        let bits = self.integer_bits().expect("only an integer type has integers").min(64);
        let (value, extends) = (value as u64 & u64::MAX >> (64 - bits), bits == 64 && value < 0);
        Value(llvm!(LLVMConstInt(self.0, value, extends.into())))
    }

    pub fn hexadecimal(self, digits: &str) -> Value {
        Value(llvm!(LLVMConstIntOfString(self.0, c_string(digits).as_ptr(), 16)))
    }

    pub fn float(self, value: f64) -> Value {
        Value(llvm!(LLVMConstReal(self.0, value)))
    }

    pub fn zero(self) -> Value {
        Value(llvm!(LLVMConstNull(self.0)))
    }

    pub fn all_ones(self) -> Value {
        Value(llvm!(LLVMConstAllOnes(self.0)))
    }

    pub fn undefined(self) -> Value {
        Value(llvm!(LLVMGetUndef(self.0)))
    }

    /// A constant of this struct or array type.
    pub fn aggregate(self, parts: &[Value]) -> Value {
        let first = parts.as_ptr().cast_mut().cast();
        Value(if self.is_array() {
            llvm!(LLVMConstArray2(self.parts()[0].0, first, parts.len() as u64))
        } else {
            llvm!(LLVMConstNamedStruct(self.0, first, parts.len() as u32))
        })
    }
}
