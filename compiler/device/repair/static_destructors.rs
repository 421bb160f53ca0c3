//! Runs the destructors of static local variables when the image is unloaded.
//!
//! ```text
//! static Log log;    __cxa_atexit(~Log, &log)  ->  node.next = exchange(&latest, &node)
//! ```
//!
//! Each call runs once, so it has a node of its own, and nothing is allocated. A destructor of the
//! image goes through the list from the latest.

use crate::ir::relation::UNEQUAL;
use crate::ir::{AtomicOperation, Builder, Linkage, Module, Value, Visibility};
use crate::openmp::Gpu;

const LATEST: &str = "__ferry_latest_static";

/// A node has the next, then these two.
const DESTRUCTOR_AT: i64 = 8;
const OBJECT_AT: i64 = 16;

pub fn run(module: Module) {
    let (calls, pointer) = (module.calls_of("__cxa_atexit"), module.pointer());
    let (Some(model), Some(gpu)) = (calls.first().map(|it| it.function()), Gpu::of(module)) else {
        return;
    };
    let latest = module.add_variable(LATEST, pointer.zero(), gpu.global_space());
    latest.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMHiddenVisibility);
    for call in calls {
        let node = module.add_variable("", pointer.array(3).zero(), gpu.global_space());
        let (b, node) = (Builder::before(call), node.in_space(pointer));
        b.store(call.operand(0), b.offset(node, DESTRUCTOR_AT));
        b.store(call.operand(1), b.offset(node, OBJECT_AT));
        b.store(b.update(AtomicOperation::LLVMAtomicRMWBinOpXchg, latest, node), node);
        call.replace_with(b.i32(0));
    }
    add_destructor(latest, model);
}

fn add_destructor(latest: Value, model: Value) {
    let module = latest.module();
    let (b, _) =
        Builder::new_function(module, "ferry.destroy.statics", module.void().function(&[]));
    let (function, pointer) = (b.this_function(), b.pointer());
    function.target_as(model);
    function.make_destructor();
    let (next, done) = (function.add_block(), function.add_block());
    b.jump(next);
    b.go_to(next);
    let node = b.load(pointer, latest);
    b.require(b.compare(node, UNEQUAL, pointer.zero()), done);
    b.store(b.load(pointer, node), latest);
    let [destructor, object] =
        [DESTRUCTOR_AT, OBJECT_AT].map(|at| b.load(pointer, b.offset(node, at)));
    b.call_pointer(b.void().function(&[pointer]), destructor, &[object]);
    b.jump(next);
    b.go_to(done);
    b.finish();
}
