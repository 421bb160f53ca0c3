//! Writes an image's [`ferry_sim_abi::Manifest`].

use ferry_sim_abi::{MANIFEST_SYMBOL, SymbolKind};

use super::support::{self, Support};
use crate::ir::{Linkage, Module, Value, Visibility};

/// A [`ferry_sim_abi::Symbol`].
struct Listed {
    kind: SymbolKind,
    name: Vec<u8>,
    pointer: Option<Value>,
    size: u64,
}

#[derive(Default)]
pub struct Manifest(Vec<Listed>);

impl Manifest {
    pub fn add(&mut self, kind: SymbolKind, name: &[u8], pointer: Option<Value>, size: u64) {
        self.0.push(Listed { kind, name: name.to_vec(), pointer, size });
    }

    pub fn write(self, module: Module, support: Support) {
        let (word, pointer) = (module.int(64), module.pointer());
        let (b, given) = support::new_function(module, "bind", module.void(), &[pointer; 2]);
        b.store(given[0], support.context);
        let (row, unnamed) = (
            module.record(&[word, pointer, pointer, word]),
            module.add_constant("", module.text(b"")),
        );
        let (mut rows, mut shared_count) = (Vec::new(), 0);
        for Listed { kind, name, pointer: address, size } in self.0 {
            let mut address = address.map_or(pointer.zero(), |it| it.in_space(pointer));
            if matches!(kind, SymbolKind::Shared | SymbolKind::DynamicShared) {
                b.store(address, b.offset(given[1], 8 * shared_count));
                (address, shared_count) = (pointer.zero(), shared_count + 1);
            }
            let name =
                if name.is_empty() { unnamed } else { module.add_constant("", module.text(&name)) };
            rows.push(row.aggregate(&[
                module.i64(kind as i64),
                name,
                address,
                module.i64(size as i64),
            ]));
        }
        b.finish();
        let symbols = module.add_constant("", row.array(rows.len()).aggregate(&rows));
        let fields = [symbols, module.i64(rows.len() as i64), b.this_function()];
        let manifest = module.add_constant(
            MANIFEST_SYMBOL,
            module.record(&[pointer, word, pointer]).aggregate(&fields),
        );
        manifest.export(Linkage::LLVMExternalLinkage, Visibility::LLVMDefaultVisibility);
    }
}
