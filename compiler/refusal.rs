//! Why a build cannot go on.

use std::fmt;

use ferry_image::kernel_origin;

use crate::ir::Value;

pub type Result<T = ()> = std::result::Result<T, Refusal>;

pub struct Refusal {
    /// In the compilers' own form, which editors read.
    errors: String,
    advice: Vec<String>,
}

impl Refusal {
    pub fn new(cause: impl Into<String>) -> Self {
        Self::of_lines([format!("error: {}", cause.into())])
    }

    pub fn of_lines(lines: impl IntoIterator<Item = String>) -> Self {
        Self { errors: Vec::from_iter(lines).join("\n"), advice: Vec::new() }
    }

    /// Without debug information, the line is that of the target region.
    pub fn at(instruction: Value, cause: impl Into<String>) -> Self {
        let (file, function) = (instruction.module().source_file(), instruction.function().name());
        let place = match (instruction.source_line(), kernel_origin(&function)) {
            (Some((file, line)), _) => format!("{file}:{line}"),
            (None, Some((_, line))) => format!("{file}:{line}"),
            (None, None) => format!("{file}: in `{function}`"),
        };
        Self::of_lines([format!("{place}: error: {}", cause.into())])
    }

    pub fn advise(mut self, advice: impl Into<String>) -> Self {
        self.advice.push(advice.into());
        self
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.errors)?;
        self.advice.iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}
