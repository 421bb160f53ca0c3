//! Gives each call of a recursive function its own copy of a local that threads share.
//!
//! ```text
//! int total(int level) {       cells = __kmpc_alloc_shared(3600)
//!   int cells[900];         -> cells = __ferry_alloc_frame(3600)
//!   #pragma omp parallel for
//!   ...; total(level - 1);
//! ```
//!
//! LLVM's OpenMP pass knows the first by name, and puts one team-shared variable in its place for
//! all levels. A local that no other thread can come to know goes on the thread's stack instead.

use petgraph::algo::kosaraju_scc;

use crate::device::calls::{self, Node};
use crate::ir::{Builder, Module, Value};
use crate::openmp;
use crate::openmp::flow::{self, Effect};
use crate::openmp::locals::{ALLOCATE, FREE};
use crate::runtime::{ALLOCATE_FRAME, FREE_FRAME};

pub fn run(module: Module) {
    if module.calls_of(ALLOCATE).is_empty() {
        return;
    }
    let graph = calls::graph(module);
    let is_circle = |nodes: &Vec<Node>| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]);
    for node in kosaraju_scc(&graph).into_iter().filter(is_circle).flatten() {
        if let Node::Function(function) = node {
            function
                .instructions()
                .into_iter()
                .filter(|it| it.calls(ALLOCATE))
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(repair);
        }
    }
}

fn repair(allocation: Value) {
    let (b, bytes) = (Builder::before(allocation), allocation.operand(0));
    let is_shared = |it: &flow::Use| matches!(it.effect, Effect::Escapes | Effect::Captures);
    let own_bytes =
        bytes.as_integer().filter(|_| !flow::uses_of(allocation, |_| false).iter().any(is_shared));
    for free in allocation.users().into_iter().filter(|it| it.calls(FREE)) {
        if own_bytes.is_none() {
            openmp::call_runtime(&Builder::before(free), FREE_FRAME, b.void(), &free.arguments());
        }
        free.erase();
    }
    let Some(bytes) = own_bytes else {
        return allocation.replace_with(openmp::call_runtime(
            &b,
            ALLOCATE_FRAME,
            b.pointer(),
            &[bytes],
        ));
    };
    let local = b.local(b.int(8).array(bytes as usize));
    local.uncast().set_alignment(openmp::locals::SHARED_ALIGNMENT);
    allocation.replace_with(local);
}
