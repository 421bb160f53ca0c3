//! The build tasks behind the Makefile.

mod layout;

fn main() {
    println!("{:?} {:?}", layout::stage(), layout::llvm_tool("clang"));
}
