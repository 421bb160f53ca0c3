//! A module, its types and its globals.

use std::ffi::{CStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use super::{Linkage, Type, Value, borrowed_text, c_string, list, message};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Module(pub(super) LLVMModuleRef);

/// The pass manager of the process that loaded the plugin.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Passes(*mut c_void);

impl Passes {
    /// Takes what `opt -passes` does. Any handle but the module's may be stale afterwards.
    pub fn run(self, module: Module, pipeline: &str) {
        llvm!(ferry_run_passes(self.0, module.0, pipeline.as_ptr(), pipeline.len()));
    }

    /// The `-mcpu` of the linker that is running.
    pub fn linked_processor(self) -> String {
        message(llvm!(ferry_linked_processor()))
    }
}

/// Ends the compiler or the linker with an error.
pub fn fail() -> ! {
    llvm!(ferry_fail())
}

/// Which of the files that a module was made from.
#[derive(PartialEq, Eq)]
pub enum Units {
    All,
    Optimised,
}

impl Module {
    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetModuleContext(self.0))
    }

    pub fn triple(self) -> String {
        llvm!(CStr::from_ptr(LLVMGetTarget(self.0))).to_string_lossy().into_owned()
    }

    pub fn set_target(self, triple: &CStr, layout: &CStr) {
        llvm!(LLVMSetTarget(self.0, triple.as_ptr()));
        llvm!(LLVMSetDataLayout(self.0, layout.as_ptr()));
    }

    pub fn source_file(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetSourceFileName(self.0, &mut length));
        borrowed_text(start, length)
    }

    pub fn assembly(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetModuleInlineAsm(self.0, &mut length));
        borrowed_text(start, length)
    }

    pub fn has_flag(self, name: &str) -> bool {
        !llvm!(LLVMGetModuleFlag(self.0, name.as_ptr().cast(), name.len())).is_null()
    }

    pub fn rename_flag(self, from: &CStr, to: &CStr) {
        llvm!(ferry_rename_module_flag(self.0, from.as_ptr(), to.as_ptr()));
    }

    pub fn texts_in_metadata(self, name: &CStr) -> Vec<String> {
        let count = llvm!(LLVMGetNamedMetadataNumOperands(self.0, name.as_ptr())) as usize;
        let mut nodes = vec![std::ptr::null_mut(); count];
        llvm!(LLVMGetNamedMetadataOperands(self.0, name.as_ptr(), nodes.as_mut_ptr()));
        let text = |operand: Value| {
            let mut length = 0;
            let start = llvm!(LLVMGetMDString(operand.0, &mut length));
            (!start.is_null()).then(|| borrowed_text(start, length as usize))
        };
        nodes.into_iter().flat_map(|node| Value(node).operands()).filter_map(text).collect()
    }

    pub fn void(self) -> Type {
        Type(llvm!(LLVMVoidTypeInContext(self.context())))
    }

    pub fn int(self, bits: u32) -> Type {
        Type(llvm!(LLVMIntTypeInContext(self.context(), bits)))
    }

    pub fn float(self, bits: u32) -> Type {
        Type(match bits {
            16 => llvm!(LLVMHalfTypeInContext(self.context())),
            32 => llvm!(LLVMFloatTypeInContext(self.context())),
            _ => llvm!(LLVMDoubleTypeInContext(self.context())),
        })
    }

    pub fn bfloat(self) -> Type {
        Type(llvm!(LLVMBFloatTypeInContext(self.context())))
    }

    /// One that can lead to any memory.
    pub fn pointer(self) -> Type {
        Type(llvm!(LLVMPointerTypeInContext(self.context(), 0)))
    }

    pub fn record(self, fields: &[Type]) -> Type {
        let (first, count) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        Type(llvm!(LLVMStructTypeInContext(self.context(), first, count, 0)))
    }

    pub fn i32(self, value: i64) -> Value {
        self.int(32).integer(value)
    }

    pub fn i64(self, value: i64) -> Value {
        self.int(64).integer(value)
    }

    /// An array of these bytes and a zero.
    pub fn text(self, bytes: &[u8]) -> Value {
        let start = bytes.as_ptr().cast();
        Value(llvm!(LLVMConstStringInContext2(self.context(), start, bytes.len(), 0)))
    }

    /// An argument such as constrained arithmetic takes.
    pub fn metadata_text(self, text: &str) -> Value {
        let node = llvm!(LLVMMDStringInContext2(self.context(), text.as_ptr().cast(), text.len()));
        Value(llvm!(LLVMMetadataAsValue(self.context(), node)))
    }

    /// What one takes in an array.
    pub fn size_of(self, ty: Type) -> u64 {
        llvm!(LLVMABISizeOfType(LLVMGetModuleDataLayout(self.0), ty.0))
    }

    /// What a load of one reads.
    pub fn stored_size_of(self, ty: Type) -> u64 {
        llvm!(LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.0), ty.0))
    }

    pub fn alignment_of(self, ty: Type) -> u32 {
        llvm!(LLVMPreferredAlignmentOfType(LLVMGetModuleDataLayout(self.0), ty.0))
    }

    /// A pointer as another and a constant number of bytes.
    pub fn base_and_offset(self, pointer: Value) -> (Value, i64) {
        let mut bytes = 0;
        (Value(llvm!(ferry_base_and_offset(self.0, pointer.0, &mut bytes))), bytes)
    }

    /// Declarations too.
    pub fn functions(self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstFunction(self.0));
        list(first, llvm_sys::core::LLVMGetNextFunction).into_iter().map(Value).collect()
    }

    pub fn defined_functions(self) -> Vec<Value> {
        self.functions().into_iter().filter(|it| !it.is_declaration()).collect()
    }

    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.functions().into_iter().flat_map(Value::instructions)
    }

    pub fn variables(self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstGlobal(self.0));
        list(first, llvm_sys::core::LLVMGetNextGlobal).into_iter().map(Value).collect()
    }

    pub fn aliases(self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstGlobalAlias(self.0));
        list(first, llvm_sys::core::LLVMGetNextGlobalAlias).into_iter().map(Value).collect()
    }

    pub fn function(self, name: &str) -> Option<Value> {
        Value::some(llvm!(LLVMGetNamedFunctionWithLength(self.0, name.as_ptr().cast(), name.len())))
    }

    pub fn variable(self, name: &str) -> Option<Value> {
        Value::some(llvm!(LLVMGetNamedGlobalWithLength(self.0, name.as_ptr().cast(), name.len())))
    }

    /// The direct calls of the function with this name.
    pub fn calls_of(self, name: &str) -> Vec<Value> {
        self.function(name).map(Value::call_sites).unwrap_or_default()
    }

    pub fn calls_of_prefix(self, prefix: &str) -> Vec<Value> {
        let is_wanted = |it: &Value| it.name_bytes().starts_with(prefix.as_bytes());
        self.functions().into_iter().filter(is_wanted).flat_map(Value::call_sites).collect()
    }

    /// Only declared, so far. LLVM changes the name if it is taken.
    pub fn add_function(self, name: &str, ty: Type) -> Value {
        Value(llvm!(LLVMAddFunction(self.0, c_string(name).as_ptr(), ty.0)))
    }

    /// One that only this module can name.
    pub fn add_variable(self, name: &str, value: Value, address_space: u32) -> Value {
        let variable = self.declare_variable(name, value.ty(), address_space);
        variable.set_initializer(value);
        variable.make_local();
        variable
    }

    pub fn declare_variable(self, name: &str, ty: Type, address_space: u32) -> Value {
        let name = c_string(name);
        Value(llvm!(LLVMAddGlobalInAddressSpace(self.0, ty.0, name.as_ptr(), address_space)))
    }

    pub fn add_constant(self, name: &str, value: Value) -> Value {
        let constant = self.add_variable(name, value, 0);
        constant.make_constant();
        llvm!(LLVMSetLinkage(constant.0, Linkage::LLVMPrivateLinkage));
        constant
    }

    /// Keeps the globals as they are, whether or not anything uses them.
    pub fn pin(self, globals: &[Value]) {
        llvm!(ferry_set_pinned(self.0, globals.as_ptr().cast(), globals.len(), true));
    }

    pub fn unpin(self, globals: &[Value]) {
        llvm!(ferry_set_pinned(self.0, globals.as_ptr().cast(), globals.len(), false));
    }

    /// Takes from a file of bitcode what this module declares, as its own.
    pub fn link_needed(self, library: &Path) -> Result<(), String> {
        let path = c_string(library.as_os_str().as_bytes());
        let failure = llvm!(ferry_link_needed(self.0, path.as_ptr()));
        if failure.is_null() { Ok(()) } else { Err(message(failure)) }
    }

    pub fn keep_only_lines(self, units: Units) {
        llvm!(ferry_keep_only_lines(self.0, units == Units::All));
    }

    /// Those that the front end keeps only for messages.
    pub fn drop_unasked_lines(self) {
        llvm!(ferry_drop_unasked_lines(self.0));
    }

    /// Takes out of the debug information what only a GPU's tools can read.
    pub fn make_debug_info_portable(self) {
        llvm!(ferry_make_debug_info_portable(self.0));
    }
}
