//! Which function may call which.

use petgraph::graphmap::DiGraphMap;

use crate::ir::{Module, Value};
use crate::openmp::region::PARALLEL;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Node {
    Function(Value),
    /// A call through a pointer, which leads to each function whose address is taken.
    Pointer,
}

pub fn graph(module: Module) -> DiGraphMap<Node, ()> {
    let mut graph = DiGraphMap::new();
    for function in module.defined_functions() {
        let node = graph.add_node(Node::Function(function));
        for user in function.users_through_casts() {
            let is_called =
                user.callee() == Some(function) && !user.arguments().contains(&function);
            // The runtime calls a region's body there and then.
            let caller = if is_called || user.calls(PARALLEL) {
                Node::Function(user.function())
            } else {
                Node::Pointer
            };
            graph.add_edge(caller, node, ());
        }
        if function.instructions().into_iter().any(Value::is_indirect_call) {
            graph.add_edge(node, Node::Pointer, ());
        }
    }
    graph
}
