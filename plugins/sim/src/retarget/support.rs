//! The simulator's own functions inside an image, and the pieces of LLVM assembly from which an
//! [`Architecture`](crate::architecture::Architecture) builds more.

use std::mem::offset_of;

use crate::abi::{Access, Context, Service, Span};
use crate::architecture::Signature;

/// Sets `%name` to the field of `%context` at `offset`.
pub fn field(name: &str, kind: &str, offset: usize) -> String {
    format!(
        "%{name}.at = getelementptr i8, ptr %context, i64 {offset}\n\
         %{name} = load {kind}, ptr %{name}.at\n"
    )
}

/// Sets `%name` to the scheduler's reply. Each argument is an `i64`.
pub fn request(name: &str, service: Service, arguments: &[&str]) -> String {
    let [a, b, c, d] = std::array::from_fn(|index| arguments.get(index).unwrap_or(&"0"));
    format!(
        "%{name} = call i64 @ferry.sim.request(ptr %context, i32 {}, i64 {a}, i64 {b}, i64 {c}, \
         i64 {d})\n",
        service as u32
    )
}

/// Sets `%w0` and on to the bits of the arguments, as `i64`s.
pub fn widen(signature: &Signature<'_>) -> String {
    let widen = |(n, &kind): (usize, &&str)| match kind {
        "i64" | "double" => format!("%w{n} = bitcast {kind} %a{n} to i64\n"),
        "float" => format!("%b{n} = bitcast float %a{n} to i32\n%w{n} = zext i32 %b{n} to i64\n"),
        _ if kind.starts_with("ptr") => format!("%w{n} = ptrtoint {kind} %a{n} to i64\n"),
        _ => format!("%w{n} = zext {kind} %a{n} to i64\n"),
    };
    signature.parameters.iter().enumerate().map(widen).collect()
}

/// Sets `%result` to the low bits of an `i64`.
pub fn narrow(value: &str, kind: &str) -> String {
    match kind {
        "i64" | "double" => format!("%result = bitcast i64 {value} to {kind}\n"),
        _ if kind.starts_with("ptr") => format!("%result = inttoptr i64 {value} to {kind}\n"),
        "float" => {
            format!("%bits = trunc i64 {value} to i32\n%result = bitcast i32 %bits to float\n")
        }
        _ => format!("%result = trunc i64 {value} to {kind}\n"),
    }
}

/// Returns the low bits of an `i64`.
pub fn give(value: &str, kind: &str) -> String {
    match kind {
        "void" => "ret void".into(),
        _ => format!("{}ret {kind} %result", narrow(value, kind)),
    }
}

/// Sets `%thread` and `%lane`.
pub fn lane(warp_size: u32) -> String {
    field("thread", "i32", offset_of!(Context, thread))
        + &format!("%lane = urem i32 %thread, {warp_size}\n")
}

/// Sets `%value` to the thread's place in its team along x, y or z.
pub fn thread_along(axis: usize) -> String {
    let threads = offset_of!(Context, threads);
    let value = [
        "%value = urem i32 %thread, %x",
        "%row = udiv i32 %thread, %x\n%value = urem i32 %row, %y",
        "%row = udiv i32 %thread, %x\n%value = udiv i32 %row, %y",
    ];
    field("thread", "i32", offset_of!(Context, thread))
        + &field("x", "i32", threads)
        + &field("y", "i32", threads + 4)
        + value[axis]
}

/// Sets `%context`, in a function that was not given it.
pub const FIND_CONTEXT: &str = "%context = load ptr, ptr @ferry.sim.context\n";

/// The x86 back end calls these to round to `bfloat`, and libgcc has them only from GCC 13 on. A
/// double goes by way of a float that is rounded to odd, so that it is rounded only once.
const BFLOAT_ROUNDING: &str = "
define hidden bfloat @__truncsfbf2(float %x) {
  %bits = bitcast float %x to i32
  %kept = lshr i32 %bits, 16
  %odd = and i32 %kept, 1
  %half = add i32 %odd, 32767
  %raised = add i32 %bits, %half
  %rounded = lshr i32 %raised, 16
  %nan = fcmp uno float %x, %x
  %wide = select i1 %nan, i32 32767, i32 %rounded
  %narrow = trunc i32 %wide to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
}

define hidden bfloat @__truncdfbf2(double %x) {
  %nearest = fptrunc double %x to float
  %back = fpext float %nearest to double
  %size = call double @llvm.fabs(double %x)
  %new.size = call double @llvm.fabs(double %back)
  %grew = fcmp ogt double %new.size, %size
  %inexact = fcmp one double %back, %x
  %bits = bitcast float %nearest to i32
  %excess = zext i1 %grew to i32
  %truncated = sub i32 %bits, %excess
  %sticky = zext i1 %inexact to i32
  %odd.bits = or i32 %truncated, %sticky
  %odd = bitcast i32 %odd.bits to float
  %result = call bfloat @__truncsfbf2(float %odd)
  ret bfloat %result
}
";

/// The functions that instrumented code calls. Those on the path of every load and store keep all
/// registers, so that the code around them need not.
pub fn functions(has_avx: bool) -> String {
    // The scheduler's SSE code is slow on some processors while the registers' upper halves are set.
    let leave_avx = if has_avx { "call void @llvm.x86.avx.vzeroupper()" } else { "" };
    let frame = offset_of!(Context, frame);
    let stack_pointer = offset_of!(Context, stack_pointer);
    let recent = offset_of!(Context, recent);
    let span_bytes = offset_of!(Span, bytes);
    let service = field("function", "ptr", offset_of!(Context, request));
    let stack_start = field("stack", "i64", offset_of!(Context, stack));
    let stack_bytes = field("stack.bytes", "i64", offset_of!(Context, stack) + span_bytes);
    let floor = field("floor", "i64", offset_of!(Context, stack_floor));
    let budget = field("budget", "i32", offset_of!(Context, budget));
    let accesses = field("accesses", "i32", offset_of!(Context, accesses));
    let ask_access = request("reply", Service::Access, &["%address", "%bytes", "%wide"]);
    let overflow = request("reply", Service::StackOverflow, &[]);
    let bad_division = request("reply", Service::BadDivision, &[]);
    let (alignment, slot_shift) = (Access::ALIGNMENT, Access::SLOT_SHIFT);
    format!(
        "{BFLOAT_ROUNDING}
@ferry.sim.context = internal thread_local(localdynamic) global ptr null

define internal i64 @ferry.sim.request(ptr %context, i32 %service, i64 %a, i64 %b, i64 %c, i64 %d) {{
  call void @llvm.eh.unwind.init()
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  %frame.at = getelementptr i8, ptr %context, i64 {frame}
  store ptr %frame, ptr %frame.at
  %top = call ptr @llvm.stacksave.p0()
  %top.at = getelementptr i8, ptr %context, i64 {stack_pointer}
  store ptr %top, ptr %top.at
  {service}
  {leave_avx}
  %reply = call i64 %function(ptr %context, i32 %service, i64 %a, i64 %b, i64 %c, i64 %d)
  ret i64 %reply
}}

define internal ptr @ferry.sim.reserve(i64 %bytes) {{
  {FIND_CONTEXT}
  {floor}
  %top = call ptr @llvm.stacksave.p0()
  %address = ptrtoint ptr %top to i64
  %lowest = call i64 @llvm.uadd.sat.i64(i64 %floor, i64 %bytes)
  %fits = icmp uge i64 %address, %lowest
  br i1 %fits, label %done, label %overflow
overflow:
  {overflow}
  unreachable
done:
  ret ptr %context
}}

define internal preserve_allcc void @ferry.sim.access(ptr %context, i64 %address, i64 %bytes, i32 %access) {{
  {stack_start}
  {stack_bytes}
  %mask = and i32 %access, {alignment}
  %low = trunc i64 %address to i32
  %misalignment = and i32 %low, %mask
  %aligned = icmp eq i32 %misalignment, 0
  br i1 %aligned, label %own, label %ask
own:
  %stack.offset = sub i64 %address, %stack
  %stack.room = call i64 @llvm.usub.sat.i64(i64 %stack.bytes, i64 %stack.offset)
  %on.stack = icmp ule i64 %bytes, %stack.room
  br i1 %on.stack, label %done, label %count
count:
  {accesses}
  %all.accesses = or i32 %accesses, %access
  store i32 %all.accesses, ptr %accesses.at
  {budget}
  %left = sub i32 %budget, 1
  store i32 %left, ptr %budget.at
  %spent = icmp slt i32 %left, 0
  br i1 %spent, label %ask, label %look
look:
  %slot = lshr i32 %access, {slot_shift}
  %recent = getelementptr i8, ptr %context, i64 {recent}
  %start.at = getelementptr {{ i64, i64 }}, ptr %recent, i32 %slot
  %size.at = getelementptr i8, ptr %start.at, i64 {span_bytes}
  %start = load i64, ptr %start.at
  %size = load i64, ptr %size.at
  %offset = sub i64 %address, %start
  %room = call i64 @llvm.usub.sat.i64(i64 %size, i64 %offset)
  %known = icmp ule i64 %bytes, %room
  br i1 %known, label %done, label %ask
ask:
  call preserve_allcc void @ferry.sim.ask(ptr %context, i64 %address, i64 %bytes, i32 %access)
  br label %done
done:
  ret void
}}

define internal preserve_allcc void @ferry.sim.ask(ptr %context, i64 %address, i64 %bytes, i32 %access) cold {{
  %wide = zext i32 %access to i64
  {ask_access}
  ret void
}}

define internal preserve_allcc void @ferry.sim.divide(i1 %undefined) {{
  br i1 %undefined, label %fail, label %done
fail:
  call preserve_allcc void @ferry.sim.bad.division()
  br label %done
done:
  ret void
}}

define internal preserve_allcc void @ferry.sim.bad.division() cold {{
  {FIND_CONTEXT}
  {bad_division}
  ret void
}}
"
    )
}
