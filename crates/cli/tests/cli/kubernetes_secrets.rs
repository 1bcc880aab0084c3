//! The data of a Kubernetes Secret, in each place where the object can stand.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{FORMATS, entry, folder, plan, run};

/// Too short to be sought as a copy, so only its place can hide it.
const OLD: &str = "q7zx";
const NEW: &str = "k9vw";

fn secret(password: &str) -> Json {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": password}})
}

fn secret_yaml(password: &str) -> String {
    format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  password: x{password}\n")
}

fn with_last_applied(password: &str) -> Json {
    let annotations = json!({"kubectl.kubernetes.io/last-applied-configuration": secret(password).to_string(), "copy": secret(password).to_string()});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db", "annotations": annotations}})
}

#[rstest]
#[case::object(secret)]
#[case::deep(|password: &str| json!({"extra": [{"objects": [secret(password)]}]}))]
#[case::list_of_the_api(|password: &str| json!({"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "db"}, "data": {"password": password}}]}))]
#[case::data_that_is_no_map(|password: &str| json!({"kind": "Secret", "data": [password]}))]
#[case::json_string(|password: &str| json!(secret(password).to_string()))]
#[case::yaml_string(|password: &str| json!(secret_yaml(password)))]
#[case::comment_changes_too(|password: &str| json!(format!("# {}\n{}", password.len() + usize::from(password == NEW), secret_yaml(password))))]
#[case::stream_in_a_string(|password: &str| json!(format!("a: 1\n---\n{}---\nb: 2\n", secret_yaml(password))))]
#[case::template_that_is_no_yaml(|password: &str| json!(format!("{{{{ if .On }}}}\n{}{{{{ end }}}}\n", secret_yaml(password))))]
#[case::one_line(|password: &str| json!(format!("{{kind: Secret, data: {{password: x{password}}}}}")))]
#[case::string_in_a_string(|password: &str| json!(json!({"files": [secret_yaml(password)]}).to_string()))]
#[case::base64(|password: &str| json!(STANDARD.encode(secret_yaml(password))))]
#[case::annotation(with_last_applied)]
#[case::comments(|password: &str| json!(format!("a: 1\nb: 2\n# {}", secret_yaml(password).replace('\n', "\n# "))))]
#[case::anchor_in_a_template(|password: &str| json!(format!("{}{{{{ end }}}}\n", secret_yaml(password).replace("Secret", "&kind Secret"))))]
#[case::pieces(|password: &str| json!({"Fn::Join": ["", [r#"{"kind":"Secret","metadata":{"name":""#, {"Ref": "N"}, format!(r#""}},"data":{{"k":"{password}"}}}}"#)]]}))]
fn the_data_is_hidden_and_its_change_shows(#[case] place: fn(&str) -> Json) {
    let (old, new) = (json!({"value": place(OLD)}), json!({"value": place(NEW)}));
    let folder = folder(&[
        ("old", &old),
        ("new", &new),
        ("empty", &"{}"),
        ("update", &plan([entry("x.a", &["update"], old.clone(), new.clone())])),
        ("other", &plan([entry("x.a", &["update"], old.clone(), json!({"value": place("none")}))])),
        ("create", &plan([entry("x.a", &["create"], Json::Null, new.clone())])),
        ("delete", &plan([entry("x.a", &["delete"], old.clone(), Json::Null)])),
    ]);
    let encoded = [OLD, NEW].map(|password| STANDARD.encode(secret_yaml(password)));
    let commands = [
        "diff old new",
        "diff old empty",
        "plan update",
        "plan create",
        "plan delete",
        "verify update other",
    ];
    for command in commands {
        for format in FORMATS {
            let result = run(&folder, &format!("{command} --explain --context --format {format}"));
            assert_eq!(result.status, 1, "{command}: {result:?}");
            let printed = [result.out, result.err].concat();
            let mut secrets = [OLD, NEW].into_iter().chain(encoded.iter().map(String::as_str));
            assert!(secrets.all(|secret| !printed.contains(secret)), "{command}: {printed}");
        }
    }
    assert!(run(&folder, "diff old new --show-sensitive").out.contains(NEW));
}

#[test]
fn the_keys_and_the_rest_of_a_stream_in_a_string_show() {
    let version = |replicas: u32, password| json!({"manifest": format!("replicas: {replicas}\n---\n{}", secret_yaml(password))});
    let text = run(folder(&[("old", &version(1, OLD)), ("new", &version(3, NEW))]), "diff old new").out;
    assert!(text.contains("replicas: 3") && text.contains(r#""password": "(sensitive, changed)""#), "{text}");
}

#[test]
fn a_password_is_sought_elsewhere_and_a_user_is_not() {
    let version = |tag: u32| {
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"username": "postgres", "password": "walnut-5521"}});
        let data = json!({"image": format!("postgres:{tag}"), "url": format!("pg://walnut-5521@db{tag}")});
        json!([secret, {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "db"}, "data": data}])
    };
    let text = run(folder(&[("old", &version(16)), ("new", &version(17))]), "diff old new").out;
    assert!(text.contains("postgres:17") && text.contains("pg://(sensitive)@db17"), "{text}");
}

#[rstest]
#[case::config_map(|text: &str| json!({"kind": "ConfigMap", "data": {"SecretNote": text}}))]
#[case::reference(|text: &str| json!({"ref": {"kind": "Secret", "name": text}, "data": {"a": text}}))]
#[case::reference_in_a_string(|text: &str| json!({"yaml": format!("metadata: {{}}\nrefs:\n- kind: Secret\n  name: {text}\n")}))]
fn what_only_mentions_a_secret_shows(#[case] document: fn(&str) -> Json) {
    let folder = folder(&[("old", &document(OLD)), ("new", &document(NEW)), ("empty", &"{}")]);
    for command in ["diff old new", "diff empty new"] {
        let text = run(&folder, command).out;
        assert!(text.contains(NEW) && !text.contains("(sensitive"), "{text}");
    }
}

#[test]
fn a_short_entry_in_base64_is_hidden_where_it_recurs_in_clear() {
    let data = json!({"password": STANDARD.encode("walnut7")});
    let new = json!({"secret": {"kind": "Secret", "data": data}, "url": "pg://app:walnut7@db"});
    let result = run(folder(&[("old", &"{}"), ("new", &new)]), "diff old new");
    assert!(result.out.contains("pg://app:(sensitive)@db"), "{}", result.out);
}
