//! The intrinsics by which a thread learns its place and works with other threads.

use std::mem::offset_of;

use crate::abi::{Context, Service};
use crate::architecture::Signature;
use crate::retarget::support::{field, give, lane, request, thread_along, widen};

/// A wavefront's operation is for whichever lanes are there.
const ANY_LANES: &str = "-1";

/// Whether it matters to this intrinsic which other lanes are there.
pub fn involves_wavefront(name: &str) -> bool {
    let starts = ["ballot", "ds.", "endpgm", "readfirstlane", "readlane", "s.", "wave.barrier"];
    starts.iter().any(|start| name.starts_with(start))
}

pub fn intrinsic(name: &str, signature: &Signature<'_>, lanes: u32) -> Option<String> {
    let parts: Vec<&str> = name.split('.').collect();
    let result = signature.result;
    let is_word = |kind: &&str| {
        ["i1", "i16", "i32", "i64", "float", "double"].contains(kind) || kind.starts_with("ptr")
    };
    if !signature.parameters.iter().all(is_word) {
        return None;
    }
    let ask = |service, arguments: &[&str]| {
        request("reply", service, arguments) + &give("%reply", result)
    };
    // Sets `%source` from `%wanted`, and gives that lane's value.
    let value_of_lane = |value: &str| {
        format!("%source = urem i64 %wanted, {lanes}\n")
            + &ask(Service::Shuffle, &[ANY_LANES, value, "%source"])
    };
    let axis = |axis| ["x", "y", "z"].iter().position(|&name| name == axis);
    let body = match parts[..] {
        ["workitem", "id", name] => thread_along(axis(name)?) + "\nret i32 %value",
        ["workgroup", "id", name] => {
            field("value", "i32", offset_of!(Context, team) + 4 * axis(name)?) + "ret i32 %value"
        }
        ["wavefrontsize"] => format!("ret i32 {lanes}"),
        ["dispatch", "ptr"] => address_of(offset_of!(Context, amd.packet), result),
        ["implicitarg", "ptr"] => address_of(offset_of!(Context, amd.hidden), result),
        // How many of the mask's bits stand for lower lanes, plus the second argument.
        ["mbcnt", half @ ("lo" | "hi")] => format!(
            "{}%place = zext i32 %lane to i64
             %others = shl i64 -1, %place
             %lower = xor i64 %others, -1
             %mask = shl i64 %w0, {}
             %common = and i64 %mask, %lower
             %count = call i64 @llvm.ctpop(i64 %common)
             %sum = add i64 %count, %w1
             {}",
            lane(lanes),
            if half == "hi" { 32 } else { 0 },
            give("%sum", result)
        ),
        ["s", "barrier"] => ask(Service::Barrier, &[]),
        ["wave", "barrier"] | ["s", "waitcnt" | "nop" | "setprio"] => "ret void".into(),
        ["ballot", _] => ask(Service::Ballot, &[ANY_LANES, "%w0"]),
        ["ds", "bpermute"] => "%wanted = lshr i64 %w0, 2\n".to_owned() + &value_of_lane("%w1"),
        ["readlane", _] => "%wanted = add i64 %w1, 0\n".to_owned() + &value_of_lane("%w0"),
        ["readfirstlane", _] => {
            request("active", Service::Ballot, &[ANY_LANES, "1"])
                + "%wanted = call i64 @llvm.cttz(i64 %active, i1 false)\n"
                + &value_of_lane("%w0")
        }
        ["s", "sleep"] => ask(Service::Poll, &[]),
        ["s", "memtime"] => ask(Service::Clock, &["0"]),
        ["s", "memrealtime"] => ask(Service::Clock, &["1"]),
        ["endpgm"] => ask(Service::EndWarp, &[]),
        ["is", space @ ("shared" | "private")] => {
            let wanted = if space == "shared" { 1 } else { 2 };
            request("space", Service::Locate, &["%w0"])
                + &format!("%is = icmp eq i64 %space, {wanted}\nret i1 %is")
        }
        _ => return None,
    };
    Some(widen(signature) + &body)
}

fn address_of(offset: usize, kind: &str) -> String {
    format!(
        "%field = getelementptr i8, ptr %context, i64 {offset}
         %address = addrspacecast ptr %field to {kind}
         ret {kind} %address"
    )
}
