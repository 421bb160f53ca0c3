//! The host's calls for `target` constructs, and the parallel arrays of their list items.

use ferry_contract::map_type::PARAMETER;

use super::{KERNEL_PREFIX, locals};
use crate::ir::{Module, Opcode, Value};

pub const LAUNCH: &str = "__tgt_target_kernel";
pub const BEGIN_DATA: &str = "__tgt_target_data_begin_mapper";
pub const END_DATA: &str = "__tgt_target_data_end_mapper";
pub const UPDATE_PREFIX: &str = "__tgt_target_data_update";

/// What the compilers pass for a construct without a `device` clause.
pub const DEFAULT_DEVICE: i64 = -1;

/// The arguments of a data construct's call, by their place. A launch has its device there too.
#[derive(Clone, Copy)]
pub enum Argument {
    Device = 1,
    Bases = 3,
    Starts = 4,
    Types = 6,
    Names = 7,
}

pub const ITEM_BYTES: i64 = 8;

/// Each call that takes a device's number, with the place of that argument.
pub fn calls_with_device(module: Module) -> Vec<(Value, usize)> {
    let constructs = module.calls_of_prefix("__tgt_target_").into_iter();
    let constructs =
        constructs.filter(|it| it.calls_prefix(LAUNCH) || it.calls_prefix("__tgt_target_data_"));
    let interop = module.calls_of("__tgt_interop_init").into_iter().map(|call| (call, 4));
    let others = ["__tgt_interop_use", "__tgt_interop_destroy"].map(|name| module.calls_of(name));
    let interop = interop.chain(others.into_iter().flatten().map(|call| (call, 3)));
    constructs.map(|call| (call, Argument::Device as usize)).chain(interop).collect()
}

/// The local arrays in which clang writes the bases and the starts of a data construct's items.
/// With `nowait` or `depend`, the call is in a task that has copies of them.
pub fn filled_arrays(call: Value) -> Option<[Value; 2]> {
    let passed = [Argument::Bases, Argument::Starts];
    let passed = passed.map(|argument| locals::object_of(call.operand(argument as usize)));
    if passed.iter().all(|array| locals::is_local(*array)) {
        return Some(passed);
    }
    let task = call.function().call_sites().first()?.function();
    let creation = task.users().into_iter().find(|it| it.is_call())?;
    let later = std::iter::successors(creation.next(), |it| it.next());
    let copied = later.filter(|it| it.calls_prefix("llvm.memcpy"));
    let mut arrays = copied
        .map(|copy| locals::object_of(copy.operand(1)))
        .filter(|it| it.is(Opcode::LLVMAlloca) && it.allocated_type().is_array());
    Some([arrays.next()?, arrays.next()?])
}

/// The constant array that an argument points to.
pub fn constants(array: Value) -> Vec<Value> {
    locals::object_of(array).initializer().map(Value::elements).unwrap_or_default()
}

pub fn change_types(array: Value, change: impl Fn(u64) -> u64) {
    let array = locals::object_of(array);
    let changed = |it: Value| it.ty().integer(change(it.as_integer().unwrap_or(0) as u64) as i64);
    if let Some(old) = array.initializer() {
        let new = Vec::from_iter(old.elements().into_iter().map(changed));
        array.set_initializer(old.ty().aggregate(&new));
    }
}

/// For a message. With debug information each name is `;EXPRESSION;FILE;LINE;COLUMN;;`.
pub fn item_name(names: Value, index: usize) -> String {
    let text = constants(names).get(index).and_then(|name| name.initializer()?.as_text());
    let expression = text.as_ref().and_then(|text| text.split(';').nth(1));
    expression.map_or_else(|| "a variable".into(), |expression| format!("`{expression}`"))
}

/// The array whose address is at that offset in a launch's record.
fn launch_array(launch: Value, offset: i64) -> Option<Value> {
    const RECORD: usize = 5;
    let fields = locals::stores_into(launch.operand(RECORD));
    fields.iter().find(|it| it.0 == offset).map(|it| it.1.operand(0))
}

pub fn launch_bases(launch: Value) -> Option<Value> {
    launch_array(launch, 8)
}

pub fn launch_types(launch: Value) -> Option<Value> {
    launch_array(launch, 32)
}

pub fn launch_names(launch: Value) -> Option<Value> {
    launch_array(launch, 40)
}

/// The index and the map type of each item that a launch passes to its kernel.
pub fn parameters(launch: Value) -> Option<Vec<(usize, u64)>> {
    let types = constants(launch_types(launch)?).into_iter();
    let bits = types.map(|kind| kind.as_integer().unwrap_or(0) as u64);
    Some(bits.enumerate().filter(|it| it.1 & PARAMETER != 0).collect())
}

/// The call of the host's own version of the region, for when the launch fails.
pub fn fallback(launch: Value) -> Option<Value> {
    let block = *launch.block().successors().first()?;
    block.instructions().into_iter().find(|it| it.calls_prefix(KERNEL_PREFIX))
}
