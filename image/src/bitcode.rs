//! As much of LLVM bitcode as says what it is for: its symbols' names and its functions' processor.

use ferry_contract::{FOR_GPU_SYMBOL, FOR_SIMULATOR_SYMBOL};
use ferry_plugin_api::TargetId;

use super::{Architecture, Code, Gpu, Serves};

pub const MAGIC: &[u8] = b"BC\xc0\xde";

// The kinds of block.
const MODULE: u64 = 8;
const ATTRIBUTE_GROUPS: u64 = 10;
/// It holds the names of all symbols, as plain bytes.
const STRING_TABLE: u64 = 23;

pub fn identify(bytes: &[u8]) -> Code {
    let file = Block { bytes: &bytes[MAGIC.len()..], position: 0, entry_width: 2 };
    let Some(names) = file.find(STRING_TABLE) else {
        return Code::Damaged("its bitcode is cut short".into());
    };
    let has = |symbol: &str| memchr::memmem::find(names.bytes, symbol.as_bytes()).is_some();
    let for_simulator = has(FOR_SIMULATOR_SYMBOL);
    // Code that names no processor is taken to suit the oldest.
    let gpu =
        gpu(file).unwrap_or(Gpu::Nvidia(Architecture { capability: 0, serves: Serves::Later }));
    Code::Bitcode { gpu, for_gpu: !for_simulator || has(FOR_GPU_SYMBOL), for_simulator }
}

fn gpu(file: Block<'_>) -> Option<Gpu> {
    const KEY: &[u8] = b"target-cpu\0";
    let mut groups = file.find(MODULE)?.find(ATTRIBUTE_GROUPS)?;
    while let Entry::Record(operands) = groups.next()? {
        if let Some(start) = memchr::memmem::find(&operands, KEY) {
            let name = operands[start + KEY.len()..].split(|&byte| byte == 0).next()?;
            let name = str::from_utf8(name).ok()?;
            let of_amd = || name.parse().ok().map(|id: TargetId| Gpu::Amd(id.processor));
            return Architecture::parse(name).map(Gpu::Nvidia).or_else(of_amd);
        }
    }
    None
}

#[derive(Clone, Copy)]
struct Block<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
    entry_width: u64,
}

enum Entry<'a> {
    Block(u64, Block<'a>),
    /// The low byte of each operand.
    Record(Vec<u8>),
}

impl<'a> Block<'a> {
    fn fixed(&mut self, width: u64) -> Option<u64> {
        (0..width.min(32)).try_fold(0, |value, index| {
            let bit = self.bytes.get(self.position / 8)? >> (self.position % 8) & 1;
            self.position += 1;
            Some(value | u64::from(bit) << index)
        })
    }

    /// A number in pieces, each of which says in its top bit whether another follows.
    fn variable(&mut self, width: u64) -> Option<u64> {
        let (mut value, more) = (0, 1 << (width - 1));
        for shift in (0..u64::BITS).step_by(width as usize - 1) {
            let piece = self.fixed(width)?;
            value |= (piece & !more) << shift;
            if piece & more == 0 {
                return Some(value);
            }
        }
        None
    }

    /// Nothing at the block's end, and at an abbreviation: LLVM writes what we want before any.
    fn next(&mut self) -> Option<Entry<'a>> {
        const BLOCK: u64 = 1;
        const RECORD: u64 = 3;
        match self.fixed(self.entry_width)? {
            BLOCK => {
                let (kind, entry_width) = (self.variable(8)?, self.variable(4)?);
                self.position = self.position.next_multiple_of(32);
                let length = 4 * self.fixed(32)? as usize;
                let bytes = self.bytes.get(self.position / 8..)?.get(..length)?;
                self.position += 8 * length;
                Some(Entry::Block(kind, Block { bytes, position: 0, entry_width }))
            }
            RECORD => {
                let (_code, count) = (self.variable(6)?, self.variable(6)?);
                let operands = (0..count).map(|_| self.variable(6).map(|operand| operand as u8));
                operands.collect::<Option<_>>().map(Entry::Record)
            }
            _ => None,
        }
    }

    fn find(mut self, wanted: u64) -> Option<Self> {
        loop {
            if let Entry::Block(kind, block) = self.next()?
                && kind == wanted
            {
                return Some(block);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn block(kind: u64, text: &str) -> Vec<u8> {
        let mut contents = text.as_bytes().to_vec();
        contents.resize(text.len().next_multiple_of(4), 0);
        let (head, words) = (3 << 10 | (kind as u32) << 2 | 1, contents.len() as u32 / 4);
        [&head.to_le_bytes(), &words.to_le_bytes(), &contents[..]].concat()
    }

    fn image(module: &str, names: &str) -> Vec<u8> {
        [MAGIC, &block(MODULE, module), &block(STRING_TABLE, names)].concat()
    }

    #[test]
    fn only_symbols_say_what_it_was_built_for() {
        let both = [FOR_SIMULATOR_SYMBOL, FOR_GPU_SYMBOL].concat();
        let gpu = Gpu::Nvidia(Architecture { capability: 0, serves: Serves::Later });
        for (module, names, for_gpu, for_simulator) in [
            (FOR_SIMULATOR_SYMBOL, "kernel", true, false),
            ("", FOR_SIMULATOR_SYMBOL, false, true),
            ("", &both, true, true),
        ] {
            let expected = Code::Bitcode { gpu, for_gpu, for_simulator };
            assert_eq!(identify(&image(module, names)), expected);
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
