//! AMD's name for a GPU, or for the GPUs that some code runs on: `gfx90a:sramecc+:xnack-`.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetId {
    pub processor: Processor,
    /// `None` for a GPU without the feature, and for code that runs with it on or off.
    pub sramecc: Option<bool>,
    pub xnack: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    /// The digits of its name, read as hexadecimal: `0x90a` for `gfx90a`.
    Exact(u16),
    /// What a family has in common, as `gfx9-generic` or `gfx10-3-generic`.
    Generic { major: u8, minor: Option<u8> },
}

impl Processor {
    /// The generic architecture whose code this processor runs too.
    pub fn family(self) -> Option<Self> {
        let Self::Exact(number) = self else { return None };
        let (major, minor) = match number {
            0x900 | 0x902 | 0x904 | 0x906 | 0x909 | 0x90c => (9, None),
            0x940..=0x95f => (9, Some(4)),
            0x1010..=0x101f => (10, Some(1)),
            0x1030..=0x103f => (10, Some(3)),
            0x1100..=0x115f => (11, None),
            0x1200..=0x120f => (12, None),
            _ => return None,
        };
        Some(Self::Generic { major, minor })
    }

    /// How many lanes a wavefront has, unless the compiler is told otherwise.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Exact(..0x1000) | Self::Generic { major: ..10, .. } => 64,
            _ => 32,
        }
    }

    fn parse(name: &str) -> Option<Self> {
        let name = name.strip_prefix("gfx")?;
        let Some(family) = name.strip_suffix("-generic") else {
            return u16::from_str_radix(name, 16).ok().map(Self::Exact);
        };
        Some(match family.split_once('-') {
            Some((major, minor)) => {
                Self::Generic { major: major.parse().ok()?, minor: Some(minor.parse().ok()?) }
            }
            None => Self::Generic { major: family.parse().ok()?, minor: None },
        })
    }
}

impl TargetId {
    /// Whether code that was built for `self` runs on `gpu`.
    pub fn runs_on(self, gpu: Self) -> bool {
        let agrees = |built: Option<bool>, actual| built.is_none() || built == actual;
        (self.processor == gpu.processor || Some(self.processor) == gpu.processor.family())
            && agrees(self.sramecc, gpu.sramecc)
            && agrees(self.xnack, gpu.xnack)
    }
}

impl FromStr for TargetId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || format!("{text:?} is not an AMD target ID, such as gfx90a:xnack-");
        let mut parts = text.split(':');
        let processor = parts.next().and_then(Processor::parse).ok_or_else(wrong)?;
        let mut id = Self { processor, sramecc: None, xnack: None };
        for feature in parts {
            match feature {
                "sramecc+" | "sramecc-" => id.sramecc = Some(feature.ends_with('+')),
                "xnack+" | "xnack-" => id.xnack = Some(feature.ends_with('+')),
                _ => return Err(wrong()),
            }
        }
        Ok(id)
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(number) => write!(f, "gfx{number:x}"),
            Self::Generic { major, minor: None } => write!(f, "gfx{major}-generic"),
            Self::Generic { major, minor: Some(minor) } => write!(f, "gfx{major}-{minor}-generic"),
        }
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.processor.fmt(f)?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(is_on) = setting {
                write!(f, ":{name}{}", if is_on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(text: &str) -> TargetId {
        text.parse().unwrap()
    }

    #[test]
    fn names_are_printed_as_they_were_read() {
        for name in ["gfx90a:sramecc+:xnack-", "gfx1100", "gfx9-generic:xnack+", "gfx10-3-generic"]
        {
            assert_eq!(id(name).to_string(), name);
        }
        for wrong in ["", "gfx", "sm_90", "gfx90a:xnack", "gfx90a:", "gfx-generic", "gfx123456"] {
            assert!(wrong.parse::<TargetId>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn code_runs_where_its_processor_and_each_stated_feature_agree() {
        for (built, gpu, runs) in [
            ("gfx90a", "gfx90a:sramecc+:xnack-", true),
            ("gfx90a:xnack-", "gfx90a:sramecc+:xnack-", true),
            ("gfx90a:xnack+", "gfx90a:sramecc+:xnack-", false),
            ("gfx90a:sramecc-", "gfx90a:sramecc+:xnack-", false),
            ("gfx906", "gfx90a", false),
            ("gfx9-generic", "gfx906:sramecc+:xnack-", true),
            ("gfx9-generic", "gfx90a", false),
            ("gfx9-generic", "gfx942", false),
            ("gfx9-4-generic", "gfx942", true),
            ("gfx10-3-generic", "gfx1012", false),
            ("gfx11-generic", "gfx1151", true),
            ("gfx12-generic", "gfx1250", false),
        ] {
            assert_eq!(id(built).runs_on(id(gpu)), runs, "{built} on {gpu}");
        }
    }
}
