//! Links the binary at a fixed address on Linux.
//!
//! Otherwise the loader patches tens of thousands of pointers each time a hook starts, nearly all of
//! them in code that only the station and the bus run.

fn main() {
    let target = |key| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" && !target("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
