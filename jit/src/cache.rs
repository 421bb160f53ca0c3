//! The folder of compiled images.
//!
//! An entry is a file named for its key: [`FORMAT`], a digest of the key and the contents, then
//! the contents. It appears by a rename, so readers take no lock. Its modification time is its
//! last use.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;

use ferry_plugin_api::Result;
use sha2::{Digest, Sha256};

const FORMAT: &[u8] = b"ferry cache 1\n";
const ENTRY_SUFFIX: &str = ".image";

#[derive(PartialEq)]
pub struct Key(sha2::digest::Output<Sha256>);

impl Key {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut digest = Sha256::new();
        for part in parts {
            // With the lengths, ("ab", "c") and ("a", "bc") differ.
            digest.update(part.len().to_le_bytes());
            digest.update(part);
        }
        Self(digest.finalize())
    }

    fn seal(&self, contents: &[u8]) -> Self {
        Self::of([&self.0[..], contents])
    }
}

pub struct Cache<'a> {
    pub folder: &'a Path,
    pub limit_bytes: u64,
}

impl Cache<'_> {
    pub fn get_or_build(
        &self,
        key: &Key,
        build: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        if let Some(contents) = self.read(key) {
            return Ok(contents);
        }
        // Of the ranks that start together, one compiles and the rest wait for it. Where the file
        // system has no locks each compiles for itself, which is only slower.
        let _turn = self.lock(key);
        if let Some(contents) = self.read(key) {
            return Ok(contents);
        }
        let contents = build()?;
        if let Err(error) = self.write(key, &contents) {
            static WARNING: Once = Once::new();
            WARNING.call_once(|| {
                log::warn!(
                    "cannot keep compiled images in {}: {error}. Each run will compile them again; \
                     set XDG_CACHE_HOME to a folder that can be written",
                    self.folder.display()
                );
            });
        }
        Ok(contents)
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.folder.join(format!("{:x}{ENTRY_SUFFIX}", key.0))
    }

    fn read(&self, key: &Key) -> Option<Vec<u8>> {
        let path = self.path(key);
        let entry = fs::read(&path).ok()?;
        let (seal, contents) = entry.strip_prefix(FORMAT)?.split_at_checked(key.0.len())?;
        if *seal != key.seal(contents).0[..] {
            return None;
        }
        // A read-only cache is still good to read.
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        log::debug!("found {} in the cache", path.display());
        Some(contents.to_vec())
    }

    /// Keys share 256 lock files, which therefore never need removing.
    fn lock(&self, key: &Key) -> io::Result<File> {
        self.create_folder()?;
        let file = File::create(self.folder.join(format!("{:02x}.lock", key.0[0])))?;
        file.lock()?;
        Ok(file)
    }

    /// Only for its owner, since what it holds gets run.
    fn create_folder(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(self.folder)
    }

    fn write(&self, key: &Key, contents: &[u8]) -> io::Result<()> {
        let entry = [FORMAT, &key.seal(contents).0, contents].concat();
        if entry.len() as u64 > self.limit_bytes {
            return Ok(());
        }
        self.create_folder()?;
        // With the suffix of an entry, what a killed process leaves behind ages out like one.
        let mut file = tempfile::Builder::new().suffix(ENTRY_SUFFIX).tempfile_in(self.folder)?;
        file.as_file_mut().write_all(&entry)?;
        file.as_file().set_modified(SystemTime::now())?;
        file.persist(self.path(key))?;
        self.trim()
    }

    /// Removes the entries that were used longest ago until the rest fit.
    fn trim(&self) -> io::Result<()> {
        let mut entries: Vec<(SystemTime, u64, PathBuf)> = fs::read_dir(self.folder)?
            .flatten()
            .filter(|entry| entry.file_name().to_string_lossy().ends_with(ENTRY_SUFFIX))
            .filter_map(|entry| {
                let file = entry.metadata().ok()?;
                Some((file.modified().ok()?, file.len(), entry.path()))
            })
            .collect();
        entries.sort_unstable();
        let mut total: u64 = entries.iter().map(|(_, bytes, _)| bytes).sum();
        for (_, bytes, path) in entries {
            if total <= self.limit_bytes {
                break;
            }
            // Another process may have removed it first.
            let _ = fs::remove_file(path);
            total -= bytes;
        }
        Ok(())
    }
}
