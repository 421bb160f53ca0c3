//! Looks through the local variables in which unoptimised code keeps every value.

use crate::ir::{Builder, Opcode, Value};

/// They stand for a local that other threads may use.
pub const ALLOCATE: &str = "__kmpc_alloc_shared";
pub const FREE: &str = "__kmpc_free_shared";
pub const SHARED_ALIGNMENT: u32 = 16;

pub fn is_local(value: Value) -> bool {
    value.is(Opcode::LLVMAlloca) || value.calls(ALLOCATE)
}

pub fn is_lifetime_marker(instruction: Value) -> bool {
    instruction.calls_prefix("llvm.lifetime.")
}

/// Works out the size of a local.
pub fn bytes_of(b: &Builder, local: Value) -> Value {
    if local.is_call() {
        return local.operand(0);
    }
    b.mul(b.resize(local.operand(0), 64), b.size_of(local.allocated_type()) as i64)
}

pub fn constant_bytes_of(local: Value) -> Option<u64> {
    let count = local.operand(0).as_integer()? as u64;
    Some(if local.is_call() {
        count
    } else {
        count * local.module().size_of(local.allocated_type())
    })
}

/// Writes a call of [`ALLOCATE`].
pub fn allocate_shared(b: &Builder, bytes: Value) -> Value {
    let memory = b.call_named(ALLOCATE, b.pointer(), &[bytes]);
    // LLVM gives this to a variable that it puts in the call's place.
    memory.set_result_alignment(SHARED_ALIGNMENT);
    memory
}

/// Puts other memory in a local's place.
pub fn replace(local: Value, memory: Value) {
    for user in local.users() {
        if is_lifetime_marker(user) || user.calls(FREE) {
            user.erase();
        } else if user.is(Opcode::LLVMAddrSpaceCast) {
            user.replace_with(memory);
        }
    }
    // AMD's stack has an address space of its own, which only debug information still names.
    local.replace_with(if local.ty() == memory.ty() { memory } else { local.ty().undefined() });
}

pub fn loads_of(local: Value) -> Vec<Value> {
    let mut users = local.uncast().users_through_casts();
    users.retain(|it| it.is(Opcode::LLVMLoad));
    users
}

/// The one value that a local ever holds, if nothing has its address.
fn only_value_of(local: Value) -> Option<Value> {
    let mut users = local.is(Opcode::LLVMAlloca).then(|| local.users_through_casts())?;
    users.retain(|it| !it.is(Opcode::LLVMLoad) && !is_lifetime_marker(*it));
    let [store] = users[..] else { return None };
    (store.accessed_pointer()?.uncast() == local).then(|| store.operand(0))
}

/// The same value, before casts and before it was put in a local.
pub fn origin(value: Value) -> Value {
    let value = value.uncast();
    let held = value.is(Opcode::LLVMLoad).then(|| only_value_of(value.operand(0).uncast()));
    held.flatten().map_or(value, origin)
}

/// The variable or the parameter that a pointer leads into.
pub fn object_of(pointer: Value) -> Value {
    let pointer = origin(pointer);
    if pointer.is(Opcode::LLVMGetElementPtr) { object_of(pointer.operand(0)) } else { pointer }
}

/// The stores into a local array, each with its offset in bytes, in the order they were written.
pub fn stores_into(array: Value) -> Vec<(i64, Value)> {
    let (mut stores, mut pending) = (Vec::new(), vec![array]);
    while let Some(pointer) = pending.pop() {
        let users = pointer.users_through_casts();
        for &user in &users {
            if user.is(Opcode::LLVMStore) && user.operand(1).uncast() == pointer {
                stores.push((user.module().base_and_offset(pointer).1, user));
            }
        }
        pending.extend(users.into_iter().rev().filter(|it| it.is(Opcode::LLVMGetElementPtr)));
    }
    stores
}
