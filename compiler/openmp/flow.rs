//! Follows a variable's address through locals, calls and regions, to all that uses the variable.

use super::locals::{self, FREE};
use super::region::{Argument, CAPTURE_BYTES, FIRST_CAPTURE, PARALLEL, Reduction, Region};
use crate::ir::{Opcode, Set, Value};

/// An address that is behind more pointers than this is taken to have escaped.
const MOST_HOPS: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    Writes,
    /// An atomic read and write in one.
    Updates,
    /// It passes the address to code or memory that cannot be followed.
    Escapes,
    /// It hands the address to a region.
    Captures,
    /// The caller asked not to look further.
    Stopped,
}

/// The constructs that an address has been handed into.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Within {
    pub teams: bool,
    pub parallel: bool,
}

#[derive(Clone, Copy)]
pub struct Use {
    pub instruction: Value,
    pub effect: Effect,
    pub within: Within,
}

/// A value from which `hops` loads lead to the variable's address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Lead {
    value: Value,
    hops: u8,
    within: Within,
}

/// The parameter that gets a call's argument, also through libomp's calls that start a construct.
pub fn receiver(call: Value, argument: usize, within: Within) -> Option<(Value, Within)> {
    const FORKED_BODY: usize = 2;
    let (teams, parallel) = (call.calls("__kmpc_fork_teams"), call.calls("__kmpc_fork_call"));
    let (function, index) = if teams || parallel {
        (call.operand(FORKED_BODY), argument.checked_sub(FORKED_BODY + 1)? + FIRST_CAPTURE)
    } else {
        (call.callee()?, argument)
    };
    let within = Within { teams: within.teams | teams, parallel: within.parallel | parallel };
    let is_known = function.is_function() && !function.is_declaration();
    Some((*is_known.then(|| function.parameters())?.get(index)?, within))
}

/// What is passed for a parameter of a function that the front end has outlined.
pub fn argument_for(parameter: Value) -> Option<Value> {
    let function = parameter.function();
    // A Generic kernel's region is also called by its wrapper, which only passes the captures on.
    let calls = function.users_through_casts().into_iter().filter(|it| it.is_call());
    let call = calls.max_by_key(|it| it.calls(PARALLEL))?;
    if !call.calls(PARALLEL) {
        let is_it = |place: &usize| {
            receiver(call, *place, Within::default()).is_some_and(|it| it.0 == parameter)
        };
        return (0..call.arguments().len()).find(is_it).map(|place| call.operand(place));
    }
    let index =
        function.parameters().iter().position(|it| *it == parameter)?.checked_sub(FIRST_CAPTURE)?;
    let captures = locals::stores_into(call.operand(Argument::Captures as usize).uncast());
    captures.iter().find(|it| it.0 == index as i64 * CAPTURE_BYTES).map(|it| it.1.operand(0))
}

/// May list uses of other variables too, but misses none.
pub fn uses_of(address: Value, stops_at: impl Fn(Value) -> bool) -> Vec<Use> {
    let mut search = Search::default();
    search.follow(Lead { value: address, hops: 0, within: Within::default() });
    while let Some(lead) = search.pending.pop() {
        for user in lead.value.users() {
            let only_derives = matches!(
                user.opcode(),
                Some(
                    Opcode::LLVMGetElementPtr
                        | Opcode::LLVMAddrSpaceCast
                        | Opcode::LLVMPHI
                        | Opcode::LLVMSelect
                )
            );
            if only_derives {
                search.follow(Lead { value: user, ..lead });
            } else if lead.hops == 0 && stops_at(user) {
                search.note(user, Effect::Stopped, lead);
            } else {
                search.visit(user, lead);
            }
        }
    }
    search.uses
}

#[derive(Default)]
struct Search {
    seen: Set<Lead>,
    pending: Vec<Lead>,
    uses: Vec<Use>,
}

impl Search {
    fn follow(&mut self, lead: Lead) {
        if self.seen.insert(lead) {
            self.pending.push(lead);
        }
    }

    fn note(&mut self, instruction: Value, effect: Effect, lead: Lead) {
        self.uses.push(Use { instruction, effect, within: lead.within });
    }

    /// An access of memory that is the variable, and not some that holds its address.
    fn access(&mut self, instruction: Value, effect: Effect, lead: Lead) {
        if lead.hops == 0 {
            self.note(instruction, effect, lead);
        }
    }

    fn visit(&mut self, user: Value, lead: Lead) {
        let is_difference = || user.users().iter().all(|it| it.is(Opcode::LLVMSub));
        match user.opcode() {
            Some(Opcode::LLVMLoad) if lead.hops > 0 && user.ty().is_pointer() => {
                self.follow(Lead { value: user, hops: lead.hops - 1, ..lead });
            }
            Some(Opcode::LLVMLoad) => self.access(user, Effect::Reads, lead),
            Some(Opcode::LLVMStore) if user.operand(0) == lead.value => {
                self.put(user, user.operand(1), lead);
            }
            Some(Opcode::LLVMStore) => self.access(user, Effect::Writes, lead),
            _ if user.is_atomic_update() && user.operand(0) == lead.value => {
                self.access(user, Effect::Updates, lead);
            }
            Some(Opcode::LLVMICmp) => {}
            Some(Opcode::LLVMPtrToInt) if is_difference() => {}
            Some(Opcode::LLVMRet) if user.function().is_local() || lead.within.parallel => {
                for call in user.function().call_sites() {
                    self.follow(Lead { value: call, ..lead });
                }
            }
            _ if user.is_call() => self.call(user, lead),
            _ => self.note(user, Effect::Escapes, lead),
        }
    }

    /// `instruction` writes the lead's value to `destination`.
    fn put(&mut self, instruction: Value, destination: Value, lead: Lead) {
        let holder = locals::object_of(destination);
        if !locals::is_local(holder) || lead.hops == MOST_HOPS {
            return self.note(instruction, Effect::Escapes, lead);
        }
        let calls = calls_given(holder);
        if calls.iter().any(|call| Reduction::of(*call).is_some()) {
            return self.access(instruction, Effect::Reads, lead);
        }
        let Some(&call) = calls.iter().find(|it| it.calls(PARALLEL)) else {
            return self.follow(Lead { value: holder, hops: lead.hops + 1, ..lead });
        };
        self.note(call, Effect::Captures, lead);
        let index = call.module().base_and_offset(destination).1 / CAPTURE_BYTES;
        let parameters = Region::of(call).map(|it| it.body.parameters()).unwrap_or_default();
        let within = Within { parallel: true, ..lead.within };
        match parameters.get(FIRST_CAPTURE + index as usize) {
            Some(&value) => self.follow(Lead { value, within, ..lead }),
            None => self.note(call, Effect::Escapes, Lead { within, ..lead }),
        }
    }

    fn call(&mut self, call: Value, lead: Lead) {
        if locals::is_lifetime_marker(call) || call.calls(FREE) {
            return;
        }
        let copies = call.calls_prefix("llvm.memcpy") || call.calls_prefix("llvm.memmove");
        let places = call.arguments().into_iter().enumerate().filter(|it| it.1 == lead.value);
        for (place, _) in places {
            if place == 0 && (copies || call.calls_prefix("llvm.memset")) {
                self.access(call, Effect::Writes, lead);
            } else if copies && lead.hops > 0 {
                self.put(call, call.operand(0), Lead { hops: lead.hops - 1, ..lead });
            } else if copies {
                self.access(call, Effect::Reads, lead);
            } else if let Some((value, within)) = receiver(call, place, lead.within) {
                self.follow(Lead { value, within, ..lead });
            } else {
                self.note(call, Effect::Escapes, lead);
            }
        }
    }
}

/// The calls that are given a local array.
fn calls_given(array: Value) -> Vec<Value> {
    let users = array.users_through_casts();
    let elements = users.iter().filter(|it| it.is(Opcode::LLVMGetElementPtr));
    let indirect = Vec::from_iter(elements.flat_map(|it| it.users_through_casts()));
    users.into_iter().chain(indirect).filter(|it| it.is_call()).collect()
}
