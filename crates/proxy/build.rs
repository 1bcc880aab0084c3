//! Names the systems on which setwise can stand between an engine and its providers.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(runs_engines)");
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux" || system == "macos") {
        println!("cargo::rustc-cfg=runs_engines");
    }
}
