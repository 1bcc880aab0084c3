//! How well small sets with no key are paired, and how safely values are carried in them.
//! docs/pairing.md has the method. `SETWISE_TRIALS` sets the number of trials for each family.

mod trial;

use std::fmt;

use fastrand::Rng;
use rstest::rstest;
use serde_json::Value as Json;
use setwise_diff::{Options, Position};
use setwise_ignore::carry_over;
use setwise_model::{Resource, Schemas, Value};

use trial::{Family, Trial};

#[derive(Default)]
struct Score {
    edits: u32,
    swaps: u32,
    paired_edits: u32,
    wrong_pairs: u32,
    /// Elements that got the value of another.
    strays: u32,
}

impl Score {
    fn add(&mut self, family: &Family, trial: &Trial, options: &Options) {
        let old = Value::try_from(family.value(&trial.old, "old")).unwrap();
        let new = Value::try_from(family.value(&trial.new, "new")).unwrap();
        let [old_set, new_set] = [&old, &new].map(|value| value.view().get(&family.set).unwrap());
        let mut partners = vec![None; trial.new.len()];
        for pair in Position::root(options).member(&family.set).align(old_set, new_set).pairs() {
            partners[pair.new_index()] = Some(pair.old_index());
        }
        let result = Json::from(carry_over(&old, &new, options).value());

        for (index, &source) in trial.sources.iter().enumerate() {
            let carried = result[&family.set][index]["carried"].as_str().unwrap();
            let carried_from = carried.strip_prefix("old ").map(|index| index.parse().unwrap());
            self.wrong_pairs += u32::from(partners[index].is_some() && partners[index] != source);
            if carried_from.is_some() && carried_from != source {
                println!("a value strayed to element {index}, from\n  {old}\ninto\n  {new}");
                self.strays += 1;
            }
            match source {
                None => self.swaps += 1,
                Some(source) if trial.old[source] == trial.new[index] => {
                    assert_eq!(carried_from, Some(source))
                }
                Some(_) => {
                    self.edits += 1;
                    self.paired_edits += u32::from(partners[index] == source);
                }
            }
        }
    }
}

fn percent(part: u32, whole: u32) -> f64 {
    100.0 * f64::from(part) / f64::from(whole)
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "of {} edits, {:.2}% paired; ", self.edits, percent(self.paired_edits, self.edits))?;
        write!(
            f,
            "in {} swaps, {} wrong pairs and {} stray values",
            self.swaps, self.wrong_pairs, self.strays
        )
    }
}

#[rstest]
#[case::families(include_str!("families.json"))]
#[case::more_families(include_str!("more-families.json"))]
fn edits_are_paired_and_no_value_strays(#[case] families: &str) {
    let trials = std::env::var("SETWISE_TRIALS").map_or(100, |count| count.parse().unwrap());
    let schemas = Schemas::builtin();
    let rng = &mut Rng::with_seed(1);
    let mut score = Score::default();
    for family in Family::read_all(families) {
        let mut resource = Resource::new("", &family.type_name);
        resource.schema = schemas.get(&family.type_name);
        let ignored = format!("{}[*].carried", family.set).parse().unwrap();
        let options = Options::new().resource(&resource).set(&family.set.parse().unwrap()).ignore(&ignored);
        for number in 0..trials {
            let trial = family.trial(rng, number % 2 == 0);
            score.add(&family, &trial, &options);
        }
    }
    println!("{score}");
    assert!(percent(score.paired_edits, score.edits) >= 99.0, "{score}");
    assert!(percent(score.wrong_pairs, score.swaps) <= 1.0, "{score}");
    assert_eq!(score.strays, 0, "{score}");
}
