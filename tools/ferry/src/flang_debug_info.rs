//! Repairs the debug information in flang's IR for a GPU, which stops the link as it comes.

use std::borrow::Cow;

use regex_lite::{Captures, Regex};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are constants")
}

/// A reduction's helpers have lines of another function, which is invalid once they are inlined.
pub fn drop_stray_lines(ir: &str) -> Cow<'_, str> {
    let location = pattern(r", !dbg !\d+");
    pattern(r"(?m)^(define .*\n)(?:[^}\n].*\n|\n)*").replace_all(ir, |found: &Captures| {
        let (function, [heading]) = found.extract();
        if heading.contains("!dbg") {
            function.to_owned()
        } else {
            location.replace_all(function, "").into_owned()
        }
    })
}

/// All that NVIDIA's tools need.
pub fn repair(ir: &str) -> String {
    let ir = drop_stray_lines(ir);
    // `ptxas` takes only line numbers with optimised code.
    let optimised = r"(isOptimized: true, .*emissionKind: )(?:FullDebug|LineTablesOnly)";
    match pattern(optimised).replace_all(&ir, "${1}DebugDirectivesOnly") {
        Cow::Owned(lines_only) => pattern(r"(?m)^ *#dbg_.*\n").replace_all(&lines_only, "").into(),
        Cow::Borrowed(unoptimised) => unoptimised.into(),
    }
}
