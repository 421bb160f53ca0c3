//! `ferry doctor`.

mod fit;
mod loader;
mod machine;
mod program;
mod trial;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use crate::examined::Examined;
use crate::installation::Installation;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints the same as JSON
    #[arg(long)]
    json: bool,
    /// A program or shared library, to check against this machine. It is not run
    program: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Ok,
    /// Something is absent that nothing here calls for.
    Note,
    Warning,
    /// As things are, the program would not offload through Ferry, or would stop.
    Problem,
}

impl Status {
    fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Problem => "problem",
        }
    }
}

struct Check {
    status: Status,
    subject: &'static str,
    finding: String,
    advice: Vec<String>,
}

impl Check {
    fn advise(&mut self, advice: impl Into<String>) -> &mut Self {
        self.advice.push(advice.into());
        self
    }
}

#[derive(Default)]
struct Report {
    checks: Vec<Check>,
    /// The one that the program would load.
    libomptarget: Option<PathBuf>,
}

impl Report {
    fn add(&mut self, status: Status, subject: &'static str, finding: impl ToString) -> &mut Check {
        self.checks.push_mut(Check {
            status,
            subject,
            finding: finding.to_string(),
            advice: vec![],
        })
    }

    fn has_found(&self, subject: &str) -> bool {
        self.checks.iter().any(|check| check.subject == subject && check.status == Status::Ok)
    }

    fn is_healthy(&self) -> bool {
        self.checks.iter().all(|check| check.status != Status::Problem)
    }

    fn json(&self) -> serde_json::Value {
        let check = |check: &Check| {
            json!({
                "status": check.status.name(),
                "subject": check.subject,
                "finding": check.finding,
                "advice": check.advice,
            })
        };
        json!({
            "is_healthy": self.is_healthy(),
            "libomptarget": self.libomptarget.as_deref().map(|path| path.to_string_lossy()),
            "checks": Vec::from_iter(self.checks.iter().map(check)),
        })
    }

    fn rows(&self) -> Vec<Vec<String>> {
        let mut rows = Vec::new();
        for Check { status, subject, finding, advice } in &self.checks {
            rows.push(vec![status.name().into(), subject.to_string(), finding.clone()]);
            rows.extend(advice.iter().map(|it| vec![String::new(), String::new(), it.clone()]));
        }
        rows
    }
}

/// Fails if there is a problem.
pub fn print(arguments: Arguments) -> Result<ExitCode> {
    let program = arguments.program.as_deref().map(Examined::open).transpose()?;
    let (installation, mut report) = (Installation::find()?, Report::default());
    let machine = machine::check(&installation, &mut report);
    match program {
        Some(program) => program::check(program, &installation, &machine, &mut report)?,
        None => trial::check(&mut report)?,
    }
    if arguments.json {
        output::json(&report.json())?;
    } else {
        output::lines(output::table(&report.rows()))?;
    }
    Ok(if report.is_healthy() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
