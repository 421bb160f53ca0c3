//! Leaves `memcpy`, `memmove` and `memset` to thread 0, in a sequential part that all threads run.
//!
//! ```text
//! memmove(row, row + 1, n);    ->    barrier;
//!                                    if (thread == 0 || is_on_stack(row)) memmove(row, row + 1, n);
//!                                    barrier;
//! ```
//!
//! When LLVM makes a Generic kernel SPMD it guards the stores, but not these, which are also what struct
//! assignments and simple loops become. So a probing store stands by each while LLVM decides. It keeps a
//! kernel Generic whose parallel regions call the same function, and otherwise shows where guards belong.

use super::{guarded_stores, whereabouts};
use crate::ir::relation::EQUAL;
use crate::ir::{Builder, Linkage, Module, Opcode, Set, Value, Visibility};
use crate::openmp::{Gpu, kernel};
use crate::runtime::{self, SPMD_BARRIER, THREAD_NUMBER};

const PROBE: &str = "ferry.probe";

fn copies(function: Value) -> Vec<Value> {
    let is_copy = |it: &Value| {
        ["llvm.memcpy", "llvm.memmove", "llvm.memset"].iter().any(|name| it.calls_prefix(name))
    };
    let copies = function.instructions().into_iter().filter(is_copy);
    copies.filter(|it| whereabouts::of(it.operand(0)).1).collect()
}

/// Those that a Generic kernel may call outside its parallel regions. LLVM knows the `__kmpc_` ones by name.
fn sequential_functions(module: Module) -> Vec<Value> {
    let generic = kernel::all(module).into_iter().filter(|it| it.is_generic());
    let mut pending = Vec::from_iter(generic.map(|it| it.start.function()));
    let (mut seen, mut found) = (Set::default(), Vec::new());
    while let Some(function) = pending.pop() {
        let is_known = runtime::owns(function) && function.name().starts_with("__kmpc_");
        if !is_known && seen.insert(function) {
            found.push(function);
            pending.extend(function.instructions().into_iter().filter_map(Value::callee));
        }
    }
    found
}

pub fn add_probes(module: Module) {
    for copy in sequential_functions(module).into_iter().flat_map(copies) {
        let probe = module.variable(PROBE).unwrap_or_else(|| {
            let probe = module.add_variable(PROBE, module.i64(0), 0);
            probe.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMHiddenVisibility);
            probe
        });
        // At an offset that is not known, it cannot be taken to replace another store.
        let b = Builder::before(copy);
        let unknown = b.to_word(probe);
        let store = b.store(unknown, b.offset(copy.operand(0), unknown));
        store.set_alignment(1);
        store.make_volatile();
    }
}

pub fn run(module: Module) {
    let (Some(probe), Some(gpu)) = (module.variable(PROBE), Gpu::of(module)) else { return };
    let users = probe.users().into_iter().flat_map(Value::users);
    let mut guarded = Set::default();
    for store in Vec::from_iter(users.filter(|it| it.is(Opcode::LLVMStore))) {
        let function = store.function();
        let is_guarded = store
            .block()
            .predecessors()
            .into_iter()
            .any(|it| guarded_stores::question(it).is_some());
        store.erase();
        let barrier = || function.instructions().into_iter().find(|it| it.calls(SPMD_BARRIER));
        if is_guarded
            && guarded.insert(function)
            && let Some(barrier) = barrier()
        {
            copies(function).into_iter().for_each(|copy| guard(copy, barrier, gpu));
        }
    }
    probe.replace_uses(probe.ty().zero());
    probe.delete();
}

fn guard(copy: Value, barrier: Value, gpu: Gpu) {
    let (b, target) = (Builder::before(copy), copy.operand(0));
    guarded_stores::repeat(&b, barrier);
    let mut runs = b.compare(b.call_named(THREAD_NUMBER, b.int(32), &[]), EQUAL, 0);
    if whereabouts::of(target).0 {
        let test = if gpu == Gpu::Nvidia { "nvvm.isspacep.local" } else { "amdgcn.is.private" };
        runs = b.or(runs, b.intrinsic(test, &[], &[target]));
    }
    let (start, alone) = (copy.block(), copy.split_before());
    let rest = copy.next().expect("a call ends no block").split_before();
    start.terminator().erase();
    Builder::at_end(start).branch(runs, alone, rest);
    guarded_stores::repeat(&Builder::before(rest.first()), barrier);
}
