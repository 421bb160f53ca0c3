//! The passes that join a GPU's code to the device runtime.

pub mod amd_image;
pub mod debugger_info;
pub mod fortran_callbacks;
pub mod kernel_table;
pub mod llvm_openmp;
pub mod marks;
pub mod missing_functions;
pub mod open_stacks;
pub mod reach;
pub mod regions;
pub mod unanswered_calls;
