//! The cache, with a plain file standing in for LLVM's tools.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use ferry_jit::compile;
use ferry_plugin_api::{Error, ErrorKind, JitOptions};
use tempfile::TempDir;

struct Machine {
    root: TempDir,
    options: JitOptions,
    builds: AtomicU32,
}

impl Machine {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        for folder in ["bin", "lib"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        fs::copy("/bin/true", root.path().join("bin/llc")).unwrap();
        let options = JitOptions {
            llvm_folder: Some(root.path().join("bin")),
            cache_folder: Some(root.path().join("cache/ferry")),
            cache_bytes: 1 << 20,
            ..JitOptions::default()
        };
        Self { root, options, builds: AtomicU32::new(0) }
    }

    /// Whether it had to be built.
    fn builds(&self, inputs: &[&[u8]]) -> bool {
        let (before, expected) = (self.builds.load(Ordering::SeqCst), inputs.concat().repeat(100));
        let result = compile(&self.options, ["llc"], inputs, |_| {
            self.builds.fetch_add(1, Ordering::SeqCst);
            Ok(expected.clone())
        });
        assert_eq!(result.unwrap(), expected);
        self.builds.load(Ordering::SeqCst) > before
    }

    fn entries(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.options.cache_folder.as_ref().unwrap()).unwrap();
        let paths = files.map(|file| file.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|suffix| suffix == "image")).collect()
    }
}

#[test]
fn each_input_is_part_of_the_key() {
    let machine = Machine::new();
    let inputs: [&[&[u8]]; 3] = [&[b"ab", b"c"], &[b"a", b"bc"], &[b"ab", b"d"]];
    assert_eq!(inputs.map(|inputs| machine.builds(inputs)), [true; 3]);
    assert_eq!(inputs.map(|inputs| machine.builds(inputs)), [false; 3]);
}

#[test]
fn a_new_tool_or_a_new_library_is_a_miss() {
    let machine = Machine::new();
    assert!(machine.builds(&[b"image"]));
    for file in ["bin/llc", "lib/libLLVM.so.22.1"] {
        fs::write(machine.root.path().join(file), "upgraded").unwrap();
        assert!(machine.builds(&[b"image"]), "{file}");
        assert!(!machine.builds(&[b"image"]), "{file}");
    }
}

#[test]
fn any_damage_to_an_entry_is_a_miss_that_mends_it() {
    let machine = Machine::new();
    machine.builds(&[b"x"]);
    let path = &machine.entries()[0];
    let whole = fs::read(path).unwrap();
    for offset in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[offset] ^= 1;
        for damaged in [&flipped[..], &whole[..offset]] {
            fs::write(path, damaged).unwrap();
            assert!(machine.builds(&[b"x"]), "{offset}");
        }
    }
    assert!(!machine.builds(&[b"x"]));
}

#[test]
fn an_entry_under_another_name_is_a_miss() {
    let machine = Machine::new();
    machine.builds(&[b"x"]);
    machine.builds(&[b"y"]);
    let entries = machine.entries();
    fs::copy(&entries[0], &entries[1]).unwrap();
    assert!(machine.builds(&[b"x"]) != machine.builds(&[b"y"]));
}

#[test]
fn of_many_that_start_together_one_compiles() {
    let machine = Machine::new();
    let start = std::sync::Barrier::new(64);
    std::thread::scope(|scope| {
        for _ in 0..64 {
            scope.spawn(|| {
                start.wait();
                machine.builds(&[b"image"]);
            });
        }
    });
    assert_eq!((machine.builds.load(Ordering::SeqCst), machine.entries().len()), (1, 1));
}

#[test]
fn the_entries_used_longest_ago_make_room() {
    let mut machine = Machine::new();
    machine.options.cache_bytes = 500;
    machine.builds(&[b"k"]);
    for other in 0..20 {
        machine.builds(&[&[other]]);
        assert!(!machine.builds(&[b"k"]));
        let bytes: u64 = machine.entries().iter().map(|path| path.metadata().unwrap().len()).sum();
        assert!(bytes <= 500);
    }
    assert!(machine.builds(&[&[0]]));
}

#[test]
fn a_cache_that_cannot_be_written_stops_nothing() {
    let machine = Machine::new();
    symlink("/dev/full", machine.root.path().join("cache")).unwrap();
    assert!(machine.builds(&[b"image"]) && machine.builds(&[b"image"]));
}

#[test]
fn a_failure_is_not_kept() {
    let machine = Machine::new();
    let failure = Error::new(ErrorKind::BadImage, "damaged");
    assert!(compile(&machine.options, ["llc"], &[b"image"], |_| Err(failure)).is_err());
    assert!(machine.builds(&[b"image"]));
}

#[test]
fn a_missing_tool_is_named() {
    let error = compile(&Machine::new().options, ["opt"], &[], |_| Ok(Vec::new())).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unavailable);
    assert!(error.message.contains("bin/opt") && error.message.contains("FERRY_LLVM_BIN"));
}
