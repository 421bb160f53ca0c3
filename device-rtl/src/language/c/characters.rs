//! `<ctype.h>` in the "C" locale, and the tables in which glibc's macros look.

/// A table also has a place for each negative `char`.
const BELOW_ZERO: usize = 128;
const PLACES: usize = BELOW_ZERO + 256;

pub const fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

macro_rules! classes {
    ($byte:ident; $($name:ident $bit:literal = $test:expr;)*) => {
        const fn classes($byte: u8) -> u16 {
            0 $(| if $test { $bit } else { 0 })*
        }
        $(
            #[unsafe(no_mangle)]
            extern "C" fn $name(character: i32) -> i32 {
                u8::try_from(character).map_or(0, |byte| (classes(byte) & $bit).into())
            }
        )*
    };
}

classes! {
    byte;
    isblank 0x1 = byte == b' ' || byte == b'\t';
    iscntrl 0x2 = byte.is_ascii_control();
    ispunct 0x4 = byte.is_ascii_punctuation();
    isalnum 0x8 = byte.is_ascii_alphanumeric();
    isupper 0x100 = byte.is_ascii_uppercase();
    islower 0x200 = byte.is_ascii_lowercase();
    isalpha 0x400 = byte.is_ascii_alphabetic();
    isdigit 0x800 = byte.is_ascii_digit();
    isxdigit 0x1000 = byte.is_ascii_hexdigit();
    isspace 0x2000 = is_space(byte);
    isprint 0x4000 = byte == b' ' || byte.is_ascii_graphic();
    isgraph 0x8000 = byte.is_ascii_graphic();
}

/// All but `EOF` come back as an `unsigned char`.
const fn shifted(character: i32, first: u8, shift: i32) -> i32 {
    match character {
        -128..-1 => character + 256,
        _ if character >= first as i32 && character < first as i32 + 26 => character + shift,
        _ => character,
    }
}

#[unsafe(no_mangle)]
const extern "C" fn tolower(character: i32) -> i32 {
    shifted(character, b'A', 32)
}

#[unsafe(no_mangle)]
const extern "C" fn toupper(character: i32) -> i32 {
    shifted(character, b'a', -32)
}

macro_rules! tables {
    ($($name:ident: $type:ty = |$character:ident| $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> &'static &'static $type {
            static TABLE: [$type; PLACES] = {
                let (mut table, mut place) = ([0; PLACES], 0);
                while place < PLACES {
                    let $character = place as i32 - BELOW_ZERO as i32;
                    table[place] = $value;
                    place += 1;
                }
                table
            };
            static AT_ZERO: &$type = &TABLE[BELOW_ZERO];
            &AT_ZERO
        }
    )*};
}

tables! {
    __ctype_b_loc: u16 = |character| classes(character as u8);
    __ctype_tolower_loc: i32 = |character| tolower(character);
    __ctype_toupper_loc: i32 = |character| toupper(character);
}
