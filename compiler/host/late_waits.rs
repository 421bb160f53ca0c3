//! Lets a thread run ahead of its regions, until it comes to code that could tell.
//!
//! ```text
//! #pragma omp target        __tgt_target_kernel(...)  ->  __ferry_target_kernel(...)
//! step(a);                  step(a)                   ->  if (ahead) __ferry_before_entering(step); ...
//! t = omp_get_wtime();      omp_get_wtime()           ->  if (ahead) __ferry_before_telling(); ...
//! return;                   ret                       ->  if (ahead) __ferry_before_entering(caller); ...
//! #pragma omp target nowait __kmpc_omp_task(...)      ->  __ferry_start_task(...)
//! ```
//!
//! A function with these checks has a prefix, by which the runtime knows that it need not wait before
//! entering it. Any other function is as safe as one that Ferry never compiled. The runtime's names
//! are weak, so the program also runs on a library that lacks them.

use ferry_contract::ahead::PREFIX;

use super::target_tasks::{self, STAND_INS};
use super::telling::{Effect, effect};
use crate::ir::{Builder, Linkage, Module, Opcode, Set, Value, Visibility, relation};
use crate::openmp::mapping::LAUNCH;

const THREADS_AHEAD: &str = "__ferry_threads_ahead";
const AT_EACH_INSTRUCTION: &str = "2";
const NO_THREADS: &str = "ferry.no_threads_ahead";

pub fn run(module: Module) {
    if module.function("__ferry_before_entering").is_some()
        || module.function("__ferry_target_kernel").is_some()
    {
        return;
    }
    let mut tasks = target_tasks::find(module);
    // The runtime calls a task's code, which must return to it without catching up.
    let entries = Set::from_iter(tasks.iter().map(|task| task.entry));
    let functions = Vec::from_iter(
        module.defined_functions().into_iter().filter(|it| !entries.contains(it) && can_check(*it)),
    );
    let checked = Set::from_iter(functions.iter().copied());
    tasks.retain(|task| checked.contains(&task.calls[0].function()));
    let task_calls = Set::from_iter(tasks.into_iter().flat_map(|task| task.calls));
    for function in functions {
        check(function, &checked, &task_calls);
    }
}

fn can_check(function: Value) -> bool {
    // Those that are to be instrumented get calls that read a clock later on.
    let unusual = [
        "naked",
        "optnone",
        "instrument-function-entry-inlined",
        "instrument-function-exit-inlined",
        "function-instrument",
    ];
    let is_plain = unusual.iter().all(|it| function.attribute(it).is_none())
        && !function.has_prefix()
        && function.alignment() as usize <= PREFIX.len()
        && !function.instructions().into_iter().any(Value::must_be_last);
    for launch in function.instructions().into_iter().filter(|it| !is_plain && it.calls(LAUNCH)) {
        launch.remark(
            false,
            "this region is waited for at once, since its function cannot have checks added",
        );
    }
    is_plain
}

fn check(function: Value, checked: &Set<Value>, task_calls: &Set<Value>) {
    let (module, instructions) = (function.module(), function.instructions());
    let bytes = PREFIX.map(|byte| module.int(8).integer(byte.into()));
    function.set_prefix(module.int(8).array(PREFIX.len()).aggregate(&bytes));
    // The runtime finds a function's start in the tables for unwinding, of which flang makes none.
    function.set_attribute("uwtable", AT_EACH_INSTRUCTION);

    let mut may_get_ahead = false;
    let mut checks = Vec::new();
    // The block in which the thread is known to have caught up.
    let mut caught_up_in = None;
    for &instruction in &instructions {
        let effect = effect(instruction);
        let is_call = effect != Effect::Nothing && instruction.is_call();
        let is_own = |it: Value| it.is_local() && checked.contains(&it);
        match effect {
            _ if task_calls.contains(&instruction) => {
                let (_, stand_in) =
                    STAND_INS.iter().find(|it| instruction.calls(it.0)).expect("it is a task's");
                redirect(instruction, stand_in);
            }
            Effect::Construct if instruction.calls(LAUNCH) => {
                redirect(instruction, "__ferry_target_kernel")
            }
            Effect::Nothing | Effect::Construct => {}
            Effect::Tells if caught_up_in == Some(instruction.block()) => {}
            Effect::Enters if instruction.callee().is_some_and(is_own) => {}
            _ => checks.push((instruction, effect)),
        }
        may_get_ahead |= is_call;
        if effect != Effect::Nothing {
            caught_up_in = (!is_call).then(|| instruction.block());
        }
    }
    // Any other function returns as far ahead as it was entered, and so to code with checks.
    if may_get_ahead {
        let is_exit = |it: &&Value| it.is(Opcode::LLVMRet) || it.is(Opcode::LLVMResume);
        checks.extend(instructions.iter().filter(is_exit).map(|&exit| (exit, Effect::Enters)));
        function.remove_attribute("alwaysinline");
        function.mark(&["noinline"]);
    }
    checks.into_iter().for_each(|(instruction, effect)| add_check(instruction, effect));
}

fn weak(global: Value) -> Value {
    global.export(Linkage::LLVMExternalWeakLinkage, Visibility::LLVMDefaultVisibility);
    global
}

/// The runtime's symbol if it is there.
fn either(b: &Builder, runtimes: Value, other: Value) -> Value {
    b.select(b.compare(runtimes, relation::UNEQUAL, b.pointer().zero()), runtimes, other)
}

fn redirect(call: Value, name: &str) {
    let (b, usual) = (Builder::before(call), call.called());
    let stand_in =
        b.function(name).unwrap_or_else(|| weak(b.add_function(name, usual.value_type())));
    call.set_called(either(&b, stand_in, usual));
}

fn add_check(instruction: Value, effect: Effect) {
    let (start, rest) = (instruction.block(), instruction.split_before());
    let (b, slow) = (Builder::before(start.terminator()), instruction.function().add_block());
    let jump = start.terminator();
    let count = b
        .variable(THREADS_AHEAD)
        .unwrap_or_else(|| weak(b.declare_variable(THREADS_AHEAD, b.int(32), 0)));
    let none = b.variable(NO_THREADS).unwrap_or_else(|| b.add_constant(NO_THREADS, b.i32(0)));
    let count = b.load(b.int(32), either(&b, count, none));
    count.make_atomic();
    b.branch(b.compare(count, relation::UNEQUAL, 0), slow, rest);
    jump.erase();

    b.go_to(slow);
    let (name, address) = match effect {
        Effect::Tells => ("__ferry_before_telling", b.pointer().zero()),
        Effect::Taskwait => ("__ferry_before_taskwait", b.pointer().zero()),
        _ if instruction.is_call() => {
            ("__ferry_before_entering", b.offset(instruction.called(), 1))
        }
        _ if instruction.is(Opcode::LLVMRet) => {
            ("__ferry_before_entering", b.intrinsic("returnaddress", &[], &[b.i32(0)]))
        }
        _ => ("__ferry_before_entering", b.pointer().zero()),
    };
    let call = b.call_named(name, b.void(), &[address]);
    weak(call.called());
    call.mark(&["cold", "nounwind"]);
    b.jump(rest);
}
