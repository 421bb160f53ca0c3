//! Runs a parallel region of a CPU's team as one of a single thread, if its `if` clause is false.
//!
//! ```text
//! #pragma omp target teams     serialized_parallel()             push_num_threads(1)
//! #pragma omp parallel if(0)   body(…)                     ->    fork_call(body, …)
//!                              end_serialized_parallel()
//! ```
//!
//! The two mean the same. But after the first, libomp takes a nested region for the team's own, and aborts.

use crate::ir::relation::EQUAL;
use crate::ir::{Builder, Module, Value};
use crate::openmp::{self, kernel};

const BODY: usize = 2;

pub fn run(module: Module) {
    let bodies = openmp::forks_of_teams(module).map(|it| it.operand(BODY));
    let code = bodies.flat_map(kernel::outlined_from).flat_map(Value::instructions);
    let is_start =
        |it: &Value| it.calls("__kmpc_fork_call_if") || it.calls("__kmpc_serialized_parallel");
    for start in Vec::from_iter(code.filter(is_start)) {
        match start.arguments()[..] {
            [place, _, body, condition, captures] => {
                // libomp ignores a count of zero.
                let b = Builder::before(start);
                fork(&b, place, b.resize(b.compare(condition, EQUAL, 0), 32), body, &[captures]);
                start.erase();
            }
            _ => _ = replace_clangs(start),
        }
    }
}

fn replace_clangs(start: Value) -> Option<()> {
    let later = || std::iter::successors(start.next(), |it| it.next());
    let end = later().find(|it| it.calls("__kmpc_end_serialized_parallel"))?;
    let call = later().take_while(|it| *it != end).filter(|it| it.is_call()).last()?;
    let b = Builder::before(call);
    // The body's first two are the thread's numbers.
    fork(&b, start.operand(0), b.i32(1), call.callee()?, &call.arguments()[2..]);
    [start, call, end].into_iter().for_each(Value::erase);
    Some(())
}

fn fork(b: &Builder, place: Value, threads: Value, body: Value, arguments: &[Value]) {
    const FORK: &str = "__kmpc_fork_call";
    let thread = b.call_named("__kmpc_global_thread_num", b.int(32), &[place]);
    b.call_named("__kmpc_push_num_threads", b.void(), &[place, thread, threads]);
    let head = [place, b.i32(arguments.len() as i64), body];
    let ty = b.void().variadic_function(&head.map(Value::ty));
    let function = b.function(FORK).unwrap_or_else(|| b.add_function(FORK, ty));
    b.call_pointer(ty, function, &[&head, arguments].concat());
}
