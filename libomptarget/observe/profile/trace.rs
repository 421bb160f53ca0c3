//! The trace, in Chrome's JSON array format.
//!
//! It is written as the program runs, so it takes one buffer of memory. That format may lack its
//! closing bracket, so the file of a run that was killed still opens.

use std::cell::Cell;
use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::json;

use crate::event::Span;
use ferry_engine::Engine;
use ferry_process::rank::rank;
use ferry_process::report::warn;
use ferry_terms::address::size;

const BUFFER_BYTES: usize = 64 << 10;

/// Perfetto cannot open much more, and a long job must not fill the disk.
const MOST_BYTES: usize = 1 << 30;

/// Each device is shown as a process, numbered after this one.
const HOST: usize = 1;

pub struct Trace {
    path: PathBuf,
    file: File,
    /// Whole events, so that the file always ends between two.
    buffer: Vec<u8>,
    written: usize,
    start: Instant,
    named_streams: FxHashSet<(usize, usize)>,
}

pub enum Track<'a> {
    ThisThread,
    Stream(&'a Engine, usize),
}

#[derive(Default, Serialize)]
pub struct Details<'a> {
    pub place: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub teams: Option<[u32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threads: Option<[u32; 3]>,
}

#[derive(Serialize)]
struct Slice<'a> {
    ph: char,
    name: std::fmt::Arguments<'a>,
    cat: &'a str,
    pid: usize,
    tid: usize,
    ts: f64,
    dur: f64,
    args: &'a Details<'a>,
}

/// `trace.json` becomes `trace.TAG.json`.
fn tagged(path: &Path, tag: &str) -> PathBuf {
    path.with_extension(tag).with_added_extension(path.extension().unwrap_or_default())
}

fn starts_with(path: &Path, head: &[u8]) -> bool {
    let mut start = vec![0; head.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == head
}

/// A process takes a file of its own if another is using this one, as a program's child finds, or if
/// an earlier program of its run has left `head` there.
fn claim(path: &mut PathBuf, head: Option<&[u8]>) -> io::Result<File> {
    let file = File::options().append(true).create(true).open(&*path)?;
    let is_in_use = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    if is_in_use || head.is_some_and(|head| starts_with(path, head)) {
        *path = tagged(path, &format!("pid{}", std::process::id()));
        return File::create(&*path);
    }
    // A pipe has nothing to cut off.
    if file.metadata()?.is_file() {
        file.set_len(0)?;
    }
    Ok(file)
}

impl Trace {
    pub fn create(path: &Path, run: Option<&str>) -> Option<Self> {
        let mut path =
            rank().map_or_else(|| path.into(), |rank| tagged(path, &format!("rank{rank}")));
        let head = run.map(|run| format!("[{},\n", name("run", HOST, 0, run)));
        let file = claim(&mut path, head.as_deref().map(str::as_bytes));
        let file = file.inspect_err(|cause| cannot_write(&path, cause)).ok()?;
        let host = rank().map_or_else(|| "host".into(), |rank| format!("host of rank {rank}"));
        let buffer =
            format!("{}{}", head.as_deref().unwrap_or("["), name("process_name", HOST, 0, &host))
                .into_bytes();
        let (start, named_streams) = (Instant::now(), FxHashSet::default());
        Some(Self { path, file, buffer, written: 0, start, named_streams })
    }

    /// Says whether the trace can go on.
    pub fn add(
        &mut self,
        track: Track<'_>,
        activity: &str,
        subject: Option<&str>,
        span: Span,
        args: &Details<'_>,
    ) -> bool {
        let (pid, tid) = self.numbers(track);
        let microseconds = |time: std::time::Duration| time.as_nanos() as f64 / 1e3;
        let (ts, dur) = (microseconds(span.start - self.start), microseconds(span.duration()));
        let (space, subject) = subject.map_or(("", ""), |subject| (" ", subject));
        let name = format_args!("{activity}{space}{subject}");
        self.push(&Slice { ph: 'X', name, cat: activity, pid, tid, ts, dur, args });
        if self.buffer.len() >= BUFFER_BYTES && !self.flush() {
            return false;
        }
        if self.written > MOST_BYTES {
            let (path, limit) = (self.path.display(), size(MOST_BYTES));
            warn(format_args!(
                "{path} ends here, at {limit}. The table at exit covers the whole run"
            ));
            self.close();
        }
        self.written <= MOST_BYTES
    }

    fn numbers(&mut self, track: Track<'_>) -> (usize, usize) {
        thread_local!(static THREAD: Cell<usize> = const { Cell::new(0) });
        match track {
            Track::ThisThread => {
                if THREAD.get() == 0 {
                    let id = rustix::thread::gettid().as_raw_nonzero().get() as usize;
                    THREAD.set(id);
                    self.push(&name("thread_name", HOST, id, "thread"));
                }
                (HOST, THREAD.get())
            }
            Track::Stream(device, stream) => {
                let (number, pid) = (device.number(), HOST + 1 + device.number());
                // Thread numbers are shared by all processes, and Linux's own are lower.
                let tid = (pid << 22) + stream;
                if self.named_streams.insert((pid, tid)) {
                    let process = format!("device {number}: {}", device.info().name);
                    self.push(&name("process_name", pid, 0, &process));
                    self.push(&name("thread_name", pid, tid, &format!("stream {stream}")));
                }
                (pid, tid)
            }
        }
    }

    fn push(&mut self, event: &impl Serialize) {
        self.buffer.extend_from_slice(b",\n");
        serde_json::to_writer(&mut self.buffer, event).expect("writing to memory cannot fail");
    }

    pub fn flush(&mut self) -> bool {
        let result = self.file.write_all(&self.buffer);
        self.written += self.buffer.len();
        self.buffer.clear();
        result.inspect_err(|cause| cannot_write(&self.path, cause)).is_ok()
    }

    pub fn close(&mut self) -> Option<&Path> {
        self.buffer.extend_from_slice(b"]\n");
        self.flush().then_some(&self.path)
    }
}

fn name(of: &str, pid: usize, tid: usize, name: &str) -> serde_json::Value {
    json!({"ph": "M", "name": of, "pid": pid, "tid": tid, "args": {"name": name}})
}

fn cannot_write(path: &Path, cause: &io::Error) {
    warn(format_args!("cannot write the profile {}: {cause}", path.display()));
}
