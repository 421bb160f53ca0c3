//! What the simulator has seen a kernel do, with the name of the data.

use ferry_plugin_api::{Finding, FindingKind};
use ferry_terms::error::Error;

use super::block::Tracked;
use super::findings::{Findings, Kind};
use crate::event::Scope;

/// `data` has its name and the offset in it.
pub fn describe(finding: &Finding, data: Option<(String, u64)>) -> Error {
    let unnamed = || format!("the memory at {:?}", finding.address);
    let data = finding.variable.clone().or(data);
    let data = data.map_or_else(unnamed, |(name, offset)| format!("{name}, at byte {offset}"));
    let (what, cure) = match finding.kind {
        FindingKind::Race => (
            format!("a data race on {data}"),
            "Nothing orders the two. Make the variable private, or use a reduction, an atomic or a barrier.",
        ),
        FindingKind::LockBetweenTeams => (
            format!("only a lock or `critical` keeps teams apart on {data}"),
            "Ferry's hold for the whole device, but OpenMP's only within a team. Use an atomic or a reduction.",
        ),
        FindingKind::UnwrittenRead => (
            format!("the kernel read what nothing has written in {data}"),
            "Write it first, or map it `to`.",
        ),
    };
    Error::new(what).note(finding.accesses.clone()).note(cure)
}

pub fn add(scope: &Scope<'_>, finding: Finding, block: Option<&Tracked>, findings: &mut Findings) {
    let kind = match finding.kind {
        FindingKind::Race => Kind::Race,
        FindingKind::LockBetweenTeams => Kind::LockBetweenTeams,
        // The clause that copied nothing has been named, and is the cause.
        FindingKind::UnwrittenRead if block.is_some_and(|it| it.stale.is_some()) => return,
        FindingKind::UnwrittenRead => Kind::UnwrittenRead,
    };
    let name =
        finding.variable.as_ref().map(|it| it.0.as_str().into()).or_else(|| block?.name.clone());
    let data = block.map(|block| (block.label(), finding.address.0 - block.device.0));
    findings.add(kind, &scope.place, &name, || describe(&finding, data));
}
