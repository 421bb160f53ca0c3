//! Makes `reduction(inscan)` give the prefix sums.
//!
//! ```text
//! #pragma omp for reduction(inscan, +: sum)
//!
//! buffer = alloca n                          buffer = shared by the team, from -1 to n - 1
//!                                            buffer[-1] = sum
//! for i: buffer[i] = input(i)                for i: buffer[i] = input(i)
//! for k < ceil(log2(n)):                     on one thread:
//!   for i from n - 1 down to 2^k:        ->    for i < n: buffer[i] += buffer[i - 1]
//!     buffer[i] += buffer[i - 2^k]
//! for i: use(buffer[i])                      for i: use(buffer[i])
//! sum = buffer[n - 1]                        sum = buffer[n - 1]
//! ```
//!
//! clang leaves out the variable's first value, does not end for one iteration, needs a logarithm
//! that GPUs lack, and gives each thread a buffer unless the loop is a `parallel for`. That one's
//! is made before the region, so on a GPU `team_variables` has the threads share it.

use crate::ir::relation::{EQUAL, LESS, UNEQUAL};
use crate::ir::{Block, Builder, Module, Opcode, Value};
use crate::openmp::locals::{self, FREE};
use crate::openmp::loops::START_THREADS;
use crate::openmp::{self, Side, flow};
use crate::refusal::{Refusal, Result};

/// The loops that add up the buffers.
struct Rounds {
    /// Starts a round, or skips it.
    outer: Block,
    distance: Value,
    index: Value,
}

pub fn run(module: Module) -> Result {
    let logarithms = module.calls_of("llvm.log2.f64").into_iter();
    for logarithm in logarithms.filter(|it| openmp::is_offloaded(it.function())) {
        if let Some(rounds) = Rounds::after(logarithm) {
            repair(logarithm, &rounds).ok_or_else(|| {
                Refusal::at(logarithm, "the compiler's code for this `inscan` reduction is wrong")
                    .advise(
                        "Ferry mends it for numbers and plain structs. Scan each member by itself.",
                    )
            })?;
        }
    }
    Ok(())
}

fn only_user(value: Value) -> Option<Value> {
    <[Value; 1]>::try_from(value.users()).ok().map(|[user]| user)
}

impl Rounds {
    /// A user's own loop has no `phi` yet.
    fn after(logarithm: Value) -> Option<Self> {
        only_user(logarithm).filter(|it| it.calls("llvm.ceil.f64"))?;
        let [outer] = logarithm.block().successors()[..] else { return None };
        let is_phi = |it: &Value| it.is(Opcode::LLVMPHI);
        let distance = Some(outer.first()).filter(is_phi)?.next().filter(is_phi)?;
        let index = Some(outer.successors().first()?.first()).filter(is_phi)?;
        Some(Self { outer, distance, index })
    }

    /// The pointers to the buffers, as the loops have them.
    fn buffers(&self) -> Vec<Value> {
        let elements = self.index.users().into_iter().filter(|it| it.is(Opcode::LLVMGetElementPtr));
        elements.map(|element| element.operand(0)).collect()
    }

    /// Leaves one round, which goes upward and starts from element -1.
    fn straighten(&self, logarithm: Value, runs: Value) -> Option<()> {
        let previous = self.index.operand(1);
        // For a loop of no iterations, the last is -1.
        Some(self.index.operand(0))
            .filter(|it| it.is_instruction())
            .inspect(|it| it.allow_overflow());
        let inner_end = previous.block().terminator();
        let outer_end = self.outer.successors().get(1)?.terminator();
        let b = Builder::before(self.outer.terminator());
        let count = b.add(self.index.operand(0), 1);
        self.outer.terminator().set_condition(b.and(runs, b.compare(count, UNEQUAL, 0)));
        outer_end.set_condition(b.int(1).zero());
        self.distance.replace_with(b.i64(1));

        let b = Builder::before(inner_end);
        let next = b.add(self.index, 1);
        self.index.set_operand(0, b.i64(0));
        self.index.set_operand(1, next);
        inner_end.set_condition(b.compare(next, LESS, count));
        // Nothing needs the number of rounds now, and its functions may not be linked.
        let rounding = only_user(logarithm)?;
        rounding.replace_with(logarithm.operand(0));
        logarithm.erase();
        Some(())
    }
}

fn repair(logarithm: Value, rounds: &Rounds) -> Option<()> {
    let pointers = rounds.buffers();
    let is_in_region = !locals::origin(*pointers.first()?).is_parameter();
    for pointer in pointers {
        use_element_before(pointer);
        extend(allocation_of(pointer)?, is_in_region)?;
    }
    let b = Builder::before(logarithm);
    let runs = if is_in_region { is_first_thread(&b) } else { b.int(1).all_ones() };
    rounds.straighten(logarithm, runs)?;
    if is_in_region {
        let after = *rounds.outer.successors()[1].successors().get(1)?;
        barrier(&Builder::before(after.first_after_phis()));
    }
    Some(())
}

/// The local, here or in the function that starts the region, that a pointer is to.
fn allocation_of(pointer: Value) -> Option<Value> {
    let origin = locals::origin(pointer);
    if origin.is_parameter() {
        return allocation_of(flow::argument_for(origin)?);
    }
    Some(origin).filter(|it| locals::is_local(*it))
}

fn elements_of(buffer: Value) -> Vec<Value> {
    let mut users = buffer.users_through_casts();
    users.retain(|it| it.is(Opcode::LLVMGetElementPtr));
    users
}

/// An exclusive scan skips the load for its first iteration, which had no element to take.
fn use_element_before(buffer: Value) {
    for element in elements_of(buffer) {
        element.allow_overflow();
        let index = element.operand(1);
        if !index.is(Opcode::LLVMSub) || index.has_no_signed_wrap() {
            continue;
        }
        index.allow_overflow();
        let is_test = |it: &Value| it.is(Opcode::LLVMICmp) && it.operand(1).is_zero();
        for test in index.operand(0).users().into_iter().filter(is_test) {
            test.replace_with(test.ty().zero());
        }
    }
}

fn is_first_thread(b: &Builder) -> Value {
    b.compare(b.call_named("omp_get_thread_num", b.int(32), &[]), EQUAL, 0)
}

/// Calls one of the runtime's functions that take a place in the source and the thread's number.
fn call_together(b: &Builder, name: &str, arguments: &[Value]) {
    let starts = b.calls_of_prefix(START_THREADS).into_iter();
    let place = starts.map(|call| call.operand(0)).next().unwrap_or(b.pointer().zero());
    let thread = b.call_named("__kmpc_global_thread_num", b.int(32), &[place]);
    b.call_named(name, b.void(), &[&[place, thread], arguments].concat()).mark(&["convergent"]);
}

fn barrier(b: &Builder) {
    call_together(b, "__kmpc_barrier", &[]);
}

/// Gives every thread the pointer that the first has.
fn broadcast(b: &Builder, pointer: Value, is_first: Value) -> Value {
    let ty = b.void().function(&[b.pointer(); 2]);
    let (assign, lists) = Builder::new_function(**b, "ferry.assign.pointer", ty);
    assign.this_function().target_as(b.this_function());
    let [to, from] = [0, 1].map(|index| assign.load(b.pointer(), lists[index]));
    assign.store(assign.load(b.pointer(), from), to);
    assign.finish();

    let [variable, list] = [(); 2].map(|()| b.local(b.pointer()));
    b.store(pointer, variable);
    b.store(variable, list);
    let arguments = [b.i64(8), list, assign.this_function(), b.resize(is_first, 32)];
    call_together(b, "__kmpc_copyprivate", &arguments);
    b.load(b.pointer(), variable)
}

/// The copy that ends the construct, the original variable that it goes to, and its size.
fn last_copy(buffer: Value) -> Option<(Value, Value, i64)> {
    let last = *elements_of(buffer).last()?;
    last.allow_overflow();
    let read = only_user(last)?;
    let (copy, destination, bytes) = if read.calls_prefix("llvm.memcpy") {
        (read, read.operand(0), read.operand(2).as_integer()?)
    } else {
        let store = only_user(read).filter(|it| it.is(Opcode::LLVMStore))?;
        (store, store.operand(1), buffer.module().size_of(read.ty()) as i64)
    };
    let original = locals::origin(destination);
    (!original.is_instruction() || locals::is_local(original)).then_some((copy, original, bytes))
}

/// Replaces the buffer by one that has the original's value before its first element.
fn extend(buffer: Value, is_in_region: bool) -> Option<()> {
    let (last_copy, original, element_bytes) = last_copy(buffer)?;
    let b = Builder::before(buffer);
    let mut bytes = b.add(locals::bytes_of(&b, buffer), element_bytes);
    let is_first = is_in_region.then(|| is_first_thread(&b));
    if let Some(is_first) = is_first {
        bytes = b.select(is_first, bytes, element_bytes);
    }
    let is_on_gpu = Side::of(*b) == Side::Gpu;
    let own = match is_on_gpu {
        true => locals::allocate_shared(&b, bytes),
        false => b.call_named("malloc", b.pointer(), &[bytes]),
    };
    b.copy(own, original, b.i64(element_bytes));
    let shared = is_first.map_or(own, |is_first| broadcast(&b, own, is_first));
    locals::replace(buffer, b.offset(shared, element_bytes));

    let b = Builder::after(last_copy);
    if is_in_region {
        barrier(&b);
    }
    match is_on_gpu {
        true => b.call_named(FREE, b.void(), &[own, bytes]),
        false => b.call_named("free", b.void(), &[own]),
    };
    Some(())
}
