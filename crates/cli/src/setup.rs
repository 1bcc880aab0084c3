//! From flags and `setwise.toml` to schemas and rules.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use setwise_diff::Options;
use setwise_formats::{Reader, decode_text, parse_yaml};
use setwise_ignore::{Pattern, Problem, Rule, Ruleset};
use setwise_model::{Resource, Schemas, Value};

use crate::args::RuleArgs;
use crate::{input, output};

const CONFIG: &str = "setwise.toml";

pub(crate) struct Setup<'a> {
    args: &'a RuleArgs,
    schemas: Schemas,
    /// The name and the text of the configuration in use.
    config: Option<(String, String)>,
}

impl<'a> Setup<'a> {
    pub(crate) fn new(args: &'a RuleArgs) -> Result<Self> {
        let path = args.config.clone().or_else(|| (!args.no_config).then(find_config)?);
        let read = |path: PathBuf| {
            let text = decode_text(&input::bytes(&path)?).with_context(|| input::name(&path))?;
            anyhow::Ok((input::name(&path), text))
        };
        let setup = Self {
            args,
            schemas: load_schemas(Schemas::builtin(), &args.schema)?,
            config: path.map(read).transpose()?,
        };
        // An unset shell variable would switch off a gate without a word.
        if args.ignore.iter().any(String::is_empty) {
            output::diagnose("warning", "--ignore has an empty path, which covers everything");
        }
        // A mistake in a rule should not wait for a slow input.
        setup.rules(Options::new())?;
        Ok(setup)
    }

    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader::new(&self.schemas)
    }

    pub(crate) fn config_name(&self) -> Option<&str> {
        self.config.as_ref().map(|config| config.0.as_str())
    }

    /// The resource that two bare values stand for.
    pub(crate) fn bare_resource(&self) -> Resource {
        let type_name = self.args.type_name.as_deref();
        let mut resource = Resource::new("", type_name.unwrap_or_default());
        resource.schema = self.schemas.for_value(type_name);
        match (&resource.schema, type_name) {
            (None, Some(name)) => output::diagnose(
                "warning",
                &format!("there is no schema for {name}, so every array is a list; pass one with --schema"),
            ),
            (None, None) if !self.args.schema.is_empty() => {
                output::diagnose("warning", "--schema has no effect on bare values without --type")
            }
            _ => {}
        }
        resource
    }

    /// The flags' rules come first, so that a `--key` wins over the configuration's.
    pub(crate) fn rules(&self, options: Options) -> Result<Ruleset> {
        let mut rules = Ruleset::new(options.strict(self.args.strict).yaml_reader(parse_yaml));
        let pattern = |flag: &str, text: &str| text.parse::<Pattern>().with_context(|| format!("--{flag}"));
        let mut add =
            |rule: Rule| rules.add(self.args.type_name.iter().fold(rule, |rule, name| rule.for_type(name)));
        for text in &self.args.ignore {
            add(Rule::ignore(pattern("ignore", text)?));
        }
        for text in &self.args.set {
            add(Rule::set(pattern("set", text)?));
        }
        for text in &self.args.key {
            let parts = text.rsplit_once('=').filter(|(_, fields)| {
                fields.split(',').all(|field| !field.is_empty() && !field.contains(']'))
            });
            let (path, fields) = parts
                .with_context(|| format!("--key {text}: expected PATH=FIELD[,FIELD], such as rule=name"))?;
            add(Rule::key(pattern("key", path)?, fields.split(',').map(str::trim)));
        }
        if let Some((name, text)) = &self.config {
            rules.add_config(text).with_context(|| name.clone())?;
        }
        Ok(rules)
    }

    /// Warns of the rules that fit nothing, and fails on those that cannot be right.
    pub(crate) fn check(&self, rules: &Ruleset, subjects: &[(&Resource, Vec<&Value>)]) -> Result<()> {
        let describe = |problem: &Problem| match self.config_name().zip(problem.line()) {
            Some((name, line)) => format!("{name}: line {line}: {problem}"),
            None => problem.to_string(),
        };
        let (errors, warnings): (Vec<_>, Vec<_>) =
            rules.check(subjects).into_iter().partition(Problem::is_error);
        warnings.iter().for_each(|problem| output::diagnose("warning", &describe(problem)));
        ensure!(errors.is_empty(), "{}", errors.iter().map(describe).collect::<Vec<_>>().join("\n"));
        Ok(())
    }
}

pub(crate) fn load_schemas(mut schemas: Schemas, paths: &[PathBuf]) -> Result<Schemas> {
    for path in paths {
        // Packed schemas are no text, and go as they are.
        let bytes = input::bytes(path)?;
        schemas
            .add(decode_text(&bytes).as_ref().map_or(&bytes, |text| text.as_bytes()))
            .with_context(|| input::name(path))?;
    }
    Ok(schemas)
}

/// The nearest configuration, by a path from the working directory.
fn find_config() -> Option<PathBuf> {
    let levels = std::env::current_dir().ok()?.ancestors().position(|folder| folder.join(CONFIG).exists())?;
    Some(std::iter::repeat_n(Path::new(".."), levels).chain([Path::new(CONFIG)]).collect())
}
