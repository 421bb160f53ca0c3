//! Rewrites what stands at the top level of a module: variables, functions and their attributes.

use std::collections::{HashMap, HashSet};

use ferry_plugin_api::{Error, ErrorKind, Result};

use super::instrument::Function;
use super::manifest::Listed;
use super::syntax::{self, Call};
use super::{Output, support};
use crate::abi::{DYNAMIC_SHARED_BYTES, RENAMED_SUFFIX, SymbolKind};
use crate::device::MAX_THREADS_PER_TEAM;

/// They describe the GPU, or would override what `llc` is told.
const DROPPED_ATTRIBUTES: [&str; 4] =
    ["\"target-cpu\"", "\"target-features\"", "\"frame-pointer\"", "\"disable-tail-calls\""];

/// It follows each variable, so that an index that is a little too large does not land in the next.
const RED_ZONE: &str = "[64 x i8]";

pub fn rewrite(module: &str, output: &mut Output) -> Result<()> {
    let triple = module.lines().find_map(|line| line.strip_prefix("target triple = "));
    let triple = triple.unwrap_or("no target").trim_matches('"');
    if !triple.starts_with(output.architecture.triple) {
        let message = format!("the bitcode is for {triple}, not {}", output.architecture.triple);
        return Err(Error::new(ErrorKind::BadImage, message));
    }
    let attributes: HashMap<&str, &str> = module
        .lines()
        .filter_map(|line| syntax::assignment(line.strip_prefix("attributes ")?))
        .collect();
    let clashing: HashSet<&str> = module
        .lines()
        .filter_map(|line| match line.split_once(' ')? {
            ("define" | "declare", _) => Some(Call::parse(line)?.callee),
            (name, _) => Some(name),
        })
        .filter(|name| may_be_library_name(name))
        .collect();
    let mut lines = module
        .lines()
        .map(|line| syntax::rename(line, RENAMED_SUFFIX, |name| clashing.contains(name)));
    while let Some(line) = lines.next() {
        let understood = match line.split_once(' ').map_or("", |(word, _)| word) {
            "define" => function_head(&line, &attributes, output),
            _ => top_level(&line, output),
        };
        understood.ok_or_else(|| not_understood(&line))?;
        if line.starts_with("define ") {
            let mut function = Function::new(output);
            for line in lines.by_ref().take_while(|line| line != "}") {
                function.line(&line).ok_or_else(|| not_understood(&line))?;
            }
            output.line("}");
        }
    }
    Ok(())
}

fn not_understood(line: &str) -> Error {
    let message = format!("the simulator does not understand this in the image: {:.200}", line);
    Error::new(ErrorKind::BadImage, message)
}

/// The x86 back end calls `memcpy`, `fmod`, `__divti3` and their like. Those calls must not reach
/// the image's own functions of these names, which may be written in terms of them.
fn may_be_library_name(symbol: &str) -> bool {
    symbol.strip_prefix('@').map(|name| name.trim_start_matches('_')).is_some_and(|name| {
        name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    })
}

fn original_name(symbol: &str) -> &str {
    let renamed = symbol.strip_suffix(RENAMED_SUFFIX).filter(|name| may_be_library_name(name));
    syntax::bare_name(renamed.unwrap_or(symbol))
}

fn top_level(line: &str, output: &mut Output) -> Option<()> {
    match line.split_once(' ').unwrap_or_default() {
        ("target", _) => {}
        ("module", assembly) => drop(output.missing.insert(format!("the module's {assembly}"))),
        ("declare", _) => declaration(line, output)?,
        ("attributes", rest) => {
            let (group, list) = syntax::assignment(rest)?;
            let mut kept = syntax::words(syntax::inside(list));
            kept.retain(|word| !DROPPED_ATTRIBUTES.iter().any(|name| word.starts_with(name)));
            output.line(&format!("attributes {group} = {{ nounwind {} }}", kept.join(" ")));
        }
        (name, _) if name.starts_with('@') => variable(line, output)?,
        // Nothing is linked to the image, so it needs no comdats.
        (name, _) if name.starts_with('$') => {}
        // An optimised GPU build has the lines in a form that only the GPU's assembler reads.
        (name, _) if name.starts_with('!') && line.contains("distinct !DICompileUnit(") => {
            output.line(&line.replace("Kind: DebugDirectivesOnly", "Kind: LineTablesOnly"));
        }
        _ => output.line(&syntax::without_debug_address_space(line)),
    }
    Some(())
}

fn declaration(line: &str, output: &mut Output) -> Option<()> {
    let symbol = Call::parse(line)?.callee;
    let name = original_name(symbol);
    if name.starts_with(output.architecture.intrinsic_prefix) {
        // Each call gets a stand-in.
    } else if let Some((signature, body)) = (output.architecture.driver_function)(name) {
        output.define(symbol, &[], &signature, &[support::FIND_CONTEXT, &body].concat());
        let pointer = format!("ptr {symbol}");
        output.symbols.push(Listed { pointer, ..Listed::new(SymbolKind::Function, "") });
    } else if name.starts_with("llvm.") || line.contains(" extern_weak ") {
        output.line(line);
    } else {
        output.missing.insert(name.into());
    }
    Some(())
}

fn function_head(line: &str, attributes: &HashMap<&str, &str>, output: &mut Output) -> Option<()> {
    let function = Call::parse(line.strip_suffix('{')?)?;
    let Call { callee: symbol, list, .. } = function;
    let (mut head, mut tail) = (syntax::words(function.head), syntax::words(function.tail));
    let convention = head.iter().position(|&word| word == output.architecture.kernel_convention);
    tail.retain(|word| !word.starts_with("comdat"));
    let pointer = format!("ptr {symbol}");
    if let Some(convention) = convention {
        head.remove(convention);
        let group = tail.iter().find_map(|word| attributes.get(word));
        let bound = group.and_then(|group| (output.architecture.thread_bound)(group));
        let size = bound.unwrap_or(u32::MAX).min(MAX_THREADS_PER_TEAM).to_string();
        let pointer = format!("ptr {}", entry(&function, output));
        let kernel = Listed::new(SymbolKind::Kernel, original_name(symbol));
        output.symbols.push(Listed { pointer, size, ..kernel });
    } else {
        output.symbols.push(Listed { pointer, ..Listed::new(SymbolKind::Function, "") });
    }
    output.line(&format!("{} {symbol}({list}) {} {{", head.join(" "), tail.join(" ")));
    Some(())
}

/// Adds the [`Entry`](crate::abi::Entry) for a kernel, and gives its name.
fn entry(kernel: &Call<'_>, output: &mut Output) -> String {
    let name = format!("@ferry.sim.entry.{}", output.next_site());
    let (mut loads, mut arguments) = (String::new(), Vec::new());
    for (n, parameter) in syntax::fields(kernel.list).into_iter().enumerate() {
        let kind = syntax::typed(parameter).0;
        loads += &format!(
            "%at{n} = getelementptr i64, ptr %arguments, i64 {n}\n%a{n} = load {kind}, ptr %at{n}\n"
        );
        arguments.push(format!("{kind} %a{n}"));
    }
    output.additions += &format!(
        "define internal void {name}(ptr %arguments) {{\n{loads}call void {}({})\nret void\n}}\n",
        kernel.callee,
        arguments.join(", ")
    );
    name
}

fn variable(line: &str, output: &mut Output) -> Option<()> {
    let (symbol, definition) = syntax::assignment(line)?;
    let mut fields = syntax::fields(definition);
    let words = syntax::words(fields.first()?);
    let Some(keyword) = words.iter().position(|&word| word == "global" || word == "constant")
    else {
        output.line(line);
        return Some(());
    };
    let (qualifiers, value) = (&words[..keyword], words[keyword + 1..].join(" "));
    let (kind, initializer) = syntax::typed(&value);
    let name = original_name(symbol);
    match name {
        "llvm.global_ctors" => return list_functions(SymbolKind::Constructor, initializer, output),
        "llvm.global_dtors" => return list_functions(SymbolKind::Destructor, initializer, output),
        _ if name.starts_with("llvm.") => return Some(()),
        _ => {}
    }
    let space = qualifiers.iter().copied().find(|word| word.starts_with("addrspace("));
    let space = space.unwrap_or_default();
    let mut listed = Listed {
        pointer: format!("ptr {space} {symbol}"),
        size: syntax::size_of(kind, "i32 1"),
        ..Listed::new(SymbolKind::Global, name)
    };
    let head = if space == output.architecture.shared_address_space {
        if initializer.is_empty() {
            dynamic_shared(symbol, output);
            return Some(());
        }
        listed.kind = SymbolKind::Shared;
        format!("internal thread_local(localdynamic) {space} global {{ {kind}, {RED_ZONE} }} undef")
    } else if qualifiers.contains(&"extern_weak") {
        output.line(line);
        return Some(());
    } else if initializer.is_empty() {
        output.missing.insert(name.into());
        return Some(());
    } else {
        // The host may copy to a constant, as it can on a GPU.
        let qualifiers = qualifiers.join(" ");
        format!(
            "{qualifiers} global {{ {kind}, {RED_ZONE} }} {{ {value}, {RED_ZONE} zeroinitializer }}"
        )
    };
    fields[0] = &head;
    fields.retain(|field| !field.starts_with("comdat") && !field.starts_with("section "));
    output.line(&format!("{symbol} = {}", fields.join(", ")));
    output.symbols.push(listed);
    Some(())
}

/// Every shared variable that is only declared names the memory that the launch asks for.
fn dynamic_shared(symbol: &str, output: &mut Output) {
    let space = output.architecture.shared_address_space;
    let pointer = format!("ptr {space} @ferry.sim.dynamic");
    output.line(&format!("{symbol} = internal thread_local(localdynamic) alias i8, {pointer}"));
    if !output.symbols.iter().any(|listed| listed.kind == SymbolKind::DynamicShared) {
        output.additions += &format!(
            "@ferry.sim.dynamic = internal thread_local(localdynamic) {space} global \
             [{DYNAMIC_SHARED_BYTES} x i8] undef, align 1024\n"
        );
        output.symbols.push(Listed { pointer, ..Listed::new(SymbolKind::DynamicShared, "") });
    }
}

/// `array` is like `[{ i32, ptr, ptr } { i32 65535, ptr @f, ptr null }]`.
fn list_functions(kind: SymbolKind, array: &str, output: &mut Output) -> Option<()> {
    for element in
        array.strip_prefix('[').map_or(Vec::new(), |_| syntax::fields(syntax::inside(array)))
    {
        let fields = syntax::fields(syntax::inside(syntax::typed(element).1));
        let (priority, pointer) = (syntax::typed(fields.first()?).1, *fields.get(1)?);
        let listed = Listed::new(kind, original_name(syntax::typed(pointer).1));
        output.symbols.push(Listed { pointer: pointer.into(), size: priority.into(), ..listed });
    }
    Some(())
}
