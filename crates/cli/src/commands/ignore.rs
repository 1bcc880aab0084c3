use anyhow::{Context, Result, bail, ensure};
use setwise_diff::{Options, Rules};
use setwise_formats::{Input, Syntax};
use setwise_ignore::carry_over;
use setwise_model::{Resource, Tool, Value};

use crate::args::{DocumentFormat, IgnoreArgs};
use crate::setup::Setup;
use crate::{input, output, progress};

/// How many addresses a message offers.
const MAX_LISTED: usize = 20;

pub(super) fn run(args: &IgnoreArgs) -> Result<()> {
    let setup = Setup::new(&args.rules)?;
    let old = input::read(&args.old, setup.reader().keep_unchanged(true))?;
    let new = match input::read(&args.new, setup.reader())? {
        Input::Document(document) => document,
        other => bail!(
            "{} is {}; NEW must be one resource's value, in JSON or YAML",
            input::name(&args.new),
            other.description()
        ),
    };
    let (resource, old, tool) = old_value(&old, args, &setup).with_context(|| input::name(&args.old))?;
    let rules = setup.rules(Options::new())?;
    setup.check(&rules, &[(&resource, old.iter().chain([new.value()]).collect())])?;
    setup.config_name().into_iter().for_each(|name| output::diagnose("note", &format!("rules from {name}")));

    progress::say("pairing".to_owned());
    let carried = old.map(|old| {
        let options =
            rules.options(&resource, Some(old.view()), Some(new.value().view())).resource(&resource);
        carry_over(&old, new.value(), &options)
    });
    if let Some(carried) = &carried {
        carried.skips().iter().for_each(|skip| output::diagnose("warning", &skip.to_string()));
        carried
            .carries()
            .iter()
            .filter(|_| args.explain)
            .for_each(|carry| output::diagnose("note", &carry.to_string()));
    }
    if new.has_comments() && args.output.is_some() {
        output::diagnose(
            "warning",
            &format!("the comments of {} are not in the result", input::name(&args.new)),
        );
    }
    let syntax = match (args.format, new.syntax()) {
        (Some(DocumentFormat::Yaml), _) => Syntax::Yaml,
        (Some(DocumentFormat::Json), Syntax::Yaml) => Syntax::Json,
        (_, syntax) => syntax,
    };
    let text = new.write(carried.as_ref().map_or(new.value(), |carried| carried.value()), syntax, tool)?;
    output::deliver(args.output.as_deref(), text.as_bytes())
}

/// The resource, its old value unless it is still to be created, and the tool whose form its secrets have.
fn old_value(old: &Input, args: &IgnoreArgs, setup: &Setup<'_>) -> Result<(Resource, Option<Value>, Tool)> {
    let (tool, entries): (_, Vec<_>) = match old {
        Input::Document(document) => {
            let mut resource = setup.bare_resource();
            resource.address = args.address.clone().unwrap_or_default();
            return Ok((resource, Some(document.value().clone()), Tool::Pulumi));
        }
        Input::State(state) => {
            (state.tool, state.current_values().map(|(resource, value)| (resource, Some(value))).collect())
        }
        Input::Plans(plans) if plans.len() == 1 => (plans[0].tool, plans[0].current_values().collect()),
        other => {
            bail!("this is {}; OLD must be a value, a state, a stack export or one plan", other.description())
        }
    };
    let is_wanted = |resource: &Resource| {
        args.address.as_ref().map_or(!resource.is_output && !resource.is_data, |a| *a == resource.address)
    };
    let found: Vec<_> = entries.iter().filter(|entry| is_wanted(entry.0)).collect();
    let [&(resource, value)] = found[..] else {
        let some: Vec<_> = entries.iter().take(MAX_LISTED).map(|entry| entry.0.address.as_str()).collect();
        let problem = args
            .address
            .as_ref()
            .map_or("choose a resource with --address".to_owned(), |a| format!("there is no resource {a}"));
        bail!("{problem}. It has {}: {}", entries.len(), some.join(", "));
    };
    let given = args.rules.type_name.as_ref();
    ensure!(
        given.is_none_or(|name| *name == resource.type_name),
        "{} is not of the type that --type names",
        resource.address
    );
    Ok((resource.clone(), value.cloned(), tool))
}
