//! Leaves a kernel's sequential part to one thread, which shares some of its locals with the workers.

use ferry_contract::execution_mode;

use crate::ir::{Builder, Opcode, Value};
use crate::openmp::kernel::{self, Kernel, Setting};
use crate::openmp::locals::{self, FREE, SHARED_ALIGNMENT};
use crate::openmp::region::{Argument, Region};
use crate::refusal::{Refusal, Result};

pub fn make_generic(kernel: Kernel, regions: &[Region], captured: &[Value]) -> Result {
    kernel.set(Setting::ExecutionMode, execution_mode::GENERIC.into());
    kernel.set(Setting::UsesGenericStateMachine, 1);
    regions.iter().copied().for_each(add_body_for_workers);
    let first = leave_prologue_to_main_thread(kernel);
    let locals = captured.iter().filter(|it| it.is(Opcode::LLVMAlloca));
    locals.into_iter().try_for_each(|&local| share(local, kernel, first))
}

fn add_body_for_workers(region: Region) {
    let module = region.call.module();
    let ty = module.void().function(&[module.int(16), module.int(32)]);
    let (b, parameters) = Builder::new_function(module, &(region.body.name() + "_wrapper"), ty);
    let (wrapper, captures) = (b.this_function(), b.local(b.pointer()));
    wrapper.target_as(region.body);
    wrapper.mark(&["convergent"]);
    b.call_named("__kmpc_get_shared_variables", b.void(), &[captures]);
    region.call_body(&b, parameters[1], b.load(b.pointer(), captures));
    b.finish();
    region.call.set_operand(Argument::BodyForWorkers as usize, wrapper);
}

fn is_frame(instruction: Value) -> bool {
    let local = instruction.uncast();
    local.is(Opcode::LLVMAlloca) && local.operand(0).is_constant()
}

/// Workers would otherwise store the kernel's parameters too. Gives the main thread's first step.
fn leave_prologue_to_main_thread(kernel: Kernel) -> Value {
    let entry = kernel.start.block();
    let body = entry.successors()[0];
    let old_first = body.first();
    let prologue = entry.instructions().into_iter().take_while(|it| *it != kernel.start);
    prologue.filter(|it| !is_frame(*it)).for_each(|it| it.move_before(old_first));
    body.first()
}

/// Moves a local to memory that the workers can reach.
fn share(local: Value, kernel: Kernel, kernel_start: Value) -> Result {
    let function = local.function();
    let is_kernel = function == kernel.start.function();
    let at = match (is_frame(local), is_kernel) {
        (false, _) => local,
        (true, true) => kernel_start.block().first(),
        (true, false) => {
            function.entry().instructions().into_iter().find(|it| !is_frame(*it)).unwrap_or(local)
        }
    };
    let is_end =
        |it: &Value| if is_kernel { it.calls(kernel::END) } else { it.is(Opcode::LLVMRet) };
    let ends = Vec::from_iter(function.instructions().into_iter().filter(is_end));
    let avoiding = function.entry().reachable(Some(at.block()));
    if ends.iter().any(|end| avoiding.contains(&end.block())) {
        return Err(Refusal::at(at, "the threads share an array of which each would get a copy")
            .advise("Declare it inside the `target` or `teams` region, or map it."));
    }
    let b = Builder::before(at);
    let slack = i64::from(local.alignment().saturating_sub(SHARED_ALIGNMENT));
    let bytes = b.add(locals::bytes_of(&b, local), slack);
    let memory = locals::allocate_shared(&b, bytes);
    for end in ends {
        Builder::before(end).call_named(FREE, b.void(), &[memory, bytes]);
    }
    let aligned = match slack {
        0 => memory,
        _ => b.offset(
            memory,
            b.and(b.sub(b.i64(0), b.to_word(memory)), i64::from(local.alignment()) - 1),
        ),
    };
    locals::replace(local, aligned);
    Ok(())
}
