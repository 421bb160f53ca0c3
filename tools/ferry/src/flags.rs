//! The flags that make a compiler build for Ferry.
//!
//! No word comes twice, since CMake would drop the second. Options of two words are in `configs`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use ferry_contract::UNTUNED;
use ferry_plugin_api::{Processor, TargetId};

use crate::cuda_toolkit::Toolkit;
use crate::installation::{Installation, flag};
use crate::stand_ins::{self, PTX_FEATURE};
use crate::targets::{self, BuildTarget};
use crate::{cuda_toolkit, libomp, rocm, shared_libraries, whole_program};

pub const NVPTX: &str = "nvptx64-nvidia-cuda";
pub const AMDGCN: &str = "amdgcn-amd-amdhsa";
const FLUSH: &str = "_FortranAFlush";

/// For the simulator, on which each team-shared variable has its own bounds.
pub const KEEP_TEAM_VARIABLES_APART: &str = "--plugin-opt=-amdgpu-enable-lower-module-lds=false";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    C,
    #[value(name = "c++")]
    Cxx,
    Fortran,
}

#[derive(Default)]
pub struct Flags {
    always: Vec<OsString>,
    linking: Vec<OsString>,
    /// flang has no flag for it, and looks for `ptxas` on `PATH`.
    pub cuda_programs: Option<PathBuf>,
}

impl Flags {
    pub fn new(
        language: Language,
        targets: &[BuildTarget],
        compiler: Option<&Path>,
        of_the_user: &[OsString],
    ) -> Result<Self> {
        let installation = Installation::find()?;
        let (mut flags, lib) = (Self::default(), installation.lib());
        let host = targets::host_triple();
        let triple = |target: &BuildTarget| match target {
            BuildTarget::Host => &host,
            BuildTarget::Sim | BuildTarget::Nvidia(_) => NVPTX,
            BuildTarget::SimAmd(_) | BuildTarget::Amd(_) => AMDGCN,
        };
        let mut triples: Vec<_> = targets.iter().map(triple).collect();
        triples.sort_unstable();
        triples.dedup();
        flags.add(["-fopenmp", &format!("-fopenmp-targets={}", triples.join(","))]);
        flags.add([flag("-I", &installation.include())]);
        flags.add([flag("-fpass-plugin=", &installation.compiler_stage())]);
        if language == Language::Fortran {
            flags.add([flag("-B", &lib.join(stand_ins::FOLDER))]);
            // When Ferry stops the program it finds this by name, so that no output is lost.
            flags.linking.push(format!("-Wl,-u,{FLUSH},--export-dynamic-symbol={FLUSH}").into());
        } else {
            flags.add_config("clang", &installation);
            flags.add([flag("-fplugin=", &installation.clang_plugin())]);
        }
        flags.linking.push(flag("-B", &lib.join(shared_libraries::FOLDER)));
        let mut searched = shared_libraries::values_of("-L", of_the_user).map(Path::new);
        let needs_libomp = !searched.any(|folder| folder.join("libomp.so").exists())
            && compiler.is_none_or(|it| libomp::outdated_beside(it).is_some());
        let own_libomp = libomp::own_folder(&installation).filter(|_| needs_libomp);
        let folders = Vec::from_iter([lib].into_iter().chain(own_libomp));
        flags.linking.extend(folders.iter().map(|folder| flag("-L", folder)));
        let path =
            std::env::join_paths(folders).context("Ferry's folder has a colon in its name")?;
        flags.linking.extend(["-rpath".into(), path]);

        let amd = targets::amd_architectures(targets)?;
        let nvidia =
            Vec::from_iter(targets::nvidia_architectures(targets).into_iter().map(String::from));
        for (triple, names) in
            [(NVPTX, &nvidia), (AMDGCN, &amd)].into_iter().filter(|it| !it.1.is_empty())
        {
            if triples.len() > 1 {
                // flang has no way to say which of several triples an architecture is for.
                if language == Language::Fortran {
                    let other = if triples.contains(&&*host) { "host" } else { &amd[0] };
                    bail!("flang cannot build one program for both {other} and {}", names[0]);
                }
                flags.add([format!("-Xopenmp-target={triple}")]);
            }
            flags.add([format!("--offload-arch={}", names.join(","))]);
            names.iter().for_each(|name| flags.take_from_archives(name));
        }
        if targets.contains(&BuildTarget::Host) {
            flags.take_from_archives("generic");
        }
        if triples.contains(&NVPTX) {
            flags.add_nvidia(language, targets, &installation)?;
        }
        if triples.contains(&AMDGCN) {
            flags.add_amd(language, targets, &installation);
        }
        let is_simulated =
            |it: &BuildTarget| matches!(it, BuildTarget::Sim | BuildTarget::SimAmd(_));
        let has_gpu = |it: &BuildTarget| matches!(it, BuildTarget::Nvidia(_) | BuildTarget::Amd(_));
        if targets.iter().any(is_simulated)
            && !targets.iter().any(has_gpu)
            && language != Language::Fortran
        {
            // So that a report has the kernel's own lines and names. flang's lines are often malformed.
            flags.add(["-gline-tables-only", "-fno-discard-value-names"]);
        }
        Ok(flags)
    }

    pub fn add_tuning(
        &mut self,
        language: Language,
        targets: &[BuildTarget],
        tunes: bool,
    ) -> Result<()> {
        if tunes && targets.iter().any(|it| matches!(it, BuildTarget::Nvidia(_))) {
            let folder = Installation::find()?.lib().join(whole_program::FOLDER);
            self.tell_linker(NVPTX, flag("--cuda-path=", &folder));
        } else if !tunes && language == Language::Fortran {
            self.add_config("flang-untuned", &Installation::find()?);
        } else if !tunes {
            self.add(["-default-function-attr", UNTUNED].map(|it| format!("-Xclang={it}")));
        }
        Ok(())
    }

    fn add(&mut self, flags: impl IntoIterator<Item = impl Into<OsString>>) {
        self.always.extend(flags.into_iter().map(Into::into));
    }

    fn add_config(&mut self, name: &str, installation: &Installation) {
        self.add([flag(
            "--config=",
            &installation.lib().join(format!("ferry/configs/{name}.cfg")),
        )]);
    }

    /// Otherwise their device code is linked only if an object has some for the same device.
    fn take_from_archives(&mut self, architecture: &str) {
        self.linking.push(format!("-Wl,--should-extract={architecture}").into());
    }

    fn tell_wrapper(&mut self, argument: OsString) {
        // The form of one word would be cut at a comma.
        match argument.as_encoded_bytes().contains(&b',') {
            true => self.linking.extend(["-Xlinker".into(), argument]),
            false => self.linking.push(OsString::from_iter(["-Wl,".into(), argument])),
        }
    }

    pub fn tell_linker(&mut self, triple: &str, argument: impl Into<OsString>) {
        self.tell_wrapper(OsString::from_iter([
            format!("--device-linker={triple}=").into(),
            argument.into(),
        ]));
    }

    /// The clang that the linker runs for one kind of GPU. flang has no option that leads there.
    pub fn tell_linkers_clang(&mut self, triple: &str, option: &str, path: &Path) {
        self.tell_wrapper(flag(&format!("--device-compiler={triple}={option}"), path));
    }

    fn add_amd(
        &mut self,
        language: Language,
        targets: &[BuildTarget],
        installation: &Installation,
    ) {
        // ROCm 5 loads version 5, and only generic architectures need 6.
        let is_generic = |it: &BuildTarget| {
            matches!(it, BuildTarget::Amd(TargetId { processor: Processor::Generic { .. }, .. }))
        };
        let version = if targets.iter().any(is_generic) { 6 } else { 5 };
        self.add([format!("-mcode-object-version={version}")]);
        // The link adds AMD's math library. The compilers would want all of a recent ROCm's.
        let runtime = installation.lib().join(AMDGCN);
        match language {
            Language::Fortran => self.add(["--no-offloadlib"]),
            _ => self.add_config("amdgcn", installation),
        }
        self.tell_linker(AMDGCN, flag("--load-pass-plugin=", &installation.compiler_stage()));
        // If a kernel needs it and it is missing, the stage says so.
        if let Ok(math) = rocm::math_library() {
            for argument in ["--start-lib".into(), math, "--end-lib".into()] {
                self.tell_linker(AMDGCN, argument);
            }
        }
        self.tell_linker(AMDGCN, flag("-L", &runtime));
        self.tell_linker(AMDGCN, "-lompdevice");
        if targets.iter().any(|target| matches!(target, BuildTarget::SimAmd(_))) {
            self.tell_linker(AMDGCN, "--lto-emit-llvm");
            self.tell_linker(AMDGCN, KEEP_TEAM_VARIABLES_APART);
            self.tell_linker(AMDGCN, runtime.join("for-sim.bc"));
        }
    }

    fn add_nvidia(
        &mut self,
        language: Language,
        targets: &[BuildTarget],
        installation: &Installation,
    ) -> Result<()> {
        let runtime = installation.lib().join(NVPTX);
        self.tell_linker(NVPTX, flag("-L", &runtime));
        // LTO lets the optimiser fold the device runtime into each kernel. flang has `stand_ins`.
        if language != Language::Fortran {
            self.add(["-foffload-lto", "-Wno-unknown-cuda-version"]);
            let per_object = runtime.join("libomptarget-nvptx.bc");
            self.add([flag("--libomptarget-nvptx-bc-path=", &per_object)]);
            self.add_config("nvptx", installation);
        }
        let stage = flag("--plugin-opt=-load-pass-plugin=", &installation.compiler_stage());
        self.tell_linker(NVPTX, stage);

        // It is said of each kernel that is not optimised, and the runtime gives such a one a stack.
        self.tell_linker(NVPTX, "--suppress-stack-size-warning");

        let has_sim = targets.contains(&BuildTarget::Sim);
        let has_gpu = targets.iter().any(|target| matches!(target, BuildTarget::Nvidia(_)));
        if has_sim {
            // It is what -fopenmp-target-jit does, but that also reaches the host device's linker.
            self.tell_linker(NVPTX, "--lto-emit-llvm");
            self.tell_linker(NVPTX, runtime.join("for-sim.bc"));
        }
        if has_sim && has_gpu {
            self.tell_linker(NVPTX, runtime.join("for-gpu.bc"));
        }
        match cuda_toolkit::find(installation)? {
            Some(toolkit) => self.use_toolkit(language, toolkit),
            None if has_gpu => bail!(cuda_toolkit::MISSING),
            None => self.do_without_cuda(language),
        }
        Ok(())
    }

    fn use_toolkit(&mut self, language: Language, Toolkit { home, for_clang }: Toolkit) {
        if language == Language::Fortran {
            self.tell_linkers_clang(NVPTX, "--cuda-path=", &for_clang);
            self.cuda_programs = Some(home.join("bin"));
        } else {
            self.add([flag("--cuda-path=", &for_clang)]);
        }
        if home != for_clang {
            self.tell_linker(NVPTX, flag("--cuda-path=", &home));
            self.add(
                (language != Language::Fortran)
                    .then(|| flag("--ptxas-path=", &home.join("bin/ptxas"))),
            );
        }
    }

    /// Bitcode needs nothing of CUDA but its math library.
    fn do_without_cuda(&mut self, language: Language) {
        self.tell_linker(NVPTX, format!("--plugin-opt=-mattr={PTX_FEATURE}"));
        if language != Language::Fortran {
            // The first leaves out the device runtime as well.
            self.add(["--no-offloadlib", &format!("--cuda-feature={PTX_FEATURE}")]);
            self.tell_linker(NVPTX, "-lompdevice");
        }
    }

    pub fn for_step(&self, language: Language, links: bool) -> Vec<OsString> {
        let mut words = Vec::from_iter(
            self.always.iter().chain(self.linking.iter().filter(|_| links)).cloned(),
        );
        // Some have no use in some steps, which must not fail a build with -Werror.
        if language != Language::Fortran {
            words.insert(0, "--start-no-unused-arguments".into());
            words.push("--end-no-unused-arguments".into());
        }
        words
    }
}
