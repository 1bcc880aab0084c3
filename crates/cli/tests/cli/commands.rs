//! Flags, files and exit statuses.

use std::fs;

use rstest::rstest;
use serde_json::json;

use crate::{case, command, entry, finish, folder, path, plan, run};

#[rstest]
#[case("plan/sg-cidr-added", "", 1)]
#[case("plan/sg-cidr-added", "--fail-on delete,drift,never", 0)]
#[case("plan/sg-cidr-added", "--exclude 'aws_sec*'", 0)]
#[case("plan/sg-cidr-added", "--include 'aws_vpc.*'", 0)]
#[case("plan/delete", "--fail-on replace", 0)]
#[case("plan/delete", "--exclude '*' --ignore '*'", 1)]
#[case("plan/replace-by-request", "--fail-on delete", 1)]
#[case("plan/drift-reverted-by-plan", "--fail-on drift", 1)]
#[case("plan/tags-null-to-empty", "--strict", 1)]
#[case("plan/cf-origin-path", "--ignore 'origin[*].origin_pth'", 1)]
#[case("plan/cf-origin-path", "--ignore 'origin[*].origin_pth' --type aws_cloudfront_distribution", 2)]
#[case("plan/cf-origin-path", "--ignore '$..origin_path'", 0)]
#[case("plan/cf-origin-path", "--key origin", 2)]
#[case("plan/cf-origin-path", "missing.json", 2)]
fn the_exit_status(#[case] name: &str, #[case] flags: &str, #[case] status: i32) {
    let result = run(case(name), &format!("plan plan.json {flags}"));
    assert_eq!((result.status, result.out.is_empty()), (status, status == 2), "{result:?}");
}

#[test]
fn an_errored_plan_is_reported_and_never_passes() {
    let mut errored = plan([entry("a_b.c", &["update"], json!({"n": 1}), json!({"n": 2}))]);
    errored["errored"] = true.into();
    let result = run(folder(&[("p", &errored)]), "plan p --fail-on never");
    assert!(
        result.status == 2 && result.out.contains("errored") && result.out.contains("1 → 2"),
        "{result:?}"
    );
}

#[test]
fn an_invoked_action_is_listed() {
    let mut invoking = plan([]);
    invoking["action_invocations"] =
        json!([{"address": "action.aws_lambda_invoke.migrate", "type": "aws_lambda_invoke"}]);
    let result = run(folder(&[("p", &invoking)]), "plan p");
    assert!(result.out.contains("action.aws_lambda_invoke.migrate"), "{result:?}");
}

#[test]
fn deferred_and_deposed_entries_count() {
    let mut deposed = entry("a_b.c", &["delete"], json!({}), json!(null));
    deposed["deposed"] = "00aa".into();
    let mut both = plan([deposed]);
    both["deferred_changes"] = json!([{"reason": "provider_config_unknown", "resource_change": entry("a_b.d", &["no-op"], json!({}), json!({}))}]);
    let folder = folder(&[("p", &both)]);
    assert_eq!(run(&folder, "plan p --format json").json()["resources"][0]["deposed"], "00aa");
    assert_eq!(
        run(&folder, "plan p --include a_b.d --fail-on change --format json").json()["summary"]["deferred"],
        1
    );
}

#[test]
fn a_schema_sensitive_value_of_a_quiet_resource_is_hidden_in_an_output() {
    let mut echoing = plan([entry(
        "random_password.db",
        &["no-op"],
        json!({"result": "hush-hush"}),
        json!({"result": "hush-hush"}),
    )]);
    echoing["output_changes"] =
        json!({"url": {"actions": ["update"], "before": "none", "after": "db://hush-hush@host"}});
    let folder = folder(&[("p", &echoing)]);
    assert!(run(&folder, "plan p").out.contains(r#"→ "db://(sensitive, changed)@host""#));
    assert!(run(&folder, "plan p --show-sensitive").out.contains("hush-hush"));
}

#[test]
fn several_plans_have_their_names_and_one_summary() {
    let report = run(case("plan"), "plan create/plan.json delete/plan.json --format json").json();
    assert_eq!(
        [&report["resources"][0]["source"], &report["resources"][1]["source"]],
        ["create/plan.json", "delete/plan.json"]
    );
    assert_eq!([&report["summary"]["create"], &report["summary"]["delete"]], [1, 1]);
}

#[test]
fn the_configuration_is_found_upward_named_and_can_be_switched_off() {
    let root =
        folder(&[("setwise.toml", &"[[ignore]]\npath = 'origin[*].origin_path'\ntype = 'aws_cloudfront_*'")]);
    let stack = root.path().join("stack");
    fs::create_dir(&stack).unwrap();
    fs::copy(case("plan/cf-origin-path/plan.json"), stack.join("p")).unwrap();
    let result = run(&stack, "plan p");
    assert!(
        result.status == 1 && result.out.contains("setwise.toml") && result.out.contains("will still apply"),
        "{result:?}"
    );
    assert!(!run(&stack, "plan p --no-config").out.contains("ignored"));
}

#[rstest]
#[case::found("", "", "Rules from setwise.toml, ../setwise.toml.", 1)]
#[case::up_to_a_root("root = true\n", "", "Rules from setwise.toml.", 1)]
#[case::named(
    "root = true\n",
    " --config ../setwise.toml --config setwise.toml",
    "../setwise.toml, setwise.toml.",
    0
)]
fn configurations_add_up(#[case] top: &str, #[case] flags: &str, #[case] names: &str, #[case] status: i32) {
    let root = folder(&[
        ("setwise.toml", &"[[ignore]]\npath = 'a'"),
        ("old.json", &json!({"a": 1, "b": 1})),
        ("new.json", &json!({"a": 2, "b": 2})),
    ]);
    let stack = root.path().join("stack");
    fs::create_dir(&stack).unwrap();
    fs::write(stack.join("setwise.toml"), format!("{top}[[ignore]]\npath = 'b'")).unwrap();
    let result = run(&stack, &format!("diff ../old.json ../new.json{flags}"));
    assert!(result.status == status && result.out.contains(names), "{result:?}");
}

#[rstest]
#[case("always", "NO_COLOR", true)]
#[case("auto", "CLICOLOR_FORCE", true)]
#[case("auto", "NO_COLOR", false)]
#[case("auto", "UNRELATED", false)]
fn colour(#[case] when: &str, #[case] variable: &str, #[case] is_coloured: bool) {
    let result =
        finish(command(&case("plan/create")).args(["plan", "plan.json", "--color", when]).env(variable, "1"));
    assert_eq!(result.out.contains('\x1b'), is_coloured);
    assert_eq!(result.err, "");
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let stdin = fs::File::open(case("plan/create/plan.json")).unwrap();
    let result = finish(command(&path("")).arg("plan").stdin(stdin).stdout(writer));
    assert_eq!((result.status, result.err.as_str()), (1, ""));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let result = finish(command(&case("plan/whole-empty-plan")).args(["plan", "plan.json"]).stdout(full));
    assert!(result.status == 2 && result.err.contains("cannot write"), "{result:?}");
}

#[test]
fn two_files_of_different_kinds_are_refused() {
    let result =
        run(case("verify"), "diff diff-states-tfstate/old.json ../plan/null-to-false-default-true/new.json");
    assert!(
        result.status == 2 && result.err.contains("a Terraform state") && result.err.contains("plain JSON"),
        "{result:?}"
    );
}

#[test]
fn ignore_replaces_new_whole_or_not_at_all() {
    let new = "z: 1.50\nsize: 1\ncountry: NO\n";
    let folder = folder(&[
        ("old.json", &r#"{"size": 12345678901234567890123}"#),
        ("new.yaml", &new),
        ("broken", &"{"),
    ]);
    let content = || fs::read_to_string(folder.path().join("new.yaml")).unwrap();
    assert_eq!(run(&folder, "ignore broken new.yaml --ignore size --output new.yaml").status, 2);
    assert_eq!(content(), new);
    assert_eq!(run(&folder, "ignore old.json new.yaml --ignore size --output new.yaml").status, 0);
    assert_eq!(content(), "z: 1.50\nsize: 12345678901234567890123\ncountry: NO\n");
}

#[rstest]
#[case::state("verify/diff-states-tfstate/old.json", "aws_cloudfront_distribution.site", "/v1")]
#[case::plan("plan/whole-plan-mixed/plan.json", "aws_cloudfront_distribution.site", "/v1")]
#[case::creation("plan/whole-plan-mixed/plan.json", "aws_wafv2_ip_set.added", "/new")]
fn ignore_takes_old_from_a_resource(#[case] old: &str, #[case] address: &str, #[case] expected: &str) {
    let folder = folder(&[("new", &json!({"origin": [{"origin_id": "site", "origin_path": "/new"}]}))]);
    let result = finish(command(folder.path()).arg("ignore").arg(case(old)).args([
        "new",
        "--address",
        address,
        "--ignore",
        "origin[*].origin_path",
    ]));
    assert_eq!(result.json()["origin"][0]["origin_path"], expected);
}

#[test]
fn ignore_suggests_a_key_that_settles_a_likely_pair() {
    let members = |name: &str, weight: u8| json!({"members": [{"name": name, "host": "a.example.org", "port": 80, "weight": weight}]});
    let folder = folder(&[("old", &members("blue", 1)), ("new", &members("green", 2))]);
    let line = "ignore old new --set members --ignore 'members[*].weight'";
    let unsure = run(&folder, line);
    assert_eq!(unsure.json(), members("green", 2));
    let (_, key) = unsure.err.trim_end().split_once(": --key ").unwrap();
    let settled = run(&folder, &format!("{line} --key {key}"));
    assert_eq!((settled.json(), settled.err.as_str()), (members("green", 1), ""));
}

#[test]
fn packed_schemas_serve_like_their_source() {
    let folder = folder(&[]);
    for name in ["schema.json", "old.json", "new.json"] {
        fs::copy(case("plan/cloudflare-rules-swapped").join(name), folder.path().join(name)).unwrap();
    }
    assert_eq!(run(&folder, "schema pack schema.json --output s.pack").status, 0);
    let [json, pack] = ["schema.json", "s.pack"].map(|file| {
        run(&folder, &format!("diff old.json new.json --type cloudflare_ruleset --schema {file}"))
    });
    assert_eq!((pack.out, pack.err), (json.out, String::new()));
}

#[test]
fn a_json_schema_says_what_is_a_set_and_what_is_secret() {
    let ports =
        json!({"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["port"]});
    let auth = json!({"oneOf": [{"properties": {"token": {"writeOnly": true}}}, {"type": "string"}]});
    let [old, new] = [([1, 2], "hush-1"), ([2, 1], "hush-2")].map(
        |(ports, token)| json!({"ports": ports.map(|port| json!({"port": port})), "auth": {"token": token}}),
    );
    let result = run(
        folder(&[("s", &json!({"properties": {"ports": ports, "auth": auth}})), ("a", &old), ("b", &new)]),
        "diff a b --schema s --format json",
    );
    assert_eq!(result.changes(), ["update auth.token"]);
    assert!(!result.out.contains("hush"));
}

#[rstest]
#[case("schema show aws_cloudfront_distribution", "origin: set, key origin_id")]
#[case("schema show aws:cloudfront/distribution:Distribution", "origins[*].customHeaders: set, key name")]
#[case("completions bash", "--fail-on")]
#[case("man", "SETWISE VERIFY")]
#[case("plan --help", "Examples:")]
#[case("--version", env!("CARGO_PKG_VERSION"))]
fn describes_itself(#[case] line: &str, #[case] expected: &str) {
    let result = run(".", line);
    assert!(result.status == 0 && result.out.contains(expected), "{result:?}");
}

#[test]
fn a_named_format_overrules_the_guess() {
    let [old, new] =
        ["create", "delete"].map(|action| plan([entry("a_b.c", &[action], json!({}), json!({}))]));
    let folder = folder(&[("old", &old), ("new", &new)]);
    let guessed = run(&folder, "diff old new");
    assert!(guessed.status == 2 && guessed.err.contains("--input-format"), "{guessed:?}");
    for formats in ["json", "json,yaml"] {
        let named = run(&folder, &format!("diff old new --input-format {formats} --format json"));
        assert_eq!(named.changes(), ["update resource_changes[0].change.actions[0]"]);
    }
    assert_eq!(run(&folder, "plan old --input-format pulumi-preview").status, 2);
    assert_eq!(run(&folder, "plan old --input-format terraform-plan,terraform-plan").status, 2);
}

#[cfg(unix)]
#[test]
fn an_output_follows_a_dangling_link_and_spares_a_read_only_file() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let folder = folder(&[("v", &json!({"a": 1})), ("locked", &"kept")]);
    let path = |name| folder.path().join(name);
    std::os::unix::fs::symlink("target", path("link")).unwrap();
    assert_eq!(run(&folder, "ignore v v --output link").status, 0);
    assert!(path("link").is_symlink());
    assert_eq!(std::fs::metadata(path("target")).unwrap().mode() & 0o777, 0o600);

    // Only root can give a file away.
    if std::os::unix::fs::chown(path("target"), Some(1234), Some(1234)).is_ok() {
        assert_eq!(run(&folder, "ignore v v --output target").status, 0);
        assert_eq!(std::fs::metadata(path("target")).unwrap().uid(), 1234);
    }
    std::fs::set_permissions(path("locked"), std::fs::Permissions::from_mode(0o444)).unwrap();
    let refused = run(&folder, "ignore v v --output locked");
    assert!(refused.status == 2 && refused.err.contains("read-only"), "{refused:?}");
    assert_eq!(std::fs::read_to_string(path("locked")).unwrap(), "kept");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 4);
}

#[rstest]
#[case::glob("plan p --include a_c.*", "no address matches a_c.*")]
#[case::type_of_a_plan("plan p --type a_c", "no resource is of the type a_c")]
#[case::type_of_values("diff v v --type aws_sqs_queue", "schema of aws_sqs_queue has none of the fields")]
#[case::json_schema("diff v v --schema s", "schema has none of the fields")]
#[case::json_schema_to_pack("schema pack s --output out", "only provider schemas can be packed")]
fn a_setting_that_fits_nothing_is_named(#[case] line: &str, #[case] message: &str) {
    let unchanged = plan([entry("a_b.c", &["no-op"], json!({}), json!({}))]);
    let folder =
        folder(&[("p", &unchanged), ("v", &json!({"a": 1})), ("s", &json!({"properties": {"b": {}}}))]);
    assert!(run(&folder, line).err.contains(message), "{:?}", run(&folder, line));
    assert_eq!(run(&folder, "plan p --include a_b.* --type a_b").err, "");
}

#[test]
fn a_cut_gzip_of_schemas_is_called_that() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packer, br#"{"properties": {"b": {}}}"#).unwrap();
    let folder = folder(&[("v", &"{}")]);
    std::fs::write(folder.path().join("s"), &packer.finish().unwrap()[..20]).unwrap();
    assert!(run(&folder, "diff v v --schema s").err.contains("compressed data is damaged or truncated"));
}

#[rstest]
#[case::bare("dir\\", "m.dir\\", "add")]
#[case::in_quotes("a\\b.c", "m[\"a\\b.c\"]", "add")]
#[case::unspellable("a.b\\", "m", "update")]
#[case::star("*", "m", "update")]
fn a_detailed_diff_keeps_to_pulumis_grammar(#[case] key: &str, #[case] path: &str, #[case] kind: &str) {
    let folder = folder(&[("old", &json!({"m": {}})), ("new", &json!({"m": {key: 1}}))]);
    assert_eq!(
        run(&folder, "diff old new --format detailed-diff").json(),
        json!({path: {"kind": kind, "inputDiff": true}})
    );
}
