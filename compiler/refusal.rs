//! Why a build cannot go on.

use std::fmt;

use ferry_image::kernel_origin;

use crate::ir::Value;

pub type Result<T = ()> = std::result::Result<T, Refusal>;

pub struct Refusal {
    place: Option<String>,
    cause: String,
    advice: Vec<String>,
}

impl Refusal {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { place: None, cause: cause.into(), advice: Vec::new() }
    }

    /// Without debug information, the line is that of the target region.
    pub fn at(instruction: Value, cause: impl Into<String>) -> Self {
        let (file, function) = (instruction.module().source_file(), instruction.function().name());
        let place = match (instruction.source_line(), kernel_origin(&function)) {
            (Some((file, line)), _) => format!("{file}:{line}"),
            (None, Some((_, line))) => format!("{file}:{line}"),
            (None, None) => format!("{file}: in `{function}`"),
        };
        Self { place: Some(place), ..Self::new(cause) }
    }

    pub fn advise(mut self, advice: impl Into<String>) -> Self {
        self.advice.push(advice.into());
        self
    }
}

/// In the compilers' own form, which editors read.
impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        write!(f, "error: {}", self.cause)?;
        self.advice.iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}
