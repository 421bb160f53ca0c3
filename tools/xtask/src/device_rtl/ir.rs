//! Says in the device runtime's IR what Rust cannot say in its source.
//!
//! The source asks for each by a section name, which goes no further than this:
//!
//! | Section | Becomes |
//! |---|---|
//! | `.ferry.team` | a variable in team-shared memory; the launch's dynamic memory if it is empty |
//! | `.ferry.host` | a variable that the host can find by name |
//! | `.ferry.private` | a local variable that keeps its name |
//! | `.ferry.called` | a function that is not inlined. For AMD, rustc drops `#[inline(never)]` |
//! | `.ferry.redundant` | the same, and all threads may run it in a sequential part |

use regex::{Captures, Regex};

/// LLVM adds calls to these after clang has taken from the runtime what an object needs.
const CALLED_BY_OPTIMISER: [&str; 7] = [
    "__kmpc_barrier_simple_generic",
    "__kmpc_barrier_simple_spmd",
    "__kmpc_get_hardware_num_threads_in_block",
    "__kmpc_get_hardware_thread_id_in_block",
    "__kmpc_get_warp_size",
    "__kmpc_kernel_end_parallel",
    "__kmpc_kernel_parallel",
];

fn lines(pattern: &str) -> Regex {
    Regex::new(&format!("(?m)^{pattern}$")).expect("the patterns are constants")
}

fn rewrite(ir: &str, pattern: &str, replacement: impl regex::Replacer) -> String {
    lines(pattern).replace_all(ir, replacement).into_owned()
}

fn move_to_team_memory(ir: &str) -> String {
    let definition =
        r#"(@\w+) = (?:addrspace\(1\) )?global (.+) \w+, section ".ferry.team", (align \d+)"#;
    let names: Vec<&str> =
        lines(definition).captures_iter(ir).map(|variable| variable.extract::<3>().1[0]).collect();
    // For AMD, rustc has put each in global memory, and casts its address at every use.
    let uses = format!(r"addrspace\(1\) ({0})\b|([ (])({0})\b", names.join("|"));
    let uses = Regex::new(&uses).expect("names are words");
    let ir = uses.replace_all(ir, |found: &Captures| match found.get(1) {
        Some(name) => format!("addrspace(3) {}", name.as_str()),
        None => format!("{}addrspacecast (ptr addrspace(3) {} to ptr)", &found[2], &found[3]),
    });
    rewrite(&ir, definition, |variable: &Captures| match variable.extract().1 {
        [name, "<{}>", align] => format!("{name} = external addrspace(3) global [0 x i8], {align}"),
        [name, layout, align] => format!("{name} = addrspace(3) global {layout} undef, {align}"),
    })
}

/// Makes each function `convergent`, and always inlined unless it asks never to be.
///
/// Without the first, LLVM may move a call that reaches a barrier into a branch. Without the second
/// it takes two calls of `omp_get_level` in one function for the same, though a region lies between.
fn mark_functions(ir: &str) -> String {
    rewrite(ir, r"(define .*) (#\d+)(.* \{)", |function: &Captures| {
        let [signature, group, rest] = function.extract().1;
        // `noinline` wins over the hint, which only spares AMD's inliner from counting the caller's
        // blocks at each call. In `call_by_count` that takes quadratic time.
        let is_called = rest.contains(r#" section ".ferry."#);
        let inlining = if is_called { "noinline inlinehint" } else { "alwaysinline" };
        let rest = rest.replace(r#" section ".ferry.called""#, "");
        format!("{signature} convergent {inlining} {group}{rest}")
    })
}

/// Makes rustc's unoptimised IR safe to optimise. `addition` defines its `@ferry.` functions.
pub fn prepare(ir: &str, processor: &str, addition: &str) -> String {
    let code = move_to_team_memory(ir);
    // One runtime serves every GPU of the target.
    let code = code.replace(&format!(r#" "target-cpu"="{processor}""#), "");
    let code = rewrite(&mark_functions(&code), r"declare [^@]*@ferry\..*", "") + addition;
    // rustc exports what a generic function calls, for other crates.
    let code = rewrite(&code, r"define (?:internal |hidden )?([^@]*@_R.*)", "define internal $1");
    // A call through a pointer has no callee to take `convergent` from.
    let code = rewrite(&code, r"(.*\bcall [^@]* %[\w.]+\(.*\)) (#\d+.*)", "$1 convergent $2");
    let code = rewrite(
        &code,
        r#"(define .*) section ".ferry.redundant" \{"#,
        r#"$1 "llvm.assume"="ompx_spmd_amenable" {"#,
    );
    rewrite(&code, r"(.*\bcall void asm .*\(\))(.*)", r#"$1 "llvm.assume"="omp_no_openmp"$2"#)
}

pub fn undefined_functions(ir: &str) -> Vec<&str> {
    lines(r"declare [^@]*@([^(]+)\(.*")
        .captures_iter(ir)
        .map(|line| line.extract::<1>().1[0])
        .filter(|name| !name.starts_with("llvm."))
        .collect()
}

/// Gives each export of the optimised IR the linkage with which it ships.
///
/// Exports are weak, so that a program may define its own `strlen`, and hidden, so that LTO drops
/// those that it does not use.
pub fn make_linkable(ir: &str) -> String {
    let ir = rewrite(ir, r"define (internal )?(.*)", |function: &Captures| match function.get(1) {
        Some(_) => function[0].to_owned(),
        None => format!("define weak hidden {}", &function[2]),
    });
    rewrite(&ir, r"(@\w+) = (.*)", |variable: &Captures| {
        let (line, [name, definition]) = variable.extract();
        let definition = definition.replace("local_unnamed_addr ", "");
        let without = |section| definition.replace(&format!(r#", section "{section}""#), "");
        if ["private ", "internal ", "external "].iter().any(|kind| definition.starts_with(kind)) {
            line.to_owned()
        } else if definition.contains(".ferry.host") {
            format!("{name} = weak protected {}", without(".ferry.host"))
        } else if definition.contains(".ferry.private") {
            format!("{name} = internal {}", without(".ferry.private"))
        } else {
            format!("{name} = weak hidden {definition}")
        }
    })
}

/// Stops clang from giving each object that it compiles without LTO a copy of the runtime's state.
pub fn keep_shared_between_objects(ir: &str) -> String {
    let variables = lines(r"(@\w+) = weak \w+ (addrspace\(3\) )?.*");
    let variables = variables.captures_iter(ir).map(|variable| match variable.get(2) {
        Some(_) => format!("ptr addrspacecast (ptr addrspace(3) {} to ptr)", &variable[1]),
        None => format!("ptr {}", &variable[1]),
    });
    let functions = CALLED_BY_OPTIMISER.iter().map(|name| format!("ptr @{name}"));
    let kept: Vec<String> = variables.chain(functions).collect();
    let (count, kept) = (kept.len(), kept.join(", "));
    format!(
        "{ir}\n@llvm.used = appending global [{count} x ptr] [{kept}], section \"llvm.metadata\"\n"
    )
}

/// Hides the regions' bodies from the function that calls them (see `outlined.rs`).
///
/// Without LTO, LLVM inlines each body anyway, and would spend minutes on a function with them all.
pub fn drop_possible_bodies(ir: &str) -> String {
    rewrite(ir, r" *store ptr %\S+ ptr @\w+POSSIBLE_BODY\b.*", "")
}
