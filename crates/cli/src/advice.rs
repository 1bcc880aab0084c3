//! What the libraries say, with the flags and commands that would help.

use setwise_api::{Controls, Error, ErrorKind, Skip, SkipReason, Warning, WarningKind};

use crate::output;

/// The flags that reports may name.
pub(crate) fn controls() -> Controls {
    let mut controls = Controls::default();
    controls.explain = Some("--explain".to_owned());
    controls.json = Some("--format json".to_owned());
    controls.set = Some("--set".to_owned());
    controls.schema = Some("--schema".to_owned());
    controls.config = Some("--config".to_owned());
    controls.drift = Some("--drift all".to_owned());
    controls.context = Some("--context".to_owned());
    controls.run = Some("`setwise run`".to_owned());
    controls
}

/// What follows the message of an error.
pub(crate) fn on_error(error: &anyhow::Error) -> &'static str {
    match error.downcast_ref::<Error>().map(Error::kind) {
        Some(ErrorKind::StateForPlan) => ", or compare two of these with `setwise diff`",
        Some(ErrorKind::NotComparable) => {
            "; for a plan use `setwise plan` or `setwise verify`, and for plain data --input-format json or yaml"
        }
        Some(ErrorKind::NoSchema) => "; pass one with --schema",
        Some(ErrorKind::NoAddress) => "; choose a resource with --address",
        _ => "",
    }
}

pub(crate) fn warn<'w>(warnings: impl IntoIterator<Item = &'w Warning>) {
    for warning in warnings {
        let advice = match warning.kind() {
            WarningKind::NoSchema => "; pass one with --schema",
            WarningKind::NoType => "; name the type with --type",
            _ => "",
        };
        let key = warning.skip().map(key_flag).unwrap_or_default();
        output::diagnose("warning", &format!("{warning}{advice}{key}"));
    }
}

/// The flag that would settle a pair that is in doubt, quoted for a shell.
fn key_flag(skip: &Skip) -> String {
    match (skip.key(), skip.reason()) {
        (Some(key), _) => {
            let argument = format!("{}={}", key.path(), key.fields().join(","));
            format!(": --key '{}'", argument.replace('\'', r"'\''"))
        }
        (None, SkipReason::Ambiguous | SkipReason::Unsure) => ": --key PATH=FIELD".to_owned(),
        (None, _) => String::new(),
    }
}
