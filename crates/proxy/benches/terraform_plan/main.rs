//! The proxy's work on one of Terraform's plan calls, from the bytes of the request to those of the answer.
//!
//! That work has no public interface, so its modules are compiled into the benchmark.

#![cfg_attr(target_os = "linux", allow(dead_code, unreachable_pub, unused_imports))]

#[cfg(target_os = "linux")]
#[path = "../../src/error.rs"]
mod error;
#[cfg(target_os = "linux")]
#[path = "../../src/logic/mod.rs"]
mod logic;
#[cfg(target_os = "linux")]
mod terraform;
#[cfg(target_os = "linux")]
#[path = "../../src/transport/mod.rs"]
mod transport;

fn main() {
    #[cfg(target_os = "linux")]
    terraform::benchmark();
}
