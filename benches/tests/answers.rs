//! A benchmark of a wrong answer would mean nothing.

use rstest::rstest;
use setwise_diff::{Options, Review};
use setwise_formats::Reader;
use setwise_model::{Resource, Schemas, Value};

#[rstest]
fn every_workload_gives_the_changes_that_were_made(
    #[values("few", "renumber", "keyless", "combinations", "near-identical", "ip-set", "moves", "plan")] name: &str,
    #[values(100, 600)] size: usize,
) {
    let (workload, schemas) = (workloads::generate(name, size).unwrap(), Schemas::builtin());
    let options = workload.set.iter().fold(Options::new(), |options, set| options.set(&set.parse().unwrap()));
    let review = if workload.old.is_null() {
        let plans =
            Reader::new(&schemas).read(workload.new.to_string().as_bytes()).unwrap().into_plans().unwrap();
        Review::of_plan(&plans[0], &options)
    } else {
        let mut resource = Resource::new("", workload.type_name.unwrap_or_default());
        resource.schema = schemas.get(&resource.type_name);
        let [old, new] = [workload.old, workload.new].map(|json| Value::try_from(json).unwrap());
        Review::of_values(&resource, &old, &new, &options)
    };
    assert_eq!(
        review.resources.iter().map(|entry| entry.diff.changes().len()).sum::<usize>(),
        workload.changes
    );
}
