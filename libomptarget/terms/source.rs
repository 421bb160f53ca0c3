//! What the compiler tells of the user's source. Read only when there is something to report.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};

use rustc_hash::{FxHashMap, FxHashSet};

/// One of the compiler's strings of fields: `;FILE;FUNCTION;LINE;COLUMN;;` for a construct, and
/// `;EXPRESSION;FILE;LINE;COLUMN;;` for a list item, whose first two flang has the other way round.
/// Without `-g` it is null or says `unknown`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Text(*const c_char);

// SAFETY: the string is a constant of the program.
unsafe impl Send for Text {}
// SAFETY: as above.
unsafe impl Sync for Text {}

impl Text {
    /// # Safety
    /// `text` is null, or a string that outlives each use of the result. A library can be closed
    /// once its construct has returned, so anything that lasts longer goes through [`Names`].
    pub unsafe fn new(text: *const c_char) -> Self {
        Self(text)
    }

    fn fields(&self) -> Option<Cow<'_, str>> {
        // SAFETY: see `new`.
        let text = unsafe { self.0.as_ref().map(|text| CStr::from_ptr(text)) }?.to_string_lossy();
        let text = if text.contains('\n') { text.replace('\n', "\\n").into() } else { text };
        (!text.starts_with(";unknown;")).then_some(text)
    }

    /// Equal for the same string, until a library is unloaded.
    pub fn identity(&self) -> usize {
        self.0 as usize
    }

    /// The list item as the user wrote it: `grid[0:n]`.
    pub fn expression(&self) -> Option<String> {
        let fields = self.fields()?;
        let mut fields = fields.split(';').skip(1);
        let (first, second) = (fields.next()?, fields.next()?);
        let name = if is_fortran_file(first) && !second.contains('.') { second } else { first };
        (name != "unknown").then(|| name.into())
    }

    /// The construct's place: `solver.c:88`.
    pub fn line(&self) -> Option<String> {
        let fields = self.fields()?;
        // From the right, since a file's name may hold a semicolon.
        let mut fields = fields.strip_prefix(';')?.trim_end_matches(';').rsplitn(4, ';').skip(1);
        let (line, function, file) = (fields.next()?, fields.next()?, fields.next()?);
        Some(match file {
            FLANG_MODULE if function.starts_with(KERNEL_PREFIX) => describe_kernel(function),
            FLANG_MODULE => format!("line {line} of `{function}`"),
            _ => format!("{file}:{line}"),
        })
    }
}

/// What flang gives in place of a construct's file.
const FLANG_MODULE: &str = "FIRModule";

const KERNEL_PREFIX: &str = "__omp_offloading_";

fn is_fortran_file(text: &str) -> bool {
    let extension = text.rsplit_once('.').map(|(_, extension)| extension);
    text == FLANG_MODULE || extension.is_some_and(|it| it.starts_with(['f', 'F']))
}

/// The function and line that the compiler writes into a kernel's name, even without `-g`:
/// `__omp_offloading_DEVICE_INODE_FUNCTION_lLINE`.
pub fn function_and_line(kernel: &str) -> Option<(&str, u32)> {
    let rest = kernel.strip_prefix(KERNEL_PREFIX)?.splitn(3, '_').nth(2)?;
    let (function, line) = rest.rsplit_once("_l")?;
    Some((function, line.split('_').next()?.parse().ok()?))
}

pub fn describe_kernel(name: &str) -> String {
    match function_and_line(name) {
        Some((function, line)) => format!("the target region at line {line} of `{function}`"),
        None => format!("the kernel `{name}`"),
    }
}

/// Copies of the program's strings, which outlive their library. There is one of each text, however
/// often its library is opened.
#[derive(Default)]
pub struct Names {
    by_address: FxHashMap<usize, Text>,
    kept: FxHashSet<&'static CStr>,
}

impl Names {
    #[inline]
    pub fn keep(&mut self, text: Text) -> Text {
        if text.0.is_null() {
            return text;
        }
        *self.by_address.entry(text.identity()).or_insert_with(|| {
            // SAFETY: see `Text::new`.
            let original = unsafe { CStr::from_ptr(text.0) };
            let copy =
                self.kept.get(original).copied().unwrap_or_else(|| Box::leak(original.into()));
            self.kept.insert(copy);
            Text(copy.as_ptr())
        })
    }

    /// Call it when a library comes or goes, since an address may then hold another string.
    pub fn forget_addresses(&mut self) {
        self.by_address.clear();
    }
}

/// A list item and its construct, remembered after the construct has returned.
#[derive(Clone, Copy, Debug, Default)]
pub struct PastSite {
    item: Text,
    construct: Text,
}

impl PastSite {
    pub fn new(construct: Text, names: &mut Names) -> Self {
        Self { item: Text::default(), construct: names.keep(construct) }
    }

    pub fn with_item(self, item: Text, names: &mut Names) -> Self {
        Self { item: names.keep(item), ..self }
    }

    pub fn item(&self) -> Text {
        self.item
    }

    /// `grid[0:n], from solver.c:41`, or as much of that as is known.
    pub fn describe(&self) -> String {
        let from = self.construct.line().map(|line| format!("from {line}"));
        self.item.expression().into_iter().chain(from).collect::<Vec<_>>().join(", ")
    }
}

pub const NAMES_NEED_DEBUG_INFORMATION: &str =
    "Build with -g to have the source line and the variables' names here.";

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &'static CStr) -> Text {
        // SAFETY: the string is static.
        unsafe { Text::new(text.as_ptr()) }
    }

    #[test]
    fn a_line_survives_an_odd_file_name() {
        assert_eq!(text(c";my;dir/a b.c;main;88;1;;").line().unwrap(), "my;dir/a b.c:88");
    }

    #[test]
    fn names_are_read_from_either_compiler() {
        assert_eq!(text(c";/src/a.F90;grid;4;14;;").expression().unwrap(), "grid");
        assert_eq!(text(c";/src/a.f90;unknown;4;14;;").expression(), None);
        assert_eq!(text(c";state.flux;a.c;4;14;;").expression().unwrap(), "state.flux");
        assert_eq!(text(c";FIRModule;solve;8;9;;").line().unwrap(), "line 8 of `solve`");
    }

    #[test]
    fn a_kept_name_outlives_its_string() {
        let (mut names, mut string) = (Names::default(), *b";grid;a.c;4;1;;\0");
        // SAFETY: it is a string, and is not used after it has changed.
        let kept = names.keep(unsafe { Text::new(string.as_ptr().cast()) });
        string.fill(0);
        assert_eq!(kept.expression().unwrap(), "grid");
        assert_eq!(names.keep(text(c";grid;a.c;4;1;;")).identity(), kept.identity());
    }

    #[test]
    fn nothing_is_known_without_debug_information() {
        assert_eq!(text(c";unknown;unknown;0;0;;").line(), None);
        assert_eq!(Text::default().expression(), None);
    }

    #[test]
    fn a_kernel_name_gives_its_function_and_line() {
        for name in ["__omp_offloading_fe00_51_my_loop_l12", "__omp_offloading_1_2_my_loop_l12_1"] {
            assert_eq!(describe_kernel(name), "the target region at line 12 of `my_loop`");
        }
        assert_eq!(describe_kernel("other"), "the kernel `other`");
    }
}
