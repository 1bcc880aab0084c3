use setwise_diff::Review;
use setwise_formats::Input;
use setwise_model::Plan;
use setwise_report::Report;

use crate::error::{Error, ErrorKind};
use crate::gate;
use crate::outcome::Outcome;
use crate::settings::Settings;
use crate::source::{Named, Source};
use crate::subjects::Subjects;
use crate::warning::{Warning, WarningKind};

/// Shows what plans really change: saved plans, plan JSON, Pulumi previews and event logs, or streams of them.
pub fn plan<'b>(
    sources: impl IntoIterator<Item = Source<'b>>,
    settings: &Settings,
) -> Result<Outcome, Error> {
    gate::distrusting_found(Vec::from_iter(sources), settings, review)
}

fn review(sources: Vec<Source<'_>>, settings: &Settings) -> Result<Outcome, Error> {
    let mut plans = Vec::new();
    let mut warnings = Vec::new();
    for source in sources {
        let may_be_no_plan = source.may_be_no_plan;
        let mut named = source.read(settings.reader())?;
        gate::doubt_found_schemas(&mut named.input, settings);
        let is_sound = match &named.input {
            Input::State(_) => true,
            // Where a plan is looked for, a stream of YAML is rather what a failed command has left.
            Input::Document(document) => !document.is_stream(),
            _ => false,
        };
        if may_be_no_plan && is_sound {
            warnings.push(Warning::new(WarningKind::NoPlan, format_args!("{named}, and is passed over")));
        } else {
            plans.extend(named_plans(named)?);
        }
    }
    if plans.is_empty() {
        return Err(Error::new(ErrorKind::WrongInput, "there is no plan to review"));
    }
    let rules = settings.ruleset(settings.options())?;
    let mut subjects = Subjects::default();
    for (_, plan) in &plans {
        subjects.add_plan(plan);
    }
    warnings.extend(subjects.check(&rules, settings)?);

    let mut report = Report::new();
    let reviews = Review::of_plans(&plans.iter().map(|(_, plan)| plan).collect::<Vec<_>>(), &rules);
    for ((name, _), review) in plans.iter().zip(reviews) {
        report.add(name, review);
    }
    Ok(Outcome::new(report, warnings, settings))
}

/// The plans of one source, with names such as `run.log #2 (network)`.
fn named_plans(source: Named) -> Result<Vec<(String, Plan)>, Error> {
    let source_name = source.name.clone();
    let plans = source.into_plans()?;
    let has_several = plans.len() > 1;
    let mut named = Vec::new();
    for (plan, number) in plans.into_iter().zip(1..) {
        let mut name = source_name.clone();
        if has_several {
            name += &format!(" #{number}");
        }
        if let Some(label) = &plan.label {
            name += &format!(" ({label})");
        }
        named.push((name, plan));
    }
    Ok(named)
}
