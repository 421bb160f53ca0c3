//! The kinds of GPU that are simulated.

use ferry_plugin_api::Target;

pub struct Architecture {
    pub name: &'static str,
    pub uid: &'static str,
    pub target: Target,
    /// At most 64.
    pub warp_size: u32,
    /// For `opt`: first what the GPU's back end would have done, then the compiler stage's pass.
    pub passes: &'static str,
    pub options: &'static [&'static str],
}

/// In the order of [`Target::SIMULATED`].
pub static ARCHITECTURES: [Architecture; 3] = [
    Architecture {
        name: "Simulated NVIDIA GPU",
        uid: "SIM-NVPTX",
        target: Target::SimulatedNvptx,
        warp_size: 32,
        // The first answers the math library's questions about the GPU.
        passes: "nvvm-reflect,expand-variadics,globaldce,ferry-sim-nvptx",
        options: &["-mcpu=sm_70"],
    },
    Architecture {
        name: "Simulated AMD GPU",
        uid: "SIM-AMDGCN",
        target: Target::SimulatedAmdgpu { lanes: 64 },
        warp_size: 64,
        passes: "expand-variadics,globaldce,ferry-sim-amdgcn64",
        options: &[],
    },
    Architecture {
        name: "Simulated AMD GPU with 32 lanes",
        uid: "SIM-AMDGCN32",
        target: Target::SimulatedAmdgpu { lanes: 32 },
        warp_size: 32,
        passes: "expand-variadics,globaldce,ferry-sim-amdgcn32",
        options: &[],
    },
];
