//! A file that `ferry inspect` or `ferry doctor` reads, and does not run.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ferry_contract::lending::{POINTER_PREFIX, variable_of};
use ferry_image::{Carrier, Code, Contents, kernel_origin};
use ferry_jit::{CompilerStage, Tool};
use ferry_plugin_api::JitOptions;
use memmap2::Mmap;
use object::archive::{MAGIC, THIN_MAGIC};
use object::elf::{ELFCLASS32, ELFMAG};
use object::read::archive::ArchiveFile;

use crate::installation::{Installation, setting};

/// A short name can stand for one of any length. A longer one than this is left as it is.
const LONGEST_DEMANGLED_NAME: usize = 4096;

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

pub struct Examined {
    pub path: PathBuf,
    pub bytes: Mmap,
}

impl Examined {
    /// A name that is not a file here is looked for on `PATH`.
    pub fn open(name: &Path) -> Result<Self> {
        let on_path = (!name.exists()).then(|| which::which(name).ok()).flatten();
        let path = on_path.unwrap_or_else(|| name.into());
        let bytes = map(&path).with_context(|| format!("cannot read {path:?}"))?;
        Ok(Self { path, bytes })
    }

    pub fn carrier(&self) -> Result<Carrier<'_>> {
        parse(&self.bytes).with_context(|| format!("cannot examine {:?}", self.path))
    }

    /// Each with its name: the file itself, or the members of a static library that have images.
    pub fn carriers(&self) -> Result<Vec<(String, Carrier<'_>)>> {
        let path = self.path.display();
        if !self.bytes.starts_with(&MAGIC) {
            return Ok(vec![(path.to_string(), self.carrier()?)]);
        }
        let damaged = || format!("{:?} is cut short or overwritten", self.path);
        let mut carriers = Vec::new();
        for member in ArchiveFile::parse(&*self.bytes).with_context(damaged)?.members() {
            let member = member.with_context(damaged)?;
            let name = format!("{path}({})", String::from_utf8_lossy(member.name()));
            let bytes = member.data(&*self.bytes).with_context(damaged)?;
            // Fortran's module files, say. The linker passes over them too.
            if !bytes.starts_with(&ELFMAG) && !bytes.starts_with(BITCODE_MAGIC) {
                continue;
            }
            let carrier = parse(bytes).with_context(|| format!("cannot examine {name:?}"))?;
            carriers.extend((!carrier.images.is_empty()).then_some((name, carrier)));
        }
        if carriers.is_empty() {
            carriers.push((path.to_string(), Carrier::default()));
        }
        Ok(carriers)
    }
}

fn map(path: &Path) -> Result<Mmap> {
    // Opening a pipe would wait for its other end.
    ensure!(path.metadata()?.is_file(), "it is not a plain file");
    // SAFETY: like the loader, this counts on nobody writing to a program that is in use.
    Ok(unsafe { Mmap::map(&File::open(path)?) }?)
}

fn parse(bytes: &[u8]) -> Result<Carrier<'_>> {
    match *bytes {
        [0x7f, b'E', b'L', b'F', ELFCLASS32, ..] => bail!("it is for a 32-bit machine"),
        _ if bytes.starts_with(&ELFMAG) => Carrier::parse(bytes).map_err(|cause| anyhow!(cause)),
        _ if bytes.starts_with(&MAGIC) || bytes.starts_with(&THIN_MAGIC) => {
            bail!("it is an archive. Name one of its objects, or a program that links it")
        }
        [b'#', b'!', ..] => bail!("it is a script. Name the program or library that it runs"),
        _ if bytes.starts_with(BITCODE_MAGIC) => {
            bail!("it is bitcode, from -flto. Name a program that links it")
        }
        _ => bail!("it is not a program, a library or an object file"),
    }
}

pub fn jit_options() -> JitOptions {
    JitOptions {
        llvm_folder: setting("FERRY_LLVM_BIN").map(Into::into),
        library_folder: Installation::find().map(|it| it.lib()).unwrap_or_default(),
        ..JitOptions::default()
    }
}

pub fn contents(code: &Code, image: &[u8]) -> Result<Contents> {
    match code {
        Code::Damaged(cause) => bail!("it is damaged: {cause}"),
        Code::Ptx(_) => Ok(Contents::of_ptx(image)),
        Code::Bitcode { .. } => {
            let options = jit_options();
            let (opt, stage) = (Tool::find("opt", &options)?, CompilerStage::find(&options)?);
            let definitions = stage.run(&opt, "ferry-contents", &["-disable-output"], image)?;
            Contents::of_definitions(&definitions).map_err(|cause| anyhow!(cause))
        }
        _ => Contents::of_elf(image).map_err(|cause| anyhow!("it is damaged: {cause}")),
    }
}

/// A `static` variable is not missed: the host also lists those that each team has its own of.
pub fn lacks(contents: &Contents, symbol: &str) -> bool {
    !contents.defines(symbol) && !symbol.starts_with(POINTER_PREFIX)
}

pub fn demangled(symbol: &str) -> String {
    let name = variable_of(symbol);
    let mut text = arrayvec::ArrayString::<LONGEST_DEMANGLED_NAME>::new();
    // A plain `d` would be read as the type `double`.
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    let written = symbol.and_then(|it| it.structured_demangle(&mut text, &Default::default()).ok());
    written.map_or_else(|| fortran_name(name).unwrap_or_else(|| name.into()), |()| text.to_string())
}

/// flang writes each scope in lower case, after a capital for its kind: `_QMsolverPstep`.
fn fortran_name(symbol: &str) -> Option<String> {
    let scopes = symbol.strip_prefix("_Q")?;
    if scopes == "Qmain" {
        return Some("the main program".into());
    }
    let is_plain = scopes.chars().all(|it| !it.is_uppercase() || "MSFPE".contains(it));
    let names = Vec::from_iter(scopes.split(char::is_uppercase).filter(|it| !it.is_empty()));
    (is_plain && scopes.starts_with(char::is_uppercase) && !names.is_empty())
        .then(|| names.join("::"))
}

/// `line 12 of main`, or a name that tells no such thing.
pub fn describe_kernel(name: &str) -> String {
    let place = |(function, line)| format!("line {line} of {}", demangled(function));
    kernel_origin(name).map_or_else(|| demangled(name), place)
}
