//! Makes a shared object for the CPU out of a GPU's bitcode.
//!
//! Address spaces stay in the code. The x86 back end takes all of the GPU's for ordinary memory.

mod definitions;
mod instrument;
mod lock_step;
mod manifest;
pub mod support;
mod syntax;

use std::collections::{BTreeSet, HashMap};

use ferry_plugin_api::{Error, ErrorKind, JitOptions, Result};

use crate::architecture::{Architecture, Signature};

/// Reports walk the frame pointers, and name the line of each call, so none may be merged. And LLVM
/// would end a function that keeps all registers with a `vzeroupper`, which clears half of them.
const COMPILE: [&str; 9] = [
    "-O1",
    "-mtriple=x86_64-unknown-linux-gnu",
    "-filetype=obj",
    "-relocation-model=pic",
    "-frame-pointer=all",
    "-disable-tail-calls",
    "-enable-tail-merge=false",
    "-mattr=-vzeroupper",
    "-disable-verify",
];

const WITH_AVX: &str = "-mcpu=x86-64-v3";

/// The image's references to itself must not bind to the host program's symbols of the same name.
const LINK: [&str; 7] =
    ["-shared", "-Bsymbolic", "--eh-frame-hdr", "--threads=1", "/dev/stdin", "-o", "-"];

/// `llc`'s option for this machine's instruction set.
#[cfg(target_arch = "x86_64")]
pub fn processor() -> Result<&'static str> {
    let fuses = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    Ok(if fuses { WITH_AVX } else { "-mcpu=x86-64-v2" })
}

#[cfg(not(target_arch = "x86_64"))]
pub fn processor() -> Result<&'static str> {
    Err(Error::new(ErrorKind::Unavailable, "the simulator runs only on x86-64"))
}

pub fn shared_object(
    architecture: &'static Architecture,
    options: &JitOptions,
    bitcode: &[u8],
) -> Result<Vec<u8>> {
    let processor = processor()?;
    let recipe = format!("{} {processor} {}", architecture.uid, env!("SOURCE_DIGEST"));
    let inputs = [recipe.as_bytes(), bitcode];
    ferry_jit::compile(options, ["opt", "llc", "ld.lld"], &inputs, |[opt, llc, lld]| {
        let arguments = [&["-S"], architecture.preparation].concat();
        let failure = "the bitcode image is damaged, or is from a newer LLVM";
        let for_gpu = opt.run(&arguments, bitcode, failure)?;
        let for_cpu =
            rewrite(architecture, &String::from_utf8_lossy(&for_gpu), processor == WITH_AVX)?;
        let failure = "the simulator cannot compile the image for this processor";
        let object =
            llc.run(&[&COMPILE[..], &[processor]].concat(), for_cpu.as_bytes(), failure)?;
        lld.run(&LINK, &object, failure)
    })
}

fn rewrite(architecture: &'static Architecture, module: &str, has_avx: bool) -> Result<String> {
    let mut output = Output {
        architecture,
        text: String::with_capacity(2 * module.len()),
        additions: support::functions(has_avx),
        stand_ins: HashMap::new(),
        symbols: Vec::new(),
        missing: BTreeSet::new(),
        sites: 0,
    };
    let marked = architecture.lock_step.map(|_| lock_step::mark(module, architecture));
    definitions::rewrite(marked.as_deref().unwrap_or(module), &mut output)?;
    if output.missing.is_empty() {
        return Ok(output.text + &output.additions + &manifest::manifest(&output.symbols));
    }
    let advice: BTreeSet<_> =
        output.missing.iter().filter_map(|name| (architecture.advice)(name)).collect();
    let mut message = format!(
        "the image uses what neither it nor the simulator has: {}",
        Vec::from_iter(output.missing).join(", ")
    );
    message.extend(advice.into_iter().flat_map(|advice| ["\n  ", advice]));
    Err(Error::new(ErrorKind::BadImage, message))
}

/// The module for the CPU, as it grows.
struct Output {
    architecture: &'static Architecture,
    text: String,
    /// Whole functions, which go after the text.
    additions: String,
    /// The function that was added for each intrinsic and each piece of assembly.
    stand_ins: HashMap<String, String>,
    symbols: Vec<manifest::Listed>,
    missing: BTreeSet<String>,
    sites: u32,
}

impl Output {
    fn line(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }

    /// A number that is not zero, and that nothing else in the module has.
    fn next_site(&mut self) -> u32 {
        self.sites += 1;
        self.sites
    }

    /// The function to call in place of `callee`, if that is one that only the GPU has.
    fn stand_in(&mut self, callee: &str, signature: &Signature<'_>) -> Option<String> {
        let intrinsic = callee[1..].strip_prefix(self.architecture.intrinsic_prefix);
        let assembly = callee.strip_prefix("asm ").and_then(|rest| rest.split('"').nth(1));
        let what = intrinsic.or(assembly)?;
        let key = format!("{callee} {} {:?}", signature.result, signature.parameters);
        if let Some(name) = self.stand_ins.get(&key) {
            return Some(name.clone());
        }
        let (body, shown) = if intrinsic.is_some() {
            ((self.architecture.intrinsic)(what, signature), callee[1..].into())
        } else {
            let text = what.replace("\\0A", " ").replace("\\09", " ");
            ((self.architecture.assembly)(&text, signature), format!("the assembly `{text}`"))
        };
        let name = format!("@ferry.sim.{}.{}", intrinsic.unwrap_or("asm"), self.stand_ins.len());
        match body {
            Some(body) => self.define(&name, &["ptr %context", "i64 %site"], signature, &body),
            None => drop(self.missing.insert(shown)),
        }
        self.stand_ins.insert(key, name.clone());
        Some(name)
    }

    fn define(&mut self, name: &str, leading: &[&str], signature: &Signature<'_>, body: &str) {
        let own = signature.parameters.iter().enumerate().map(|(n, kind)| format!("{kind} %a{n}"));
        let parameters: Vec<_> = leading.iter().map(ToString::to_string).chain(own).collect();
        self.additions += &format!(
            "define internal {} {name}({}) {{\n{body}\n}}\n",
            signature.result,
            parameters.join(", ")
        );
    }
}
