//! What the user chose.

use std::io;

use setwise_diff::Options;
use setwise_formats::codec::yaml;
use setwise_formats::{Reader, Syntax};
use setwise_ignore::{Pattern, Rule, Ruleset};
use setwise_model::{SchemaLookup, Schemas};
use setwise_report::{Controls, Drift, FailOn};

use crate::error::{Error, ErrorKind};
use crate::schemas;
use crate::source::Source;

/// The form of a rendered report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReportFormat {
    /// Plain text.
    #[default]
    Text,
    /// Text with ANSI colours.
    ColoredText,
    /// JSON, for programs.
    Json,
    /// GitHub-flavoured Markdown.
    Markdown {
        /// The most bytes that it may have. Details are dropped to fit.
        max_size: usize,
    },
    /// One self-contained page.
    Html,
    /// Pulumi's `detailedDiff`.
    DetailedDiff,
}

/// Schemas, rules, and what to report. One value can serve many calls.
///
/// The default has the built-in schemas and no rules, hides secrets, and fails on any real change.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(crate) schemas: Schemas,
    /// The schemas without those of found configurations; none unless one of those has any.
    pub(crate) trusted_schemas: Option<Schemas>,
    pub(crate) has_own_schemas: bool,
    pub(crate) type_name: Option<String>,
    rules: Vec<Rule>,
    pub(crate) configs: Vec<Config>,
    strict: bool,
    show_sensitive: bool,
    explain: bool,
    whole_elements: bool,
    drift: Option<Drift>,
    pub(crate) include: Vec<String>,
    pub(crate) exclude: Vec<String>,
    pub(crate) fail_on: Vec<FailOn>,
    pub(crate) report_format: ReportFormat,
    pub(crate) controls: Controls,
    pub(crate) address: Option<String>,
    pub(crate) syntax: Option<Syntax>,
}

#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub(crate) name: String,
    text: String,
    /// Whether a search found it, so that anybody may have put it there.
    pub(crate) is_found: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            schemas: Schemas::builtin(),
            trusted_schemas: None,
            has_own_schemas: false,
            type_name: None,
            rules: Vec::new(),
            configs: Vec::new(),
            strict: false,
            show_sensitive: false,
            explain: false,
            whole_elements: false,
            drift: None,
            include: Vec::new(),
            exclude: Vec::new(),
            fail_on: vec![FailOn::Change],
            report_format: ReportFormat::default(),
            controls: Controls::default(),
            address: None,
            syntax: None,
        }
    }
}

impl Settings {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds provider schemas, packed schemas or a JSON Schema. They win over those that were there.
    pub fn schema(&mut self, source: Source<'_>) -> Result<&mut Self, Error> {
        schemas::add(&mut self.schemas, &source)?;
        if let Some(trusted) = &mut self.trusted_schemas {
            schemas::add(trusted, &source)?;
            self.schemas.keep_secrets_of(trusted);
        }
        self.has_own_schemas = true;
        Ok(self)
    }

    /// Takes the schemas of running providers. They win over all others.
    pub fn provider_schemas(&mut self, lookup: &SchemaLookup) -> &mut Self {
        for schemas in [&mut self.schemas].into_iter().chain(&mut self.trusted_schemas) {
            schemas.prefer(lookup.clone());
        }
        self
    }

    /// Adds the rules of a `setwise.toml`. Where keys disagree, the rules that are set here win, and then the
    /// file that was added first.
    ///
    /// `read` gives the bytes of each schema file that the configuration names.
    pub fn config(
        &mut self,
        source: Source<'_>,
        read: impl FnMut(&str) -> io::Result<Vec<u8>>,
    ) -> Result<&mut Self, Error> {
        self.add_config(Config { text: source.text()?, name: source.name, is_found: false }, read)
    }

    /// Like [`Settings::config`], for a file that nobody named. The change under review could have brought it, so
    /// it shapes the report, and neither turns a failure into a pass nor unmasks a secret.
    pub fn found_config(
        &mut self,
        source: Source<'_>,
        read: impl FnMut(&str) -> io::Result<Vec<u8>>,
    ) -> Result<&mut Self, Error> {
        self.add_config(Config { text: source.text()?, name: source.name, is_found: true }, read)
    }

    fn add_config(
        &mut self,
        config: Config,
        mut read: impl FnMut(&str) -> io::Result<Vec<u8>>,
    ) -> Result<&mut Self, Error> {
        let mut ruleset = Ruleset::default();
        config.add_to(&mut ruleset)?;
        for file in ruleset.schema_files() {
            let name = format!("{}: schema file {file}", config.name);
            let bytes = read(file).map_err(|error| Error::within(&name, ErrorKind::Unreadable, error))?;
            let source = Source::new(name, bytes);
            if config.is_found {
                let trusted = self.trusted_schemas.get_or_insert_with(|| self.schemas.clone());
                schemas::add(&mut self.schemas, &source)?;
                self.schemas.keep_secrets_of(trusted);
                self.has_own_schemas = true;
            } else {
                self.schema(source)?;
            }
        }
        self.configs.push(config);
        Ok(self)
    }

    /// The Terraform type or Pulumi token of bare values. With plans and states, the type that the paths
    /// of [`Settings::ignore`], [`Settings::set`] and [`Settings::key`] are for.
    pub fn type_name(&mut self, type_name: impl Into<String>) -> &mut Self {
        self.type_name = Some(type_name.into());
        self
    }

    /// Ignores what a path covers, such as `origin[*].origin_path` or `$..metric_name`.
    ///
    /// An empty path is refused. An unset shell variable gives one, and it would switch a gate off.
    pub fn ignore(&mut self, path: &str) -> Result<&mut Self, Error> {
        if path.trim().is_empty() {
            return Err(Error::new(ErrorKind::Rule, "the path is empty; to ignore every field, write `*`"));
        }
        self.rules.push(Rule::ignore(pattern(path)?));
        Ok(self)
    }

    /// Treats the arrays at a path as sets.
    pub fn set(&mut self, path: &str) -> Result<&mut Self, Error> {
        self.rules.push(Rule::set(pattern(path)?));
        Ok(self)
    }

    /// Identifies the elements of the arrays at a path by these fields together.
    pub fn key<S: Into<String>>(
        &mut self,
        path: &str,
        fields: impl IntoIterator<Item = S>,
    ) -> Result<&mut Self, Error> {
        self.rules.push(Rule::key(pattern(path)?, fields));
        Ok(self)
    }

    /// Turns off the rules `empty`, `zero`, `computed` and `spelling`.
    pub fn strict(&mut self, strict: bool) -> &mut Self {
        self.strict = strict;
        self
    }

    /// Lists what was set aside, and why elements were paired.
    pub fn explain(&mut self, explain: bool) -> &mut Self {
        self.explain = explain;
        self
    }

    /// Shows each changed element and each deleted resource whole.
    pub fn whole_elements(&mut self, whole_elements: bool) -> &mut Self {
        self.whole_elements = whole_elements;
        self
    }

    /// Which drift the formats for people show. The default is the relevant drift, or all if drift fails the gate.
    pub fn drift(&mut self, drift: Drift) -> &mut Self {
        self.drift = Some(drift);
        self
    }

    /// Puts secrets into the outcome in clear.
    pub fn show_sensitive(&mut self, show_sensitive: bool) -> &mut Self {
        self.show_sensitive = show_sensitive;
        self
    }

    /// Reports only the addresses that match this glob or another that is included.
    pub fn include(&mut self, glob: impl Into<String>) -> &mut Self {
        self.include.push(glob.into());
        self
    }

    /// Leaves out the addresses that match a glob. A deletion or a replacement among them still fails.
    pub fn exclude(&mut self, glob: impl Into<String>) -> &mut Self {
        self.exclude.push(glob.into());
        self
    }

    /// What gives [`Verdict::Fail`](crate::Verdict::Fail). With no condition, nothing does.
    pub fn fail_on(&mut self, conditions: impl IntoIterator<Item = FailOn>) -> &mut Self {
        self.fail_on = conditions.into_iter().collect();
        self
    }

    /// The form in which [`Outcome::render`](crate::Outcome::render) gives the report.
    pub fn report_format(&mut self, format: ReportFormat) -> &mut Self {
        self.report_format = format;
        self
    }

    /// Lets reports name the front end's controls where they tell their reader what to do next.
    pub fn controls(&mut self, controls: Controls) -> &mut Self {
        self.controls = controls;
        self
    }

    /// For [`ignore`](crate::ignore()), which resource of the old input is meant.
    pub fn address(&mut self, address: impl Into<String>) -> &mut Self {
        self.address = Some(address.into());
        self
    }

    /// For [`ignore`](crate::ignore()), how to write the result. JSON that is asked to be JSON keeps its layout.
    pub fn syntax(&mut self, syntax: Syntax) -> &mut Self {
        self.syntax = Some(syntax);
        self
    }

    /// All the rules, for a caller that compares or deploys by itself.
    pub fn rules(&self) -> Result<Ruleset, Error> {
        self.ruleset(self.options())
    }

    /// The same settings without the found configurations; none if there are none.
    pub(crate) fn without_found(&self) -> Option<Self> {
        if !self.configs.iter().any(|config| config.is_found) {
            return None;
        }
        let mut named = self.clone();
        named.configs.retain(|config| !config.is_found);
        if let Some(trusted) = named.trusted_schemas.take() {
            named.schemas = trusted;
        }
        Some(named)
    }

    /// Whether the gate asks what happens to whole resources.
    pub(crate) fn gates_destruction(&self) -> bool {
        self.fail_on
            .iter()
            .any(|condition| matches!(condition, FailOn::Delete | FailOn::Replace | FailOn::Remove))
    }

    pub(crate) fn shown_drift(&self) -> Drift {
        let default = if self.fail_on.contains(&FailOn::Drift) { Drift::All } else { Drift::Relevant };
        self.drift.unwrap_or(default)
    }

    /// Whether the result depends on which resources there are, and not only on their values.
    pub(crate) fn needs_addresses(&self) -> Result<bool, Error> {
        let chooses = !self.include.is_empty() || !self.exclude.is_empty();
        let has_rule = self.rules()?.rules().any(|rule| rule.address_glob().is_some());
        // An address that was given for a bare value stands in for its own.
        Ok(self.address.is_none() && (chooses || has_rule || self.gates_destruction()))
    }

    pub(crate) fn reader(&self) -> Reader<'_> {
        Reader::new(&self.schemas)
    }

    /// What holds for every comparison.
    pub(crate) fn options(&self) -> Options {
        let options = Options::new()
            .strict(self.strict)
            .explain(self.explain)
            .whole_elements(self.whole_elements)
            .show_sensitive(self.show_sensitive)
            .yaml_reader(|text| yaml::decode(text).ok());
        // The page has a switch that shows what was set aside, so it always needs the list.
        if self.report_format == ReportFormat::Html { options.keep_set_aside() } else { options }
    }

    /// The rules that were set one by one come first, so that their keys win over the configuration's.
    pub(crate) fn ruleset(&self, options: Options) -> Result<Ruleset, Error> {
        let mut ruleset = Ruleset::new(options);
        for rule in &self.rules {
            ruleset.add(match &self.type_name {
                Some(type_name) => rule.clone().for_type(type_name),
                None => rule.clone(),
            });
        }
        for config in &self.configs {
            config.add_to(&mut ruleset)?;
        }
        Ok(ruleset)
    }
}

impl Config {
    fn add_to(&self, ruleset: &mut Ruleset) -> Result<(), Error> {
        ruleset
            .add_named_config(Some(&self.name), &self.text)
            .map_err(|error| Error::within(&self.name, ErrorKind::Rule, error))
    }
}

fn pattern(path: &str) -> Result<Pattern, Error> {
    path.parse().map_err(|error| Error::new(ErrorKind::Rule, error))
}
