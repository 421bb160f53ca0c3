//! Functions of LLVM's library that Ferry lacks. They exist so that a program which never calls
//! them still loads, and one that does is told why it stops.

use crate::the_runtime::runtime;
use ferry_terms::error::Error;

macro_rules! refuse {
    ($($feature:literal: $($name:ident),+;)*) => {$($(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> ! {
            let error = Error::new(concat!("Ferry does not support ", $feature));
            runtime().program.stop(&error.at(stringify!($name)).note("Run this program on LLVM's libomptarget."))
        }
    )+)*};
}

refuse! {
    "LLVM's record and replay, but has `ferry run --record`": __tgt_activate_record_replay, __tgt_target_kernel_replay;
    "CUDA source built with -foffload-via-llvm":
        llvmLaunchKernel, __llvmPushCallConfiguration, __llvmPopCallConfiguration;
}
