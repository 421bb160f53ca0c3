//! Gives a Fortran kernel that has a sequential part the shape of clang's.
//!
//! ```text
//! !$omp target teams distribute    part(&{n, &s})                        s = 0
//! do ...; s = 0                      s = 0                           ->  parallel(&n, &s)
//!   !$omp parallel do                parallel(&{&n, &s})
//! ```
//!
//! flang cuts the kernel into functions, and hands each a struct. A team would have to share all of
//! those, and LLVM could not make the kernel SPMD.

use crate::device::loop_of_teams;
use crate::ir::{Builder, Module, Opcode, Passes, Value};
use crate::openmp::kernel::{self, Kernel};
use crate::openmp::region::{Argument, CAPTURE_BYTES, FIRST_CAPTURE, Region};
use crate::openmp::{self, fortran, locals};

pub fn run(module: Module, passes: Passes) {
    let has_regions = |it: &Kernel| {
        let mut code =
            fortran::parts_of(it.start.function()).into_iter().flat_map(Value::instructions);
        it.has_sequential_part() && code.any(|it| it.calls(openmp::region::PARALLEL))
    };
    if !openmp::is_fortran(module) {
        return;
    }
    let kernels = Vec::from_iter(kernel::all(module).into_iter().filter(has_regions));
    if kernels.is_empty() {
        return;
    }
    kernels.iter().for_each(|it| join_parts(it.start.function()));
    passes.run(module, "function(sroa)");
    kernels.iter().flat_map(|it| it.regions()).for_each(|it| _ = unpack(it));
    passes.run(module, "function(sroa)");
}

fn join_parts(kernel: Value) {
    let parts = fortran::parts_of(kernel);
    parts.iter().flat_map(|it| it.instructions()).for_each(loop_of_teams::write_out);
    for part in parts.into_iter().skip(1) {
        if let [call] = part.call_sites()[..] {
            call.inline();
            part.delete();
        }
    }
}

fn unpack(region: Region) -> Option<()> {
    let [(_, entry)] = locals::stores_into(region.get(Argument::Captures).uncast())[..] else {
        return None;
    };
    let packed = Some(entry.operand(0).uncast()).filter(|it| it.is(Opcode::LLVMAlloca))?;
    let fields = locals::stores_into(packed);
    fields.iter().all(|it| it.1.operand(0).ty().is_pointer()).then_some(())?;

    let (module, old) = (packed.module(), region.body);
    let ty = module.void().function(&vec![module.pointer(); FIRST_CAPTURE + fields.len()]);
    let (b, parameters) = Builder::new_function(module, &(old.name() + ".unpacked"), ty);
    let (new, own) = (b.this_function(), b.local(packed.allocated_type()));
    new.target_as(old);
    new.mark(&["convergent", "nounwind"]);
    let (caller, list) = (Builder::before(region.call), module.pointer().array(fields.len()));
    let captures = caller.local(list);
    for (index, (&(offset, store), &parameter)) in
        fields.iter().zip(&parameters[FIRST_CAPTURE..]).enumerate()
    {
        let field = store.operand(0);
        b.store(b.cast_pointer(parameter, field.ty()), b.offset(own, offset));
        let place = caller.offset(captures, index as i64 * CAPTURE_BYTES);
        caller.store(caller.cast_pointer(field, b.pointer()), place);
        store.erase();
    }
    let call = b.call(old, &[parameters[0], parameters[1], own]);
    b.finish();
    entry.erase();
    region.call.set_operand(Argument::Body as usize, new);
    region.call.set_operand(Argument::Captures as usize, captures);
    region.call.set_operand(Argument::CaptureCount as usize, b.i64(fields.len() as i64));
    call.inline();
    new.take_lines_of(old);
    old.delete();
    Some(())
}
