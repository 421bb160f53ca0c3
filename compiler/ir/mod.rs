//! The only code that touches LLVM's API.
//!
//! A [`Value`], [`Block`] or [`Type`] is a handle that is copied freely, as in LLVM itself. Two
//! rules are left to the passes: a handle is not used once its object is erased, and a method that
//! is for one kind of value, such as a call, is used only on that kind.

/// Calls LLVM.
macro_rules! llvm {
    ($call:expr) => {{
        #[allow(unused_imports)]
        use {
            crate::ir::missing::*, llvm_sys::core::*, llvm_sys::debuginfo::*, llvm_sys::target::*,
        };
        // SAFETY: handles come only from LLVM, and the passes keep this module's two rules.
        unsafe { $call }
    }};
}

mod block;
mod builder;
mod global;
mod instruction;
mod missing;
mod module;
mod part;
mod types;
mod value;

use std::ffi::{CStr, CString, c_char};

pub use block::Block;
pub use builder::Builder;
pub use llvm_sys::{
    LLVMAtomicRMWBinOp as AtomicOperation, LLVMLinkage as Linkage, LLVMOpcode as Opcode,
    LLVMRealPredicate as FloatRelation, LLVMVisibility as Visibility,
};
pub use module::{Module, Passes, Units, fail};
pub use part::Part;
pub use types::Type;
pub use value::Value;

pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
pub type Set<T> = rustc_hash::FxHashSet<T>;

/// How two integers compare.
pub mod relation {
    pub use llvm_sys::LLVMIntPredicate as Relation;
    pub use llvm_sys::LLVMIntPredicate::{
        LLVMIntEQ as EQUAL, LLVMIntNE as UNEQUAL, LLVMIntSGE as SIGNED_AT_LEAST,
        LLVMIntSLE as SIGNED_AT_MOST, LLVMIntSLT as SIGNED_LESS, LLVMIntUGE as AT_LEAST,
        LLVMIntULE as AT_MOST, LLVMIntULT as LESS,
    };
}

fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).expect("a name or a path has no zero")
}

/// Text that LLVM keeps.
fn borrowed_bytes<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    if length == 0 { &[] } else { llvm!(std::slice::from_raw_parts(start.cast(), length)) }
}

fn borrowed_text(start: *const c_char, length: usize) -> String {
    String::from_utf8_lossy(borrowed_bytes(start, length)).into_owned()
}

/// Text that LLVM hands over.
fn message(text: *mut c_char) -> String {
    let copy = llvm!(CStr::from_ptr(text)).to_string_lossy().into_owned();
    llvm!(LLVMDisposeMessage(text));
    copy
}

/// As C++ spells it, if it is a name of that language.
pub fn demangled(name: &str) -> String {
    let name = c_string(name);
    message(llvm!(ferry_demangle(name.as_ptr())))
}

/// One of LLVM's linked lists, copied so that a pass may change it on the way.
fn list<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> Vec<*mut T> {
    let some = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(some(first), |&item| some(llvm!(next(item)))).collect()
}
