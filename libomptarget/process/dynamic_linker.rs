//! Questions about the code that is loaded.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

type Visit = unsafe extern "C" fn(frame: *mut c_void, found: *mut c_void) -> c_int;

// libgcc's unwinder takes none of the locks that `dlopen` holds while constructors run.
unsafe extern "C" {
    fn _Unwind_Backtrace(visit: Visit, found: *mut c_void) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_FindEnclosingFunction(after: usize) -> usize;
    /// glibc's `r_debug`.
    static _r_debug: [usize; 5];
}

/// The field of `r_debug` that holds the address of one of the dynamic linker's functions.
const BREAKPOINT: usize = 2;

/// The start of the function that has the byte before `address`, as a return address has its call.
pub fn function_before(address: usize) -> Option<usize> {
    // SAFETY: it only searches the tables for unwinding.
    Some(unsafe { _Unwind_FindEnclosingFunction(address) }).filter(|&start| start != 0)
}

/// True inside a library's constructor or destructor, where this thread may hold the dynamic
/// linker's lock. glibc does not tell.
pub fn is_calling_us() -> bool {
    unsafe extern "C" fn visit(frame: *mut c_void, found: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes a frame and our flag, and the field is set before any code runs.
        unsafe {
            let addresses = [_Unwind_GetIP(frame), _r_debug[BREAKPOINT]];
            *found.cast::<bool>() |= are_in_one_file(addresses);
        }
        0
    }
    let mut found = false;
    // SAFETY: `visit` takes a flag.
    unsafe { _Unwind_Backtrace(visit, (&raw mut found).cast()) };
    found
}

fn are_in_one_file([first, second]: [usize; 2]) -> bool {
    with_file_at(first, |file| file.segments().any(|it| it.range.contains(&second))) == Some(true)
}

/// A loaded program or library.
pub struct File<'a> {
    /// Empty for the program.
    pub name: &'a [u8],
    base: usize,
    headers: &'a [libc::Elf64_Phdr],
}

pub struct Segment {
    pub range: Range<usize>,
    pub is_code: bool,
}

impl File<'_> {
    /// From the lowest address up.
    pub fn segments(&self) -> impl Iterator<Item = Segment> {
        let loaded = self.headers.iter().filter(|it| it.p_type == libc::PT_LOAD);
        loaded.map(|it| Segment { range: self.range_of(it), is_code: it.p_flags & libc::PF_X != 0 })
    }

    /// What nothing can write once the file is relocated.
    pub fn constants(&self) -> impl Iterator<Item = Range<usize>> {
        let is_constant = |it: &&libc::Elf64_Phdr| match it.p_type {
            libc::PT_LOAD => it.p_flags & libc::PF_W == 0,
            other => other == libc::PT_GNU_RELRO,
        };
        self.headers.iter().filter(is_constant).map(|it| self.range_of(it))
    }

    fn range_of(&self, header: &libc::Elf64_Phdr) -> Range<usize> {
        let start = self.base.wrapping_add(header.p_vaddr as usize);
        start..start + header.p_memsz as usize
    }

    pub fn extent(&self) -> Range<usize> {
        self.segments().map(|it| it.range).reduce(|all, it| all.start..it.end).unwrap_or_default()
    }
}

/// Goes through the files, from the program on, until `visit` gives something. It allocates nothing.
pub fn find_in_files<T>(mut visit: impl FnMut(&File<'_>) -> Option<T>) -> Option<T> {
    type Visitor<'a> = &'a mut dyn FnMut(&File<'_>) -> bool;
    unsafe extern "C" fn step(
        it: *mut libc::dl_phdr_info,
        _: usize,
        visitor: *mut c_void,
    ) -> c_int {
        // SAFETY: glibc passes a file with a name and that many headers, and our visitor.
        unsafe {
            let (name, base) =
                (CStr::from_ptr((*it).dlpi_name).to_bytes(), (*it).dlpi_addr as usize);
            let headers = std::slice::from_raw_parts((*it).dlpi_phdr, (*it).dlpi_phnum.into());
            (*visitor.cast::<Visitor<'_>>())(&File { name, base, headers }).into()
        }
    }
    let mut found = None;
    let mut visitor: Visitor<'_> = &mut |file| {
        found = visit(file);
        found.is_some()
    };
    // SAFETY: `step` takes a visitor.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visitor).cast()) };
    found
}

pub fn with_file_at<T>(address: usize, mut read: impl FnMut(&File<'_>) -> T) -> Option<T> {
    find_in_files(|file| file.segments().any(|it| it.range.contains(&address)).then(|| read(file)))
}

pub fn segment_at(address: usize) -> Option<Segment> {
    find_in_files(|file| file.segments().find(|it| it.range.contains(&address)))
}

/// The program or the library that an address is in.
pub fn file_of(address: usize) -> Option<PathBuf> {
    // SAFETY: zeros are a valid `Dl_info`, and its name, where there is one, is a string.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as *const _, &mut found);
        Some(OsStr::from_bytes(CStr::from_ptr(found.dli_fname.as_ref()?).to_bytes()).into())
    }
}
