//! The simulator's own functions inside an image.

use std::mem::offset_of;

use ferry_sim_abi::{Access, Context, Journal, Noted, SUPPORT_PREFIX, Service, Span};

use crate::ir::relation::{AT_LEAST, AT_MOST, EQUAL, SIGNED_AT_LEAST};
use crate::ir::{Builder, FloatRelation, Linkage, Module, Type, Value, Visibility};

#[derive(Clone, Copy)]
pub struct Support {
    /// The variable that holds this OS thread's [`Context`].
    pub context: Value,
    request: Value,
    /// `(bytes)`. Checks that the stack has that much room, and gives the context.
    pub reserve: Value,
    /// `(context, address, bytes, access)`
    pub access: Value,
    /// The same, after that. Only a watched image has it.
    pub note: Option<Value>,
    /// `(is_undefined)`, before a division.
    pub divide: Value,
    is_watched: bool,
}

pub fn new_function(
    module: Module,
    name: &str,
    result: Type,
    parameters: &[Type],
) -> (Builder, Vec<Value>) {
    Builder::new_function(module, &format!("{SUPPORT_PREFIX}{name}"), result.function(parameters))
}

/// Starts a function that takes `(context, address, bytes, access)`.
fn start_for_access(module: Module, name: &str) -> (Builder, [Value; 4]) {
    let parameters = [module.pointer(), module.int(64), module.int(64), module.int(32)];
    let (b, given) = new_function(module, name, module.void(), &parameters);
    b.this_function().preserve_all_registers();
    (b, std::array::from_fn(|index| given[index]))
}

fn field(b: &Builder, context: Value, offset: usize) -> Value {
    b.offset(context, offset as i64)
}

fn holds(b: &Builder, span: Value, address: Value, bytes: Value) -> Value {
    let size = b.load(b.int(64), field(b, span, offset_of!(Span, bytes)));
    let room = b.math("usub.sat", &[size, b.sub(address, b.load(b.int(64), span))]);
    b.compare(bytes, AT_MOST, room)
}

fn has(b: &Builder, access: Value, bit: u32) -> Value {
    b.compare(b.and(access, i64::from(bit)), EQUAL, i64::from(bit))
}

fn stack_pointer(b: &Builder) -> Value {
    b.intrinsic("stacksave", &[b.pointer()], &[])
}

impl Support {
    pub fn add(module: Module, has_avx: bool, is_watched: bool) -> Self {
        let context =
            module.add_variable(&format!("{SUPPORT_PREFIX}context"), module.pointer().zero(), 0);
        context.make_thread_local();
        let request = define_request(module, has_avx);
        let partial = Self {
            context,
            request,
            reserve: request,
            access: request,
            note: None,
            divide: request,
            is_watched,
        };
        define_bfloat_rounding(module);
        Self {
            reserve: partial.define_reserve(module),
            access: partial.define_access(module),
            note: is_watched.then(|| partial.define_note(module)),
            divide: partial.define_divide(module),
            ..partial
        }
    }

    pub fn find_context(self, b: &Builder) -> Value {
        b.load(b.pointer(), self.context)
    }

    /// Gives the scheduler's reply. It takes up to four `i64`s.
    pub fn request(self, b: &Builder, context: Value, service: Service, words: &[Value]) -> Value {
        let words = words.iter().copied().chain(std::iter::repeat(b.i64(0))).take(4);
        b.call(
            self.request,
            &Vec::from_iter([context, b.i32(service as i64)].into_iter().chain(words)),
        )
    }

    pub fn tell_of_fence(self, b: &Builder, context: Value) {
        if self.is_watched {
            self.request(b, context, Service::Fence, &[]);
        }
    }

    fn define_reserve(self, module: Module) -> Value {
        let (b, bytes) = new_function(module, "reserve", module.pointer(), &[module.int(64)]);
        let (context, overflow) = (self.find_context(&b), b.this_function().add_block());
        let floor = b.load(b.int(64), field(&b, context, offset_of!(Context, stack_floor)));
        let lowest = b.math("uadd.sat", &[floor, bytes[0]]);
        b.require(b.compare(b.to_word(stack_pointer(&b)), AT_LEAST, lowest), overflow);
        b.give(context);
        b.go_to(overflow);
        self.request(&b, context, Service::StackOverflow, &[]);
        b.give(context);
        b.this_function()
    }

    /// Those on the path of every load and store keep all registers, so that the code around them
    /// need not. They leave the saving to a cold function, which makes the request.
    fn define_cold(self, module: Module, service: Service, words: usize) -> Value {
        let (b, words) = new_function(module, "ask", module.void(), &vec![module.int(64); words]);
        self.request(&b, self.find_context(&b), service, &words);
        b.finish();
        b.this_function().mark(&["cold"]);
        b.this_function().preserve_all_registers();
        b.this_function()
    }

    fn define_access(self, module: Module) -> Value {
        let (b, [context, address, bytes, access]) = start_for_access(module, "access");
        let (function, half) = (b.this_function(), module.int(32));
        let [count, ask, done] = [(); 3].map(|()| function.add_block());
        let lies_in = |span| holds(&b, span, address, bytes);
        let misalignment =
            b.and(b.resize(address, 32), b.and(access, i64::from(Access::ALIGNMENT)));
        b.require(b.compare(misalignment, EQUAL, 0), ask);
        b.branch(lies_in(field(&b, context, offset_of!(Context, stack))), done, count);

        b.go_to(count);
        let accesses = field(&b, context, offset_of!(Context, accesses));
        b.store(b.or(b.load(half, accesses), access), accesses);
        let budget = field(&b, context, offset_of!(Context, budget));
        let left = b.sub(b.load(half, budget), 1);
        b.store(left, budget);
        b.require(b.compare(left, SIGNED_AT_LEAST, 0), ask);
        let slot = b.resize(b.shr(access, i64::from(Access::SLOT_SHIFT)), 64);
        let recent = field(&b, context, offset_of!(Context, recent));
        if self.is_watched {
            b.require(has(&b, access, Access::NOTED), ask);
        }
        b.branch(lies_in(b.offset(recent, b.mul(slot, size_of::<Span>() as i64))), done, ask);

        b.go_to(ask);
        b.call(
            self.define_cold(module, Service::Access, 3),
            &[address, bytes, b.resize(access, 64)],
        );
        b.jump(done);
        b.go_to(done);
        b.finish();
        function
    }

    fn define_note(self, module: Module) -> Value {
        let (b, [context, address, bytes, access]) = start_for_access(module, "note");
        let (function, word, half) = (b.this_function(), module.int(64), module.int(32));
        let [append, ask, done] = [(); 3].map(|()| function.add_block());
        let stack = field(&b, context, offset_of!(Context, stack));
        b.branch(holds(&b, stack, address, bytes), done, append);

        b.go_to(append);
        let length = field(&b, context, offset_of!(Context, journal.length));
        let (index, entries) =
            (b.load(word, length), field(&b, context, offset_of!(Context, journal.entries)));
        let entry = b.offset(entries, b.mul(index, size_of::<Noted>() as i64));
        let instruction = b.intrinsic("returnaddress", &[], &[b.i32(0)]);
        b.store(address, field(&b, entry, offset_of!(Noted, span.start)));
        b.store(bytes, field(&b, entry, offset_of!(Noted, span.bytes)));
        b.store(instruction, field(&b, entry, offset_of!(Noted, instruction)));
        b.store(access, field(&b, entry, offset_of!(Noted, access)));
        b.store(b.add(index, 1), length);
        let is_full = b.compare(index, EQUAL, Journal::CAPACITY as i64 - 1);
        let found = b.load(half, b.word_as(b.and(address, -4), b.pointer()));
        let unwritten = b.load(half, field(&b, context, offset_of!(Context, journal.unwritten)));
        let reads = b.compare(b.and(access, i64::from(Access::WRITES)), EQUAL, 0);
        b.branch(b.or(is_full, b.and(reads, b.compare(found, EQUAL, unwritten))), ask, done);

        b.go_to(ask);
        b.call(self.define_cold(module, Service::Journal, 0), &[]);
        b.jump(done);
        b.go_to(done);
        b.finish();
        function
    }

    fn define_divide(self, module: Module) -> Value {
        let (b, is_undefined) = new_function(module, "divide", module.void(), &[module.int(1)]);
        let (function, done) = (b.this_function(), b.this_function().add_block());
        function.preserve_all_registers();
        b.require(is_undefined[0], done);
        b.call(self.define_cold(module, Service::BadDivision, 0), &[]);
        b.jump(done);
        b.go_to(done);
        b.finish();
        function
    }
}

fn define_request(module: Module, has_avx: bool) -> Value {
    let word = module.int(64);
    let parameters = [module.pointer(), module.int(32), word, word, word, word];
    let (b, given) = new_function(module, "request", word, &parameters);
    let (function, context) = (b.this_function(), given[0]);
    b.intrinsic("eh.unwind.init", &[], &[]);
    let frame = b.intrinsic("frameaddress", &[b.pointer()], &[b.i32(0)]);
    b.store(frame, field(&b, context, offset_of!(Context, frame)));
    b.store(stack_pointer(&b), field(&b, context, offset_of!(Context, stack_pointer)));
    let scheduler = b.load(b.pointer(), field(&b, context, offset_of!(Context, request)));
    if has_avx {
        // The scheduler's SSE code is slow on some processors while the registers' upper halves are set.
        b.intrinsic("x86.avx.vzeroupper", &[], &[]);
    }
    b.give(b.call_pointer(function.value_type(), scheduler, &given));
    function
}

/// The x86 back end calls these to round to `bfloat`, and libgcc has them only from GCC 13 on.
fn define_bfloat_rounding(module: Module) {
    let start = |name, bits| {
        let (b, given) =
            Builder::new_function(module, name, module.bfloat().function(&[module.float(bits)]));
        b.this_function().export(Linkage::LLVMExternalLinkage, Visibility::LLVMHiddenVisibility);
        (b, given[0])
    };
    let (b, x) = start("__truncsfbf2", 32);
    let (from_float, bits) = (b.this_function(), b.bitcast(x, b.int(32)));
    let rounded = b.shr(b.add(bits, b.add(b.and(b.shr(bits, 16), 1), 0x7fff)), 16);
    let wide = b.select(b.compare_floats(x, FloatRelation::LLVMRealORD, x), rounded, 0x7fff);
    b.give(b.bitcast(b.resize(wide, 16), b.bfloat()));

    // A double goes by way of a float that is rounded to odd, so that it is rounded only once.
    let (b, x) = start("__truncdfbf2", 64);
    let nearest = b.resize_float(x, 32);
    let back = b.resize_float(nearest, 64);
    let grew =
        b.compare_floats(b.math("fabs", &[back]), FloatRelation::LLVMRealOGT, b.math("fabs", &[x]));
    let is_inexact = b.compare_floats(back, FloatRelation::LLVMRealONE, x);
    let truncated = b.sub(b.bitcast(nearest, b.int(32)), b.resize(grew, 32));
    let odd = b.or(truncated, b.resize(is_inexact, 32));
    b.give(b.call(from_float, &[b.bitcast(odd, b.float(32))]));
}
