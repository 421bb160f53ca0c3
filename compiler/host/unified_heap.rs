//! Has a program that requires unified shared memory allocate through Ferry, and no other program.
//!
//! ```text
//! #pragma omp requires unified_shared_memory    ->    weak malloc(n) { return __ferry_malloc(n, caller); }
//! ```
//!
//! The dynamic linker binds every library to these, so each can free what another allocated. It runs
//! last, so that the optimiser still knows the functions.

use ferry_contract::HEAP_PREFIX;
use ferry_image::UNIFIED_SHARED_MEMORY;

use crate::entries;
use crate::ir::{Builder, Linkage, Module, Visibility};

/// Each with its number of parameters, and the name of Ferry's. All take and give only registers.
const PASSED_TO_FERRY: [(&str, usize, &str); 13] = [
    ("malloc", 1, "malloc"),
    ("calloc", 2, "calloc"),
    ("realloc", 2, "realloc"),
    ("free", 1, "free"),
    ("aligned_alloc", 2, "memalign"),
    ("memalign", 2, "memalign"),
    ("posix_memalign", 3, "posix_memalign"),
    ("valloc", 1, "valloc"),
    ("malloc_usable_size", 1, "malloc_usable_size"),
    ("malloc_trim", 1, "malloc_trim"),
    ("pthread_create", 4, "pthread_create"),
    ("_Znwm", 1, "new"),
    ("_ZnwmSt11align_val_t", 2, "new_aligned"),
];

/// As C++ defines them, since the program may replace those that they call. `new[]` would otherwise seem
/// to be the library's, and another allocator's `delete` might be given Ferry's blocks.
const PASSED_ON: [(&str, usize, &str); 8] = [
    ("_Znam", 1, "_Znwm"),
    ("_ZnamSt11align_val_t", 2, "_ZnwmSt11align_val_t"),
    ("_ZdlPv", 1, "free"),
    ("_ZdaPv", 1, "_ZdlPv"),
    ("_ZdlPvm", 1, "_ZdlPv"),
    ("_ZdaPvm", 1, "_ZdaPv"),
    ("_ZdlPvSt11align_val_t", 2, "free"),
    ("_ZdaPvSt11align_val_t", 2, "_ZdlPvSt11align_val_t"),
];

pub fn run(module: Module) {
    let is_own = |name| module.function(name).is_some_and(|it| !it.is_defined_elsewhere());
    if entries::requirements(module) & UNIFIED_SHARED_MEMORY == 0 || is_own("malloc") {
        return;
    }
    let word = module.int(64);
    let define = |name: &str, count| {
        let (b, parameters) = Builder::new_function(module, "", word.function(&vec![word; count]));
        let function = b.this_function();
        match module.function(name) {
            Some(declared) => declared.replace_global(function),
            None => function.set_name(name),
        }
        function.export(Linkage::LLVMWeakAnyLinkage, Visibility::LLVMDefaultVisibility);
        function.allow_preemption();
        function.remove_attribute("nounwind");
        let bytes = HEAP_PREFIX.map(|byte| module.int(8).integer(byte.into()));
        function.set_prefix(module.int(8).array(bytes.len()).aggregate(&bytes));
        (b, parameters)
    };
    for (name, count, ferrys) in PASSED_TO_FERRY.into_iter().filter(|it| !is_own(it.0)) {
        let (b, mut arguments) = define(name, count);
        arguments.push(b.to_word(b.intrinsic("returnaddress", &[], &[b.i32(0)])));
        let call = b.call_named(&format!("__ferry_{ferrys}"), word, &arguments);
        call.allow_jump();
        b.give(call);
    }
    for (name, count, next) in PASSED_ON.into_iter().filter(|it| !is_own(it.0)) {
        let (b, arguments) = define(name, count);
        let call = b.call_named(next, word, &arguments);
        call.make_jump();
        b.give(call);
    }
}
