//! The outermost level of LLVM bitcode: a run of blocks, each of which starts with its length.

use ferry_contract::{FOR_GPU_SYMBOL, FOR_SIMULATOR_SYMBOL};

use super::Code;

pub const MAGIC: &[u8] = b"BC\xc0\xde";

/// The block that holds the names of all symbols, as plain bytes.
const STRING_TABLE: u32 = 23;

pub fn identify(bytes: &[u8]) -> Code {
    let Some(names) = string_table(&bytes[MAGIC.len()..]) else {
        return Code::Damaged("its bitcode is cut short".into());
    };
    let has = |symbol: &str| memchr::memmem::find(names, symbol.as_bytes()).is_some();
    let for_simulator = has(FOR_SIMULATOR_SYMBOL);
    Code::Bitcode { for_gpu: !for_simulator || has(FOR_GPU_SYMBOL), for_simulator }
}

fn string_table(mut blocks: &[u8]) -> Option<&[u8]> {
    let word = |bytes: &mut &[u8]| Some(u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?));
    loop {
        let (head, words) = (word(&mut blocks)?, word(&mut blocks)?);
        let contents = blocks.split_off(..4 * words as usize)?;
        if head >> 2 & 0xff == STRING_TABLE {
            return Some(contents);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn block(kind: u32, text: &str) -> Vec<u8> {
        let mut contents = text.as_bytes().to_vec();
        contents.resize(text.len().next_multiple_of(4), 0);
        let words = contents.len() as u32 / 4;
        [&(3 << 10 | kind << 2 | 1).to_le_bytes(), &words.to_le_bytes(), &contents[..]].concat()
    }

    fn image(module: &str, names: &str) -> Vec<u8> {
        [MAGIC, &block(8, module), &block(STRING_TABLE, names)].concat()
    }

    #[test]
    fn only_symbols_say_what_it_was_built_for() {
        let both = [FOR_SIMULATOR_SYMBOL, FOR_GPU_SYMBOL].concat();
        for (module, names, for_gpu, for_simulator) in [
            (FOR_SIMULATOR_SYMBOL, "kernel", true, false),
            ("", FOR_SIMULATOR_SYMBOL, false, true),
            ("", &both, true, true),
        ] {
            assert_eq!(identify(&image(module, names)), Code::Bitcode { for_gpu, for_simulator });
        }
    }

    #[test]
    fn truncated_bitcode_is_damaged() {
        let whole = image("module", "kernel");
        for length in 0..whole.len() {
            assert!(matches!(Code::identify(&whole[..length]), Code::Damaged(_)), "{length}");
        }
    }
}
