//! Terraform plans and Pulumi previews of many resources.

use fastrand::Rng;
use serde_json::json;

use crate::{Layout, Workload};

/// A plan of security groups, every second of which gains a source in one rule.
pub(crate) fn security_groups(rng: &mut Rng, resources: usize) -> Workload {
    let ingress = |port: u16| {
        json!({"cidr_blocks": ["10.0.0.0/8"], "description": format!("port {port}"), "from_port": port, "ipv6_cidr_blocks": [],
               "prefix_list_ids": [], "protocol": "tcp", "security_groups": [], "self": false, "to_port": port})
    };
    let (mut changes, mut values) = (Vec::new(), Vec::new());
    for number in 0..resources {
        let id = format!("sg-{:017x}", rng.u64(..));
        let before = json!({"egress": [], "id": id, "ingress": ([22, 80, 443, 8080].map(ingress)), "name": format!("service-{number}"), "tags": {"Team": "edge"}});
        let (mut after, is_updated) = (before.clone(), number % 2 == 0);
        if is_updated {
            after["ingress"][rng.usize(..4)]["cidr_blocks"] =
                json!(["10.0.0.0/8", format!("192.0.2.{}/32", number % 256)]);
        }
        let address = format!("aws_security_group.service[{number}]");
        values.push(
            json!({"address": address, "mode": "managed", "type": "aws_security_group", "values": before}),
        );
        changes.push(json!({"address": address, "mode": "managed", "type": "aws_security_group", "change": {
            "actions": [if is_updated { "update" } else { "no-op" }], "before": before, "after": after,
            "after_unknown": {}, "before_sensitive": {}, "after_sensitive": {},
        }}));
    }
    let values = json!({"root_module": {"resources": values}});
    let new = json!({"format_version": "1.2", "planned_values": values, "prior_state": {"values": values}, "resource_changes": changes});
    Workload { new, changes: resources.div_ceil(2), ..Workload::default() }
}

/// A plan that rotates the passwords of half its resources. Each of the others is a function whose environment
/// has an unmarked copy of one inside a URL, so every secret must be sought in every text that is shown.
pub(crate) fn secrets(rng: &mut Rng, resources: usize) -> Workload {
    let (mut changes, mut values) = (Vec::new(), Vec::new());
    for number in 0..resources / 2 {
        let passwords = [(); 2].map(|()| format!("pw-{:032x}", rng.u128(..)));
        let parameters = passwords.each_ref().map(|password| {
            json!({"id": format!("/db/{number}"), "name": format!("/db/{number}"), "type": "SecureString", "value": password})
        });
        let functions = passwords.each_ref().map(|password| {
            let url = format!("postgres://app:{password}@db-{number}.example.com:5432/app");
            json!({"environment": [{"variables": {"DATABASE_URL": url, "LOG_LEVEL": "info"}}],
                   "function_name": format!("worker-{number}"), "id": format!("worker-{number}"), "timeout": 30})
        });
        for (type_name, [before, after], marks) in [
            ("aws_ssm_parameter", parameters, json!({"value": true})),
            ("aws_lambda_function", functions, json!({})),
        ] {
            let address = format!("{type_name}.app[{number}]");
            values.push(json!({"address": address, "mode": "managed", "type": type_name, "values": before, "sensitive_values": marks}));
            changes.push(json!({"address": address, "mode": "managed", "type": type_name, "change": {
                "actions": ["update"], "before": before, "after": after,
                "after_unknown": {}, "before_sensitive": marks, "after_sensitive": marks,
            }}));
        }
    }
    let values = json!({"root_module": {"resources": values}});
    let new = json!({"format_version": "1.2", "planned_values": values, "prior_state": {"values": values}, "resource_changes": changes});
    Workload { new, changes: changes.len(), ..Workload::default() }
}

/// What `pulumi preview --json` prints for security groups, every one of which gains a source in one rule.
pub(crate) fn preview(rng: &mut Rng, resources: usize) -> Workload {
    const TYPE: &str = "aws:ec2/securityGroup:SecurityGroup";
    let input = |port: u16| {
        json!({"__defaults": ["self"], "cidrBlocks": ["10.0.0.0/8"], "description": format!("port {port}"),
               "fromPort": port, "protocol": "tcp", "self": false, "toPort": port})
    };
    let output = |port: u16| {
        json!({"cidrBlocks": ["10.0.0.0/8"], "description": format!("port {port}"), "fromPort": port, "ipv6CidrBlocks": [],
               "prefixListIds": [], "protocol": "tcp", "securityGroups": [], "self": false, "toPort": port})
    };
    let mut steps = Vec::new();
    for number in 0..resources {
        let (id, name) = (format!("sg-{:017x}", rng.u64(..)), format!("service-{number}"));
        let urn = format!("urn:pulumi:prod::edge::{TYPE}::{name}");
        let mut ports = [22, 80, 443, 8080];
        let old =
            json!({"__defaults": [], "ingress": ports.map(input), "name": name, "tags": {"Team": "edge"}});
        let (mut new, edited) = (old.clone(), rng.usize(..ports.len()));
        new["ingress"][edited]["cidrBlocks"] = json!(["10.0.0.0/8", format!("192.0.2.{}/32", number % 256)]);
        // The provider has an order of its own.
        rng.shuffle(&mut ports);
        let outputs = json!({"egress": [], "id": id, "ingress": ports.map(output), "name": name, "tags": {"Team": "edge"}});
        steps.push(json!({
            "op": "update", "urn": urn, "diffReasons": ["ingress"],
            "detailedDiff": {format!("ingress[{edited}].cidrBlocks[1]"): {"kind": "add", "inputDiff": false}},
            "oldState": {"urn": urn, "custom": true, "id": id, "type": TYPE, "inputs": old, "outputs": outputs},
            "newState": {"urn": urn, "custom": true, "type": TYPE, "inputs": new},
        }));
    }
    let new = json!({"steps": steps, "changeSummary": {"update": resources}});
    Workload { new, layout: Layout::Indented, changes: resources, ..Workload::default() }
}
