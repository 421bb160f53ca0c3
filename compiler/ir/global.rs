//! What functions and global variables have.

use std::ffi::CStr;

use llvm_sys::prelude::LLVMAttributeRef;
use llvm_sys::{LLVMAttributeFunctionIndex as WHOLE_FUNCTION, LLVMCallConv};

use super::{Block, Linkage, Module, Type, Value, Visibility, borrowed_text, c_string, list};

/// Zero for one that LLVM keeps as text.
pub(super) fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl Value {
    pub fn module(self) -> Module {
        let global = if self.is_global() { self } else { self.function() };
        Module(llvm!(LLVMGetGlobalParent(global.0)))
    }

    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    /// Also if this module has a copy to inline.
    pub fn is_defined_elsewhere(self) -> bool {
        self.is_declaration() || self.linkage() == Linkage::LLVMAvailableExternallyLinkage
    }

    /// A variable's type, or a function's.
    pub fn value_type(self) -> Type {
        Type(llvm!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn linkage(self) -> Linkage {
        llvm!(LLVMGetLinkage(self.0))
    }

    /// Whether only this module can name it.
    pub fn is_local(self) -> bool {
        matches!(self.linkage(), Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage)
    }

    pub fn export(self, linkage: Linkage, visibility: Visibility) {
        llvm!(LLVMSetLinkage(self.0, linkage));
        llvm!(LLVMSetVisibility(self.0, visibility));
    }

    pub fn make_local(self) {
        llvm!(LLVMSetLinkage(self.0, Linkage::LLVMInternalLinkage));
    }

    /// The dynamic linker may bind even this module's calls to another file's.
    pub fn allow_preemption(self) {
        llvm!(ferry_allow_preemption(self.0));
    }

    /// Makes instructions of the constant expressions by which functions use it.
    pub fn unfold_constant_users(self) {
        llvm!(ferry_unfold_constant_users(self.0));
    }

    /// Forbids merging it with another that has the same value.
    pub fn keep_address(self) {
        llvm!(LLVMSetUnnamedAddress(self.0, llvm_sys::LLVMUnnamedAddr::LLVMNoUnnamedAddr));
    }

    pub fn section(self) -> String {
        let name = llvm!(LLVMGetSection(self.0));
        let name = (!name.is_null()).then(|| llvm!(std::ffi::CStr::from_ptr(name)));
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn set_section(self, name: &CStr) {
        llvm!(LLVMSetSection(self.0, name.as_ptr()));
    }

    pub fn clear_section(self) {
        llvm!(LLVMSetSection(self.0, c"".as_ptr()));
    }

    pub fn clear_comdat(self) {
        llvm!(llvm_sys::comdat::LLVMSetComdat(self.0, std::ptr::null_mut()));
    }

    /// Gives its uses, its name and its debug information to another global, and deletes it.
    pub fn replace_global(self, new: Self) {
        if self.is_variable() && new.is_variable() {
            let mut count = 0;
            let entries = llvm!(LLVMGlobalCopyAllMetadata(self.0, &mut count));
            for index in 0..count as u32 {
                let kind = llvm!(LLVMValueMetadataEntriesGetKind(entries, index));
                let node = llvm!(LLVMValueMetadataEntriesGetMetadata(entries, index));
                llvm!(LLVMGlobalSetMetadata(new.0, kind, node));
            }
            llvm!(LLVMDisposeValueMetadataEntries(entries));
        }
        let name = self.name_bytes();
        self.replace_uses(new.in_space(self.ty()));
        self.delete();
        new.set_name(name);
    }

    pub fn delete(self) {
        if self.is_function() {
            llvm!(LLVMDeleteFunction(self.0));
        } else {
            llvm!(LLVMDeleteGlobal(self.0));
        }
    }

    pub fn initializer(self) -> Option<Self> {
        self.is_variable().then(|| Self::some(llvm!(LLVMGetInitializer(self.0))))?
    }

    pub fn set_initializer(self, value: Self) {
        llvm!(LLVMSetInitializer(self.0, value.0));
    }

    pub fn is_writable_variable(self) -> bool {
        self.is_variable() && llvm!(LLVMIsGlobalConstant(self.0)) == 0
    }

    pub fn visibility(self) -> Visibility {
        llvm!(LLVMGetVisibility(self.0))
    }

    pub fn make_constant(self) {
        llvm!(LLVMSetGlobalConstant(self.0, 1));
    }

    /// Each thread of the process has its own, and no other library names it.
    pub fn make_thread_local(self) {
        let mode = llvm_sys::LLVMThreadLocalMode::LLVMLocalDynamicTLSModel;
        llvm!(LLVMSetThreadLocalMode(self.0, mode));
    }

    pub fn parameters(self) -> Vec<Self> {
        (0..llvm!(LLVMCountParams(self.0))).map(|n| Self(llvm!(LLVMGetParam(self.0, n)))).collect()
    }

    pub fn parameter_index(self) -> usize {
        self.function().parameters().iter().take_while(|it| **it != self).count()
    }

    pub fn blocks(self) -> Vec<Block> {
        let first = llvm!(LLVMGetFirstBasicBlock(self.0));
        list(first, llvm_sys::core::LLVMGetNextBasicBlock).into_iter().map(Block).collect()
    }

    pub fn entry(self) -> Block {
        Block(llvm!(LLVMGetEntryBasicBlock(self.0)))
    }

    pub fn add_block(self) -> Block {
        let context = llvm!(LLVMGetValueContext(self.0));
        Block(llvm!(LLVMAppendBasicBlockInContext(context, self.0, c"".as_ptr())))
    }

    pub fn instructions(self) -> Vec<Self> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    /// The direct calls of a function.
    pub fn call_sites(self) -> Vec<Self> {
        let mut calls = self.users_through_casts();
        calls.retain(|user| user.callee() == Some(self));
        calls.dedup();
        calls
    }

    /// Has the function run when its image is unloaded.
    pub fn make_destructor(self) {
        llvm!(ferry_add_destructor(self.0));
    }

    /// Puts a constant just before a function's code.
    pub fn set_prefix(self, value: Self) {
        llvm!(LLVMSetPrefixData(self.0, value.0));
    }

    pub fn has_prefix(self) -> bool {
        llvm!(LLVMHasPrefixData(self.0)) != 0
    }

    pub fn has_same_code_as(self, other: Self) -> bool {
        llvm!(ferry_have_same_code(self.0, other.0))
    }

    pub fn has_debug_info(self) -> bool {
        !llvm!(LLVMGetSubprogram(self.0)).is_null()
    }

    pub fn drop_debug_info(self) {
        llvm!(ferry_drop_debug_info(self.0));
    }

    pub fn is_kernel(self) -> bool {
        [LLVMCallConv::LLVMPTXKernelCallConv, LLVMCallConv::LLVMAMDGPUKERNELCallConv]
            .into_iter()
            .any(|convention| llvm!(LLVMGetFunctionCallConv(self.0)) == convention as u32)
    }

    pub fn use_c_convention(self) {
        llvm!(LLVMSetFunctionCallConv(self.0, LLVMCallConv::LLVMCCallConv as u32));
    }

    /// Its callers need save no register.
    pub fn preserve_all_registers(self) {
        llvm!(LLVMSetFunctionCallConv(self.0, LLVMCallConv::LLVMPreserveAllCallConv as u32));
    }

    /// A function's attribute. One without a value is empty.
    pub fn attribute(self, name: &str) -> Option<String> {
        let (start, length) = (name.as_ptr().cast(), name.len() as u32);
        let kind = attribute_kind(name);
        if kind != 0 {
            let found = llvm!(LLVMGetEnumAttributeAtIndex(self.0, WHOLE_FUNCTION, kind));
            return (!found.is_null()).then(String::new);
        }
        let found = llvm!(LLVMGetStringAttributeAtIndex(self.0, WHOLE_FUNCTION, start, length));
        let mut length = 0;
        let start =
            (!found.is_null()).then(|| llvm!(LLVMGetStringAttributeValue(found, &mut length)));
        Some(borrowed_text(start?, length as usize))
    }

    /// One of LLVM's own attributes of a function.
    pub fn number_attribute(self, name: &str) -> Option<u64> {
        let found =
            llvm!(LLVMGetEnumAttributeAtIndex(self.0, WHOLE_FUNCTION, attribute_kind(name)));
        (!found.is_null()).then(|| llvm!(LLVMGetEnumAttributeValue(found)))
    }

    /// On a function or a call. `memory` with no value is `memory(none)`.
    pub fn set_attribute(self, name: &str, value: &str) {
        let context = llvm!(LLVMGetValueContext(self.0));
        let attribute: LLVMAttributeRef = match attribute_kind(name) {
            0 => {
                let (key, text) = (c_string(name), c_string(value));
                let (key_length, length) = (name.len() as u32, value.len() as u32);
                llvm!(LLVMCreateStringAttribute(
                    context,
                    key.as_ptr(),
                    key_length,
                    text.as_ptr(),
                    length
                ))
            }
            kind => llvm!(LLVMCreateEnumAttribute(context, kind, value.parse().unwrap_or(0))),
        };
        if self.is_function() {
            llvm!(LLVMAddAttributeAtIndex(self.0, WHOLE_FUNCTION, attribute));
        } else {
            llvm!(LLVMAddCallSiteAttribute(self.0, WHOLE_FUNCTION, attribute));
        }
    }

    /// Attributes that have no value.
    pub fn mark(self, names: &[&str]) {
        names.iter().for_each(|name| self.set_attribute(name, ""));
    }

    pub fn remove_attribute(self, name: &str) {
        let (start, length) = (name.as_ptr().cast(), name.len() as u32);
        match attribute_kind(name) {
            0 => llvm!(LLVMRemoveStringAttributeAtIndex(self.0, WHOLE_FUNCTION, start, length)),
            kind => llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, WHOLE_FUNCTION, kind)),
        }
    }

    pub fn mark_result(self, name: &str) {
        self.mark_at(llvm_sys::LLVMAttributeReturnIndex, name);
    }

    pub fn mark_parameter(self, name: &str) {
        self.function().mark_at(self.parameter_place(), name);
    }

    fn mark_at(self, place: u32, name: &str) {
        let context = llvm!(LLVMGetValueContext(self.0));
        let attribute = llvm!(LLVMCreateEnumAttribute(context, attribute_kind(name), 0));
        llvm!(LLVMAddAttributeAtIndex(self.0, place, attribute));
    }

    pub fn has_parameter_attribute(self, name: &str) -> bool {
        let (function, place) = (self.function(), self.parameter_place());
        !llvm!(LLVMGetEnumAttributeAtIndex(function.0, place, attribute_kind(name))).is_null()
    }

    pub fn remove_parameter_attribute(self, name: &str) {
        let (function, place) = (self.function(), self.parameter_place());
        llvm!(LLVMRemoveEnumAttributeAtIndex(function.0, place, attribute_kind(name)));
    }

    fn parameter_place(self) -> u32 {
        self.parameter_index() as u32 + 1
    }

    /// Makes a new function one for the same processor as `model`.
    pub fn target_as(self, model: Self) {
        for name in ["target-cpu", "target-features"] {
            model.attribute(name).inspect(|value| self.set_attribute(name, value));
        }
    }

    /// For a function that has got the body of one that is about to be deleted.
    pub fn take_lines_of(self, old: Self) {
        let lines = llvm!(LLVMGetSubprogram(old.0));
        llvm!(LLVMSetSubprogram(self.0, lines));
    }
}
