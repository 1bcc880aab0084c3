//! The proxy's work on one of Terraform's plan calls, from the bytes of the request to those of the answer.
//!
//! That work has no public interface, so its modules are compiled into the benchmark.

#![cfg_attr(all(target_os = "linux", target_arch = "x86_64"), allow(dead_code, unused_imports))]

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[path = "../../src/logic/mod.rs"]
mod logic;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod terraform;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[path = "../../src/transport/mod.rs"]
mod transport;

fn main() {
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    terraform::benchmark();
}
