//! `ferry inspect`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bytesize::ByteSize;
use ferry_contract::{RUNTIME_VERSION_SYMBOL, execution_mode};
use ferry_image::{Carrier, Code, Contents, KernelFacts, SymbolKind, kernel_origin};
use ferry_plugin_api::Target;
use serde_json::{Value, json};

use crate::examined::{self, Examined, demangled, describe_kernel};
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Prints the same as JSON
    #[arg(long)]
    json: bool,
    /// A program, a shared or static library, or an object file
    #[arg(required = true, value_name = "PROGRAM")]
    files: Vec<PathBuf>,
}

struct Report<'a> {
    name: String,
    carrier: Carrier<'a>,
    images: Vec<Image>,
}

struct Image {
    code: Code,
    bytes: usize,
    is_linked: bool,
    contents: Result<Contents>,
}

/// Fails if a file or an image cannot be read, after printing all else.
pub fn print(arguments: Arguments) -> Result<ExitCode> {
    let mut is_whole = true;
    let mut complain = |cause: anyhow::Error| {
        eprintln!("ferry: {cause:#}");
        is_whole = false;
    };
    let opened = arguments.files.iter().map(|path| Examined::open(path).map_err(&mut complain));
    let files = Vec::from_iter(opened.flatten());
    let carriers = files.iter().filter_map(|file| file.carriers().map_err(&mut complain).ok());
    let reports = Vec::from_iter(carriers.flatten().map(Report::new));
    if arguments.json {
        output::json(&json!({"files": Vec::from_iter(reports.iter().map(Report::json))}))?;
    } else {
        output::lines(Vec::from_iter(reports.iter().map(Report::lines)).join(&String::new()))?;
    }
    let mut images = reports.iter().flat_map(|report| &report.images);
    is_whole &= images.all(|it| it.contents.is_ok());
    Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl<'a> Report<'a> {
    fn new((name, carrier): (String, Carrier<'a>)) -> Self {
        let read = |bytes: &&[u8]| {
            let code = Code::identify(bytes);
            Image {
                contents: examined::contents(&code, bytes),
                code,
                bytes: bytes.len(),
                is_linked: carrier.is_linked,
            }
        };
        Self { name, images: carrier.images.iter().map(read).collect(), carrier }
    }

    fn kernels(&self) -> impl Iterator<Item = &str> {
        let symbols = self.carrier.symbols.iter();
        symbols.filter(|(_, kind)| *kind == SymbolKind::Kernel).map(|(name, _)| &**name)
    }

    fn globals(&self) -> impl Iterator<Item = (&str, u64)> {
        self.carrier.symbols.iter().filter_map(|(name, kind)| match *kind {
            SymbolKind::Global { bytes } => Some((&**name, bytes)),
            _ => None,
        })
    }

    fn json(&self) -> Value {
        let global =
            |(name, bytes)| json!({"symbol": name, "name": demangled(name), "bytes": bytes});
        json!({
            "path": self.name,
            "is_linked": self.carrier.is_linked,
            "requires_unified_shared_memory": self.carrier.requires_unified_memory,
            "images": Vec::from_iter(self.images.iter().map(|image| self.image_json(image))),
            "globals": Vec::from_iter(self.globals().map(global)),
        })
    }

    fn image_json(&self, image: &Image) -> Value {
        let contents = image.contents.as_ref().ok();
        let kernel = |name| {
            let (facts, origin) = (contents?.kernel(name)?, kernel_origin(name));
            Some(json!({
                "symbol": name,
                "function": origin.map(|(function, _)| demangled(function)),
                "line": origin.map(|(_, line)| line),
                "mode": image.mode(&facts),
                "max_threads": facts.max_threads,
                "registers": facts.registers,
                "scalar_registers": facts.scalar_registers,
                "spilled_registers": facts.spilled_registers,
                "shared_bytes": facts.shared_bytes,
                "stack_bytes": facts.stack_bytes,
            }))
        };
        json!({
            "target": image.target(),
            "format": image.format(),
            "bytes": image.bytes,
            "error": image.contents.as_ref().err().map(|cause| cause.to_string()),
            "has_ferry_runtime": image.has_our_runtime(),
            "kernels": Vec::from_iter(self.kernels().filter_map(kernel)),
            "missing": Vec::from_iter(self.missing(image)),
        })
    }

    fn missing(&self, image: &Image) -> impl Iterator<Item = &str> {
        let names = self.carrier.symbols.iter().map(|(name, _)| &**name);
        names.filter(|name| image.contents.as_ref().is_ok_and(|it| examined::lacks(it, name)))
    }

    fn lines(&self) -> Vec<String> {
        if self.images.is_empty() {
            return vec![format!("{}: no device code", self.name)];
        }
        let (kernels, globals) = (self.kernels().count(), self.globals().count());
        let mut summary = vec![
            count(self.images.len(), "image"),
            count(kernels, "kernel"),
            count(globals, "global"),
        ];
        summary.extend((!self.carrier.is_linked).then(|| "not linked yet".into()));
        if self.carrier.requires_unified_memory {
            summary.push("requires unified_shared_memory".into());
        }
        let mut lines = vec![format!("{}: {}", self.name, summary.join(", "))];
        let mut add = |heading: String, body: Vec<String>| {
            lines.extend([String::new(), heading]);
            lines.extend(body.into_iter().map(|line| format!("  {line}")));
        };
        for (number, image) in self.images.iter().enumerate() {
            add(format!("Image {number}: {}", image.heading()), self.image_lines(image));
        }
        if globals > 0 {
            let rows = self.globals().map(|(name, bytes)| vec![bytes.to_string(), demangled(name)]);
            let rows = [vec![vec!["BYTES".into(), "NAME".into()]], rows.collect()].concat();
            add("Globals".into(), output::table(&rows).collect());
        }
        lines
    }

    fn image_lines(&self, image: &Image) -> Vec<String> {
        let contents = match &image.contents {
            Ok(contents) => contents,
            Err(cause) => {
                return format!("Cannot be read: {cause}").lines().map(String::from).collect();
            }
        };
        let row = |name| {
            let facts = contents.kernel(name)?;
            let number = |value: Option<u32>| value.map(|it| it.to_string());
            let unmeasured = facts.registers.map(|_| "unknown".into());
            Some([
                image.mode(&facts).map(String::from),
                number(facts.max_threads),
                number(facts.registers),
                number(facts.scalar_registers),
                number(facts.spilled_registers),
                facts.shared_bytes.map(|it| it.to_string()),
                number(facts.stack_bytes).or(unmeasured),
                Some(describe_kernel(name)),
            ])
        };
        let rows: Vec<_> = self.kernels().filter_map(row).collect();
        let heads =
            ["MODE", "THREADS", "REGISTERS", "SCALAR", "SPILLED", "SHARED", "STACK", "KERNEL"];
        let is_known = |&column: &usize| rows.iter().any(|row| row[column].is_some());
        let columns: Vec<_> = (0..heads.len()).filter(is_known).collect();
        let cells = |row: &[Option<String>; _]| {
            columns.iter().map(|&it| row[it].as_deref().unwrap_or("-").into()).collect()
        };
        let heads = (!rows.is_empty()).then(|| heads.map(|head| Some(head.into())));
        let table: Vec<_> = heads.iter().chain(&rows).map(cells).collect();
        let missing = self.missing(image).map(|name| format!("Lacks {}", describe_kernel(name)));
        output::table(&table).chain(missing).collect()
    }
}

impl Image {
    /// As `ferry cc --for` takes it.
    fn target(&self) -> Option<String> {
        Some(match self.code {
            Code::SharedObject { .. } => "host".into(),
            Code::Cubin(architecture) | Code::Ptx(architecture) => architecture.to_string(),
            Code::Bitcode { for_gpu: false, .. } => {
                Target::SIMULATED.into_iter().find(|&it| self.code.runs_on(it))?.to_string()
            }
            Code::AmdCodeObject(id) => id.to_string(),
            Code::Bitcode { .. } | Code::Damaged(_) => return None,
        })
    }

    fn format(&self) -> &'static str {
        match self.code {
            Code::SharedObject { .. } if !self.is_linked => "object file",
            Code::SharedObject { .. } => "shared object",
            Code::Cubin(_) => "cubin",
            Code::Ptx(_) => "PTX",
            Code::Bitcode { .. } => "bitcode",
            Code::AmdCodeObject(_) => "code object",
            Code::Damaged(_) => "damaged",
        }
    }

    /// The host device has no modes: libomp runs its teams.
    fn mode(&self, facts: &KernelFacts) -> Option<&'static str> {
        (!matches!(self.code, Code::SharedObject { .. })).then(|| execution_mode::name(facts.mode))
    }

    fn has_our_runtime(&self) -> bool {
        self.contents.as_ref().is_ok_and(|it| it.defines(RUNTIME_VERSION_SYMBOL))
    }

    fn heading(&self) -> String {
        let target = self.target().map(|target| format!(" for {target}")).unwrap_or_default();
        let runtime = if self.has_our_runtime() { ", with Ferry's device runtime" } else { "" };
        format!("{}{target}, {}{runtime}", self.format(), ByteSize(self.bytes as u64))
    }
}
