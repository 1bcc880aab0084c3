//! What the libraries say, with the flags and commands that would help.

use setwise_api::{Controls, Error, ErrorKind, Warning, WarningKind};

use crate::output;

/// The flags that reports may name.
pub(crate) fn controls() -> Controls {
    let mut controls = Controls::default();
    controls.explain = Some("--explain".to_owned());
    controls.json = Some("--format json".to_owned());
    controls.set = Some("--set".to_owned());
    controls.schema = Some("--schema".to_owned());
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

pub(crate) fn warn(warnings: &[Warning]) {
    for warning in warnings {
        let advice = match warning.kind() {
            WarningKind::NoSchema => "; pass one with --schema",
            WarningKind::NoType => "; name the type with --type",
            _ => "",
        };
        output::diagnose("warning", &format!("{warning}{advice}"));
    }
}
