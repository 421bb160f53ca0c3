//! Lets the build link this one program against an older system, with no flag that would make
//! cargo compile every crate again.

fn main() {
    println!("cargo::rerun-if-env-changed=FERRY_LINK_FLAGS");
    for flag in std::env::var("FERRY_LINK_FLAGS").unwrap_or_default().lines() {
        println!("cargo::rustc-link-arg-bins={flag}");
    }
}
