//! The intrinsics by which a thread learns its place and works with other threads.

use std::mem::offset_of;

use ferry_sim_abi::{Context, Service};

use crate::ir::Value;
use crate::sim::guest::Guest;

/// Whether it matters to this intrinsic which other lanes are there.
pub fn involves_wavefront(name: &str) -> bool {
    let starts = ["ballot", "ds.", "endpgm", "readfirstlane", "readlane", "s.", "wave.barrier"];
    starts.iter().any(|start| name.starts_with(start))
}

pub fn intrinsic(g: &Guest, name: &str, lanes: u32) -> Option<Value> {
    let fits_word = |argument: &Value| {
        let ty = argument.ty();
        ty.is_pointer() || ty.float_bits().or(ty.integer_bits()).is_some_and(|bits| bits <= 64)
    };
    if !g.arguments.iter().all(fits_word) {
        return None;
    }
    // A wavefront's operation is for whichever lanes are there.
    let any_lanes = g.i64(-1);
    let value_of_lane =
        |value, lane| g.ask(Service::Shuffle, &[any_lanes, value, g.rem(lane, i64::from(lanes))]);
    let address_of = |offset: usize| g.cast_pointer(g.offset(g.context, offset as i64), g.result);
    Some(match Vec::from_iter(name.split('.'))[..] {
        ["workitem", "id", axis] => g.thread_along(axis)?,
        ["workgroup", "id", axis] => g.along(offset_of!(Context, team), axis)?,
        ["wavefrontsize"] => g.i32(lanes.into()),
        ["dispatch", "ptr"] => address_of(offset_of!(Context, amd.packet)),
        ["implicitarg", "ptr"] => address_of(offset_of!(Context, amd.hidden)),
        // How many of the mask's bits stand for lower lanes, plus the second argument.
        ["mbcnt", half @ ("lo" | "hi")] => {
            let lower = g.xor(g.shl(any_lanes, g.to_word(g.lane(lanes))), -1);
            let mask = g.shl(g.word(0), if half == "hi" { 32 } else { 0 });
            g.result_of(g.add(g.math("ctpop", &[g.and(mask, lower)]), g.word(1)))
        }
        ["s", "barrier"] => g.ask(Service::Barrier, &[]),
        ["wave", "barrier"] | ["s", "waitcnt" | "nop" | "setprio"] => g.nothing(),
        ["ballot", _] => g.ask(Service::Ballot, &[any_lanes, g.word(0)]),
        ["ds", "bpermute"] => value_of_lane(g.word(1), g.shr(g.word(0), 2)),
        ["readlane", _] => value_of_lane(g.word(0), g.word(1)),
        ["readfirstlane", _] => {
            let active = g.request(Service::Ballot, &[any_lanes, g.i64(1)]);
            value_of_lane(g.word(0), g.math("cttz", &[active, g.int(1).zero()]))
        }
        ["s", "sleep"] => g.ask(Service::Poll, &[]),
        ["s", "memtime"] => g.ask(Service::Clock, &[g.i64(0)]),
        ["s", "memrealtime"] => g.ask(Service::Clock, &[g.i64(1)]),
        ["endpgm"] => g.ask(Service::EndWarp, &[]),
        ["is", "shared"] => g.is_in(1),
        ["is", "private"] => g.is_in(2),
        _ => return None,
    })
}
