//! The intrinsics by which a thread learns its place and works with other threads.

use std::mem::offset_of;

use ferry_sim_abi::{Context, MAX_THREADS_PER_TEAM, MULTIPROCESSORS, Service};

use crate::ir::Value;
use crate::ir::relation::{EQUAL, LESS, SIGNED_AT_LEAST, SIGNED_AT_MOST, UNEQUAL};
use crate::sim::guest::Guest;

const WARP_SIZE: u32 = 32;

pub fn intrinsic(g: &Guest, name: &str) -> Option<Value> {
    let parts: Vec<&str> = name.split('.').collect();
    Some(match parts[..] {
        ["read", "ptx", "sreg", "clock" | "clock64"] => g.ask(Service::Clock, &[g.i64(0)]),
        ["read", "ptx", "sreg", "globaltimer", ..] => g.ask(Service::Clock, &[g.i64(1)]),
        ["read", "ptx", "sreg", ref name @ ..] => {
            register(g, name).filter(|it| it.ty() == g.result)?
        }
        ["barrier", "cta", ref kind @ ..] => barrier(g, kind)?,
        ["bar", "warp", "sync"] => g.ask(Service::Ballot, &[g.word(0)]),
        ["activemask"] => g.ask(Service::ActiveLanes, &[g.site]),
        ["shfl", "sync", mode, _] => shuffle(g, mode)?,
        ["vote", "ballot", "sync"] => g.ask(Service::Ballot, &[g.word(0), g.word(1)]),
        ["vote", "any", "sync"] => g.compare(ballot(g, g.word(1)), UNEQUAL, 0),
        ["vote", "all", "sync"] => g.compare(ballot(g, g.xor(g.word(1), 1)), EQUAL, 0),
        ["vote", "uni", "sync"] => all_agree(g),
        ["match", "any", "sync", _] => g.ask(Service::Match, &[g.word(0), g.word(1)]),
        ["match", "all", "sync", _] => {
            let agree = all_agree(g);
            g.compose(g.result, &[g.select(agree, g.arguments[0], 0), agree])
        }
        ["redux", "sync", operation] => {
            let service = match operation {
                "add" => Service::Sum,
                "min" | "umin" => Service::Minimum,
                "max" | "umax" => Service::Maximum,
                "and" => Service::And,
                "or" => Service::Or,
                "xor" => Service::Xor,
                _ => return None,
            };
            g.ask(
                service,
                &[g.word(1), g.resize_as(g.arguments[0], 64, operation.starts_with('m'))],
            )
        }
        ["membar", "cta" | "gl" | "sys"] => {
            g.fence();
            g.support.tell_of_fence(g, g.context);
            g.ask(Service::Poll, &[])
        }
        ["nanosleep"] => g.ask(Service::Poll, &[]),
        ["exit"] => g.ask(Service::Exit, &[]),
        ["isspacep", space] => {
            g.is_in(["global", "shared", "local"].iter().position(|&name| name == space)? as i64)
        }
        _ => return None,
    })
}

fn register(g: &Guest, name: &[&str]) -> Option<Value> {
    let constant = |value: u32| g.i32(value.into());
    Some(match *name {
        ["tid", axis] => g.thread_along(axis)?,
        ["ntid", axis] => g.along(offset_of!(Context, threads), axis)?,
        ["ctaid", axis] => g.along(offset_of!(Context, team), axis)?,
        ["nctaid", axis] => g.along(offset_of!(Context, teams), axis)?,
        ["dynamic_smem_size"] => g.field(offset_of!(Context, dynamic_shared_bytes)),
        ["warpsize"] => constant(WARP_SIZE),
        ["laneid"] => g.lane(WARP_SIZE),
        ["warpid"] => g.div(g.thread(), constant(WARP_SIZE)),
        ["nwarpid"] => constant(MAX_THREADS_PER_TEAM / WARP_SIZE),
        ["smid"] => g.rem(g.field(offset_of!(Context, team)), constant(MULTIPROCESSORS)),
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
            g.xor(g.shl(g.i32(pattern), g.lane(WARP_SIZE)), flip)
        }
        _ => return None,
    })
}

/// `kind` is like `red.popc.aligned.count`. The arguments are the barrier, then a count if it has
/// one, then a vote if it reduces.
fn barrier(g: &Guest, kind: &[&str]) -> Option<Value> {
    let has_count = kind.contains(&"count");
    let count = if has_count { g.word(1) } else { g.i64(0) };
    let site = if kind.contains(&"aligned") { g.site } else { g.i64(0) };
    let wait = |service, vote| g.request(service, &[g.word(0), count, site, vote]);
    let votes = || wait(Service::Barrier, g.word(1 + usize::from(has_count)));
    Some(match *kind {
        ["sync", ..] => wait(Service::Barrier, g.i64(0)),
        ["arrive", ..] => wait(Service::Arrive, g.i64(0)),
        ["red", "popc", ..] => g.resize(votes(), 32),
        ["red", "and", ..] => g.compare(votes(), LESS, 1 << 32),
        ["red", "or", ..] => g.compare(g.resize(votes(), 32), UNEQUAL, 0),
        _ => return None,
    })
}

/// The arguments are the lanes, the value, a lane or an offset, and the bounds of a segment. A
/// lane whose source is out of bounds keeps its own value.
fn shuffle(g: &Guest, mode: &str) -> Option<Value> {
    let (lane, operand, bounds) = (g.lane(WARP_SIZE), g.and(g.arguments[2], 31), g.arguments[3]);
    let segment = g.and(g.shr(bounds, 8), 31);
    let (within, first) = (g.xor(segment, 31), g.and(lane, segment));
    let (wanted, in_bounds) = match mode {
        "up" => (g.sub(lane, operand), SIGNED_AT_LEAST),
        "down" => (g.add(lane, operand), SIGNED_AT_MOST),
        "bfly" => (g.xor(lane, operand), SIGNED_AT_MOST),
        "idx" => (g.or(first, g.and(operand, within)), SIGNED_AT_MOST),
        _ => return None,
    };
    let is_valid = g.compare(wanted, in_bounds, g.or(first, g.and(bounds, within)));
    let source = g.to_word(g.select(is_valid, wanted, lane));
    let reply = g.request(Service::Shuffle, &[g.word(0), g.word(1), source]);
    let value = g.word_as(reply, g.arguments[1].ty());
    Some(if g.result.is_struct() { g.compose(g.result, &[value, is_valid]) } else { value })
}

/// Among the lanes that the first argument names.
fn ballot(g: &Guest, vote: Value) -> Value {
    g.request(Service::Ballot, &[g.word(0), vote])
}

/// Whether those lanes all have the same second argument.
fn all_agree(g: &Guest) -> Value {
    let same = g.request(Service::Match, &[g.word(0), g.word(1)]);
    g.compare(same, EQUAL, ballot(g, g.i64(1)))
}
