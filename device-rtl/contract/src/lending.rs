//! How kernels use the `declare target` functions and variables of a shared library, which has an
//! image of its own.
//!
//! The library carries its files' functions once more, as [`Unit`]s of bitcode, and a link copies those
//! that it needs. Variables stay in the library's image, and the host runtime fills in their addresses.

/// Of a shared library. It holds its units.
pub const SECTION: &core::ffi::CStr = c"ferry_lent";

/// An image's text, with a name on each line: of a variable that it borrows, or a [`MARK_PREFIX`].
pub const NAMES_SYMBOL: &str = "__ferry_borrowed";
/// A `u64` for each of those variables, in order.
pub const ADDRESSES_SYMBOL: &str = "__ferry_borrowed_addresses";

/// A variable with such a name holds the address of one that has no name outside its file.
pub const POINTER_PREFIX: &str = "__ferry_address_of_";

/// What the program calls the variable that this symbol is, or holds the address of.
pub fn variable_of(symbol: &str) -> &str {
    let key_and_name = symbol.strip_prefix(POINTER_PREFIX).and_then(|it| it.split_once('_'));
    key_and_name.map_or(symbol, |it| it.1)
}

/// A library has an entry with such a name for each unit. It changes with the unit's code.
pub const MARK_PREFIX: &str = "__ferry_unit_";

const MAGIC: &[u8] = b"ferry lent code 1\0";

/// What one file offers to one kind of GPU.
pub struct Unit<'a> {
    pub triple: &'a [u8],
    pub mark: &'a [u8],
    pub bitcode: &'a [u8],
}

impl<'a> Unit<'a> {
    /// It is [`MAGIC`], and then each field after its length, which is a little-endian `u64`.
    #[inline]
    pub fn write(&self, mut add: impl FnMut(&[u8])) {
        add(MAGIC);
        for field in [self.triple, self.mark, self.bitcode] {
            add(&(field.len() as u64).to_le_bytes());
            add(field);
        }
    }

    /// Those that lie anywhere in `bytes`.
    #[inline]
    pub fn all_in(mut bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        core::iter::from_fn(move || {
            let start =
                bytes.windows(MAGIC.len()).position(|it| it[0] == MAGIC[0] && it == MAGIC)?;
            bytes = &bytes[start + MAGIC.len()..];
            let mut field = || {
                let (length, rest) = bytes.split_first_chunk()?;
                bytes = rest;
                bytes.split_off(..u64::from_le_bytes(*length) as usize)
            };
            Some(Self { triple: field()?, mark: field()?, bitcode: field()? })
        })
    }
}
