//! Parallel regions and reductions on a GPU.

use super::locals;
use crate::ir::{Builder, Module, Opcode, Value};

pub const PARALLEL: &str = "__kmpc_parallel_60";
pub const BARRIER: &str = "__kmpc_barrier";
pub const REDUCE_THREADS: &str = "__kmpc_nvptx_parallel_reduce_nowait_v2";
pub const REDUCE_TEAMS: &str = "__kmpc_nvptx_teams_reduce_nowait_v2";

/// The arguments of [`PARALLEL`], by their place.
#[derive(Clone, Copy)]
pub enum Argument {
    Condition = 2,
    Threads = 3,
    Body = 5,
    BodyForWorkers = 6,
    Captures = 7,
    CaptureCount = 8,
    IsStrict = 9,
}

/// A body takes two pointers to thread numbers, and then each capture.
pub const FIRST_CAPTURE: usize = 2;
pub const CAPTURE_BYTES: i64 = 8;

#[derive(Clone, Copy)]
pub struct Region {
    pub call: Value,
    pub body: Value,
}

impl Region {
    pub fn of(call: Value) -> Option<Self> {
        let body = call.operand(Argument::Body as usize).uncast();
        (body.is_function() && !body.is_declaration()).then_some(Self { call, body })
    }

    pub fn get(self, argument: Argument) -> Value {
        self.call.operand(argument as usize)
    }

    /// Writes a call of the body with the variables in an array of captures.
    pub fn call_body(self, b: &Builder, thread: Value, captures: Value) {
        let numbers = [thread, b.i32(0)].map(|number| b.local_with(number));
        let capture = |(parameter, index): (&Value, i64)| {
            let word = b.load(b.pointer(), b.offset(captures, index * CAPTURE_BYTES));
            if parameter.ty().is_pointer() {
                b.cast_pointer(word, parameter.ty())
            } else {
                b.word_as(b.to_word(word), parameter.ty())
            }
        };
        let parameters = self.body.parameters();
        let captured = parameters[FIRST_CAPTURE..].iter().zip(0..).map(capture);
        b.call(self.body, &Vec::from_iter(numbers.into_iter().chain(captured)));
    }
}

/// A call of [`REDUCE_THREADS`] or [`REDUCE_TEAMS`].
#[derive(Clone, Copy)]
pub struct Reduction {
    pub call: Value,
    /// The array of pointers to the thread's private copies.
    pub list: Value,
    /// Fetches another lane's copies, and combines them.
    pub shuffle: Value,
    /// Moves each warp's copies to the first warp.
    pub gather: Value,
}

impl Reduction {
    pub fn all(module: Module) -> impl Iterator<Item = Self> {
        let calls = [REDUCE_THREADS, REDUCE_TEAMS].map(|name| module.calls_of(name)).concat();
        calls.into_iter().filter_map(Self::of)
    }

    pub fn of(call: Value) -> Option<Self> {
        let (_, at) =
            [(REDUCE_THREADS, 2), (REDUCE_TEAMS, 4)].into_iter().find(|it| call.calls(it.0))?;
        let [list, shuffle, gather] = [0, 1, 2].map(|index| call.operand(at + index).uncast());
        Some(Self { call, list, shuffle, gather })
    }

    /// The locals that are the private copies.
    pub fn copies(self) -> Vec<Value> {
        let stored = locals::stores_into(self.list).into_iter().map(|it| it.1.operand(0));
        stored.map(locals::object_of).filter(|it| locals::is_local(*it)).collect()
    }

    /// The functions that copy between the list and a team's record.
    pub fn record_copiers(self) -> Vec<Value> {
        self.of_teams([7, 9])
    }

    /// Those that combine the list and a team's record.
    pub fn record_combiners(self) -> Vec<Value> {
        self.of_teams([8, 10])
    }

    fn of_teams(self, places: [usize; 2]) -> Vec<Value> {
        let places = places.into_iter().filter(|_| self.call.calls(REDUCE_TEAMS));
        places.map(|place| self.call.operand(place).uncast()).collect()
    }

    pub fn length(self) -> usize {
        locals::stores_into(self.list).len()
    }

    /// The place of each item in the list, and its size. Both are in bytes.
    pub fn item_sizes(self) -> Vec<(i64, u64)> {
        let others =
            self.combining_call().map(|call| locals::stores_into(call.operand(1).uncast()));
        let size = |(place, store): (i64, Value)| {
            let local = Some(store.operand(0).uncast()).filter(|it| it.is(Opcode::LLVMAlloca))?;
            let values = address_in(local).map_or(local, |it| it.operand(0).uncast());
            Some((place, local.module().size_of(values.allocated_type())))
        };
        others.into_iter().flatten().filter_map(size).collect()
    }

    /// It takes the thread's own list, and another lane's.
    fn combining_call(self) -> Option<Value> {
        let is_own = |callee: Value| callee.name().contains("reduction");
        self.shuffle.instructions().into_iter().rfind(|it| it.callee().is_some_and(is_own))
    }

    /// The function that applies the operators.
    pub fn combiner(self) -> Option<Value> {
        self.combining_call()?.callee()
    }
}

/// The store by which flang makes a local the descriptor of an array that is being reduced.
pub fn address_in(item: Value) -> Option<Value> {
    let is_struct = item.is(Opcode::LLVMAlloca) && item.allocated_type().is_struct();
    let [(0, store)] = is_struct.then(|| locals::stores_into(item))?[..] else { return None };
    let target = locals::object_of(store.operand(0));
    (target.is(Opcode::LLVMAlloca) || target.is_parameter()).then_some(store)
}
