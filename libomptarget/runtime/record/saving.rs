//! Puts a recording in its folder: whole or not at all, and never in another's place.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use ferry_process::rank;
use ferry_recording::{EXTENSION, Recording};
use ferry_terms::error::{Error, Result};

pub fn save(folder: &Path, recording: &Recording<'_>) -> Result<PathBuf> {
    write(folder, recording)
        .map_err(|cause| Error::new(format!("cannot write in {}: {cause}", folder.display())))
}

/// `solver.c-88`
fn stem(place: &str) -> String {
    let words = place
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .split(|it: char| !it.is_alphanumeric() && it != '.');
    let name = Vec::from_iter(words.filter(|it| !it.is_empty())).join("-");
    let rank = rank::rank().map(|rank| format!(".rank{rank}")).unwrap_or_default();
    name.chars().take(60).chain(rank.chars()).collect()
}

fn write(folder: &Path, recording: &Recording<'_>) -> io::Result<PathBuf> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    let mut out = BufWriter::new(file.as_file());
    recording.write(&mut out)?;
    out.flush()?;
    drop(out);
    file.as_file().sync_all()?;
    let (stem, mut number) = (stem(&recording.description.place), 1);
    loop {
        let path = folder.join(format!("{stem}.{number}.{EXTENSION}"));
        match file.persist_noclobber(&path) {
            Ok(_) => return Ok(path),
            Err(it) if it.error.kind() == io::ErrorKind::AlreadyExists => {
                (file, number) = (it.file, number + 1)
            }
            Err(it) => return Err(it.error),
        }
    }
}
