use setwise_diff::Review;
use setwise_formats::Input;
use setwise_model::{Plan, Status};
use setwise_report::{FailOn, Report};

use crate::error::{Error, ErrorKind};
use crate::gate;
use crate::outcome::Outcome;
use crate::settings::Settings;
use crate::source::{Named, Source};
use crate::subjects::Subjects;

/// Shows where a later plan, state or stack export contradicts an approved plan.
///
/// `later` is `None` only for Terraform 0.11's error "diffs didn't match", which holds both sides.
pub fn verify(
    approved: Source<'_>,
    later: Option<Source<'_>>,
    settings: &Settings,
) -> Result<Outcome, Error> {
    gate::distrusting_found((approved, later), settings, |(approved, later), settings| {
        let (approved, later) = read_both(approved, later, settings)?;
        check(approved, later, settings)
    })
}

fn check(mut approved: Named, mut later: Named, settings: &Settings) -> Result<Outcome, Error> {
    gate::doubt_found_schemas(&mut approved.input, settings);
    gate::doubt_found_schemas(&mut later.input, settings);
    let kinds = format!("{approved} and {later}");
    let name = approved.name.clone();
    let Ok([plan]) = <[Plan; 1]>::try_from(approved.into_plans()?) else {
        return Err(Error::within(
            &name,
            ErrorKind::WrongInput,
            "this holds several plans; verify one at a time",
        ));
    };
    let rules = settings.ruleset(settings.options())?;
    let mut subjects = Subjects::default();
    subjects.add_plan(&plan);
    if let Input::Plans(plans) = &later.input {
        for later in plans {
            subjects.add_plan(later);
        }
    }
    let warnings = subjects.check(&rules, settings)?;

    let review = match &later.input {
        Input::State(state) if state.tool == plan.tool => {
            gate::check_can_fail(settings, &[FailOn::Change, FailOn::Remove], "a plan and a state")?;
            Review::of_later_state(&plan, state, &rules)
        }
        Input::Plans(plans) if plans.len() == 1 && plans[0].tool == plan.tool => {
            let possible = [FailOn::Change, FailOn::Remove, FailOn::Delete, FailOn::Replace];
            gate::check_can_fail(settings, &possible, "two plans")?;
            Review::of_later_plan(&plan, &plans[0], &rules)
        }
        _ => {
            let cause =
                format!("{kinds}. The second must be one later plan, state or stack export of the same tool");
            return Err(Error::new(ErrorKind::WrongInput, cause));
        }
    };
    // The report names its input where it says that a run failed.
    let name =
        if plan.status == Status::Complete && review.status != Status::Complete { later.name } else { name };
    let mut report = Report::new();
    report.add(name, review);
    Ok(Outcome::new(report, warnings, settings))
}

fn read_both(
    approved: Source<'_>,
    later: Option<Source<'_>>,
    settings: &Settings,
) -> Result<(Named, Named), Error> {
    // A resource that both plans leave alone can still differ between them.
    let reader = settings.reader().keep_unchanged(true);
    let Named { name, input, is_guessed, by_content } = approved.read(reader)?;
    match (input, later) {
        (Input::Mismatch(diffs), None) => {
            let [planned, applied] = (*diffs).map(|plan| Named {
                name: name.clone(),
                input: Input::Plans(vec![plan]),
                is_guessed,
                by_content: None,
            });
            Ok((planned, applied))
        }
        (Input::Mismatch(_), Some(_)) => {
            Err(Error::new(ErrorKind::WrongInput, format_args!("{name} holds both diffs; pass it alone")))
        }
        (input, Some(later)) => Ok((Named { name, input, is_guessed, by_content }, later.read(reader)?)),
        (_, None) => {
            let cause = format!("name a later plan, a state or a stack export to check {name} against");
            Err(Error::new(ErrorKind::WrongInput, cause))
        }
    }
}
