//! The OpenMP runtime that is linked into GPU kernels.
//!
//! It ships as LLVM bitcode and is optimised together with the user's code, so it is written for
//! the optimiser as much as for the GPU:
//!
//! - **State folds away whatever the order of its accesses.** A variable is either written with
//!   one value per kernel (the execution mode), or is zero unless a rare feature sets it (a
//!   partial team, a changed control variable). A kernel without the feature loses the variable.
//! - **Only the outermost parallel region has more than one thread**, so a thread's place among
//!   nested regions is one byte: its level.
//! - **A combined construct runs with no barrier.** What changes between its regions is per thread.
//! - **Every function is inlined** unless it says `#[inline(never)]`: the build sees to that.
//! - **Modules import downward,** in floors: `arch`, a team's state (`mode`, `team`), `memory`, the
//!   constructs, `host`, and `language`.
//! - **Nothing here names a target** outside `arch`.
//!
//! The exported functions are what clang and flang call, and the contract of each is that the
//! caller is that generated code, or follows the OpenMP or C standard. Those named `__ferry_` are
//! for the compiler stage, without which the runtime does not link. Its `runtime/` turns rustc's
//! IR into the shipped bitcode; `docs/device-runtime.md` has the design and the limits.

#![no_std]
#![feature(abi_unadjusted, c_variadic, core_float_math, link_llvm_intrinsics)]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch))]
#![allow(internal_features)]
// The compilers' calls have as many parameters as they have.
#![allow(clippy::too_many_arguments)]

mod arch;
mod controls;
mod environment;
mod failure;
mod from_host;
mod host;
mod kernel;
mod language;
mod locks;
mod loops;
mod memory;
mod mode;
mod ompx;
mod parallel;
mod queries;
mod reduction;
mod shared;
mod synchronisation;
mod tasks;
mod team;
mod time;
mod workers;

/// The compiler's record of a construct's place in the source.
#[repr(C)]
struct SourceLocation {
    flags: [i32; 4],
    /// `;file;function;line;column;;`
    text: *const core::ffi::c_char,
}

type Location = *const SourceLocation;
