"""A plan that setwise makes faster is the bare engine's. SEEDS=0-99 in the environment runs more seeds."""

import json
import os
import random
import zipfile

import pytest

from cloud import PROVIDER, running_cloud
from harness import ENGINES, SETWISE, Stack, enforced, required_providers
from web_acl import edited, resource, rule

ACL, GROUP = "aws_wafv2_web_acl", "aws_wafv2_rule_group"
FIRST, LAST = map(int, os.environ.get("SEEDS", "0-3").split("-"))
TIMESTAMP = 21
TAGGED = PROVIDER.replace("{", '{\n  default_tags { tags = { Team = "web" } }', 1)
REMOTE_STATE = """
terraform {
  backend "s3" {
    bucket                      = "states"
    key                         = "edge"
    region                      = "us-east-1"
    use_path_style              = true
    skip_credentials_validation = true
    skip_requesting_account_id  = true
  }
}
"""
FOREIGN = {
    "Name": "foreign",
    "Priority": 99,
    "Action": {"Challenge": {}},
    "Statement": {
        "XssMatchStatement": {
            "FieldToMatch": {"Method": {}},
            "TextTransformations": [{"Priority": 0, "Type": "NONE"}],
        }
    },
    "VisibilityConfig": {
        "SampledRequestsEnabled": False,
        "CloudWatchMetricsEnabled": False,
        "MetricName": "f",
    },
}


def varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 0x7F) << shift
        shift, at = shift + 7, at + 1
        if data[at - 1] < 0x80:
            return number, at


def content(stack, name):
    """All of a saved plan but its timestamp, in an order of its own."""
    with zipfile.ZipFile(stack.folder / name) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    data, at, fields = members.pop("tfplan"), 0, []
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        if key & 7 == 2:
            value, at = data[at : at + value], at + value
        if key >> 3 != TIMESTAMP:
            fields.append((key, value))
    return sorted(fields), members


def configure(stack, resources, provider=PROVIDER, more=""):
    text = "".join(resource(type_name, "main", rules) for type_name, rules in resources.items())
    stack.write("main.tf", required_providers("aws") + provider + text + more)


def drift(cloud, type_name, edit):
    waf = cloud.client("wafv2")
    kind, noun = ("WebACL", "web_acl") if type_name == ACL else ("RuleGroup", "rule_group")
    [summary] = getattr(waf, f"list_{noun}s")(Scope="REGIONAL")[f"{kind}s"]
    place = {"Name": "main", "Scope": "REGIONAL", "Id": summary["Id"]}
    found = getattr(waf, f"get_{noun}")(**place)
    parts = {
        name: found[kind][name]
        for name in ["DefaultAction", "VisibilityConfig", "Rules"]
        if name in found[kind]
    }
    edit(parts["Rules"])
    getattr(waf, f"update_{noun}")(**place, LockToken=found["LockToken"], **parts)


def assert_same_plan(stack):
    """Gives setwise's log."""
    bare = stack.bare("plan", "-detailed-exitcode", "-json", "-out=bare.out")
    stack.env["SETWISE_LOG"] = "debug"
    through = stack.run("plan", "-detailed-exitcode", "-json", "-out=through.out", restore=False)
    assert through.status == bare.status != 1, through
    assert content(stack, "through.out") == content(stack, "bare.out")
    kinds = [
        sorted(json.loads(line)["type"] for line in result.out.splitlines()) for result in (bare, through)
    ]
    slow = "refresh_progress"
    assert [kind for kind in kinds[0] if kind != slow] == [kind for kind in kinds[1] if kind != slow]
    return through.err


@pytest.fixture
def cloud():
    with running_cloud() as cloud:
        yield cloud


def deployed(root, engine, cloud, resources):
    stack = Stack(root, engine, cloud.endpoint)
    configure(stack, resources)
    stack.bare("init").ok()
    stack.run("apply", "-auto-approve").ok()
    return stack


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_random_edits_and_drift_give_the_bare_engines_plan(root, cloud, seed):
    chance = random.Random(seed)
    type_name = [ACL, GROUP][seed // 2 % 2]
    rules = [rule(number, chance.randrange(8)) for number in range(1, 5)]
    stack = deployed(root, ENGINES[seed % 2], cloud, {type_name: rules})
    events = [
        list.pop,
        lambda rules: rules[0].update(Action={"Allow": {}}),
        lambda rules: rules.append(FOREIGN),
        len,
    ]
    drift(cloud, type_name, chance.choice(events))
    configure(stack, {type_name: edited(rules, chance)}, TAGGED if chance.random() < 0.3 else PROVIDER)
    log = assert_same_plan(stack)
    assert f'name=hollow types=["{type_name}"] taken=true' in log and "name=spare-upgrade" in log
    assert "name=spare-validation" in log


def test_what_is_unseen_or_could_leave_the_resource_takes_the_long_way(root, cloud, engine):
    rules = [rule(number, 1) for number in range(1, 4)]
    stack = deployed(root, engine, cloud, {ACL: rules})

    drift(cloud, ACL, lambda rules: rules.append(FOREIGN))
    configure(stack, {ACL: [*rules, rule(4, 6)]}, TAGGED)
    log = assert_same_plan(stack)
    assert "hollow-block-missed" in log and "name=spare-plan type=aws_wafv2_web_acl elements=2" in log

    configure(stack, {ACL: rules}, more=f'output "whole" {{ value = {ACL}.main }}')
    assert "a reference goes to more" in assert_same_plan(stack)

    configure(stack, {ACL: rules})
    stack.write("setwise.toml", enforced(ACL, 'rule[name="foreign"]') + f"address = '{ACL}.main'\n")
    assert "taken=true" in stack.run("plan", "-detailed-exitcode").ok().err

    stack.write("wrong.tf", 'output "wrong" { value = var.missing }')
    result = stack.run("plan", "-json")
    assert result.status == 1 and len(result.events("version")) == len(result.diagnostics("Reference")) == 1
    command = stack.command("plan")
    assert "taken=true" not in stack.execute([*command[:2], "--no-shortcuts", *command[2:]]).err


def test_a_module_an_import_remote_state_and_terragrunt_keep_the_shortcuts(root, cloud):
    rules = [rule(number, number) for number in range(1, 3)]
    stack = deployed(root, "tofu", cloud, {ACL: rules})
    [summary] = cloud.client("wafv2").list_web_acls(Scope="REGIONAL")["WebACLs"]
    cloud.client("s3").create_bucket(Bucket="states")
    (stack.folder / "terraform.tfstate").unlink()
    stack.write("edge/main.tf", required_providers("aws") + resource(ACL, "main", rules))
    adopt = f'import {{\n  to = module.edge.{ACL}.main\n  id = "{summary["Id"]}/main/REGIONAL"\n}}\n'
    configure(stack, {}, more='module "edge" { source = "./edge" }\n' + adopt + REMOTE_STATE)
    stack.bare("init").ok()
    assert "name=hollow types" in assert_same_plan(stack)
    stack.bare("apply", "through.out").ok()

    stack.write("terragrunt.hcl", "")
    stack.write("engine", f'#!/bin/sh\nexec "{SETWISE}" run --no-config -- tofu "$@"\n')
    (stack.folder / "engine").chmod(0o700)
    stack.env["TG_TF_PATH"] = str(stack.folder / "engine")
    log = stack.execute(["terragrunt", "plan", "-detailed-exitcode"]).ok().text
    assert "name=hollow types" in log and "name=spare-upgrade" in log
