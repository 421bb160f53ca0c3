//! Just enough of LLVM's assembly language to take apart what `opt -S` prints: one definition or
//! instruction to a line, with single spaces.

use std::borrow::Cow;

/// The offsets and bytes of `text` that are outside all quotes and brackets. An opening bracket
/// counts as outside, and so does a closing one.
fn outer_bytes(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut depth, mut quoted) = (0_u32, false);
    text.bytes().enumerate().filter(move |&(_, byte)| {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'(' | b'[' | b'{' | b'<' => {
                depth += 1;
                return depth == 1;
            }
            b')' | b']' | b'}' | b'>' => {
                depth = depth.saturating_sub(1);
                return depth == 0;
            }
            _ => return depth == 0,
        }
        false
    })
}

fn split(text: &str, separator: u8) -> Vec<&str> {
    let ends = outer_bytes(text).filter(|&(_, byte)| byte == separator).map(|(offset, _)| offset);
    let mut start = 0;
    ends.chain([text.len()])
        .map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim())
        .filter(|part| !part.is_empty())
        .collect()
}

pub fn fields(text: &str) -> Vec<&str> {
    split(text, b',')
}

pub fn words(text: &str) -> Vec<&str> {
    split(text, b' ')
}

/// `name = rest` as its two sides.
pub fn assignment(text: &str) -> Option<(&str, &str)> {
    let (offset, _) = outer_bytes(text).find(|&(_, byte)| byte == b' ')?;
    Some((&text[..offset], text[offset..].strip_prefix(" = ")?))
}

/// `ptr addrspace(1) %p` as the type and the rest.
pub fn typed(text: &str) -> (&str, &str) {
    let end = outer_bytes(text)
        .find(|&(offset, byte)| byte == b' ' && !text[offset..].starts_with(" addrspace("))
        .map_or(text.len(), |(offset, _)| offset);
    (&text[..end], text[end..].trim_start())
}

/// An argument without its attributes: `ptr noundef align 8 %p` as `ptr` and `%p`.
pub fn argument(text: &str) -> (&str, &str) {
    let (kind, rest) = typed(text);
    let is_expression =
        |word: &&str| matches!(*word, "getelementptr" | "addrspacecast" | "inttoptr" | "ptrtoint");
    let words = words(rest);
    let value = match words[..] {
        [.., operator, last] if last.starts_with('(') => {
            words.iter().copied().find(is_expression).unwrap_or(operator)
        }
        [.., last] => last,
        [] => rest,
    };
    (kind, &rest[offset_in(rest, value)..])
}

/// `text` without those of `keywords` that it starts with.
pub fn skip<'a>(mut text: &'a str, keywords: &[&str]) -> &'a str {
    while let Some((word, rest)) = text.split_once(' ')
        && keywords.contains(&word)
    {
        text = rest;
    }
    text
}

/// What a pair of brackets holds.
pub fn inside(text: &str) -> &str {
    text.get(1..text.len().saturating_sub(1)).unwrap_or_default()
}

fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// A call, or the first line of a function: `{head} {callee}({list}){tail}`.
pub struct Call<'a> {
    /// It ends with the result's type.
    pub head: &'a str,
    /// `@name`, `%pointer`, or all of `asm sideeffect "text", "constraints"`.
    pub callee: &'a str,
    pub list: &'a str,
    pub tail: &'a str,
}

impl<'a> Call<'a> {
    /// AMD's tables of virtual functions hold pointers to global memory.
    pub fn callee_type(&self) -> String {
        let before_result = words(self.head).into_iter().take_while(|&word| word != "ptr");
        let mut spaces = before_result.filter(|word| word.starts_with("addrspace("));
        format!("ptr {}", spaces.next().unwrap_or_default())
    }

    pub fn parse(text: &'a str) -> Option<Self> {
        let words = words(text);
        let has_list = |word: &&str| {
            word.starts_with(['@', '%', '"']) && outer_bytes(word).any(|(_, byte)| byte == b'(')
        };
        let last = words.iter().copied().find(has_list)?;
        let first = words.iter().copied().find(|&word| word == "asm").unwrap_or(last);
        let find = |bracket| {
            let (offset, _) = outer_bytes(last).find(|&(_, byte)| byte == bracket)?;
            Some(offset_in(text, last) + offset)
        };
        let (start, open, close) = (offset_in(text, first), find(b'(')?, find(b')')?);
        Some(Self {
            head: text[..start].trim_end(),
            callee: &text[start..open],
            list: &text[open + 1..close],
            tail: &text[close + 1..],
        })
    }

    pub fn result(&self) -> &'a str {
        let last = words(self.head).into_iter().rfind(|word| !word.starts_with("addrspace("));
        &self.head[last.map_or(0, |word| offset_in(self.head, word))..]
    }
}

/// The `, !dbg !7` of an instruction, or nothing.
pub fn debug_location(line: &str) -> &str {
    const MARK: &str = ", !dbg !";
    line.rfind(MARK).map_or("", |start| {
        let digits = line[start + MARK.len()..].bytes().take_while(u8::is_ascii_digit).count();
        &line[start..start + MARK.len() + digits]
    })
}

/// The size of a type in an array, as a constant that LLVM works out.
pub fn size_of(kind: &str, count: &str) -> String {
    format!("ptrtoint (ptr getelementptr ({kind}, ptr null, {count}) to i64)")
}

/// The bytes that a load of a scalar or a vector reads.
pub fn stored_bytes(kind: &str) -> Option<u32> {
    fn bits(kind: &str) -> Option<u32> {
        match kind {
            "half" | "bfloat" => Some(16),
            "float" => Some(32),
            "double" => Some(64),
            _ if kind.starts_with("ptr") => Some(64),
            _ if kind.starts_with('<') => {
                let (count, element) = inside(kind).split_once(" x ")?;
                count.parse::<u32>().ok()?.checked_mul(bits(element)?)
            }
            _ => kind.strip_prefix('i')?.parse().ok(),
        }
    }
    bits(kind).map(|bits| bits.div_ceil(8))
}

/// A symbol's name as the inside of a string constant: `@"a b"` as `a b`.
pub fn bare_name(symbol: &str) -> &str {
    symbol.trim_start_matches('@').trim_matches('"')
}

/// Puts `suffix` after each unquoted `@name` that `wanted` picks.
pub fn rename<'a>(line: &'a str, suffix: &str, wanted: impl Fn(&str) -> bool) -> Cow<'a, str> {
    let (mut renamed, mut copied, mut quoted) = (String::new(), 0, false);
    for (offset, byte) in line.bytes().enumerate() {
        quoted ^= byte == b'"';
        if byte == b'@' && !quoted {
            let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$-".contains(byte);
            let end = offset + 1 + line[offset + 1..].bytes().take_while(in_name).count();
            if wanted(&line[offset..end]) {
                renamed.extend([&line[copied..end], suffix]);
                copied = end;
            }
        }
    }
    if copied == 0 { line.into() } else { (renamed + &line[copied..]).into() }
}

/// A GPU's debug record also says which memory a variable is in, and gdb cannot follow that.
pub fn without_debug_address_space(line: &str) -> Cow<'_, str> {
    let parts = line
        .split_once(", DW_OP_swap, DW_OP_xderef")
        .and_then(|(before, after)| Some((before.rsplit_once("DW_OP_constu, ")?.0, after)));
    parts.map_or(line.into(), |(before, after)| {
        let after = if before.ends_with('(') { after.trim_start_matches(", ") } else { after };
        format!("{}{after}", before.trim_end_matches(", ")).into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_brackets_hide_separators() {
        assert_eq!(fields(r#"{ i8, i8 } %a, ptr @"x, (y", align 1"#).len(), 3);
        assert_eq!(assignment(r#"@"a = b" = global i8 0"#), Some((r#"@"a = b""#, "global i8 0")));
        assert_eq!(assignment("store i8 0, ptr %p"), None);
    }

    #[test]
    fn arguments_lose_their_attributes() {
        assert_eq!(argument("ptr addrspace(3) noundef align 8 %p"), ("ptr addrspace(3)", "%p"));
        let element = "getelementptr inbounds nuw (i8, ptr @a, i64 4)";
        assert_eq!(argument(&format!("ptr dereferenceable(4) {element}")), ("ptr", element));
    }

    #[test]
    fn calls_come_apart() {
        let call = Call::parse("tail call range(i32 0, 9) { i32, i1 } @f(i32 1) #2, !dbg !3");
        let call = call.unwrap();
        assert_eq!((call.result(), call.callee, call.list), ("{ i32, i1 }", "@f", "i32 1"));
        let call = Call::parse(r#"call i32 asm "neg(a) $0;", "=r,r"(i32 %x)"#).unwrap();
        assert_eq!((call.result(), call.callee), ("i32", r#"asm "neg(a) $0;", "=r,r""#));
    }

    #[test]
    fn text_in_strings_is_not_renamed() {
        let line = r#"@s = constant { ptr, [4 x i8] } { ptr @sin, [4 x i8] c"@sin" }"#;
        let renamed = rename(line, ".sim", |name| name == "@sin");
        assert_eq!(renamed, line.replacen("@sin", "@sin.sim", 1));
    }
}
