//! Helps to measure whole processes; `scripts/measure.py` calls it.
//!
//! `workload write NAME SIZE` writes a workload into the working directory, and prints the arguments of
//! setwise for it. `workload parse FILE...` is the baseline: `serde_json` reading the files to `Value`.

use std::error::Error;
use std::fs;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["write", name, size] => {
            let workload = workloads::generate(name, size.parse()?).ok_or("there is no such workload")?;
            fs::write("old.json", workload.old.to_string())?;
            fs::write("new.json", workload.new.to_string())?;
            let command = if workload.old.is_null() { "plan new.json" } else { "diff old.json new.json" };
            let flags = [("--type", workload.type_name), ("--set", workload.set)];
            println!(
                "{command}{}",
                flags
                    .iter()
                    .filter_map(|(flag, value)| Some(format!(" {flag} {}", (*value)?)))
                    .collect::<String>()
            );
        }
        ["parse", ref files @ ..] => {
            for file in files {
                // The baseline is parsing alone, without the time to free the tree.
                std::mem::forget(serde_json::from_slice::<serde_json::Value>(&fs::read(file)?)?);
            }
        }
        _ => return Err("usage: workload write NAME SIZE | workload parse FILE...".into()),
    }
    Ok(())
}
