//! Which function may call which.

use petgraph::Direction::Incoming;
use petgraph::graphmap::DiGraphMap;

use crate::ir::{Map, Module, Set, Value};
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

/// A kernel. Or, for `None`, any code of other images that calls into this one.
pub type Root = Option<Value>;

pub struct Roots {
    graph: DiGraphMap<Node, ()>,
    known: Map<Value, Vec<Root>>,
}

impl Roots {
    pub fn new(module: Module) -> Self {
        Self { graph: graph(module), known: Map::default() }
    }

    /// Those from which the instruction can be reached.
    pub fn of(&mut self, instruction: Value) -> &[Root] {
        let function = instruction.function();
        self.known.entry(function).or_insert_with(|| {
            let (mut seen, mut pending) = (Set::default(), vec![Node::Function(function)]);
            let mut roots = Vec::new();
            while let Some(node) = pending.pop() {
                if !seen.insert(node) {
                    continue;
                }
                match node {
                    Node::Function(it) if it.is_kernel() => roots.push(Some(it)),
                    Node::Function(it) if !it.is_local() => roots.push(None),
                    _ => {}
                }
                pending.extend(self.graph.neighbors_directed(node, Incoming));
            }
            roots
        })
    }
}
