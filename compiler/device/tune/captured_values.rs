//! Hands a parallel region the value of a variable that it only reads.
//!
//! ```text
//! #pragma omp target teams               n = __kmpc_alloc_shared          n = alloca
//! { int n = ...;                         parallel(&n) {              ->   parallel(n) {
//!   #pragma omp parallel { use(n); } }     use(*n)                          use(n)
//! ```
//!
//! It then stays in a register, where one thread would store it and all would load it after a barrier.

use crate::ir::{Builder, Map, Module, Opcode, Value};
use crate::openmp::flow::{self, Effect};
use crate::openmp::locals::{self, ALLOCATE, FREE};
use crate::openmp::region::{Argument, CAPTURE_BYTES, FIRST_CAPTURE, PARALLEL, Region};

const PROMISES_OF_A_REFERENCE: [&str; 5] =
    ["align", "dereferenceable", "noalias", "nonnull", "noundef"];

pub fn run(module: Module) {
    // The parameter that gets what each store puts among a region's captures.
    let mut captures = Map::default();
    for region in module.calls_of(PARALLEL).into_iter().filter_map(Region::of) {
        let parameters = region.body.parameters();
        for (offset, store) in locals::stores_into(region.get(Argument::Captures).uncast()) {
            let parameter = parameters.get(FIRST_CAPTURE + (offset / CAPTURE_BYTES) as usize);
            captures.extend(parameter.filter(|it| it.ty().is_pointer()).map(|it| (store, *it)));
        }
    }
    module.calls_of(ALLOCATE).into_iter().for_each(|local| tune(local, &captures));
}

fn is_only_read(parameter: Value) -> bool {
    let uses = flow::uses_of(parameter, |_| false);
    uses.iter().all(|it| matches!(it.effect, Effect::Reads | Effect::Captures))
}

fn tune(local: Value, captures: &Map<Value, Value>) {
    let Some(bytes @ (1 | 2 | 4 | 8)) = local.operand(0).as_integer() else { return };
    let is_access = |it: &Value| {
        it.is(Opcode::LLVMLoad) || it.is(Opcode::LLVMStore) && it.operand(0).uncast() != local
    };
    let users = local.users_through_casts().into_iter().filter(|it| !it.calls(FREE));
    let (accesses, stores): (Vec<_>, Vec<_>) = users.partition(is_access);
    if !stores.iter().all(|it| captures.get(it).is_some_and(|it| is_only_read(*it))) {
        return;
    }
    let module = local.module();
    let holds_pointer = accesses.iter().any(|it| it.accessed_type() == module.pointer());
    let ty = if holds_pointer { module.pointer() } else { module.int(8 * bytes as u32) };
    for store in stores {
        let b = Builder::before(store);
        let value = b.load(ty, local);
        store.set_operand(
            0,
            if holds_pointer { value } else { b.word_as(b.to_word(value), b.pointer()) },
        );

        let parameter = captures[&store];
        let own = Builder::at_start(parameter.function()).local(ty);
        parameter.replace_uses(own);
        let b = Builder::after(own);
        b.store(if holds_pointer { parameter } else { b.word_as(b.to_word(parameter), ty) }, own);
        PROMISES_OF_A_REFERENCE.iter().for_each(|it| parameter.remove_parameter_attribute(it));
    }
    let own = Builder::at_start(local.function()).local(ty);
    locals::replace(local, own);
}
