//! Kubernetes objects, CloudFormation templates and AWS's responses, each beside what only looks like it.

use rstest::rstest;
use serde_json::{Value as Json, json};

use crate::{Run, folder, items, run};

fn diff(old: &dyn ToString, new: &dyn ToString, flags: &str) -> Run {
    run(folder(&[("old", old), ("new", new)]), &format!("diff old new --format json {flags}"))
}

fn ignore(old: &dyn ToString, new: &dyn ToString, flags: &str) -> Run {
    run(folder(&[("old", old), ("new", new)]), &format!("ignore old new {flags}"))
}

/// Each resource of a JSON report as its action and address.
fn actions(result: &Run) -> Vec<String> {
    let report = result.json();
    let listed = items(&report["resources"]).filter(|resource| resource["action"] != "no-op");
    listed.map(|r| format!("{} {}", r["action"].as_str().unwrap(), r["address"].as_str().unwrap())).collect()
}

fn read_as(result: &Run) -> Json {
    result.json()["inputs"][0]["read_as"].clone()
}

fn object(api_version: &str, kind: &str, namespace: &str, name: &str, replicas: u32) -> Json {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": {"replicas": replicas}})
}

fn deployment(name: &str, replicas: u32) -> Json {
    object("apps/v1", "Deployment", "shop", name, replicas)
}

fn stream(documents: &[Json]) -> String {
    documents.iter().map(|document| format!("---\n{document}\n")).collect()
}

fn list(objects: &[Json]) -> Json {
    json!({"apiVersion": "v1", "kind": "List", "metadata": {"resourceVersion": ""}, "items": objects})
}

#[test]
fn a_stream_a_list_and_an_array_have_the_same_objects() {
    let (cart, search) = (deployment("cart", 1), deployment("search", 2));
    let old = stream(&[cart.clone(), search.clone()]);
    let swapped = [search, cart];
    for new in [stream(&swapped), list(&swapped).to_string(), json!(swapped).to_string()] {
        assert_eq!(diff(&old, &new, "").status, 0, "{new}");
    }
}

#[rstest]
#[case::name(object("apps/v1", "Deployment", "shop", "till", 1), "Deployment.apps/shop/till")]
#[case::namespace(object("apps/v1", "Deployment", "", "cart", 1), "Deployment.apps/cart")]
#[case::kind(object("apps/v1", "StatefulSet", "shop", "cart", 1), "StatefulSet.apps/shop/cart")]
#[case::group(object("example.com/v1", "Deployment", "shop", "cart", 1), "Deployment.example.com/shop/cart")]
fn another_identity_is_another_object(#[case] other: Json, #[case] address: &str) {
    let result = diff(&list(&[deployment("cart", 1)]), &list(&[other]), "--fail-on delete");
    assert_eq!(
        actions(&result),
        [format!("create {address}"), "delete Deployment.apps/shop/cart".to_owned()]
    );
    assert_eq!(result.status, 1);
}

#[test]
fn another_api_version_is_a_change_of_the_same_object() {
    let new = object("apps/v2", "Deployment", "shop", "cart", 1);
    assert_eq!(diff(&list(&[deployment("cart", 1)]), &list(&[new]), "").changes(), ["update apiVersion"]);
}

#[test]
fn one_object_is_compared_with_its_version_in_a_stream() {
    let result = diff(&deployment("cart", 1), &stream(&[deployment("search", 1), deployment("cart", 2)]), "");
    assert_eq!(actions(&result), ["create Deployment.apps/shop/search", "update Deployment.apps/shop/cart"]);
}

#[test]
fn the_order_of_an_object_that_is_there_twice_counts() {
    let (one, two) = (deployment("cart", 1), deployment("cart", 2));
    let result = diff(&stream(&[one.clone(), two.clone()]), &stream(&[two, one]), "");
    assert_eq!(actions(&result), ["update Deployment.apps/shop/cart", "update Deployment.apps/shop/cart #2"]);
}

#[test]
fn a_list_with_more_than_items_is_an_object_of_its_own() {
    let allow_list =
        |mode: &str| json!({"apiVersion": "example.com/v1", "kind": "AllowList", "mode": mode, "items": []});
    assert_eq!(diff(&allow_list("audit"), &allow_list("enforce"), "").changes(), ["update mode"]);
}

#[test]
fn an_object_stays_plain_data() {
    let mut new = deployment("cart", 1);
    new["spec"]["template"] = json!({"spec": {"tolerations": [], "priorityClassName": ""}});
    let mut old = deployment("cart", 1);
    old["spec"]["template"] = json!({"spec": {}});
    assert_eq!(
        diff(&list(&[old]), &list(&[new]), "").changes(),
        ["add spec.template.spec.priorityClassName"]
    );
}

#[test]
fn a_named_format_turns_objects_off() {
    let (cart, search) = (deployment("cart", 1), deployment("search", 2));
    let (old, new) = (list(&[cart.clone(), search.clone()]), list(&[search, cart]));
    assert_eq!(diff(&old, &new, "--input-format json").status, 1);
}

fn profile(name: &str, port: u32) -> Json {
    json!({"profile": name, "host": format!("{name}.example.com"), "server": {"port": port}})
}

#[test]
fn other_documents_pair_by_content_and_keep_their_order() {
    let old = stream(&[profile("dev", 80), profile("prod", 443)]);
    let edited = stream(&[profile("stage", 81), profile("dev", 80), profile("prod", 8443)]);
    let changes = diff(&old, &edited, "").changes();
    assert_eq!(changes.len(), 2, "{changes:?}");
    assert!(changes.iter().any(|change| change.starts_with("update") && change.ends_with("server.port")));
    assert_eq!(diff(&old, &edited, "--ignore server.port").changes().len(), 1);

    let swapped = stream(&[profile("prod", 443), profile("dev", 80)]);
    assert_eq!(diff(&old, &swapped, "").status, 1);
    assert_eq!(diff(&old, &swapped, "--set ''").status, 0);
}

#[test]
fn ignore_gives_each_document_its_own_old_value() {
    let old =
        stream(&[deployment("cart", 5), profile("dev", 1), deployment("search", 7), profile("prod", 2)]);
    let new =
        list(&[profile("prod", 9), deployment("search", 1), deployment("till", 1), deployment("cart", 1)]);
    let result = ignore(&old, &new, "--ignore spec.replicas --ignore server.port --explain");
    let expected =
        [profile("prod", 2), deployment("search", 7), deployment("till", 1), deployment("cart", 5)];
    assert_eq!(result.json(), list(&expected));
    assert!(result.err.contains("carried /0/spec/replicas to /items/3/spec/replicas"), "{result:?}");
    assert!(result.err.contains("carried /3/server/port to /items/0/server/port"), "{result:?}");
}

#[test]
fn ignore_carries_nothing_from_an_object_that_is_there_twice() {
    let old = stream(&[deployment("cart", 5), deployment("cart", 7)]);
    let new = list(&[deployment("cart", 1)]);
    let result = ignore(&old, &new, "--ignore spec.replicas");
    assert_eq!(result.json(), new);
    assert!(result.err.contains("more than once"), "{result:?}");
}

#[test]
fn the_object_of_a_manifest_resource_has_its_schema() {
    let manifest = |ports: Json, args: Json| {
        let container = json!({"name": "app", "ports": ports, "args": args});
        json!({"manifest": {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app"}, "spec": {"containers": [container]}}})
    };
    let before = manifest(json!([{"containerPort": 80}, {"containerPort": 81}]), json!(["-a", "-b"]));
    let after = manifest(json!([{"containerPort": 81}, {"containerPort": 80}]), json!(["-b", "-a"]));
    let mut entry = crate::entry("kubernetes_manifest.app", &["update"], before, after);
    entry["type"] = json!("kubernetes_manifest");
    let changes = run(folder(&[("plan", &crate::plan([entry]))]), "plan plan --format json").changes();
    assert!(matches!(&changes[..], [only] if only.contains("args")), "{changes:?}");
}

fn template(type_name: &str, properties: Json) -> Json {
    json!({"Resources": {"Main": {"Type": type_name, "Properties": properties}}})
}

fn machine(definition: Json) -> Json {
    template("AWS::StepFunctions::StateMachine", json!({"DefinitionString": definition}))
}

#[rstest]
#[case::reference("!Ref Name", json!({"Ref": "Name"}), 0)]
#[case::attribute("!GetAtt Db.Endpoint.Address", json!({"Fn::GetAtt": ["Db", "Endpoint.Address"]}), 0)]
#[case::nested("!If [Prod, !Sub '${A}', !Ref B]", json!({"Fn::If": ["Prod", {"Fn::Sub": "${A}"}, {"Ref": "B"}]}), 0)]
#[case::date("2012-10-17", json!("2012-10-17"), 0)]
#[case::other_name("!Ref Name", json!({"Ref": "Other"}), 1)]
#[case::other_function("!Ref Name", json!({"Fn::ImportValue": "Name"}), 1)]
#[case::bare_text("!Ref Name", json!("Name"), 1)]
#[case::key_in_quotes("{'!Ref': Name}", json!({"Ref": "Name"}), 1)]
fn a_short_form_equals_only_its_long_form(#[case] short: &str, #[case] long: Json, #[case] status: i32) {
    let old = format!(
        "Resources:\n  Main:\n    Type: AWS::S3::Bucket\n    Properties:\n      BucketName: {short}\n"
    );
    let result = diff(&old, &template("AWS::S3::Bucket", json!({"BucketName": long})), "");
    assert_eq!((result.status, read_as(&result)), (status, json!("a CloudFormation template")));
}

#[test]
fn outside_a_template_a_tag_is_data() {
    assert_eq!(
        diff(&"Resources:\n  Main: !Ref Name\n", &json!({"Resources": {"Main": {"Ref": "Name"}}}), "").status,
        1
    );
}

#[rstest]
#[case::other_cuts(json!(["{\"b\":", "1,\"a\":\"", {"Ref": "A"}, "\"}"]), 0)]
#[case::other_function(json!(["{\"a\":\"", {"Ref": "B"}, "\",\"b\":1}"]), 1)]
#[case::text_like_a_function(json!(["{\"a\":\"${A}\",\"b\":1}"]), 1)]
#[case::text_cut_like_a_function(json!(["{\"a\":\"$", "{A}\",\"b\":1}"]), 1)]
#[case::no_quotes(json!(["{\"a\":", {"Ref": "A"}, ",\"b\":1}"]), 1)]
fn a_joined_document_is_compared_as_one(#[case] pieces: Json, #[case] status: i32) {
    let old = machine(json!({"Fn::Join": ["", ["{\"a\":\"", {"Ref": "A"}, "\",\"b\":1}"]]}));
    assert_eq!(diff(&old, &machine(json!({"Fn::Join": ["", pieces]})), "").status, status);
}

#[test]
fn a_substituted_document_is_compared_field_by_field() {
    let old = machine(json!({"Fn::Sub": ["{\"Wait\": ${Seconds}, \"Retries\": 2}", {"Seconds": 5}]}));
    let new = machine(json!({"Fn::Sub": ["{\"Retries\": 3, \"Wait\": ${Seconds}}", {"Seconds": 5}]}));
    let changes = diff(&old, &new, "").changes();
    assert!(matches!(&changes[..], [only] if only.ends_with("Retries")), "{changes:?}");
}

#[rstest]
#[case::in_a_set(|choice| json!({"Tags": choice}))]
#[case::in_a_map_of_sets(|choice| json!({"AssumeRolePolicyDocument": {"Statement": [{"Condition": {"Bool": choice}}]}}))]
#[case::for_a_bare_element(|choice| json!({"AssumeRolePolicyDocument": {"Statement": [{"Action": choice}]}}))]
fn swapping_the_branches_of_a_choice_is_a_change(#[case] place: fn(Json) -> Json) {
    let role = |first: &str, second: &str| {
        template("AWS::IAM::Role", place(json!({"Fn::If": ["Prod", {"Ref": first}, {"Ref": second}]})))
    };
    assert_eq!(diff(&role("A", "B"), &role("B", "A"), "").status, 1);
}

#[test]
fn a_template_keeps_its_secrets() {
    let version = |word: &str, type_name: &str| {
        let mut template = template(type_name, json!({"MasterUserPassword": format!("master-{word}")}));
        let profile =
            json!({"Fn::If": ["Prod", {"Password": format!("login-{word}")}, {"Ref": "AWS::NoValue"}]});
        template["Resources"]["User"] =
            json!({"Type": "AWS::IAM::User", "Properties": {"LoginProfile": profile}});
        template["Parameters"] = json!({"Key": {"NoEcho": "true", "Default": format!("default-{word}")}, "Env": {"Default": word}});
        template
    };
    for type_name in ["AWS::RDS::DBInstance", "Custom::Database"] {
        let result =
            diff(&version("walnut", "AWS::RDS::DBInstance"), &version("pebble", type_name), "--explain");
        assert!(result.changes().len() >= 4 && result.out.contains("\"pebble\""), "{result:?}");
        assert!(!result.out.contains("-walnut") && !result.out.contains("-pebble"), "{result:?}");
    }
}

#[rstest]
#[case::parameter(|name: &str| json!({"Ref": name}), true)]
#[case::resolved(|name: &str| json!(format!("{{{{resolve:ssm-secure:{name}}}}}")), true)]
#[case::joined(|name: &str| json!({"Fn::Join": ["", ["{{resolve:secretsmanager:", {"Ref": name}, "}}"]]}), true)]
#[case::text_after_it(|name: &str| json!(format!("{{{{resolve:ssm:a}}}}{name}")), false)]
#[case::joined_text(|name: &str| json!({"Fn::Join": ["", [name, {"Ref": "A"}]]}), false)]
fn only_a_reference_to_a_secret_shows(#[case] password: fn(&str) -> Json, #[case] is_shown: bool) {
    let database = |name| template("AWS::RDS::DBInstance", json!({"MasterUserPassword": password(name)}));
    let result = diff(&database("Walnut"), &database("Pebble"), "");
    assert_eq!((result.status, result.out.contains("Pebble")), (1, is_shown), "{result:?}");
}

#[test]
fn ignore_writes_long_forms_into_json() {
    let old =
        "Resources:\n  Main:\n    Type: AWS::S3::Bucket\n    Properties:\n      BucketName: !Ref Name\n";
    let result =
        ignore(&old, &template("AWS::S3::Bucket", json!({"BucketName": "new"})), "--ignore $..BucketName");
    assert_eq!(result.json(), template("AWS::S3::Bucket", json!({"BucketName": {"Ref": "Name"}})));
}

fn rules(order: [u32; 2]) -> Json {
    let rule = |n| json!({"Name": format!("rule-{n}"), "Priority": n, "Action": {"Block": {}}, "Statement": {"Label": n}});
    json!(order.map(rule))
}

fn web_acl(rules: Json) -> Json {
    json!({"Name": "main", "DefaultAction": {"Allow": {}}, "Rules": rules})
}

#[rstest]
#[case::console(web_acl, "a WAF web ACL")]
#[case::response(|rules| json!({"WebACL": web_acl(rules), "LockToken": "1"}), "a WAF web ACL")]
#[case::rule_group(|rules| json!({"RuleGroup": {"Capacity": 5, "Rules": rules}}), "a WAF rule group")]
#[case::rules(|rules| rules, "WAF rules")]
fn waf_rules_are_a_set(#[case] document: fn(Json) -> Json, #[case] kind: &str) {
    let (old, new) = (document(rules([1, 2])), document(rules([2, 1])));
    let result = diff(&old, &new, "");
    assert_eq!((result.status, read_as(&result)), (0, json!(kind)));
    assert_eq!(diff(&old, &new, "--input-format json").status, 1);
}

#[test]
fn a_response_equals_the_download_of_its_web_acl() {
    let response = json!({"WebACL": web_acl(rules([1, 2])), "LockToken": "1"});
    assert_eq!(diff(&response, &web_acl(rules([2, 1])), "").status, 0);
    assert_eq!(diff(&response, &web_acl(rules([3, 1])), "").status, 1);
}

#[test]
fn rules_that_are_not_wafs_keep_their_order_unless_the_type_is_named() {
    let firewall =
        |names: [&str; 2]| web_acl(json!(names.map(|name| json!({"Name": name, "Action": "drop"}))));
    let (old, new) = (firewall(["a", "b"]), firewall(["b", "a"]));
    let result = diff(&old, &new, "");
    assert_eq!((result.status, read_as(&result)), (1, Json::Null));
    assert_eq!(diff(&json!({"WebACL": old}), &json!({"WebACL": new}), "--type AWS::WAFv2::WebACL").status, 0);
}

#[rstest]
#[case::bare(|statements| json!({"Version": "2012-10-17", "Statement": statements}), 0)]
#[case::no_version(|statements| json!({"Statement": statements}), 0)]
#[case::response(|statements| json!({"PolicyVersion": {"Document": {"Statement": statements}}}), 0)]
#[case::other_version(|statements| json!({"Version": "1", "Statement": statements}), 1)]
#[case::other_member(|statements| json!({"FirstMatchWins": true, "Statement": statements}), 1)]
fn only_a_policys_statements_are_a_set(#[case] document: fn(Json) -> Json, #[case] status: i32) {
    let (allow, deny) =
        (json!({"Effect": "Allow", "Action": "s3:*"}), json!({"Effect": "Deny", "Action": "iam:*"}));
    assert_eq!(diff(&document(json!([allow, deny])), &document(json!([deny, allow])), "").status, status);
}

#[test]
fn an_object_that_stands_alone_has_its_address_where_a_gate_needs_it() {
    let (cart, search) = (deployment("cart", 1), deployment("search", 1));
    assert_eq!(actions(&diff(&cart, &search, "")), ["update "]);
    assert_eq!(diff(&cart, &search, "--fail-on delete").status, 1);
    assert_eq!(diff(&cart, &"{}", "--fail-on delete").status, 1);

    let scaled = deployment("cart", 2);
    assert_eq!(diff(&cart, &scaled, "--fail-on delete").status, 0);
    assert_eq!(actions(&diff(&cart, &scaled, "--include Deployment*")), ["update Deployment.apps/shop/cart"]);
}

#[rstest]
#[case::same(deployment("cart", 1), "", 9)]
#[case::namespace_left_to_the_command(object("apps/v1", "Deployment", "", "cart", 1), "", 9)]
#[case::other_name(deployment("search", 1), "", 1)]
#[case::other_namespace(object("apps/v1", "Deployment", "dev", "cart", 1), "", 1)]
#[case::other_kind(object("apps/v1", "StatefulSet", "shop", "cart", 1), "", 1)]
#[case::asked_for(deployment("search", 1), "--type Deployment", 9)]
fn an_object_that_stands_alone_gets_no_value_of_another(
    #[case] new: Json,
    #[case] flags: &str,
    #[case] replicas: u32,
) {
    let result = ignore(&deployment("cart", 9), &new, &format!("--ignore spec.replicas {flags}"));
    assert_eq!(result.json()["spec"]["replicas"], replicas);
    assert_eq!(result.err.contains("nothing was carried"), replicas == 1, "{}", result.err);
}

#[test]
fn objects_with_generated_names_pair_by_their_prefix() {
    let job = |prefix: &str, parallelism: u32| json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"generateName": prefix}, "spec": {"parallelism": parallelism}});
    let (old, new) = (list(&[job("a-", 2), job("b-", 3)]), list(&[job("c-", 9), job("b-", 9)]));
    let result = ignore(&old, &new, "--ignore spec.parallelism").json();
    assert_eq!(result["items"], json!([job("c-", 9), job("b-", 3)]));
}

#[test]
fn a_misspelt_path_in_a_document_gives_a_warning() {
    let (old, new) = (deployment("cart", 1), deployment("cart", 2));
    assert!(diff(&old, &new, "--ignore spec.replicaz").err.contains("did you mean spec.replicas?"));
    // The schema has this field, though neither version sets it.
    assert_eq!(diff(&old, &new, "--ignore spec.template.spec.containers").err, "");
}

fn template_with(resource_type: &str, properties: &str) -> String {
    format!("Resources:\n  R:\n    Type: {resource_type}\n    Properties:\n      {properties}\n")
}

#[rstest]
#[case::short_and_long("Value: !Ref A", "Value: {Ref: B}", "Value.Ref")]
#[case::long_and_short("Value: {Ref: A}", "Value: !Ref B", "Value.Ref")]
#[case::into_a_tag("Value: {A: old}", "Value: !If [C, {A: x}, {}]", "Value.A")]
#[case::into_a_function("Value: {A: old}", "Value: {Fn::If: [C, {A: x}, {}]}", "Value.A")]
#[case::into_pieces(
    r#"Value: {Fn::Join: ["", ['{"A": 1, "B": "', {Ref: B}, '"}']]}"#,
    r#"Value: {Fn::Join: ["", ['{"A": 2, "B": "', {Ref: B}, '"}']]}"#,
    "Value.*.A"
)]
fn ignore_leaves_a_function_whole_and_says_so(#[case] old: &str, #[case] new: &str, #[case] path: &str) {
    let (old, new) = (template_with("Custom::Thing", old), template_with("Custom::Thing", new));
    let result = ignore(&old, &new, &format!("--ignore Resources.R.Properties.{path}"));
    assert_eq!(result.out, new);
    assert!(result.err.contains("carried"), "{}", result.err);
    assert_eq!(ignore(&old, &new, "--ignore Resources.R.Properties.Value").err, "");
}

#[rstest]
#[case::against_no_resources("Resources: {}\n", "@")]
#[case::against_a_comment("# Nothing yet.\n", "@")]
#[case::in_a_stream("a: 1\n---\nb: 1\n", "@---\na: 1\n")]
#[case::in_a_loop(
    "{}",
    "AWSTemplateFormatVersion: x\nResources:\n  Fn::ForEach::X: [N, [a], {D: {Type: AWS::RDS::DBInstance, Properties: {MasterUserPassword: hush}}}]\n"
)]
fn the_secrets_of_a_template_stay_hidden(#[case] old: &str, #[case] new: &str) {
    let new = new.replace('@', &template_with("AWS::RDS::DBInstance", "MasterUserPassword: hush"));
    for result in [diff(&old, &new, ""), diff(&new, &old, "")] {
        assert_eq!(result.status, 1);
        assert!(result.out.contains("AWS::RDS") && !result.out.contains("hush"), "{}", result.out);
    }
}

#[rstest]
#[case::distinct("B", 0)]
#[case::repeated("A", 1)]
fn the_order_of_an_environment_counts_only_if_it_repeats_a_name(#[case] name: &str, #[case] status: i32) {
    let (first, second) = ("{Name: A, Value: x}".to_owned(), format!("{{Name: {name}, Value: z}}"));
    for (resource_type, form) in [
        ("AWS::ECS::TaskDefinition", "ContainerDefinitions: [{Name: app, Environment: [@]}]"),
        ("AWS::Batch::JobDefinition", "ContainerProperties: {Environment: [@]}"),
    ] {
        let template = |a, b| template_with(resource_type, &form.replace('@', &format!("{a}, {b}")));
        assert_eq!(diff(&template(&first, &second), &template(&second, &first), "").status, status);
    }
}

#[test]
fn a_policy_that_has_the_key_of_a_response_is_not_unwrapped() {
    let policy = |action: &str| json!({"Statement": [{"Effect": "Allow", "Action": action}]});
    let mut new = policy("*");
    new["PolicyDocument"] = policy("s3:GetObject");
    assert_eq!(diff(&policy("s3:GetObject"), &new, "").status, 1);
}
