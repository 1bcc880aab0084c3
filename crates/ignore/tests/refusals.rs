//! Enforced rules that a schema shows to be impossible.

use rstest::rstest;
use setwise_ignore::RefusalKind::{self, *};
use setwise_ignore::{Refusal, Rule, Ruleset};
use setwise_model::{Form, NewField, Resource, SchemaBuilder, Shape, Tool};

fn site(tool: Tool) -> Resource {
    let mut builder = SchemaBuilder::new();
    let (text, number) = (builder.scalar(Shape::String), builder.scalar(Shape::Number));
    let origin =
        builder.object([NewField::new("name", text), NewField::new("base_path", text).optional(true)]);
    let login =
        builder.object([NewField::new("user", text), NewField::new("password", text).write_only(true)]);
    let fields = [
        NewField::new("origin", builder.collection(Shape::Set, origin)).form(Form::Block),
        NewField::new("login", builder.collection(Shape::List, login)).form(Form::Block),
        NewField::new("tags", builder.collection(Shape::Map, text)),
        NewField::new("arn", text).computed(true),
        NewField::new("settings", text),
        NewField::new("port", number),
    ];
    let root = builder.object(fields);
    let mut resource = Resource::new("", "edge_site");
    resource.schema = Some(builder.finish_type(root, "edge_site", tool));
    resource
}

fn enforced(path: &str) -> Rule {
    Rule::ignore(path.parse().unwrap()).for_type("edge_*").enforce()
}

fn refusal(rule: Rule, types: &[&Resource]) -> Option<Refusal> {
    let mut rules = Ruleset::default();
    rules.add(rule);
    rules.check_enforced(types).pop()
}

#[rstest]
#[case("origin[*].base_path", None)]
#[case(r#"origin[name="a"].base_path"#, None)]
#[case("login.user", None)]
#[case("tags.owner", None)]
#[case("settings.cache[0].size", None)]
#[case("tags.owner.name", Some(NoSuchField))]
#[case("port.number", Some(NoSuchField))]
#[case("origin.base_path", Some(NoSuchField))]
#[case("login[0].password", Some(WriteOnly))]
#[case("login", Some(WriteOnly))]
#[case("arn", Some(ComputedOnly))]
#[case("origin[0].base_path", Some(IndexIntoSet))]
fn a_path_is_refused_if_it_could_not_hold(#[case] path: &str, #[case] expected: Option<RefusalKind>) {
    assert_eq!(refusal(enforced(path), &[&site(Tool::Terraform)]).map(|refusal| refusal.kind()), expected);
}

#[rstest]
#[case("port", "80", None)]
#[case("port", r#""80""#, Some(NeverHolds))]
#[case("origin", r#""a""#, Some(NeverHolds))]
#[case("settings.mode", r#""a""#, Some(NeverHolds))]
#[case("colour", r#""red""#, Some(NoSuchField))]
fn a_condition_is_refused_if_it_could_never_be_met(
    #[case] path: &str,
    #[case] value: &str,
    #[case] expected: Option<RefusalKind>,
) {
    let rule = enforced("tags").only_where(path.parse().unwrap(), value.parse().unwrap());
    assert_eq!(refusal(rule, &[&site(Tool::Terraform)]).map(|refusal| refusal.kind()), expected);
}

#[test]
fn a_bridged_type_goes_by_the_names_of_pulumi() {
    let site = site(Tool::Pulumi);
    assert_eq!(refusal(enforced("origins[*].basePath"), &[&site]), None);
    assert_eq!(
        refusal(enforced("origins[*].base_path"), &[&site]).unwrap().to_string(),
        "cannot enforce origins[*].base_path: edge_site has no field origins[*].base_path; did you mean origins[*].basePath?"
    );
}

#[test]
fn a_rule_for_several_types_must_suit_one_and_a_rule_for_none_is_let_be() {
    let mut builder = SchemaBuilder::new();
    let root = builder.object([]);
    let mut empty = Resource::new("", "edge_nothing");
    empty.schema = Some(builder.finish(root));
    assert_eq!(refusal(enforced("tags"), &[&empty, &site(Tool::Terraform)]), None);
    assert_eq!(refusal(enforced("tags"), &[&empty, &empty]).unwrap().kind(), NoSuchField);
    assert_eq!(refusal(enforced("tags").for_type("other_*"), &[&empty]), None);
}

#[test]
fn keys_are_selected_in_tags_and_not_in_what_the_provider_makes_of_them() {
    let mut resource = Resource::new("", "aws_security_group");
    resource.schema = setwise_model::Schemas::builtin().get("aws_security_group");
    let refusals = |field: &str| {
        let mut rules = Ruleset::default();
        rules.add(Rule::ignore(format!(r#"{field}[~"scanner:*"]"#).parse().unwrap()).enforce());
        rules.check_enforced(&[&resource])
    };
    assert!(refusals("tags").is_empty() && refusals("tags_all")[0].to_string().ends_with("keys in tags"));
}
