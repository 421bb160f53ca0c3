//! flang's loops and regions, which take a function and a struct of addresses.

use super::kernel;
use super::locals::{self, is_lifetime_marker};
use super::loops::START_TEAMS;
use super::region::{Argument, CAPTURE_BYTES, FIRST_CAPTURE, PARALLEL, Region};
use crate::ir::{Module, Opcode, Set, Value};

const LOOP_OF_TEAMS: &str = "__kmpc_distribute_static_loop_";
const LOOP_OF_THREADS: &str = "__kmpc_for_static_loop_";
const LOOP_OF_BOTH: &str = "__kmpc_distribute_for_static_loop_";

/// A call that shares out a loop.
#[derive(Clone, Copy)]
pub struct Loop {
    pub call: Value,
    /// It takes the iteration, and the captures.
    pub body: Value,
    pub captures: Value,
    pub count: Value,
    /// The places of these arguments, if the teams or the threads share it. A zero leaves it open.
    pub team_chunk: Option<usize>,
    pub thread_chunk: Option<usize>,
}

const CAPTURES: usize = 2;

impl Loop {
    pub fn of(call: Value) -> Option<Self> {
        let kinds = [
            (LOOP_OF_TEAMS, Some(4), None),
            (LOOP_OF_THREADS, None, Some(5)),
            (LOOP_OF_BOTH, Some(5), Some(6)),
        ];
        let (_, team_chunk, thread_chunk) = kinds.into_iter().find(|it| call.calls_prefix(it.0))?;
        let [body, captures, count] = [1, CAPTURES, 3].map(|place| call.operand(place));
        Some(Self { call, body: body.uncast(), captures, count, team_chunk, thread_chunk })
    }

    pub fn all(module: Module) -> Vec<Self> {
        let calls =
            [LOOP_OF_TEAMS, LOOP_OF_THREADS, LOOP_OF_BOTH].map(|it| module.calls_of_prefix(it));
        calls.concat().into_iter().filter_map(Self::of).collect()
    }

    /// The place of the last argument, which can hold [`ferry_contract::WITHOUT_BARRIER`].
    pub fn flags(self) -> usize {
        self.call.arguments().len() - 1
    }
}

fn loop_body(call: Value) -> Option<Value> {
    Loop::of(call).map(|it| it.body)
}

/// The function, and all that flang has cut out of it, as far as the parallel regions.
pub fn parts_of(function: Value) -> Vec<Value> {
    let outlined = kernel::outlined_from(function);
    let bodies = outlined.iter().flat_map(|it| it.instructions()).filter_map(loop_body);
    let inner = Vec::from_iter(bodies.flat_map(parts_of));
    [outlined, inner].concat()
}

/// Where a local's address goes.
#[derive(Default)]
pub struct Trail {
    /// The values that lead into the local.
    pub pointers: Set<Value>,
    /// Both hold for an address that is lost from sight, as in a descriptor.
    pub is_captured: bool,
    pub is_written_in_region: bool,
}

/// A value from which loads at these offsets, the last first, lead to the local.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Lead {
    value: Value,
    offsets: Vec<i64>,
    is_in_region: bool,
}

/// flang nests one struct for each construct.
const MOST_LOADS: usize = 8;

impl Trail {
    pub fn of(local: Value) -> Self {
        let (mut trail, mut seen) = (Self::default(), Set::default());
        let mut pending = vec![Lead { value: local, offsets: Vec::new(), is_in_region: false }];
        while let Some(lead) = pending.pop() {
            if !seen.insert(lead.clone()) {
                continue;
            }
            trail.pointers.extend(lead.offsets.is_empty().then_some(lead.value));
            trail.is_captured |= lead.is_in_region;
            for user in lead.value.users().into_iter().filter(|it| !is_lifetime_marker(*it)) {
                if lead.offsets.is_empty() && lead.is_accessed_by(user) {
                    let is_read = user.is(Opcode::LLVMLoad)
                        || user.is_call() && user.operand(0) != lead.value;
                    trail.is_written_in_region |= lead.is_in_region && !is_read;
                } else if let Some(next) = lead.follow(user) {
                    pending.extend(next);
                } else {
                    (trail.is_captured, trail.is_written_in_region) = (true, true);
                }
            }
        }
        trail
    }
}

impl Lead {
    fn is_accessed_by(&self, user: Value) -> bool {
        user.accessed_pointer() == Some(self.value)
            || ["llvm.mem", START_TEAMS].iter().any(|it| user.calls_prefix(it))
    }

    /// `None` if there is no telling where the user takes the address.
    fn follow(&self, user: Value) -> Option<Vec<Self>> {
        let (module, is_direct) = (user.module(), self.offsets.is_empty());
        let with = |value, offsets: &[i64]| Self { value, offsets: offsets.into(), ..*self };
        let (&offset, outer) = self.offsets.split_last().unwrap_or((&0, &[]));
        Some(match user.opcode()? {
            Opcode::LLVMAddrSpaceCast => vec![with(user, &self.offsets)],
            Opcode::LLVMGetElementPtr if is_direct => vec![with(user, &[])],
            Opcode::LLVMGetElementPtr => {
                let (base, to) = module.base_and_offset(user);
                let (own_base, from) = module.base_and_offset(self.value);
                let offsets =
                    (base == own_base).then(|| [outer, &[offset + from - to]].concat())?;
                vec![with(user, &offsets)]
            }
            Opcode::LLVMLoad => Vec::from_iter((offset == 0).then(|| with(user, outer))),
            Opcode::LLVMStore if user.operand(0) == self.value => {
                // The struct may be a local of an outer part, so each lead to it is a lead here.
                let (holder, offset) = module.base_and_offset(user.operand(1));
                let offsets = [&self.offsets[..], &[offset]].concat();
                (offsets.len() <= MOST_LOADS).then_some(())?;
                vec![with(owner(holder)?, &offsets)]
            }
            Opcode::LLVMStore => Vec::new(),
            // The runtime copies the list of captures itself.
            _ if user.calls(PARALLEL) && is_direct => Vec::new(),
            _ if user.calls(PARALLEL) => {
                let region =
                    Region::of(user).filter(|it| it.get(Argument::Captures) == self.value)?;
                let index = FIRST_CAPTURE + usize::try_from(offset / CAPTURE_BYTES).ok()?;
                let parameter = *region.body.parameters().get(index)?;
                vec![Self { is_in_region: true, ..with(parameter, outer) }]
            }
            _ if user.is_call() => {
                let receivers = receivers(user, self.value)?;
                Vec::from_iter(receivers.into_iter().map(|it| with(it, &self.offsets)))
            }
            _ => return None,
        })
    }
}

/// The parameters that get an argument.
fn receivers(call: Value, argument: Value) -> Option<Vec<Value>> {
    if let Some(body) = loop_body(call) {
        return Some(vec![body.parameters()[1]]);
    }
    let callee = call.callee().filter(|it| !it.is_declaration())?;
    let pairs = call.arguments().into_iter().zip(callee.parameters());
    Some(pairs.filter(|it| it.0 == argument).map(|it| it.1).collect())
}

/// The local that a pointer is, also if it came out of a struct of addresses.
fn owner(pointer: Value) -> Option<Value> {
    let pointer = pointer.uncast();
    if pointer.is(Opcode::LLVMAlloca) {
        return Some(pointer);
    } else if pointer.is_parameter() {
        let [call] = pointer.function().users_through_casts()[..] else { return None };
        call.callee().filter(|_| !call.calls(PARALLEL))?;
        let place = loop_body(call).map_or(pointer.parameter_index(), |_| CAPTURES);
        return owner(call.operand(place));
    }
    let address = pointer.is(Opcode::LLVMLoad).then(|| pointer.operand(0))?;
    let (holder, offset) = pointer.module().base_and_offset(address);
    let stores = locals::stores_into(owner(holder)?).into_iter();
    let [(_, store)] = Vec::from_iter(stores.filter(|it| it.0 == offset))[..] else { return None };
    owner(store.operand(0))
}
