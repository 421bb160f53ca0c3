//! Which of a program's images a device runs.

use ferry_plugin_api::{Target, TargetId};
use object::elf::{EM_AARCH64, EM_X86_64};

use super::{Architecture, Code, Gpu, Serves};

const NATIVE_MACHINE: u16 = if cfg!(target_arch = "aarch64") { EM_AARCH64 } else { EM_X86_64 };

impl Code {
    pub fn runs_on(&self, target: Target) -> bool {
        self.rank_on(target).is_some()
    }

    /// Higher is better: machine code before what must be compiled, then the newest architecture.
    fn rank_on(&self, target: Target) -> Option<(u8, u32)> {
        match (self, target) {
            (Self::SharedObject { machine: NATIVE_MACHINE }, Target::Cpu) => Some((2, 0)),
            // Machine code runs on later GPUs only within one family.
            (Self::Cubin(built), Target::Nvptx { capability })
                if built.precedes(capability) && built.is_kin_of(capability) =>
            {
                Some((2, built.capability))
            }
            (Self::Ptx(built), Target::Nvptx { capability }) if built.precedes(capability) => {
                Some((1, built.capability))
            }
            // Code that is sure of more about the GPU can only be faster.
            (Self::AmdCodeObject(built), Target::Amdgpu(gpu)) if built.runs_on(gpu) => {
                let features = [built.sramecc, built.xnack].iter().flatten().count();
                Some((1 + u8::from(built.processor == gpu.processor), features as u32))
            }
            (Self::Bitcode { gpu, .. }, _) => gpu.rank_on(target).map(|rank| (0, rank)),
            _ => None,
        }
    }
}

impl Gpu {
    fn rank_on(self, target: Target) -> Option<u32> {
        const MIDDLE: u32 = u32::MAX / 2;
        match (self, target) {
            (Self::Nvidia(built), Target::Nvptx { capability }) if built.precedes(capability) => {
                Some(MIDDLE.saturating_add(built.capability))
            }
            // It compiles for an older GPU too unless it uses what is new. The oldest is likeliest.
            (Self::Nvidia(built), Target::Nvptx { .. } | Target::SimulatedNvptx) => {
                Some(MIDDLE.saturating_sub(built.capability))
            }
            (Self::Amd(built), Target::SimulatedAmdgpu { lanes }) if built.lanes() == lanes => {
                Some(0)
            }
            _ => None,
        }
    }
}

impl Architecture {
    fn precedes(self, capability: u32) -> bool {
        match self.serves {
            Serves::Later => self.capability <= capability,
            Serves::Family => self.capability <= capability && self.is_kin_of(capability),
            Serves::Itself => self.capability == capability,
        }
    }

    /// A family is a major version, but for 10.1, which CUDA 13 has renamed 11.0.
    fn is_kin_of(self, capability: u32) -> bool {
        let [own, other] =
            [self.capability, capability].map(|it| if it == 101 { 11 } else { it / 10 });
        own == other
    }
}

/// The index of the best image for `target`.
pub fn best_for<'a>(codes: impl Iterator<Item = &'a Code>, target: Target) -> Option<usize> {
    let ranked = codes.enumerate().filter_map(|(index, code)| Some((code.rank_on(target)?, index)));
    ranked.max().map(|(_, index)| index)
}

/// What to do about a device that runs none of `codes`.
pub fn advice_for<'a>(mut codes: impl Iterator<Item = &'a Code>, target: Target) -> String {
    let rebuild = rebuild_advice(target);
    // Of a GPU's features, this one is each process's own choice.
    let Target::Amdgpu(gpu @ TargetId { xnack: Some(is_on), .. }) = target else { return rebuild };
    let switched = Target::Amdgpu(TargetId { xnack: Some(!is_on), ..gpu });
    match codes.any(|code| code.runs_on(switched)) {
        true => format!("{rebuild} Or run it with HSA_XNACK={}.", u8::from(!is_on)),
        false => rebuild,
    }
}

fn rebuild_advice(target: Target) -> String {
    let name = match target {
        // Without its features, so that the program runs however they are set.
        Target::Amdgpu(gpu) => gpu.processor.to_string(),
        _ => target.to_string(),
    };
    let flag = match target {
        Target::Cpu => format!("-fopenmp-targets={}-pc-linux-gnu", std::env::consts::ARCH),
        Target::Nvptx { .. } | Target::Amdgpu(_) => format!("--offload-arch={name}"),
        Target::SimulatedNvptx | Target::SimulatedAmdgpu { .. } => "-fopenmp-target-jit".into(),
    };
    format!("Rebuild it with `ferry cc --for {name}`, or with clang's {flag}.")
}

#[cfg(test)]
mod tests {
    use ferry_plugin_api::TargetId;

    use super::*;

    fn sm(capability: u32) -> Architecture {
        Architecture { capability, serves: Serves::Later }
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
        let codes = [Code::Cubin(Architecture { capability: 100, serves: Serves::Itself })];
        assert_eq!([100, 103].map(|c| best(&codes, c)), [Some(0), None]);
    }

    #[test]
    fn code_for_a_family_serves_only_its_later_members() {
        let codes = [Code::identify(b".version 8.8\n.target sm_100f\n")];
        let chosen = [90, 100, 101, 103, 120].map(|capability| best(&codes, capability));
        assert_eq!(chosen, [None, Some(0), None, Some(0), None]);
        assert_eq!(codes[0].to_string(), "sm_100f (PTX)");
    }

    #[test]
    fn the_most_particular_code_object_wins() {
        let built = ["gfx906:xnack+", "gfx906:xnack-", "gfx906", "gfx9-generic:xnack-"];
        let codes = built.map(|id| Code::AmdCodeObject(id.parse().unwrap()));
        let gpus = ["gfx906:sramecc+:xnack-", "gfx906", "gfx900:xnack-", "gfx90a:xnack-"];
        let chosen = gpus.map(|id| best_for(codes.iter(), Target::Amdgpu(id.parse().unwrap())));
        assert_eq!(chosen, [Some(1), Some(2), Some(3), None]);
    }

    #[test]
    fn bitcode_is_chosen_by_its_architecture_and_not_its_place() {
        let amd = |name: &str| Gpu::Amd(name.parse::<TargetId>().unwrap().processor);
        let nvidia = |capability| Gpu::Nvidia(sm(capability));
        let codes = [nvidia(80), amd("gfx1100"), nvidia(75), amd("gfx90a"), nvidia(90)]
            .map(|gpu| Code::Bitcode { gpu, for_gpu: true, for_simulator: false });
        assert_eq!([70, 75, 86, 120].map(|c| best(&codes, c)), [2, 2, 0, 4].map(Some));
        assert_eq!(Target::SIMULATED.map(|it| best_for(codes.iter(), it)), [2, 3, 1].map(Some));
    }

    #[test]
    fn the_host_takes_only_its_own_machine() {
        let codes = [Code::Cubin(sm(90)), Code::SharedObject { machine: NATIVE_MACHINE }];
        assert_eq!(best_for(codes.iter(), Target::Cpu), Some(1));
        assert_eq!(best_for([Code::SharedObject { machine: 21 }].iter(), Target::Cpu), None);
    }
}
