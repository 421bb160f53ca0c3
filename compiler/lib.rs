//! The compiler stage: an LLVM pass plugin that mends and tunes what clang and flang emit.
//!
//! - **It works on IR in memory,** through [`ir`] alone. It links no LLVM, and finds that in the
//!   compiler, linker or `opt` that loads it.
//! - **A repair makes a program right,** and runs at every `-O`. If it meets a shape that it does
//!   not know, it stops the build with the source line.
//! - **A tuning makes a program faster.** If it cannot prove its case it leaves the code alone.
//! - **Repairs see the front end's output,** before any optimiser, so each has few shapes to know.
//!   [`openmp`] reads those shapes for all of them.
//! - **What leaves no trace in the IR** is mended by `clang/`, a plugin of the front end.
//! - **One pass, one file.** [`pipeline`] has their order, and the names by which `opt` runs them.

mod contents;
mod device;
mod entries;
mod holders;
mod host;
mod ir;
mod libraries;
mod openmp;
mod own_names;
mod pipeline;
mod refusal;
mod runtime;
mod sim;
