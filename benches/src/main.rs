//! Helps to measure whole processes; `scripts/measure.py` calls it.
//!
//! `workload write NAME SIZE` writes a workload into the working directory, and describes it in JSON.
//! `workload parse FILE...` is the baseline: `serde_json` reading the files to `Value`.

use std::error::Error;
use std::{fs, io};

use serde_json::{Value, json};
use workloads::{Layout, Workload};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["write", name, size] => {
            let workload = workloads::generate(name, size.parse()?).ok_or("there is no such workload")?;
            println!("{}", write(&workload)?);
        }
        ["parse", ref files @ ..] => {
            for file in files {
                // The baseline is parsing alone, without the time to free the tree.
                std::mem::forget(serde_json::from_slice::<Value>(&fs::read(file)?)?);
            }
        }
        _ => return Err("usage: workload write NAME SIZE | workload parse FILE...".into()),
    }
    Ok(())
}

/// Writes the files, and says what setwise and the baseline are to be given.
fn write(workload: &Workload) -> io::Result<Value> {
    let (command, sides) = if workload.is_plan() {
        ("plan", vec![("new", &workload.new)])
    } else {
        ("diff", vec![("old", &workload.old), ("new", &workload.new)])
    };
    let (mut inputs, mut baseline) = (Vec::new(), Vec::new());
    for (side, value) in sides {
        let json_file = format!("{side}.json");
        let mut input = json_file.clone();
        if workload.layout == Layout::YamlStream {
            // The baseline reads the same objects as JSON.
            fs::write(&json_file, value.to_string())?;
            input = format!("{side}.yaml");
        }
        fs::write(&input, workload.layout.write(value))?;
        inputs.push(input);
        baseline.push(json_file);
    }
    let mut flags = Vec::new();
    if let Some(type_name) = workload.type_name {
        flags.extend(["--type", type_name]);
    }
    if let Some(set) = workload.set {
        flags.extend(["--set", set]);
    }
    Ok(
        json!({"command": command, "inputs": inputs, "flags": flags, "baseline": baseline, "changes": workload.changes}),
    )
}
