//! A part of a module that is copied out, and bytes that travel with a module.

use std::ffi::CStr;

use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;

use super::{Module, Value, borrowed_bytes};

pub struct Part(pub Module);

impl Part {
    /// Only the first `defined` of `globals` keep their definitions. Each is replaced by its copy.
    pub fn of(module: Module, globals: &mut [Value], defined: usize) -> Self {
        let (first, count) = (globals.as_mut_ptr().cast(), globals.len());
        Self(Module(llvm!(ferry_copy_part(module.0, first, count, defined))))
    }

    pub fn bitcode(&self) -> Vec<u8> {
        let buffer = llvm!(LLVMWriteBitcodeToMemoryBuffer(self.0.0));
        let (start, length) = llvm!((LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)));
        let bytes = borrowed_bytes(start, length).to_vec();
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        bytes
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        llvm!(LLVMDisposeModule(self.0.0));
    }
}

impl Module {
    /// The module's bitcode has these bytes as they are, in one piece.
    pub fn add_note(self, name: &CStr, bytes: &[u8]) {
        let mut text =
            llvm!(LLVMMDStringInContext2(self.context(), bytes.as_ptr().cast(), bytes.len()));
        let node = llvm!(LLVMMetadataAsValue(
            self.context(),
            LLVMMDNodeInContext2(self.context(), &mut text, 1)
        ));
        llvm!(LLVMAddNamedMetadataOperand(self.0, name.as_ptr(), node));
    }

    pub fn remove_note(self, name: &CStr) {
        llvm!(ferry_remove_note(self.0, name.as_ptr()));
    }
}
