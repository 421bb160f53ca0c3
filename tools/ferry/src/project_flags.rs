//! The offload flags that a project's build has for clang, GCC or NVIDIA's compilers.

use std::ffi::OsString;

use anyhow::{Context, Result, anyhow, bail};

use crate::targets::{BuildTarget, Kind, Wish};

/// Parts of `-gpu=` that change no result, or that ask for what Ferry always does.
const WITHOUT_EFFECT: [&str; 9] = [
    "fastmath",
    "fma",
    "lineinfo",
    "nolineinfo",
    "rdc",
    "nordc",
    "ptxinfo",
    "pinned",
    "mem:separate",
];

/// Takes them out of `arguments`, and says what they ask for.
pub fn take(arguments: &mut Vec<OsString>) -> Result<Vec<(String, Wish)>> {
    let mut wishes = Vec::new();
    let mut words = std::mem::take(arguments).into_iter().peekable();
    while let Some(word) = words.next() {
        let text = word.to_str().unwrap_or_default();
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        let mut shown = text.to_owned();
        let found = match name {
            "-fopenmp-targets" | "--offload-targets" => each(value, kind_of_triple),
            "--offload-arch" => each(value, architecture),
            "-Xopenmp-target" => {
                let Some(next) =
                    words.next_if(|it| named_architecture(&it.to_string_lossy()).is_some())
                else {
                    arguments.push(word);
                    arguments.extend(words.next());
                    continue;
                };
                let next = next.to_string_lossy();
                shown = format!("{text} {next}");
                each(named_architecture(&next).unwrap_or_default(), architecture)
            }
            "-mp" | "-target" if value.split(',').any(|it| it == "gpu") => {
                Ok(vec![Wish::Any(Kind::Gpu)])
            }
            // A GPU's image is linked whole, as with the default.
            "-foffload-lto" if value == "thin" => Ok(Vec::new()),
            "-mp" => Ok(Vec::new()),
            "-gpu" => value.split(',').filter_map(|it| nvidias_option(it).transpose()).collect(),
            "-foffload" | "-foffload-options" => gccs_options(value),
            _ if text.starts_with("-Minfo") => Ok(Vec::new()),
            _ => {
                // The next word is another program's.
                let passes_on = text.starts_with("-X") || text == "-o";
                arguments.push(word);
                arguments.extend(words.next_if(|_| passes_on));
                continue;
            }
        };
        let found = found.with_context(|| format!("cannot build with `{shown}`"))?;
        wishes.extend(found.into_iter().map(|wish| (shown.clone(), wish)));
    }
    Ok(wishes)
}

fn each(list: &str, parse: fn(&str) -> Result<Wish>) -> Result<Vec<Wish>> {
    list.split(',').map(parse).collect()
}

fn kind_of_triple(triple: &str) -> Result<Wish> {
    match triple.split('-').next().unwrap_or_default() {
        "nvptx" | "nvptx64" => Ok(Wish::Any(Kind::Nvidia)),
        "amdgcn" => Ok(Wish::Any(Kind::Amd)),
        std::env::consts::ARCH => Ok(Wish::Exactly(BuildTarget::Host)),
        _ => bail!("Ferry has no device for `{triple}`, only NVIDIA's GPUs, AMD's and the host"),
    }
}

fn architecture(name: &str) -> Result<Wish> {
    if name == "native" {
        return Ok(Wish::Any(Kind::Gpu));
    }
    name.parse().map(Wish::Exactly).map_err(|why| anyhow!("`{name}`: {why}"))
}

fn named_architecture(option: &str) -> Option<&str> {
    let names = ["-march=", "--offload-arch=", "-mcpu=", "-misa=", "-march-map="];
    names.into_iter().find_map(|name| option.strip_prefix(name))
}

fn nvidias_option(option: &str) -> Result<Option<Wish>> {
    match option {
        "ccnative" | "ccall" | "ccall-major" => Ok(Some(Wish::Any(Kind::Nvidia))),
        _ if option.starts_with("cc") => architecture(&option.replacen("cc", "sm_", 1)).map(Some),
        _ if option.starts_with("sm_") => architecture(option).map(Some),
        _ if option.starts_with("cuda") || WITHOUT_EFFECT.contains(&option) => Ok(None),
        _ if option.contains("managed") || option.contains("unified") => {
            bail!("put `omp requires unified_shared_memory` in each file instead of `{option}`")
        }
        _ => bail!("Ferry has nothing that stands for `{option}`"),
    }
}

/// `TRIPLES`, `OPTIONS` or `TRIPLES=OPTIONS`.
fn gccs_options(value: &str) -> Result<Vec<Wish>> {
    let (triples, options) = if value.starts_with('-') {
        ("", value)
    } else {
        value.split_once('=').unwrap_or((value, ""))
    };
    let mut wishes = match triples {
        "" | "default" => Vec::new(),
        "disable" => vec![Wish::Exactly(BuildTarget::Host)],
        _ => each(triples, kind_of_triple)?,
    };
    for option in options.split_whitespace() {
        // A device always has these libraries, and is optimised as the host is.
        let is_given = ["-lm", "-latomic", "-lgfortran", "-lstdc++"].contains(&option);
        match named_architecture(option) {
            Some(name) => wishes.push(architecture(name)?),
            None if is_given || option.starts_with("-O") => {}
            None => bail!("Ferry has nothing that stands for `{option}`"),
        }
    }
    Ok(wishes)
}
