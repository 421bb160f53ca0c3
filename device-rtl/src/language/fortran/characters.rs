//! The intrinsics on characters of the default kind.

use core::{iter, slice};

use super::File;
use super::arrays::{Array, Descriptor};
use crate::arch;

/// # Safety
/// It has that length.
unsafe fn text<'a>(start: *const u8, length: usize) -> &'a [u8] {
    // SAFETY: the caller's contract. An empty text may have any address.
    if length == 0 { &[] } else { unsafe { slice::from_raw_parts(start, length) } }
}

fn element<'a>(array: Array, index: usize) -> &'a [u8] {
    // SAFETY: the descriptor gives the length.
    unsafe { text(array.element(index), array.element_bytes()) }
}

fn blanks<'a>(letters: impl Iterator<Item = &'a u8>) -> usize {
    letters.take_while(|it| **it == b' ').count()
}

/// Counts from one, and gives zero for none.
fn place(count: usize, from_back: bool, is_found: impl Fn(&usize) -> bool) -> usize {
    let found = if from_back { (0..count).rfind(is_found) } else { (0..count).find(is_found) };
    found.map_or(0, |it| it + 1)
}

macro_rules! searches {
    ($($name:ident: $search:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            whole: *const u8,
            whole_length: usize,
            part: *const u8,
            part_length: usize,
            from_back: bool,
        ) -> usize {
            // SAFETY: each text has its length.
            let (whole, part) = unsafe { (text(whole, whole_length), text(part, part_length)) };
            let search: fn(&[u8], &[u8]) -> bool = $search;
            let is_found = |at: &usize| whole.get(*at..).is_some_and(|rest| search(rest, part));
            place(whole_length + 1, from_back, is_found)
        }
    )*};
}

searches! {
    _FortranAIndex1: |rest, part| rest.iter().take(part.len()).eq(part);
    _FortranAScan1: |rest, set| rest.first().is_some_and(|it| set.iter().any(|one| one == it));
    _FortranAVerify1: |rest, set| rest.first().is_some_and(|it| set.iter().all(|one| one != it));
}

/// Makes a scalar result of that many of the text's letters, which repeat.
fn make_text(result: Array, model: Array, length: usize) {
    arch::forbid_redundant_execution();
    result.make_result(&Descriptor { element_bytes: length, ..*model.header() }, iter::empty());
    // SAFETY: the new storage has that length.
    unsafe {
        for (index, &letter) in element(model, 0).iter().cycle().take(length).enumerate() {
            result.element(0).add(index).write(letter);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranATrim(result: Array, text: Array, _: File, _line: u32) {
    make_text(result, text, text.element_bytes() - blanks(element(text, 0).iter().rev()));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranARepeat(result: Array, text: Array, copies: isize, _: File, _line: u32) {
    make_text(result, text, text.element_bytes().saturating_mul(copies.max(0) as usize));
}

/// Each element's letters move left by what `shift` gives, and those that leave come in at the end.
fn rotate(result: Array, texts: Array, shift: impl Fn(&[u8]) -> usize) {
    arch::forbid_redundant_execution();
    result.make_result(texts.header(), texts.extents());
    for index in 0..texts.count() {
        let text = element(texts, index);
        let letters = text.iter().cycle().skip(shift(text)).take(text.len());
        for (at, &letter) in letters.enumerate() {
            // SAFETY: the result's elements have the same length.
            unsafe { result.element(index).add(at).write(letter) };
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAAdjustl(result: Array, texts: Array, _: File, _line: u32) {
    rotate(result, texts, |text| blanks(text.iter()));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAAdjustr(result: Array, texts: Array, _: File, _line: u32) {
    rotate(result, texts, |text| text.len() - blanks(text.iter().rev()));
}

/// The shorter text counts as padded with blanks.
#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranACharacterCompareScalar1(
    left: *const u8,
    right: *const u8,
    left_length: usize,
    right_length: usize,
) -> i32 {
    let padded = |text: *const u8, length| {
        // SAFETY: each text has its length.
        let at = move |index| if index < length { unsafe { *text.add(index) } } else { b' ' };
        (0..left_length.max(right_length)).map(at)
    };
    padded(left, left_length).cmp(padded(right, right_length)) as i32
}
