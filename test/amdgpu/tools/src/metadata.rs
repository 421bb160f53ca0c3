//! A code object as `llvm-readelf` sees it, so that a fault in Ferry's own reader shows.

use std::collections::HashMap;

use ferry_jit::Tool;

use crate::MACHINE;

/// The keys of a kernel or an argument, without their dots.
#[derive(Clone, Default)]
pub struct Fields(HashMap<String, String>);

impl Fields {
    pub fn text(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    pub fn number(&self, key: &str) -> u32 {
        self.text(key).parse().unwrap_or_else(|_| panic!("the metadata has no number for {key}"))
    }
}

#[derive(Clone, Default)]
pub struct Kernel {
    pub fields: Fields,
    pub arguments: Vec<Fields>,
}

#[derive(Default)]
pub struct Metadata {
    pub target_id: String,
    pub kernels: Vec<Kernel>,
    /// The exported ones, with their sizes.
    pub variables: HashMap<String, usize>,
}

pub fn read(image: &[u8]) -> Option<Metadata> {
    let tool = Tool::find("llvm-readelf", &MACHINE.jit).expect("LLVM is installed");
    let listing = tool.run(&["--wide", "--dyn-syms", "--notes", "-"], image, "").ok()?;
    let mut metadata = Metadata::default();
    for line in String::from_utf8_lossy(&listing).lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, _, size, "OBJECT", _, _, _, name] => {
                metadata.variables.insert(name.into(), size.parse().ok()?);
            }
            ["amdhsa.target:", target] => {
                metadata.target_id = target.trim_matches('\'').split_once("--")?.1.into();
            }
            _ => read_yaml(line, &mut metadata.kernels)?,
        }
    }
    Some(metadata)
}

/// A kernel's keys start in column 4, and an argument's in column 8. A dash starts a new one.
fn read_yaml(line: &str, kernels: &mut Vec<Kernel>) -> Option<()> {
    let Some((margin, rest)) = line.split_once('.') else { return Some(()) };
    match margin {
        "  - " => kernels.push(Kernel::default()),
        "      - " => kernels.last_mut()?.arguments.push(Fields::default()),
        "    " | "        " => {}
        _ => return Some(()),
    }
    let kernel = kernels.last_mut()?;
    let fields =
        if margin.len() == 4 { &mut kernel.fields } else { kernel.arguments.last_mut()? };
    let (key, value) = rest.split_once(':')?;
    fields.0.insert(key.into(), value.trim().trim_matches('\'').into());
    Some(())
}
