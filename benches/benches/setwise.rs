//! Each stage on each workload, with `serde_json` and json-patch as baselines in the same run.

use criterion::{BenchmarkId, Criterion, SamplingMode};
use setwise_diff::{Options, Review, diff, verify};
use setwise_formats::Reader;
use setwise_ignore::carry_over;
use setwise_model::{Resource, Schemas, Value};
use setwise_report::Report;
use workloads::{NAMES, Workload, generate};

const SIZES: [usize; 3] = [100, 1_000, 10_000];

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let schemas = Schemas::builtin();
    for name in NAMES {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        for size in SIZES {
            let mut bench = |stage: &str, work: &dyn Fn()| {
                _ = group.bench_function(BenchmarkId::new(stage, size), |b| b.iter(work))
            };
            stages(&generate(name, size).unwrap(), &schemas, &mut bench);
        }
    }
    criterion.final_summary();
}

fn keep<T>(result: T) {
    std::hint::black_box(result);
}

fn stages(workload: &Workload, schemas: &Schemas, bench: &mut dyn FnMut(&str, &dyn Fn())) {
    let (text, reader) = (workload.new.to_string(), Reader::new(schemas));
    bench("baseline serde_json", &|| keep(serde_json::from_str::<serde_json::Value>(&text)));
    bench("read", &|| keep(reader.read(text.as_bytes())));

    let review = if workload.old.is_null() {
        let plan = reader.read(text.as_bytes()).unwrap().into_plans().unwrap().remove(0);
        bench("diff", &|| keep(Review::of_plan(&plan, &Options::new())));
        Review::of_plan(&plan, &Options::new())
    } else {
        let [old, new] = [&workload.old, &workload.new].map(|json| Value::try_from(json).unwrap());
        let mut resource = Resource::new("", workload.type_name.unwrap_or_default());
        resource.schema = schemas.get(&resource.type_name);
        let options = workload
            .set
            .iter()
            .fold(Options::new().resource(&resource), |options, set| options.set(&set.parse().unwrap()));
        bench("baseline json-patch", &|| keep(json_patch::diff(&workload.old, &workload.new)));
        bench("diff", &|| keep(diff(&old, &new, &options)));
        bench("verify", &|| keep(verify(&old, &new, &options)));
        let ignoring = options.clone().ignore(&"*[*].priority".parse().unwrap());
        bench("ignore", &|| keep(carry_over(&old, &new, &ignoring)));
        Review::of_values(&resource, &old, &new, &options)
    };
    let mut report = Report::new();
    report.add("", review);
    bench("render json", &|| keep(report.json()));
    bench("render text", &|| keep(report.text()));
    bench("render markdown", &|| keep(report.markdown(65_000)));
    bench("render html", &|| keep(report.html()));
}
