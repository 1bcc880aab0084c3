//! A result holds no secret, in its values, paths or pointers.

use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_diff::{Note, Options, Review, Schema};
use setwise_model::{Action, Plan, Resource, ResourceChange};

use crate::{compare, listed, resource, typed, value, with_sets};

#[rstest]
#[case::one_side(json!({"a": "hush-1"}), json!({"a": {"!": "hush-2"}}), "update a")]
#[case::under_a_mark(json!({"a": {"!": {"hush-1": 1}}}), json!({"a": {"hush-2": 1}}), "update a")]
#[case::copy(json!({"a": {"!": "hush-1"}, "b": "x"}), json!({"a": {"!": "hush-1"}, "b": "u:hush-1@db"}), "update b")]
#[case::copy_as_a_key(json!({"a": {"!": "hush-1"}, "b": {}}), json!({"a": {"!": "hush-1"}, "b": {"hush-1": 1}}), r#"add b["(sensitive)"]"#)]
#[case::escaped_copy(json!({"a": {"!": "hush\"1"}}), json!({"a": {"!": "hush\"1"}, "b": r#"{"k":"\u0068ush\"1"}"#}), "add b")]
#[case::reworded(json!({"a": {"!": "x"}, "b": "hush"}), json!({"a": {"!": "x"}, "b": "?"}), "unknown b")]
#[case::label(json!({"s": [{"name": {"!": "hush-1"}, "n": [1]}]}), json!({"s": [{"name": {"!": "hush-1"}, "n": [1, "hush-1"]}]}), "add s[0].n[1]")]
#[case::added_element(json!({"s": []}), json!({"s": [{"name": "a", "k": {"!": "hush-1"}}]}), r#"add s[name="a"]"#)]
fn is_reported_and_hidden(#[case] old: Json, #[case] new: Json, #[case] expected: &str) {
    let diff = compare(&old, &new, &with_sets(&["s"]).explain(true));
    assert_eq!(listed(&diff), [expected]);
    assert!(!format!("{diff:?}").contains("ush"), "{diff:?}");
    let values = diff.changes()[0].old_value().into_iter().chain(diff.changes()[0].new_value());
    assert!(values.into_iter().all(|value| !value.view().reveal().contains("ush")));
    assert!(format!("{:?}", compare(&old, &new, &with_sets(&["s"]).show_sensitive(true))).contains("ush"));
}

#[test]
fn an_edit_too_large_to_pair_hides_what_its_other_side_marks() {
    let diff = compare(
        &json!([{"id": 1, "k": {"!": "hush-1"}}]),
        &json!([{"id": 2, "k": "hush-2"}]),
        &with_sets(&[""]),
    );
    assert_eq!(diff.changes().len(), 2);
    assert!(!format!("{diff:?}").contains("hush"));
}

#[test]
fn the_schema_marks_too() {
    let diff = compare(
        &json!({"value": "hush-1"}),
        &json!({"value": "hush-2", "description": "is hush-2"}),
        &typed("aws_ssm_parameter"),
    );
    assert_eq!(listed(&diff), ["add description", "update value"]);
    assert!(!format!("{diff:?}").contains("hush"));
}

/// Each change of `b` as a line, where `a` holds the only mark. It has `secret` on the new side.
fn beside(secret: &str, old: Json, new: Json) -> Vec<String> {
    let (old, new) = (json!({"a": null, "b": old}), json!({"a": {"!": secret}, "b": new}));
    let diff = compare(&old, &new, &with_sets(&["b.set"]));
    diff.changes().iter().skip(1).map(ToString::to_string).collect()
}

#[rstest]
#[case::beside_the_secret(json!("postgres15"), json!("postgres16"), &[r#"update b: "(sensitive)15" → "(sensitive)16""#])]
#[case::rotated(json!("user=me pw=o!d-one; x"), json!("user=me pw=postgres; x"), &[r#"update b: "user=me pw=(sensitive); x" → "user=me pw=(sensitive, changed); x""#])]
#[case::inserted(json!("run --fast"), json!("run --fast postgres"), &[r#"update b: "run --fast" → "run --fast (sensitive)""#])]
#[case::in_a_document(json!(r#"{"user":"postgres","cpu":1}"#), json!(r#"{"user":"postgres","cpu":2}"#), &["update b.cpu: 1 → 2"])]
#[case::rotated_in_a_document(json!(r#"{"pw":"old"}"#), json!(r#"{"pw":"postgres"}"#), &[r#"update b.pw: "(sensitive)" → "(sensitive)""#])]
#[case::under_a_key(json!({"postgres": 1}), json!({"postgres": 2}), &[r#"update b["(sensitive)"]: 1 → 2"#])]
#[case::rotated_key(json!({"old": 1}), json!({"postgres": 1}), &[r#"update b: "(sensitive)" → "(sensitive)""#])]
#[case::rotated_in_a_set(json!({"set": ["db:old:1", "other"]}), json!({"set": ["db:postgres:1"]}), &[r#"add b.set[0]: "db:(sensitive):1""#, r#"remove b.set[old:0]: "db:(sensitive):1""#, r#"remove b.set[old:1]: "other""#])]
fn only_the_secret_is_masked(#[case] old: Json, #[case] new: Json, #[case] expected: &[&str]) {
    let mut found = beside("postgres", old, new);
    found.sort();
    assert_eq!(found, expected);
}

#[rstest]
#[case::json("hüsh\"/😀", r#"x h\u00fcsh\"\/\ud83d\ude00 y"#)]
#[case::json_in_json("hush\"<1", r#"x hush\\\"\\u003c1 y"#)]
#[case::url("hush @/ü", "x hush%20%40%2f%C3%BC y")]
#[case::shell("hush $'1", r"x hush\ \$\'1 y")]
#[case::single_quotes("hush'it", r"x hush'\''it y")]
#[case::yaml("hush'it", "x hush''it y")]
#[case::overlapping_itself("hushhush", "x hushhushhush y")]
fn an_escaped_copy_is_masked(#[case] secret: &str, #[case] copy: &str) {
    assert_eq!(beside(secret, json!(1), json!(copy)), [r#"update b: 1 → "x (sensitive) y""#]);
}

#[test]
fn a_secret_that_a_document_cuts_apart_keeps_it_a_text() {
    let found = beside(r#"ab","cd"#, json!("[]"), json!(r#"["ab","cd"]"#));
    assert_eq!(found, [r#"update b: "[]" → "[\"(sensitive)\"]""#]);
}

#[test]
fn an_edited_copy_of_a_long_secret_shows_no_more_than_the_pieces_around_the_edit() {
    let secret: String = (0..2_000).map(|number| format!("{number},")).collect();
    let found = beside(&secret, json!(1), json!(secret.replace("1000,", "edit,")));
    assert!(found[0].contains("edit") && found[0].len() < 600, "{found:?}");
}

#[rstest]
#[case::without_brackets(json!({"ldap_server_metadata": {"service_account_password": "hush"}}))]
#[case::in_two_brackets(json!({"user": [[{"password": "hush"}]]}))]
#[case::in_brackets(json!([{"user": [{"password": "hush"}]}]))]
fn a_block_hides_its_secrets_however_it_is_written(#[case] new: Json) {
    let diff = compare(&json!({}), &new, &typed("aws_mq_broker"));
    assert!(!diff.changes().is_empty() && !format!("{diff:?}").contains("hush"), "{diff:?}");
}

#[rstest]
#[case::branch(json!({"oneOf": [{"type": "string"}, {"items": {"properties": {"k": {"writeOnly": true}}}}]}), json!([{"k": "hush"}]))]
#[case::two_types(json!({"type": ["object", "string"], "properties": {"k": {"writeOnly": true}}}), json!({"k": "hush"}))]
#[case::pattern(json!({"properties": {"a": {}}, "patternProperties": {"^k": {"writeOnly": true}}}), json!({"k": "hush"}))]
#[case::pattern_over_a_field(json!({"properties": {"k": {}}, "patternProperties": {"^k": {"writeOnly": true}}}), json!({"k": "hush"}))]
#[case::other_members(json!({"properties": {"a": {}}, "additionalProperties": {"writeOnly": true}}), json!({"k": "hush"}))]
#[case::entries(json!({"type": "object", "additionalProperties": {"$ref": "#/$defs/text", "writeOnly": true}}), json!({"k": "hush"}))]
#[case::condition(json!({"properties": {"k": {}}, "if": {}, "then": {"properties": {"k": {"writeOnly": true}}}}), json!({"k": "hush"}))]
#[case::tuple(json!({"type": "array", "items": [{}, {"writeOnly": true}]}), json!([1, "hush"]))]
#[case::beside_a_reference(json!({"$ref": "#/$defs/block", "allOf": [{"properties": {"k": {"writeOnly": true}}}]}), json!({"k": "hush"}))]
#[case::whole(json!({"writeOnly": true}), json!({"k": "hush"}))]
fn a_json_schema_hides_what_is_write_only(
    #[case] inner: Json,
    #[case] new: Json,
    #[values(false, true)] is_nested: bool,
) {
    let (mut schema, new) = match is_nested {
        true => (json!({"properties": {"inner": inner, "open": {}}}), json!({"inner": new, "open": "shown"})),
        false => (inner, new),
    };
    schema["$defs"] = json!({"text": {"type": "string"}, "block": {"properties": {"a": {}}}});
    let options = Options::new().schema(Schema::from_json_schema(&schema).unwrap());
    let shown = format!("{:?}", compare(&json!({}), &new, &options).changes());
    assert!(
        shown.contains("(sensitive)") && !shown.contains("hush") && shown.contains("shown") == is_nested,
        "{shown}"
    );
}

#[rstest]
#[case::long(json!({"!": "hush-1"}), "hush-1", true)]
#[case::short(json!({"!": "pin"}), "pin", true)]
#[case::commonplace(json!({"!": "true"}), "true", false)]
#[case::long_in_a_marked_set(json!({"!": ["hush-1"]}), "hush-1", true)]
#[case::short_in_a_marked_set(json!({"!": ["tcp"]}), "tcp", false)]
fn a_secret_of_another_resource(#[case] marked: Json, #[case] copy: &str, #[case] is_hidden: bool) {
    let mut plan = Plan::default();
    for (address, after) in [("a.a", marked), ("a.b", json!(copy))] {
        let after = Some(value(&json!({"k": after})));
        plan.changes.push(ResourceChange::new(Resource::new(address, "a"), Action::Create, None, after));
    }
    let review = Review::of_plan(&plan, &Options::new());
    assert_eq!(review.resources[1].diff.changes()[0].to_string().contains(copy), !is_hidden);
}

#[test]
fn a_file_that_may_lack_marks_gives_paths_without_values() {
    let mut unknown_type = resource("acme_login");
    unknown_type.semantics.may_lack_marks = true;
    let [old, new] =
        ["hush-1", "hush-2"].map(|secret| value(&json!({"user": [{"name": "hush", "phrase": secret}]})));
    let review = Review::of_values(&unknown_type, &old, &new, &Options::new());
    assert_eq!(listed(&review.resources[0].diff), ["update user[0].phrase"]);
    assert_eq!(review.resources[0].notes, [Note::ValuesWithheld]);
    assert!(!format!("{review:?}").contains("hush"));
}
