//! What the version numbers in a file tell.

use crate::error::{ReadError, plain};

/// Refuses a JSON format of a later major version. A later minor one only adds fields.
pub(super) fn check_format(version: Option<&str>) -> Result<(), ReadError> {
    match version {
        Some(version) if !matches!(version.split('.').next(), Some("0" | "1")) => {
            Err(ReadError::unsupported(format!(
                "format_version {} is of a later major version than this release reads (0.x and 1.x); upgrade setwise",
                plain(version)
            )))
        }
        _ => Ok(()),
    }
}

/// Whether this version of Terraform is older than the marks on sensitive values.
pub(super) fn predates_marks(version: Option<&str>) -> bool {
    let minor =
        version.and_then(|version| version.strip_prefix("0.")?.split('.').next()?.parse::<u32>().ok());
    minor.is_some_and(|minor| minor < 15)
}
