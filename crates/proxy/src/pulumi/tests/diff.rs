//! A provider's diff, rewritten by element.

use bytes::Bytes;
use prost::Message;
use rstest::rstest;
use serde_json::{Value as Json, json};
use setwise_formats::codec::pulumi::Secrets;
use setwise_ignore::Ruleset;
use setwise_model::Schemas;

use super::{editor, message};
use crate::pulumi::notices::Notice;
use crate::pulumi::resources::{Checked, Editor};
use crate::pulumi::wire::*;

/// A rule of a web ACL, which the catalogue knows by its name.
fn rules(rules: &[(&str, u32)]) -> Bytes {
    let rule = |(name, priority): &(&str, u32)| json!({"name": name, "priority": priority});
    message(&json!({"rules": rules.iter().map(rule).collect::<Json>()}))
}

fn acl_editor(rules: &Ruleset) -> Editor<'_> {
    let mut editor = editor(rules, Secrets::Bare);
    editor.resource.schema = Schemas::builtin().get("aws:wafv2/webAcl:WebAcl");
    editor
}

fn diff_request(old_inputs: &Bytes, outputs: &Bytes, inputs: &Bytes) -> Bytes {
    let (old_inputs, outputs, inputs) = (old_inputs.clone(), outputs.clone(), inputs.clone());
    DiffRequest { old_inputs, outputs, inputs, ..Default::default() }.encode_to_vec().into()
}

fn some_changes(entries: &[(&str, i32)]) -> Bytes {
    let entry = |&(path, kind): &(&str, i32)| (path.to_owned(), DiffEntry { kind, is_from_inputs: false });
    let entries = entries.iter().map(entry).collect();
    DiffResponse { changes: DiffResponse::SOME_CHANGES, entries, has_entries: true, ..Default::default() }
        .encode_to_vec()
        .into()
}

/// Each entry as its path and its kind, with `*` if the old side is the outputs.
fn shown(response: &Bytes) -> Vec<String> {
    let kinds = ["add", "add-replace", "delete", "delete-replace", "update", "update-replace"];
    let mut lines = Vec::new();
    for (path, entry) in read::<DiffResponse>(response).unwrap().entries {
        lines.push(format!(
            "{path} {}{}",
            kinds[entry.kind as usize],
            if entry.is_from_inputs { "" } else { "*" }
        ));
    }
    lines
}

fn after_diff(editor: &Editor<'_>, request: &Bytes, answer: &Bytes) -> (Bytes, Vec<String>) {
    let mut checked = Checked::new(Some(&RegisterRequest::default()));
    let edited = editor.after_diff(request, request, answer, &mut checked, true).unwrap();
    (edited, checked.notice.real_changes)
}

const OLD_RULES: &[(&str, u32)] = &[("a", 1), ("b", 2)];

#[rstest]
#[case::inserted(&[("new", 0), ("a", 1), ("b", 2)], &["rules[0] add"], &[])]
#[case::removed(&[("b", 2)], &["rules[0] delete"], &[])]
#[case::edited(&[("a", 1), ("b", 7)], &["rules[1].priority update"], &[])]
#[case::exchanged(&[("new", 0), ("b", 2)], &["rules[0] update"], &["+ rules[0]", "- rules[0]"])]
#[case::moved_and_edited(
    &[("b", 7), ("a", 1)],
    &["rules[0] add", "rules[1] delete"],
    &["~ rules[0].priority, which was rules[1].priority"]
)]
#[case::only_reordered(&[("b", 2), ("a", 1)], &["rules update*"], &[])]
fn a_diff_goes_by_element(#[case] new: &[(&str, u32)], #[case] expected: &[&str], #[case] notice: &[&str]) {
    let request = diff_request(&rules(OLD_RULES), &rules(OLD_RULES), &rules(new));
    let (edited, mut real_changes) =
        after_diff(&acl_editor(&Ruleset::default()), &request, &some_changes(&[("rules", 4)]));
    real_changes.sort();
    assert_eq!(shown(&edited), expected);
    assert_eq!(real_changes, notice);
}

#[test]
fn drift_is_shown_from_the_outputs() {
    let inputs = rules(&[("a", 1), ("b", 2), ("new", 3)]);
    let request = diff_request(&rules(OLD_RULES), &rules(&[("a", 9), ("b", 2)]), &inputs);
    let (edited, _) = after_diff(&acl_editor(&Ruleset::default()), &request, &some_changes(&[("rules", 4)]));
    assert_eq!(shown(&edited), ["rules[0].priority update*", "rules[2] add*"]);
}

#[rstest]
#[case::explained("rules[0].priority", "rules[1].priority update-replace")]
#[case::unexplained("rules[0].name", "rules[0].name update-replace*")]
fn a_replacement_is_never_dropped(#[case] from_provider: &str, #[case] expected: &str) {
    let request = diff_request(&rules(OLD_RULES), &rules(OLD_RULES), &rules(&[("a", 1), ("b", 7)]));
    let (edited, _) =
        after_diff(&acl_editor(&Ruleset::default()), &request, &some_changes(&[(from_provider, 5)]));
    assert_eq!(shown(&edited), [expected]);
}

#[test]
fn a_change_that_no_value_shows_is_never_dropped() {
    let request = diff_request(&rules(OLD_RULES), &rules(OLD_RULES), &rules(&[("a", 1), ("b", 7)]));
    let answer = some_changes(&[("rules[0].action", 4), ("rules[1].priority", 4)]);
    assert_eq!(after_diff(&acl_editor(&Ruleset::default()), &request, &answer).0, answer);
}

#[test]
fn the_diff_of_a_refresh_is_given_backwards() {
    let request = diff_request(&Bytes::new(), &rules(&[("new", 0), ("a", 1), ("b", 2)]), &Bytes::new());
    let edited = acl_editor(&Ruleset::default()).after_refresh_diff(
        &rules(OLD_RULES),
        &request,
        &some_changes(&[("rules", 4)]),
        &mut Notice::default(),
    );
    assert_eq!(shown(&edited.unwrap()), ["rules[0] delete*"]);
}

#[test]
fn a_path_takes_no_name_from_the_data() {
    let rule = |value| json!({"name": "a", "s3cr3t": value});
    let old = message(&json!({"rules": [rule(1), {"name": "b"}]}));
    let rules = Ruleset::default();
    let describe = |new: Json| {
        let request = diff_request(&old, &old, &message(&json!({"rules": new})));
        after_diff(&acl_editor(&rules), &request, &some_changes(&[("rules", 4)]))
    };
    let (edited, _) = describe(json!([rule(2), {"name": "b"}]));
    assert_eq!(shown(&edited), ["rules[0] update"]);
    let (_, real_changes) = describe(json!([{"name": "b"}, rule(2)]));
    assert_eq!(real_changes, ["~ rules[1], which was rules[0]"]);
}

#[test]
fn the_answers_of_a_native_provider_stay_whatever_the_schema_says() {
    let no_rules = Ruleset::default();
    let editor = Editor { is_mapped: false, ..acl_editor(&no_rules) };
    let reordered = rules(&[("b", 2), ("a", 1)]);

    let asked = ReadRequest { inputs: rules(OLD_RULES), outputs: rules(OLD_RULES), ..Default::default() };
    let found = ReadResponse { id: "x".into(), inputs: reordered.clone(), outputs: reordered };
    let found: Bytes = found.encode_to_vec().into();
    assert_eq!(editor.after_read(&asked, &found, true).unwrap(), found);
    assert_ne!(acl_editor(&no_rules).after_read(&asked, &found, true).unwrap(), found);

    let request =
        diff_request(&rules(OLD_RULES), &rules(OLD_RULES), &rules(&[("new", 0), ("a", 1), ("b", 2)]));
    let answer = some_changes(&[("rules[0].name", 4)]);
    assert_eq!(after_diff(&editor, &request, &answer), (answer, vec!["+ rules[0]".to_owned()]));
}
