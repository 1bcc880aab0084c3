//! Secrets that nothing marks, and those of files that are read as plain data. In each, `#` stands for a version.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{FORMATS, entry, folder, plan, run};

/// The text report. No format has `hush` in it, and each tells of a change.
fn report(old: &str, new: &str, line: &str) -> String {
    let folder = folder(&[("a", &old), ("b", &new)]);
    for format in FORMATS {
        let result = run(&folder, &format!("{line} --explain --context --format {format}"));
        assert!(
            result.status == 1 && !result.out.contains("hush") && !result.err.contains("hush"),
            "{result:?}"
        );
    }
    assert!(run(&folder, &format!("{line} --show-sensitive")).out.contains("hush"));
    run(&folder, line).out
}

#[rstest]
#[case::field(json!({"adminPassword": "hush#"}))]
#[case::last_word(json!({"DB_PASS": "hush#"}))]
#[case::variable(json!({"env": [{"name": "API_KEY", "value": "hush#"}]}))]
#[case::variable_in_json(json!(r#"[{"value":"hush#","name":"AUTH_TOKEN"}]"#))]
#[case::values(json!("auth:\n  password: hush#\n"))]
#[case::block_scalar(json!("auth:\n  password: |\n    hush#\n"))]
#[case::script(json!("set -e\nexport PGPASSWORD='a hush#'\nlogin --password hush#x"))]
#[case::arguments(json!(["--password", "hush#"]))]
#[case::docker_variable(json!(["ROOT_PASSWORD=!a hush#"]))]
#[case::header(json!("Authorization: Bearer hush-hush#"))]
#[case::chart(json!("{{ if .on }}\n- name: API_TOKEN\n  value: hush#\n{{ end }}\n"))]
#[case::parameter(json!({"DbPassword": {"Type": "String", "Default": "hush#"}}))]
#[case::connection_string(json!("Server=db;Password=hush#;Port=1"))]
#[case::url(json!("postgres://app:a/b@hush#@db:5432/orders"))]
#[case::private_key(json!("-----BEGIN RSA PRIVATE KEY-----\nhush#\n-----END RSA PRIVATE KEY-----"))]
#[case::qualified(json!({"DB_PASSWORD_PROD": "hush#", "API_KEY_2": "hush#"}))]
#[case::random_under_a_doubtful_name(json!({"auth": "a1B2c3hush#", "secrets": {"stripe": "d4E5f6hush#"}}))]
#[case::generator(json!({"secretGenerator": [{"name": "a", "literals": ["db=hush#"]}]}))]
#[case::tabs(json!("[db]\npassword\t=\thush#\n[x"))]
#[case::xml(json!("<server><password>hush#</password></server>"))]
#[case::block_in_a_chart(json!("{{ if .on }}\npassword: >-\n  a\n  hush#\n{{ end }}\n"))]
#[case::toml(json!("password = \"\"\"\nhush#\n\"\"\""))]
#[case::setting(json!("port 1\nrequirepass hush#\n"))]
#[case::sql(json!("CREATE USER a WITH PASSWORD 'hush#'; ALTER USER b IDENTIFIED BY 'hush#'"))]
#[case::go(json!("app:hush#@tcp(db:3306)/orders"))]
#[case::oracle(json!("jdbc:oracle:thin:app/hush#@db:1521"))]
#[case::token_in_a_url(json!("https://a1B2c3hush#@example.com/repo"))]
#[case::signature(json!("https://example.com/a?sv=1&sig=a%2Bb1hush#"))]
#[case::known_token(json!("use sk_live_a1hush#b2 here"))]
#[case::curl(json!("curl -u admin:hush# example.com"))]
#[case::no_echo(json!("Parameters:\n  Phrase: {NoEcho: true, Default: hush#}\n"))]
#[case::function(json!({"Password": {"Fn::Sub": "hush#${Stage}"}}))]
#[case::output(json!({"sensitive": true, "type": "string", "value": "hush#"}))]
#[case::shown_resource(json!({"values": {"a": [1, "hush#"]}, "sensitive_values": {"a": [false, true]}}))]
fn is_hidden_when_it_changes_and_when_it_is_new(#[case] value: Json) {
    let version = |number: &str| json!({"x": value}).to_string().replace('#', number);
    report(&version("1"), &version("2"), "diff a b");
    report("{}", &version("2"), "diff a b");
}

#[rstest]
#[case(json!({"PASSWORD_MIN_LENGTH": "seen#"}))]
#[case(json!({"existingSecret": "seen#"}))]
#[case(json!("Rotate the secret: seen#"))]
#[case(json!("Enter the password seen# gave you"))]
#[case(json!({"auth": "seen#-provider", "secrets": {"backend": "seen#"}}))]
#[case(json!("ssh://git@seen#/repo"))]
#[case(json!("grep -q \"password=\" app.conf\nrun seen#\n"))]
#[case(json!("echo \"Could not get token \"\nrun seen#\n"))]
#[case(json!("kubectl get secret \"seen#\""))]
#[case(json!("docker run -v \"$PWD\":/app --seen#"))]
#[case(json!("oci://nginx:seen#@sha256:abc"))]
#[case(json!({"auth": {"tenant_id": "a1b2c3-seen#"}}))]
#[case(json!({"DB_SECRET": "app-db-creds", "role": "app-db-creds-seen#"}))]
#[case(json!({"bypass": "seen#"}))]
#[case(json!({"password": "${seen#}"}))]
#[case(json!("arn:aws:secretsmanager:eu-west-1:1:secret:seen#"))]
#[case(json!("https://host:8443/seen#@latest"))]
#[case(json!({"password": "seenseen", "image": "seenseen#"}))]
fn what_only_looks_like_one_shows(#[case] value: Json) {
    let version = |number: &str| json!({"x": value}).to_string().replace('#', number);
    let result = run(folder(&[("a", &version("1")), ("b", &version("2"))]), "diff a b");
    assert!(result.out.contains("seen2"), "{result:?}");
}

#[rstest]
#[case::state(
    r#"{"version": 4, "serial": 1, "lineage": "a", "resources": [
    {"type": "aws_ssm_parameter", "name": "a", "instances": [{"attributes": {"value": "hush#"}}]}]}"#
)]
#[case::template(
    r#"{"Resources": {"Key": {"Type": "AWS::ApiGateway::ApiKey", "Properties": {"Value": "hush#"}}}}"#
)]
#[case::list_in_a_stream("a: 1\n---\n{apiVersion: v1, kind: SecretList, items: [{data: {a: hush#}}]}")]
fn a_stated_format_unmasks_nothing(#[case] text: &str) {
    report(&text.replace('#', "1"), &text.replace('#', "2"), "diff a b --input-format yaml");
}

#[rstest]
#[case::plain("hush-hush-42", "hush")]
#[case::hexadecimal("687573682D687573682D3432", "68757368")]
#[case::base64("aHVzaC1odXNoLTQy", "aC1odXNo")]
#[case::behind_one_byte("Omh1c2gtaHVzaC00Mg==", "c2gtaHVz")]
#[case::behind_two_bytes("YTpodXNoLWh1c2gtNDI=", "dXNoLWh1")]
fn a_copy_of_another_plans_secret_is_hidden(#[case] copy: &str, #[case] part: &str) {
    let mut marking = entry("a_b.c", &["create"], Json::Null, json!({"result": "hush-hush-42"}));
    marking["change"]["after_sensitive"] = json!({"result": true});
    let copying = entry("a_b.d", &["create"], Json::Null, json!({"script": format!("open {copy} now")}));
    let result = run(folder(&[("a", &plan([marking])), ("b", &plan([copying]))]), "plan a b");
    assert!(result.out.contains(" now") && !result.out.contains(part), "{result:?}");
}
