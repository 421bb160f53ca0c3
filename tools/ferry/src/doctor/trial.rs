//! Proves each compiler by building a small program with it.

use std::process::Command;

use anyhow::{Context, Result};

use super::machine::COMPILERS;
use super::{Report, Status};
use crate::flags::Language;
use crate::targets::{BuildTarget, Targets};

/// Each calls the device runtime and the math library.
const IN_C: &str = "#include <math.h>
int main(int count, char **words) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < count; i++)
    sum += sin(i);
  return sum > 0;
}
";
const IN_FORTRAN: &str = "program trial
  real :: x = 1
  !$omp target map(x)
  x = sin(x)
  !$omp end target
end
";

/// For a login node. CUDA 12 and 13 both know it.
const SOME_GPU: &str = "sm_80";

const COMPLAINT_LINES: usize = 3;

/// Gives what the compiler said, if it failed.
fn build(language: Language, target: &BuildTarget) -> Result<Option<String>> {
    let (action, name, text) = match language {
        Language::Fortran => ("fc", "trial.f90", IN_FORTRAN),
        _ => ("cc", "trial.c", IN_C),
    };
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    std::fs::write(folder.path().join(name), text)?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args([action, "--for", &target.to_string(), "-O1", name, "-lm"]).current_dir(&folder);
    let output = command.output().context("cannot run the compiler")?;
    Ok((!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into()))
}

pub fn check(report: &mut Report) -> Result<()> {
    let mut targets = match Targets::default().resolve(&[]) {
        Ok(targets) => targets,
        Err(cause) => {
            report.add(Status::Problem, "build", cause);
            return Ok(());
        }
    };
    if report.has_found("ptxas") && !targets.iter().any(|it| matches!(it, BuildTarget::Nvidia(_))) {
        targets.push(BuildTarget::Nvidia(SOME_GPU.into()));
    }
    for (language, name) in COMPILERS {
        for target in &targets {
            if !report.has_found(name) {
                break;
            }
            let Some(complaint) = build(language, target)? else {
                report.add(Status::Ok, "build", format!("{name} builds a program for {target}"));
                continue;
            };
            report
                .add(
                    Status::Problem,
                    "build",
                    format!("{name} cannot build a program for {target}"),
                )
                .advice = complaint.lines().take(COMPLAINT_LINES).map(String::from).collect();
        }
    }
    Ok(())
}
