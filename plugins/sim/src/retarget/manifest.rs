//! Writes an image's [`Manifest`](crate::abi::Manifest).

use crate::abi::{MANIFEST_SYMBOL, SymbolKind};

/// A [`Symbol`](crate::abi::Symbol), in LLVM's assembly language.
pub struct Listed {
    pub kind: SymbolKind,
    /// As it stands between the quotes of a string.
    pub name: String,
    /// With its type.
    pub pointer: String,
    pub size: String,
}

impl Listed {
    pub fn new(kind: SymbolKind, name: &str) -> Self {
        Self { kind, name: name.into(), pointer: "ptr null".into(), size: "0".into() }
    }
}

pub fn manifest(symbols: &[Listed]) -> String {
    const SYMBOL: &str = "{ i64, ptr, i64, i64 }";
    let (mut names, mut bind, mut rows) = (String::new(), String::new(), Vec::new());
    let (mut name_bytes, mut shared_count) = (0, 0);
    for Listed { kind, name, pointer, size } in symbols {
        let mut address = format!("ptrtoint ({pointer} to i64)");
        if matches!(kind, SymbolKind::Shared | SymbolKind::DynamicShared) {
            bind += &format!(
                "%at{shared_count} = getelementptr i64, ptr %addresses, i64 {shared_count}\n\
                 store {pointer}, ptr %at{shared_count}\n"
            );
            shared_count += 1;
            address = "0".into();
        }
        rows.push(format!(
            "{SYMBOL} {{ i64 {}, ptr getelementptr (i8, ptr @ferry.sim.names, i64 {name_bytes}), \
             i64 {address}, i64 {size} }}",
            *kind as u64
        ));
        names.extend([name, "\\00"]);
        // A backslash is written as two, and any other escape as one with two digits.
        let doubled = name.matches("\\\\").count();
        let escapes = name.matches('\\').count() - 2 * doubled;
        name_bytes += name.len() - doubled - 2 * escapes + 1;
    }
    let (count, rows) = (rows.len(), rows.join(",\n"));
    format!(
        "@ferry.sim.names = private constant [{name_bytes} x i8] c\"{names}\"
@ferry.sim.symbols = private constant [{count} x {SYMBOL}] [{rows}]
@{MANIFEST_SYMBOL} = constant {{ ptr, i64, ptr }} {{ ptr @ferry.sim.symbols, i64 {count}, ptr @ferry.sim.bind }}
define internal void @ferry.sim.bind(ptr %context, ptr %addresses) {{
store ptr %context, ptr @ferry.sim.context
{bind}ret void
}}
"
    )
}
