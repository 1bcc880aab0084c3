//! A web ACL of 10,000 rules, in which ten actions are swapped and one rule is replaced.

#[path = "../../src/terraform/census.rs"]
mod census;
#[path = "../../src/terraform/change/mod.rs"]
mod change;
#[path = "../../src/terraform/conform.rs"]
mod conform;
#[path = "../../src/terraform/enforce.rs"]
mod enforce;
#[path = "../../src/terraform/failure.rs"]
mod failure;
#[path = "../../src/terraform/notices.rs"]
mod notices;
#[path = "../../src/terraform/pool.rs"]
mod pool;
#[path = "../../src/terraform/proposed.rs"]
mod proposed;
#[path = "../../src/terraform/sameness.rs"]
mod sameness;
#[path = "../../src/terraform/schema.rs"]
mod schema;
#[path = "../../src/terraform/validity.rs"]
mod validity;
#[path = "../../src/terraform/wire.rs"]
mod wire;

use bytes::Bytes;
use criterion::{Criterion, SamplingMode};
use prost::Message;
use serde_json::{Value as Json, json};
use setwise_formats::codec::cty;
use setwise_ignore::Ruleset;
use setwise_model::{SchemaRef, Schemas, Shape, Value};

use self::change::{Answers, Editor};
use self::schema::ProviderSchema;
use self::wire::{
    Attribute, Block, ChangeRequest, Encoded, NestedBlock, PlanResponse, Protocol, ResourceSchema,
    SchemaResponse, nesting,
};

const TYPE: &str = "aws_wafv2_web_acl";
const RULE: &str = "[[ignore]]\ntype = 'aws_wafv2_web_acl'\npath = 'rule[*].action'\nenforce = true";

pub(crate) fn benchmark() {
    let workload = workloads::generate("few", 10_000).unwrap();
    let (prior, config) = (encoded(&workload.old), encoded(&workload.new));
    let request = ChangeRequest {
        type_name: TYPE.to_owned(),
        prior: Some(prior),
        proposed: Some(config.clone()),
        config: Some(config),
        ..Default::default()
    };
    let request: Bytes = request.encode_to_vec().into();
    let schema = provider_schema();

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("terraform plan call");
    group.sampling_mode(SamplingMode::Flat);
    for (name, rule, is_kept) in [("no rule", "", false), ("enforced rule", RULE, true)] {
        let mut rules = Ruleset::default();
        rules.add_config(rule).unwrap();
        let editor = Editor::new(rules, true);

        // The provider is of the legacy SDK, and plans what it is sent.
        let sent = editor.before_plan(&schema, request.clone(), &Answers::default()).unwrap().request();
        assert_eq!(sent != request, is_kept);
        let planned = ChangeRequest::decode(sent).unwrap().proposed;
        let answer: Bytes =
            PlanResponse { planned, is_legacy: true, ..Default::default() }.encode_to_vec().into();

        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                let planning = editor.before_plan(&schema, request.clone(), &Answers::default()).unwrap();
                editor.after_plan(&schema, &planning, answer.clone()).unwrap()
            });
        });
    }
    group.finish();
    criterion.final_summary();
}

fn encoded(json: &Json) -> Encoded {
    let msgpack = cty::encode(Value::try_from(json).unwrap().view()).unwrap();
    Encoded { msgpack: msgpack.into(), json: String::new() }
}

/// The catalogue's schema of the type, as a provider would send it.
fn provider_schema() -> ProviderSchema {
    let block = Some(block(Schemas::builtin().get(TYPE).unwrap().view()));
    let resources = [(TYPE.to_owned(), ResourceSchema { block }.encode_to_vec().into())].into();
    ProviderSchema::new(
        Protocol::Six,
        SchemaResponse { resources, capabilities: None }.encode_to_vec().into(),
    )
    .unwrap()
}

fn block(schema: SchemaRef<'_>) -> Block {
    let mut result = Block::default();
    for field in schema.fields() {
        let (name, schema) = (field.name().to_owned(), field.schema());
        if let Some(element) = schema.element().filter(|element| element.shape() == Shape::Object) {
            let nesting = if schema.shape() == Shape::Set { nesting::SET } else { nesting::LIST };
            let max_items = schema.is_single().into();
            result.blocks.push(NestedBlock { name, block: Some(block(element)), nesting, max_items });
        } else {
            let attribute = Attribute {
                name,
                notation: notation(schema).to_string().into(),
                is_optional: field.is_optional(),
                is_computed: field.is_computed(),
                ..Default::default()
            };
            result.attributes.push(attribute.encode_to_vec().into());
        }
    }
    result
}

fn notation(schema: SchemaRef<'_>) -> Json {
    match (schema.shape(), schema.element()) {
        (Shape::List, Some(element)) => json!(["list", notation(element)]),
        (Shape::Set, Some(element)) => json!(["set", notation(element)]),
        (Shape::Map, Some(element)) => json!(["map", notation(element)]),
        (Shape::Number, _) => json!("number"),
        (Shape::Bool, _) => json!("bool"),
        _ => json!("string"),
    }
}
