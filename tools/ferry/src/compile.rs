//! `ferry cc`, `c++`, `fc` and `flags`.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use ferry_plugin_api::TargetId;

use crate::flags::{AMDGCN, Flags, KEEP_TEAM_VARIABLES_APART, Language};
use crate::installation::{Installation, flag, prepend, setting};
use crate::targets::{self, BuildTarget, Targets};
use crate::{ccache, compiler_stage, gfortran, instrumentation, project_flags, warnings};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    targets: Targets,
    /// Leaves a GPU's loops, reductions and assembly as the compiler has them
    #[arg(long)]
    no_tuning: bool,
    /// Passed to the compiler, after Ferry's own
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGS")]
    rest: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct FlagsArguments {
    #[command(flatten)]
    targets: Targets,
    /// Leaves a GPU's loops, reductions and assembly as the compiler has them
    #[arg(long)]
    no_tuning: bool,
    #[arg(long, value_enum, ignore_case = true, default_value = "c")]
    language: Language,
    /// Only the flags for compiling with -c
    #[arg(long)]
    compile: bool,
}

pub fn compiler(language: Language) -> Result<PathBuf> {
    const RELEASE: u32 = ferry_contract::llvm::OWN.number;
    let (name, package) = match language {
        Language::C => ("clang", "clang"),
        Language::Cxx => ("clang++", "clang"),
        Language::Fortran => ("flang", "flang"),
    };
    if let Some(folder) = setting("FERRY_LLVM_BIN") {
        return Ok(Path::new(&folder).join(name));
    }
    which::which(format!("{name}-{RELEASE}")).or_else(|_| which::which(name)).ok().with_context(
        || {
            format!(
                "{name}-{RELEASE} is not on PATH. Install it (Debian: {package}-{RELEASE}), or set \
             FERRY_LLVM_BIN to the folder of LLVM {RELEASE}'s programs"
            )
        },
    )
}

pub fn check_stage(language: Language, compiler: &Path) -> Result<()> {
    let installation = Installation::find()?;
    let front_end = match language {
        Language::Fortran => {
            vec!["-fc1".into(), "-load".into(), installation.flang_plugin()?.into()]
        }
        _ => vec!["-cc1".into(), "-load".into(), installation.clang_plugin().into()],
    };
    compiler_stage::check(&installation, compiler, &front_end)
}

fn asks_for_assertions(options: &[OsString]) -> bool {
    let mut levels =
        options.iter().filter_map(|it| it.to_str()?.strip_prefix("-fopenmp-target-debug"));
    let is_odd = |bits: &str| bits.ends_with(['1', '3', '5', '7', '9']);
    levels.next_back().is_some_and(|level| level.is_empty() || is_odd(level))
}

fn plain(language: Language, arguments: Vec<OsString>) -> Result<Command> {
    let mut command = Command::new(compiler(language)?);
    command.args(arguments);
    Ok(command)
}

/// The command of `ferry-cc`, `ferry-c++` or `ferry-fc`, whose options are all the compiler's.
pub fn command_as(name: &OsStr) -> Option<Result<Command>> {
    let language = match name.to_str()? {
        "ferry-cc" => Language::C,
        "ferry-c++" => Language::Cxx,
        "ferry-fc" => Language::Fortran,
        _ => return None,
    };
    let rest = std::env::args_os().skip(1).collect();
    Some(command(language, Arguments { targets: Targets::default(), no_tuning: false, rest }))
}

pub fn command(language: Language, arguments: Arguments) -> Result<Command> {
    const STOP_EARLY: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];
    let Arguments { mut targets, no_tuning, mut rest } = arguments;
    targets.take_from(&mut rest)?;
    // A makefile puts it among the compiler's flags.
    let no_tuning = no_tuning | (rest.extract_if(.., |it| it == "--no-tuning").count() > 0);
    if language == Language::Fortran {
        rest = gfortran::fit_to_flang(rest, &compiler(language)?)?;
    }
    // They come from `ferry flags`, and a second set would link each file twice.
    if rest.contains(&flag("-fpass-plugin=", &Installation::find()?.compiler_stage())) {
        return plain(language, rest);
    }
    let wishes = project_flags::take(&mut rest)?;
    // A build system asks what the compiler is, or its linker, for which the offload link would answer.
    let has_input = rest.iter().any(|it| it == "-" || !it.as_encoded_bytes().starts_with(b"-"));
    if !has_input || rest.iter().any(|it| it == "-Wl,--version") {
        return plain(language, rest);
    }
    let targets = targets.resolve(&wishes)?;
    if targets.contains(&BuildTarget::Sim) && rest.iter().any(|it| it == "-fno-offload-lto") {
        bail!("the simulator runs bitcode, and -fno-offload-lto would leave none");
    }
    // The device runtime would go on with the processor's own width.
    let widths = [("-mwavefrontsize64", 64), ("-mno-wavefrontsize64", 32)];
    for (option, lanes) in widths.iter().filter(|(option, _)| rest.iter().any(|it| it == option)) {
        for name in targets::amd_architectures(&targets)? {
            if name.parse().is_ok_and(|id: TargetId| id.processor.lanes() != *lanes) {
                bail!("{option} is not supported: {name} keeps its usual number of lanes");
            }
        }
    }
    let compiler = compiler(language)?;
    let mut flags = Flags::new(language, &targets, Some(&compiler), &rest)?;
    flags.add_tuning(language, &targets, !no_tuning)?;
    if language != Language::Fortran {
        rest = instrumentation::fit_to_devices(rest, &targets, &mut flags)?;
    }
    // Without AMD's libraries, the compilers leave no trace of this option in the code.
    if asks_for_assertions(&rest) && !targets::amd_architectures(&targets)?.is_empty() {
        flags.tell_linker(AMDGCN, Installation::find()?.lib().join(AMDGCN).join("assertions.bc"));
    }
    let leaves_bitcode = |it: &OsString| it == "-fopenmp-target-jit" || it == "--lto-emit-llvm";
    if rest.iter().any(leaves_bitcode) && targets.iter().any(|it| matches!(it, BuildTarget::Amd(_)))
    {
        flags.tell_linker(AMDGCN, KEEP_TEAM_VARIABLES_APART);
    }
    let links = !rest.iter().any(|it| STOP_EARLY.iter().any(|stop| it == stop));
    check_stage(language, &compiler)?;
    let mut command = Command::new(compiler);
    warnings::show_once(&mut command)?;
    command.args(flags.for_step(language, links));
    if let Some(folder) = flags.cuda_programs {
        command.env("PATH", prepend("PATH", [folder])?);
    }
    if language != Language::Fortran && ccache::is_looking(&rest) {
        ccache::show_device_code(&mut command, &rest, &targets)?;
    }
    command.args(rest);
    Ok(command)
}

pub fn print_flags(arguments: FlagsArguments) -> Result<()> {
    let targets = arguments.targets.resolve(&[])?;
    // The flags may be for a compiler that is not on PATH.
    let compiler = compiler(arguments.language).ok();
    let mut flags = Flags::new(arguments.language, &targets, compiler.as_deref(), &[])?;
    flags.add_tuning(arguments.language, &targets, !arguments.no_tuning)?;
    if let Some(compiler) = compiler {
        check_stage(arguments.language, &compiler)?;
    }
    // Only what a shell would misread is quoted, so that `$(ferry flags)` works as it is.
    let quote = |flag: &OsString| {
        let text = flag.to_string_lossy();
        let is_plain = text.chars().all(|it| it.is_alphanumeric() || "-_=+,./:@".contains(it));
        if is_plain { Ok(text.into_owned()) } else { shlex::try_quote(&text).map(String::from) }
    };
    let words: Vec<_> = flags
        .for_step(arguments.language, !arguments.compile)
        .iter()
        .map(quote)
        .collect::<Result<_, _>>()?;
    Ok(writeln!(std::io::stdout(), "{}", words.join(" "))?)
}
