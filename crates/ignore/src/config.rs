//! `setwise.toml`.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use toml::Spanned;

use crate::{Pattern, Rule, Ruleset};

const VERSION: u32 = 1;

/// The rules of setwise.toml.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "setwise.toml")]
struct Config {
    /// The format's version. It is 1, which is also the default.
    #[schemars(range(min = 1, max = 1))]
    version: Option<u32>,
    /// Paths whose changes are set aside, and whose old values `setwise ignore` carries over.
    ignore: Vec<PathRule>,
    /// Arrays whose order means nothing.
    set: Vec<PathRule>,
    /// Fields that identify the elements of an array.
    key: Vec<KeyRule>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PathRule {
    /// A property path, or JSONPath if it starts with `$.` or `$[`.
    #[schemars(with = "String")]
    path: Spanned<String>,
    /// Only for resources whose type matches this glob.
    r#type: Option<String>,
    /// Only for resources whose address or URN matches this glob.
    address: Option<String>,
    /// Why the rule exists.
    reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct KeyRule {
    /// The path of the array.
    #[schemars(with = "String")]
    path: Spanned<String>,
    /// The fields that together identify an element.
    #[schemars(length(min = 1))]
    fields: Vec<String>,
    /// Only for resources whose type matches this glob.
    r#type: Option<String>,
    /// Only for resources whose address or URN matches this glob.
    address: Option<String>,
    /// Why the rule exists.
    reason: Option<String>,
}

/// Why a configuration could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ConfigError {
    line: usize,
    cause: String,
}

impl ConfigError {
    /// The line at fault, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }
}

/// The JSON Schema of `setwise.toml`, as text.
pub fn config_schema() -> String {
    let schema = SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<Config>();
    format!("{:#}\n", schema.as_value())
}

impl Ruleset {
    /// Adds the rules of a `setwise.toml`. An unknown key is an error, and then no rule is added.
    pub fn add_config(&mut self, text: &str) -> Result<(), ConfigError> {
        let error = |offset: usize, cause: String| ConfigError {
            line: 1 + text.bytes().take(offset).filter(|&b| b == b'\n').count(),
            cause,
        };
        let config: Config = toml::from_str(text)
            .map_err(|e| error(e.span().map_or(0, |span| span.start), e.message().to_owned()))?;
        if let Some(version) = config.version.filter(|version| *version != VERSION) {
            return Err(error(
                0,
                format!("version {version} of the format is not known; this release reads {VERSION}"),
            ));
        }
        let rule = |given: PathRule, make: &dyn Fn(Pattern) -> Rule| {
            let pattern = given
                .path
                .get_ref()
                .parse::<Pattern>()
                .map_err(|e| error(given.path.span().start, e.to_string()))?;
            let mut rule = make(pattern);
            rule.line = Some(error(given.path.span().start, String::new()).line);
            let rule = given.r#type.iter().fold(rule, |rule, glob| rule.for_type(glob));
            let rule = given.address.iter().fold(rule, |rule, glob| rule.for_address(glob));
            Ok(given.reason.into_iter().fold(rule, Rule::because))
        };
        let ignores = config.ignore.into_iter().map(|given| rule(given, &Rule::ignore));
        let sets = config.set.into_iter().map(|given| rule(given, &Rule::set));
        let keys = config.key.into_iter().map(|KeyRule { path, fields, r#type, address, reason }| {
            if fields.is_empty() {
                return Err(error(path.span().start, "a key needs at least one field".into()));
            }
            rule(PathRule { path, r#type, address, reason }, &|pattern| Rule::key(pattern, &fields))
        });
        self.rules.extend(ignores.chain(sets).chain(keys).collect::<Result<Vec<_>, _>>()?);
        Ok(())
    }
}
