//! Which of a program's images a device runs.

use ferry_plugin_api::Target;
use ferry_plugin_registry::PluginKind;
use object::elf::{EM_AARCH64, EM_X86_64};

use super::{Architecture, Code};

const NATIVE_MACHINE: u16 = if cfg!(target_arch = "aarch64") { EM_AARCH64 } else { EM_X86_64 };

impl Code {
    /// Whether that plugin is to look for a device, when the user has not chosen one.
    pub fn may_run_on(&self, plugin: PluginKind) -> bool {
        match plugin {
            PluginKind::Host => self.rank_on(Target::Cpu).is_some(),
            PluginKind::Cuda => {
                matches!(self, Self::Cubin(_) | Self::Ptx(_) | Self::Bitcode { for_gpu: true, .. })
            }
            PluginKind::Sim => matches!(self, Self::Bitcode { for_simulator: true, .. }),
        }
    }

    /// Higher is better: machine code before what must be compiled, then the newest architecture.
    fn rank_on(&self, target: Target) -> Option<(u8, u32)> {
        match (self, target) {
            (Self::SharedObject { machine: NATIVE_MACHINE }, Target::Cpu) => Some((2, 0)),
            // Machine code runs on later GPUs only within one major version.
            (Self::Cubin(built), Target::Nvptx { capability })
                if built.precedes(capability) && built.capability / 10 == capability / 10 =>
            {
                Some((2, built.capability))
            }
            (Self::Ptx(built), Target::Nvptx { capability }) if built.precedes(capability) => {
                Some((1, built.capability))
            }
            (Self::Bitcode { .. }, Target::Nvptx { .. } | Target::SimulatedNvptx) => Some((0, 0)),
            _ => None,
        }
    }
}

impl Architecture {
    fn precedes(self, capability: u32) -> bool {
        self.capability == capability || self.capability < capability && !self.exact
    }
}

/// The index of the best image for `target`.
pub fn best_for<'a>(codes: impl Iterator<Item = &'a Code>, target: Target) -> Option<usize> {
    let ranked = codes.enumerate().filter_map(|(index, code)| Some((code.rank_on(target)?, index)));
    ranked.max().map(|(_, index)| index)
}

pub fn rebuild_advice(target: Target) -> String {
    let flag = match target {
        Target::Cpu => format!("-fopenmp-targets={}-pc-linux-gnu", std::env::consts::ARCH),
        Target::Nvptx { .. } => format!("--offload-arch={target}"),
        Target::SimulatedNvptx => "-fopenmp-target-jit".into(),
    };
    format!("Rebuild it with `ferry cc --for {target}`, or with clang's {flag}.")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sm(capability: u32) -> Architecture {
        Architecture { capability, exact: false }
    }

    fn best(codes: &[Code], capability: u32) -> Option<usize> {
        best_for(codes.iter(), Target::Nvptx { capability })
    }

    #[test]
    fn the_nearest_cubin_of_the_same_major_version_wins() {
        let codes = [Code::Cubin(sm(80)), Code::Cubin(sm(86)), Code::Cubin(sm(90))];
        let chosen = [75, 80, 86, 89, 90, 100].map(|capability| best(&codes, capability));
        assert_eq!(chosen, [None, Some(0), Some(1), Some(1), Some(2), None]);
    }

    #[test]
    fn ptx_serves_later_gpus_but_yields_to_a_cubin() {
        let codes = [Code::Cubin(sm(80)), Code::Ptx(sm(86))];
        assert_eq!([75, 86, 120].map(|c| best(&codes, c)), [None, Some(0), Some(1)]);
    }

    #[test]
    fn an_exact_architecture_serves_no_other() {
        let codes = [Code::Cubin(Architecture { capability: 100, exact: true })];
        assert_eq!([100, 103].map(|c| best(&codes, c)), [Some(0), None]);
    }

    #[test]
    fn the_host_takes_only_its_own_machine() {
        let codes = [Code::Cubin(sm(90)), Code::SharedObject { machine: NATIVE_MACHINE }];
        assert_eq!(best_for(codes.iter(), Target::Cpu), Some(1));
        assert_eq!(best_for([Code::SharedObject { machine: 21 }].iter(), Target::Cpu), None);
    }
}
