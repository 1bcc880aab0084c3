//! A team's own wrapper around Terraform, under which no apply resets the paths that its release pipeline sets.
//!
//! `cargo run -p setwise-proxy --example deploy -- terraform -chdir=STACK apply`

use std::error::Error;
use std::ffi::OsString;
use std::process::{ExitCode, ExitStatus};

use setwise_ignore::{Rule, Ruleset};
use setwise_proxy::Run;

/// Terraform gives 1 and 2 a meaning, so a failure of the wrapper has a status of its own.
const OWN_FAILURE: u8 = 125;

fn main() -> ExitCode {
    let command: Vec<OsString> = std::env::args_os().skip(1).collect();
    match deploy(&command) {
        Ok(status) => ExitCode::from(status.code().map_or(OWN_FAILURE, |code| code as u8)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(OWN_FAILURE)
        }
    }
}

fn deploy(command: &[OsString]) -> Result<ExitStatus, Box<dyn Error>> {
    let (program, args) = command.split_first().ok_or("name the command, such as `terraform apply`")?;
    let mut rules = Ruleset::default();
    let path = "origin[*].origin_path".parse()?;
    rules.add(Rule::ignore(path).for_type("aws_cloudfront_distribution").enforce());
    Ok(Run::new(program, args).rules(&rules).status(|warning| eprintln!("warning: {warning}"))?)
}

/// A script plays the engine.
#[cfg(target_os = "linux")]
#[test]
fn the_status_is_the_engines() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let engine = folder.path().join("terraform");
    std::fs::write(&engine, "#!/bin/sh\nexit 2\n").unwrap();
    std::fs::set_permissions(&engine, std::fs::Permissions::from_mode(0o755)).unwrap();

    assert_eq!(deploy(&[engine.into(), "validate".into()]).unwrap().code(), Some(2));
    assert!(deploy(&["make".into(), "apply".into()]).is_err());
}
