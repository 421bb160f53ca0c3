//! The intrinsics by which a thread learns its place and works with other threads.

use std::mem::offset_of;

use super::WARP_SIZE;
use crate::abi::{Context, Service};
use crate::architecture::Signature;
use crate::device::{MAX_THREADS_PER_TEAM, MULTIPROCESSORS};
use crate::retarget::support::{field, give, lane, narrow, request, thread_along, widen};

pub fn intrinsic(name: &str, signature: &Signature<'_>) -> Option<String> {
    let parts: Vec<&str> = name.split('.').collect();
    let result = signature.result;
    let ask = |service, arguments: &[&str]| {
        request("reply", service, arguments) + &give("%reply", result)
    };
    let body = match parts[..] {
        ["read", "ptx", "sreg", "clock" | "clock64"] => ask(Service::Clock, &["0"]),
        ["read", "ptx", "sreg", "globaltimer", ..] => ask(Service::Clock, &["1"]),
        ["read", "ptx", "sreg", ref name @ ..] => register(name)? + "\nret i32 %value",
        ["barrier", "cta", ref kind @ ..] => barrier(kind, result)?,
        ["bar", "warp", "sync"] => ask(Service::Ballot, &["%w0"]),
        ["activemask"] => ask(Service::ActiveLanes, &["%site"]),
        ["shfl", "sync", mode, _] => shuffle(mode, result)?,
        ["vote", "ballot", "sync"] => ask(Service::Ballot, &["%w0", "%w1"]),
        ["vote", kind, "sync"] => vote(kind)?,
        ["match", "any", "sync", _] => ask(Service::Match, &["%w0", "%w1"]),
        ["match", "all", "sync", _] => {
            agreement()
                + "%all = select i1 %agree, i32 %a0, i32 0
                   %half = insertvalue { i32, i1 } poison, i32 %all, 0
                   %both = insertvalue { i32, i1 } %half, i1 %agree, 1
                   ret { i32, i1 } %both"
        }
        ["redux", "sync", operation] => {
            let (service, value) = match operation {
                "add" => (Service::Sum, "%w0"),
                "min" => (Service::Minimum, "%signed"),
                "max" => (Service::Maximum, "%signed"),
                "umin" => (Service::Minimum, "%w0"),
                "umax" => (Service::Maximum, "%w0"),
                "and" => (Service::And, "%w0"),
                "or" => (Service::Or, "%w0"),
                "xor" => (Service::Xor, "%w0"),
                _ => return None,
            };
            format!("%signed = sext i32 %a0 to i64\n{}", ask(service, &["%w1", value]))
        }
        ["membar", "cta" | "gl" | "sys"] => format!("fence seq_cst\n{}", ask(Service::Poll, &[])),
        ["nanosleep"] => ask(Service::Poll, &[]),
        ["exit"] => ask(Service::Exit, &[]),
        ["isspacep", space @ ("local" | "shared" | "global")] => {
            let wanted = ["global", "shared", "local"].iter().position(|&name| name == space)?;
            request("space", Service::Locate, &["%w0"])
                + &format!("%is = icmp eq i64 %space, {wanted}\nret i1 %is")
        }
        _ => return None,
    };
    Some(widen(signature) + &body)
}

/// Sets `%value` to a special register.
fn register(name: &[&str]) -> Option<String> {
    let threads = offset_of!(Context, threads);
    let axis = |axis| ["x", "y", "z"].iter().position(|&name| name == axis);
    let constant = |value: u32| format!("%value = add i32 {value}, 0");
    Some(match *name {
        ["tid", name] => thread_along(axis(name)?),
        ["ntid", name] => field("value", "i32", threads + 4 * axis(name)?),
        ["ctaid", name] => field("value", "i32", offset_of!(Context, team) + 4 * axis(name)?),
        ["nctaid", name] => field("value", "i32", offset_of!(Context, teams) + 4 * axis(name)?),
        ["dynamic_smem_size"] => field("value", "i32", offset_of!(Context, dynamic_shared_bytes)),
        ["warpsize"] => constant(WARP_SIZE),
        ["laneid"] => lane(WARP_SIZE) + "%value = add i32 %lane, 0",
        ["warpid"] => lane(WARP_SIZE) + &format!("%value = udiv i32 %thread, {WARP_SIZE}"),
        ["nwarpid"] => constant(MAX_THREADS_PER_TEAM / WARP_SIZE),
        ["smid"] => {
            field("team", "i32", offset_of!(Context, team))
                + &format!("%value = urem i32 %team, {MULTIPROCESSORS}")
        }
        ["nsmid"] => constant(MULTIPROCESSORS),
        ["lanemask", relation] => {
            let (pattern, flip) = match relation {
                "eq" => (1, 0),
                "ge" => (-1, 0),
                "gt" => (-2, 0),
                "lt" => (-1, -1),
                "le" => (-2, -1),
                _ => return None,
            };
            lane(WARP_SIZE)
                + &format!("%bits = shl i32 {pattern}, %lane\n%value = xor i32 %bits, {flip}")
        }
        _ => return None,
    })
}

/// `kind` is like `red.popc.aligned.count`. The arguments are the barrier, then a count if it has
/// one, then a vote if it reduces.
fn barrier(kind: &[&str], result: &str) -> Option<String> {
    let (count, vote) = if kind.contains(&"count") { ("%w1", "%w2") } else { ("0", "%w1") };
    let site = if kind.contains(&"aligned") { "%site" } else { "0" };
    let wait = |service, vote| request("votes", service, &["%w0", count, site, vote]);
    Some(match *kind {
        ["sync", ..] => wait(Service::Barrier, "0") + "ret void",
        ["arrive", ..] => wait(Service::Arrive, "0") + "ret void",
        ["red", operation, ..] => {
            let answer = match operation {
                "popc" => "%answer = trunc i64 %votes to i32",
                "and" => "%answer = icmp ult i64 %votes, 4294967296",
                "or" => "%for = trunc i64 %votes to i32\n%answer = icmp ne i32 %for, 0",
                _ => return None,
            };
            format!("{}{answer}\nret {result} %answer", wait(Service::Barrier, vote))
        }
        _ => return None,
    })
}

/// The arguments are the lanes, the value, a lane or an offset, and the bounds of a segment. A
/// lane whose source is out of bounds keeps its own value.
fn shuffle(mode: &str, result: &str) -> Option<String> {
    let (source, in_bounds) = match mode {
        "up" => ("sub i32 %lane, %operand", "sge"),
        "down" => ("add i32 %lane, %operand", "sle"),
        "bfly" => ("xor i32 %lane, %operand", "sle"),
        "idx" => ("or i32 %first, %index", "sle"),
        _ => return None,
    };
    let exchange = request("reply", Service::Shuffle, &["%w0", "%w1", "%wide"]);
    let finish = match result.strip_prefix("{ ").and_then(|pair| pair.split_once(',')) {
        None => give("%reply", result),
        Some((kind, _)) => format!(
            "{}%half = insertvalue {result} poison, {kind} %result, 0
             %both = insertvalue {result} %half, i1 %valid, 1
             ret {result} %both",
            narrow("%reply", kind)
        ),
    };
    Some(format!(
        "{}%operand = and i32 %a2, 31
         %shifted = lshr i32 %a3, 8
         %segment = and i32 %shifted, 31
         %within = xor i32 %segment, 31
         %first = and i32 %lane, %segment
         %clamp = and i32 %a3, %within
         %bound = or i32 %first, %clamp
         %index = and i32 %operand, %within
         %wanted = {source}
         %valid = icmp {in_bounds} i32 %wanted, %bound
         %source = select i1 %valid, i32 %wanted, i32 %lane
         %wide = zext i32 %source to i64
         {exchange}{finish}",
        lane(WARP_SIZE)
    ))
}

fn vote(kind: &str) -> Option<String> {
    let ballot = |vote| request("votes", Service::Ballot, &["%w0", vote]);
    Some(match kind {
        "any" => ballot("%w1") + "%any = icmp ne i64 %votes, 0\nret i1 %any",
        "all" => format!(
            "%against = xor i64 %w1, 1\n{}%all = icmp eq i64 %votes, 0\nret i1 %all",
            ballot("%against")
        ),
        "uni" => agreement() + "ret i1 %agree",
        _ => return None,
    })
}

/// Sets `%agree` to whether the lanes in `%w0` all have the same `%w1`.
fn agreement() -> String {
    request("same", Service::Match, &["%w0", "%w1"])
        + &request("present", Service::Ballot, &["%w0", "1"])
        + "%agree = icmp eq i64 %same, %present\n"
}
