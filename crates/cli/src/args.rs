//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};

const EXAMPLES: &str = "\
Examples:
  setwise plan plan.out
  terraform show -json plan.out | setwise plan
  pulumi preview --json | setwise plan --format markdown
  setwise diff old.json new.json --type aws_wafv2_web_acl
  setwise ignore old.json new.json --ignore 'origin[*].origin_path'
  setwise verify approved.json later.json
  setwise run -- terraform apply

Exit status: 0 nothing real changes, 1 real changes or contradictions, 2 error.";

/// See what really changes in Terraform, OpenTofu and Pulumi resources.
#[derive(Parser)]
#[command(name = "setwise", version, after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show what a plan or a preview really changes
    #[command(after_help = "\
Examples:
  setwise plan plan.out
  terraform show -json plan.out | setwise plan --fail-on delete
  setwise plan plans/ --format markdown --no-config
  setwise plan plan.out --ignore 'origin[origin_id=\"site\"].origin_path'")]
    Plan {
        /// Saved plans, plan JSON, Pulumi previews and event logs, or directories of them; none or `-` is standard input
        files: Vec<PathBuf>,
        #[command(flatten)]
        rules: RuleArgs,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// Compare two values (JSON or YAML), two states, two stack exports, or two directories
    #[command(after_help = "\
Examples:
  setwise diff old.json new.json --type aws_wafv2_web_acl
  setwise diff old.yaml new.yaml --set pools --key 'pools[*].members=zone,port'
  setwise diff terraform.tfstate.backup terraform.tfstate
  KUBECTL_EXTERNAL_DIFF='setwise diff' kubectl diff -f manifests/")]
    Diff {
        /// The old file or directory; `-` is standard input
        old: PathBuf,
        /// The new file or directory
        new: PathBuf,
        #[command(flatten)]
        rules: RuleArgs,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// Compare two versions of a file, as git's external diff driver
    #[command(after_help = "\
Examples:
  git config diff.setwise.command 'setwise git-diff --'
  echo '*.tfstate diff=setwise' >> .gitattributes

Exit status: 0 whatever differs, since git stops at any other.")]
    GitDiff {
        /// What git passes: the path, then the file, hash and mode of each version
        #[arg(required = true)]
        arguments: Vec<PathBuf>,
        #[command(flatten)]
        rules: RuleArgs,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// Print NEW with the ignored values carried over from OLD
    #[command(after_help = "\
Examples:
  setwise ignore old.json new.json --ignore 'origins[*].originPath'
  setwise ignore terraform.tfstate wanted.json --address aws_security_group.web \\
      --ignore 'ingress[*].description' --output rules.auto.tfvars.json")]
    Ignore(IgnoreArgs),
    /// Show where a later plan or state contradicts PLAN
    #[command(after_help = "\
Examples:
  setwise verify approved.out replanned.out
  setwise verify plan.json terraform.tfstate
  setwise verify error.txt")]
    Verify {
        /// A plan, a preview, or Terraform 0.11's "diffs didn't match" error
        plan: PathBuf,
        /// A later plan, a state or a stack export; not needed for the error
        later: Option<PathBuf>,
        #[command(flatten)]
        rules: RuleArgs,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// Run Terraform, OpenTofu or Pulumi so that the enforced rules hold in its plan and apply
    #[command(after_help = "\
Examples:
  setwise run -- terraform apply
  setwise run --review -- terraform apply
  setwise run --config ci/setwise.toml -- tofu -chdir=web plan -out=plan.out

Exit status: that of COMMAND, or 125 if setwise cannot run it with its rules.")]
    Run(RunArgs),
    /// Print the rules that would keep the drift which a plan undoes
    #[command(after_help = "\
Examples:
  terraform plan -out=plan.out && setwise suggest plan.out >> setwise.toml
  pulumi preview --refresh --json | setwise suggest")]
    Suggest {
        /// A saved plan, plan JSON or a Pulumi preview; none or `-` is standard input
        #[arg(default_value = "-", hide_default_value = true)]
        plan: PathBuf,
        #[command(flatten)]
        rules: RuleArgs,
    },
    /// Print a Terraform file with which a stack refuses the bare engine
    #[command(after_help = "\
Examples:
  setwise guard > guard.tf")]
    Guard,
    /// Show a type's sets and keys, pack provider schemas, or print a JSON Schema
    #[command(
        subcommand,
        after_help = "\
Examples:
  setwise schema show aws_cloudfront_distribution
  terraform providers schema -json | setwise schema pack --output providers.pack
  setwise schema report"
    )]
    Schema(SchemaCommand),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
}

#[derive(Subcommand)]
pub(crate) enum SchemaCommand {
    /// List a type's sets and keys
    Show {
        /// A Terraform type, a Pulumi token, a kind such as apps/v1/Deployment, or a CloudFormation type
        #[arg(value_name = "TYPE")]
        type_name: String,
        /// Provider schemas, packed schemas, a JSON Schema, a cluster's OpenAPI or CRDs, which win over the catalogue
        #[arg(long, value_name = "FILE")]
        schema: Vec<PathBuf>,
    },
    /// Pack the output of `providers schema -json` into a small file for --schema
    Pack {
        /// Provider schemas; none or `-` is standard input
        files: Vec<PathBuf>,
        /// Write to this file, and not to standard output
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Print the JSON Schema of the JSON report
    Report,
    /// Print the JSON Schema of setwise.toml
    Config,
}

#[derive(Args)]
pub(crate) struct RunArgs {
    /// Read rules from this file; repeatable [default: each setwise.toml from the stack's folder upward]
    #[arg(long, value_name = "FILE", conflicts_with = "no_config")]
    pub(crate) config: Vec<PathBuf>,
    /// Run with no setwise.toml, which Terraform and OpenTofu otherwise need
    #[arg(long)]
    pub(crate) no_config: bool,
    /// Show setwise's report in place of the engine's listing, ask, and apply what was shown
    #[arg(long, overrides_with = "no_review")]
    pub(crate) review: bool,
    /// Show the engine's listing, whatever setwise.toml says
    #[arg(long)]
    pub(crate) no_review: bool,
    /// Leave the nulls that the legacy SDK puts in the place of empty values
    #[arg(long)]
    pub(crate) no_restore: bool,
    /// Take none of the shortcuts that make a plan faster
    #[arg(long)]
    pub(crate) no_shortcuts: bool,
    /// terraform, tofu or pulumi, and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    pub(crate) command: Vec<OsString>,
}

#[derive(Args)]
pub(crate) struct IgnoreArgs {
    /// A value, or a state, plan or stack export that has the resource
    pub(crate) old: PathBuf,
    /// A value in JSON or YAML
    pub(crate) new: PathBuf,
    /// Which resource of OLD, if it has several
    #[arg(long)]
    pub(crate) address: Option<String>,
    /// Write to this file, atomically; it may be NEW
    #[arg(long, short, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// The form of the result [default: that of NEW]
    #[arg(long)]
    pub(crate) format: Option<DocumentFormat>,
    /// Say on standard error what was carried where
    #[arg(long)]
    pub(crate) explain: bool,
    #[command(flatten)]
    pub(crate) rules: RuleArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Comparison")]
pub(crate) struct RuleArgs {
    /// What the inputs are, so that nothing is guessed: one format for all, or one for each
    #[arg(long, value_name = "FORMAT", value_delimiter = ',', value_parser = input_formats())]
    pub(crate) input_format: Vec<setwise_api::Format>,
    /// The Terraform type, Pulumi token or kind of bare values; elsewhere, the type that the paths are for
    #[arg(long = "type", value_name = "TYPE")]
    pub(crate) type_name: Option<String>,
    /// Provider schemas, packed schemas, a JSON Schema, a cluster's OpenAPI or CRDs, which win over the catalogue
    #[arg(long, value_name = "FILE")]
    pub(crate) schema: Vec<PathBuf>,
    /// Ignore what a path covers, such as 'origin[*].origin_path' or '$..metric_name'
    #[arg(long, value_name = "PATH")]
    pub(crate) ignore: Vec<String>,
    /// Treat the arrays at a path as sets
    #[arg(long, value_name = "PATH")]
    pub(crate) set: Vec<String>,
    /// Identify the elements of the arrays at a path by fields
    #[arg(long, value_name = "PATH=FIELD[,FIELD]")]
    pub(crate) key: Vec<String>,
    /// Read rules from this file; repeatable [default: each setwise.toml from this folder upward]
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Vec<PathBuf>,
    /// Do not search for setwise.toml. Use this or --config in CI
    #[arg(long)]
    pub(crate) no_config: bool,
    /// Turn off the rules empty, zero, computed and spelling
    #[arg(long)]
    pub(crate) strict: bool,
}

fn input_formats() -> impl TypedValueParser<Value = setwise_api::Format> {
    let formats = setwise_api::Format::ALL.iter();
    let names = formats.map(|format| PossibleValue::new(format.name()).help(format.description()));
    PossibleValuesParser::new(names).try_map(|name| name.parse::<setwise_api::Format>())
}

#[derive(Args)]
#[command(next_help_heading = "Report")]
pub(crate) struct ReportArgs {
    /// The form of the report
    #[arg(long, default_value = "text")]
    pub(crate) format: Format,
    /// List what was set aside, and why elements were paired
    #[arg(long)]
    pub(crate) explain: bool,
    /// Show each changed element and each deleted resource whole
    #[arg(long)]
    pub(crate) context: bool,
    /// Which drift to show [default: relevant, or all with --fail-on drift]
    #[arg(long, value_name = "WHICH")]
    pub(crate) drift: Option<ShownDrift>,
    /// Print secrets in clear
    #[arg(long)]
    pub(crate) show_sensitive: bool,
    /// When to colour the text report
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub(crate) color: clap::ColorChoice,
    /// What gives exit status 1
    #[arg(long, value_name = "WHAT", value_delimiter = ',', default_value = "change")]
    pub(crate) fail_on: Vec<Condition>,
    /// Report only the addresses that match a glob
    #[arg(long, value_name = "GLOB")]
    pub(crate) include: Vec<String>,
    /// Leave out the addresses that match a glob
    #[arg(long, value_name = "GLOB")]
    pub(crate) exclude: Vec<String>,
    /// The most characters of a Markdown report
    #[arg(long, value_name = "N", default_value_t = 65_000, value_parser = clap::value_parser!(u32).range(100..))]
    pub(crate) max_size: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Markdown,
    Html,
    DetailedDiff,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum DocumentFormat {
    Json,
    Yaml,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Condition {
    /// Any real change or contradiction
    Change,
    /// A deletion or a replacement
    Delete,
    /// A replacement
    Replace,
    /// An element removed from a set or a list, a deletion or a replacement
    Remove,
    /// Drift, in a plan or a refresh
    Drift,
    /// Nothing but errors
    Never,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum ShownDrift {
    /// That of the resources which the plan changes or depends on
    Relevant,
    /// All of it
    All,
    /// Only a count
    None,
}
