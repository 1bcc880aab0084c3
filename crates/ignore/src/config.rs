//! `setwise.toml`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use setwise_model::{Action, Builder, Value};
use setwise_paths::{Path, Segment};
use toml::Spanned;
use wildmatch::WildMatch;

use crate::allowance::Allowance;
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
    /// Whether the search for further files in the folders above ends here.
    root: bool,
    /// Whether `setwise run` reviews, as with --review. The nearest file that says so decides.
    review: Option<bool>,
    /// Paths whose changes are set aside, and whose old values `setwise ignore` carries over.
    ignore: Vec<IgnoreRule>,
    /// Arrays whose order means nothing.
    set: Vec<PathRule>,
    /// Fields that identify the elements of an array.
    key: Vec<KeyRule>,
    /// Planned actions that fail no gate. The report still shows them.
    allow: Vec<AllowRule>,
    /// Files of provider schemas, packed schemas or JSON Schemas, by paths from the folder of this file.
    schemas: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AllowRule {
    /// The action that is allowed, or a list of them.
    action: Actions,
    /// Only for resources whose type matches this glob. A rule needs this, an `address` or both.
    r#type: Option<String>,
    /// Only for resources whose address or URN matches this glob.
    address: Option<String>,
    /// Why it is allowed. Reports repeat it.
    #[schemars(with = "String")]
    reason: Spanned<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected create, update, replace or delete, or a list of those")]
enum Actions {
    One(AllowedAction),
    Several(Vec<AllowedAction>),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum AllowedAction {
    Create,
    Update,
    Replace,
    Delete,
}

// Each kind of rule spells out the common fields, since serde cannot both flatten and refuse unknown keys.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct IgnoreRule {
    /// A property path, or JSONPath if it starts with `$.` or `$[`.
    #[schemars(with = "String")]
    path: Spanned<String>,
    /// Only for resources whose type matches this glob.
    r#type: Option<String>,
    /// Only for resources whose address or URN matches this glob.
    address: Option<String>,
    /// Only for existing resources that have all these values, each under its path.
    #[serde(default, rename = "where")]
    conditions: Conditions,
    /// Like `where`, with a glob for each value.
    #[serde(default)]
    like: Globs,
    /// Why the rule exists.
    reason: Option<String>,
    /// Whether `setwise run` keeps the existing values in a real apply. It needs a `type`.
    #[serde(default)]
    enforce: bool,
    /// What the replacement of a resource gets under an enforced rule.
    #[serde(default)]
    on_replace: OnReplace,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum OnReplace {
    /// The configured values.
    #[default]
    Reset,
    /// The values of the resource that it replaces.
    Keep,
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
    /// Only for existing resources that have all these values, each under its path.
    #[serde(default, rename = "where")]
    conditions: Conditions,
    /// Like `where`, with a glob for each value.
    #[serde(default)]
    like: Globs,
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
    /// Only for existing resources that have all these values, each under its path.
    #[serde(default, rename = "where")]
    conditions: Conditions,
    /// Like `where`, with a glob for each value.
    #[serde(default)]
    like: Globs,
    /// Why the rule exists.
    reason: Option<String>,
}

type Globs = BTreeMap<String, WantedLike>;

/// A glob that a string of a resource must match, or a table of such globs by their keys.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a glob in quotes, or a table of those")]
enum WantedLike {
    Glob(String),
    Table(Globs),
}

type Conditions = BTreeMap<String, Wanted>;

/// A value that a resource must have, or a table of such values by their keys.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string, a number, a boolean, or a table of those")]
enum Wanted {
    Bool(bool),
    Integer(i64),
    Float(f64),
    String(String),
    Table(Conditions),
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

/// Whether a `setwise.toml` says `root = true`, so that the files in the folders above it do not count.
pub fn is_root_config(text: &str) -> Result<bool, ConfigError> {
    Ok(Config::read(text, &Lines::of(text))?.root)
}

/// What a `setwise.toml` says of `review`, if anything.
pub fn review_in_config(text: &str) -> Result<Option<bool>, ConfigError> {
    Ok(Config::read(text, &Lines::of(text))?.review)
}

impl Config {
    fn read(text: &str, lines: &Lines) -> Result<Self, ConfigError> {
        let config: Self = toml::from_str(text).map_err(|error| ConfigError {
            line: lines.at(error.span().map_or(0, |span| span.start)),
            cause: error.message().to_owned(),
        })?;
        if let Some(version) = config.version
            && version != VERSION
        {
            let cause = format!("version {version} of the format is not known; this release reads {VERSION}");
            return Err(ConfigError { line: 1, cause });
        }
        Ok(config)
    }
}

impl Ruleset {
    /// Adds the rules of a `setwise.toml`. An unknown key is an error, and then no rule is added.
    pub fn add_config(&mut self, text: &str) -> Result<(), ConfigError> {
        self.add_named_config(None, text)
    }

    /// Like [`Ruleset::add_config`], with the file's name for messages about its rules.
    pub fn add_named_config(&mut self, name: Option<&str>, text: &str) -> Result<(), ConfigError> {
        let lines = Lines::of(text);
        let config = Config::read(text, &lines)?;

        let mut rules = Vec::new();
        for IgnoreRule { path, r#type, address, conditions, like, reason, enforce, on_replace } in
            config.ignore
        {
            let given = PathRule { path, r#type, address, conditions, like, reason };
            if enforce && given.r#type.is_none() {
                return Err(given.error(&lines, "a rule with `enforce` needs a `type`"));
            }
            let mut rule = given.to_rule(&lines, Rule::ignore)?;
            if on_replace == OnReplace::Keep {
                if !enforce {
                    return Err(given.error(&lines, "a rule with `on_replace` needs `enforce = true`"));
                }
                rule = rule.keep_on_replace();
            }
            rules.push(if enforce { rule.enforce() } else { rule });
        }
        for given in config.set {
            rules.push(given.to_rule(&lines, Rule::set)?);
        }
        for KeyRule { path, fields, r#type, address, conditions, like, reason } in config.key {
            let given = PathRule { path, r#type, address, conditions, like, reason };
            if fields.is_empty() {
                return Err(given.error(&lines, "a key needs at least one field"));
            }
            rules.push(given.to_rule(&lines, |pattern| Rule::key(pattern, fields))?);
        }
        let allowances = config.allow.into_iter().map(|given| given.into_allowance(&lines));
        allowances.collect::<Result<Vec<_>, _>>()?.into_iter().for_each(|allowance| self.allow(allowance));
        self.schema_files.extend(config.schemas);
        for mut rule in rules {
            rule.file = name.map(str::to_owned);
            self.add(rule);
        }
        Ok(())
    }
}

impl AllowRule {
    fn into_allowance(self, lines: &Lines) -> Result<Allowance, ConfigError> {
        let error =
            |cause: &str| ConfigError { line: lines.at(self.reason.span().start), cause: cause.to_owned() };
        if self.r#type.is_none() && self.address.is_none() {
            return Err(error("an `allow` rule needs a `type` or an `address`"));
        }
        if self.reason.get_ref().trim().is_empty() {
            return Err(error("an `allow` rule needs a reason"));
        }
        let actions = match self.action {
            Actions::One(action) => vec![action],
            Actions::Several(actions) => actions,
        };
        let actions = actions.into_iter().map(|action| match action {
            AllowedAction::Create => Action::Create,
            AllowedAction::Update => Action::Update,
            AllowedAction::Replace => Action::Replace,
            AllowedAction::Delete => Action::Delete,
        });
        Ok(Allowance {
            actions: actions.collect(),
            type_name: self.r#type.as_deref().map(WildMatch::new),
            address: self.address.as_deref().map(WildMatch::new),
            reason: self.reason.into_inner(),
        })
    }
}

impl PathRule {
    fn to_rule(&self, lines: &Lines, make: impl FnOnce(Pattern) -> Rule) -> Result<Rule, ConfigError> {
        let mut rule = make(self.path.get_ref().parse().map_err(|error| self.error(lines, error))?);
        rule.line = Some(lines.at(self.path.span().start));
        if let Some(glob) = &self.r#type {
            rule = rule.for_type(glob);
        }
        if let Some(glob) = &self.address {
            rule = rule.for_address(glob);
        }
        for (path, wanted) in &self.conditions {
            let in_where = |cause: String| self.error(lines, format_args!("in `where`: {cause}"));
            let path = path.parse::<Path>().map_err(|error| in_where(error.to_string()))?;
            rule = wanted.add_to(rule, path).map_err(in_where)?;
        }
        for (path, wanted) in &self.like {
            let in_like = |cause: String| self.error(lines, format_args!("in `like`: {cause}"));
            let path = path.parse::<Path>().map_err(|error| in_like(error.to_string()))?;
            rule = wanted.add_to(rule, path).map_err(in_like)?;
        }
        if let Some(reason) = &self.reason {
            rule = rule.because(reason);
        }
        Ok(rule)
    }

    fn error(&self, lines: &Lines, cause: impl ToString) -> ConfigError {
        ConfigError { line: lines.at(self.path.span().start), cause: cause.to_string() }
    }
}

impl WantedLike {
    fn add_to(&self, rule: Rule, path: Path) -> Result<Rule, String> {
        match self {
            Self::Glob(glob) => Ok(rule.only_like(path, glob)),
            Self::Table(members) if members.is_empty() => Err(format!("{path} has no glob")),
            Self::Table(members) => members.iter().try_fold(rule, |rule, (key, wanted)| {
                wanted.add_to(rule, path.segments().iter().cloned().chain([Segment::key(key)]).collect())
            }),
        }
    }
}

impl Wanted {
    fn add_to(&self, mut rule: Rule, path: Path) -> Result<Rule, String> {
        let mut builder = Builder::new();
        match self {
            Self::Bool(value) => builder.bool(*value),
            Self::Integer(value) => builder.number(&value.to_string()),
            Self::Float(value) => builder.number(&value.to_string()),
            Self::String(value) => builder.string(value),
            Self::Table(members) if members.is_empty() => return Err(format!("{path} has no value")),
            // This is what TOML makes of `tags.Team = "web"` when the key has no quotes.
            Self::Table(members) => {
                for (key, wanted) in members {
                    let inner = path.segments().iter().cloned().chain([Segment::key(key)]).collect();
                    rule = wanted.add_to(rule, inner)?;
                }
                return Ok(rule);
            }
        }
        let value: Value = builder.finish().map_err(|_| format!("{path} is no finite number"))?;
        Ok(rule.only_where(path, value))
    }
}

/// The offsets of a text's line breaks.
struct Lines(Vec<usize>);

impl Lines {
    fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    /// The line of the byte at `offset`, counted from 1.
    fn at(&self, offset: usize) -> usize {
        let Self(breaks) = self;
        1 + breaks.partition_point(|&line_break| line_break < offset)
    }
}
