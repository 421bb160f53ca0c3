//! Which compiler made a call that does not say.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use ferry_process::dynamic_linker::with_file_at;
use parking_lot::Mutex;

/// `constant` is the address of one of the calling code's.
pub fn counts_strides_in_bytes(constant: usize) -> bool {
    // By a file's name, since its addresses may be used again.
    static KNOWN: Mutex<BTreeMap<Vec<u8>, bool>> = Mutex::new(BTreeMap::new());
    let name = with_file_at(constant, |file| file.name.to_vec()).unwrap_or_default();
    *KNOWN.lock().entry(name).or_insert_with_key(|name| {
        let path =
            if name.is_empty() { "/proc/self/exe".as_ref() } else { OsStr::from_bytes(name) };
        let releases = std::fs::File::open(path).map(ferry_image::releases_named_in);
        releases.is_ok_and(|all| all.iter().any(|it| it.convention.strides_count_bytes))
    })
}
