"""The scenarios in pulumi/, with the real Pulumi. Where it has a fault, a bare run shows it."""

import json
import os
import signal
import time

import pytest

from cloud import running_cloud
from harness import enforced, finish
from pulumi_stack import TOOLS, UP, PulumiStack

NEW = {"originId": "new", "domainName": "new.example.com", "originPath": "/new"}
EXPECTED = {"new": "/new", "site": "/v42", "api": ""}


def paths(stack):
    return {origin["origin_id"]: origin["origin_path"] for origin in stack.site("shop")["origin"]}


def move_path_outside(stack):
    file = stack.edge / "shop.json"
    file.write_text(file.read_text().replace("/v1", "/v42"))


def origins(stack, name="shop"):
    return stack.program["resources"][name]["properties"]["origins"]


def update_step(result):
    return next(step for step in json.loads(result.ok().out)["steps"] if step["op"] == "update")


@pytest.fixture
def shop(root):
    stack = PulumiStack(root, "origins")
    stack.bare(*UP).ok()
    return stack


def test_a_path_stays_with_its_origin(shop):
    move_path_outside(shop)
    shop.run(*UP, "--refresh").ok()
    assert paths(shop) == {"site": "/v42", "api": ""}
    origins(shop)[1]["domainName"] = "api2.example.com"
    origins(shop).insert(0, NEW)
    result = shop.run("up", "--yes", "--diff").ok()
    assert paths(shop) == EXPECTED
    assert "setwise keeps existing values: origins[*].originPath" in result.out + result.err
    assert "from $PATH" not in result.out + result.err
    shop.run("preview", "--expect-no-changes").ok()
    assert "setwise" not in shop.bare("stack", "export").ok().out


def test_bare_a_path_goes_to_another_origin(shop):
    origins(shop).insert(0, NEW)
    shop.bare(*UP).ok()
    assert paths(shop) == {"new": "/v1", "site": "", "api": ""}


def test_an_enforced_rule_needs_no_ignore_changes(shop):
    del shop.program["resources"]["shop"]["options"]
    rule = enforced("edge:index/site:Site", "origins[*].originPath", 'name = "shop"')
    shop.write("setwise.toml", rule + "address = '*::shop'\n")
    move_path_outside(shop)
    origins(shop).insert(0, NEW)
    shop.run(*UP, "--refresh").ok()
    assert paths(shop) == EXPECTED


def test_a_secret_stays_one_under_an_alias_and_a_parent(shop):
    resources = shop.program["resources"]
    origins(shop).insert(0, NEW | {"originPath": {"fn::secret": "/hush"}})
    resources["parent"] = {"type": "edge:index/site:Site", "properties": {"name": "parent"}}
    resources["store"] = resources.pop("shop")
    old_urn = "urn:pulumi:dev::origins::edge:index/site:Site::shop"
    resources["store"]["options"] |= {"parent": "${parent}", "aliases": [old_urn]}
    result = shop.run("up", "--yes", "--diff").ok()
    assert paths(shop) == {"new": "/hush", "site": "/v1", "api": ""}
    assert "/hush" not in result.out + result.err + shop.bare("stack", "export").ok().out
    move_path_outside(shop)
    result = shop.run(*UP, "--refresh", "--diff").ok()
    assert paths(shop) == {"new": "/hush", "site": "/v42", "api": ""}
    assert "/hush" not in result.out + result.err + shop.bare("stack", "export").ok().out


def test_an_unknown_origin_and_a_failed_update(shop):
    shop.program["resources"]["other"] = {"type": "edge:index/site:Site", "properties": {"name": "new"}}
    origins(shop).insert(0, NEW | {"originId": "${other.id}"})
    shop.run("preview").ok()
    file = shop.edge / "shop.json"
    file.rename(shop.edge / "aside")
    file.mkdir()
    failed = shop.run(*UP)
    assert failed.status not in (0, 125) and "is a directory" in failed.out + failed.err
    file.rmdir()
    (shop.edge / "aside").rename(file)
    shop.run(*UP, "--refresh").ok()
    assert paths(shop) == {"new": "/new", "site": "/v1", "api": ""}


def test_a_refresh_lists_no_noise_and_an_insertion_is_one_rule(root):
    stack = PulumiStack(root, "rules")
    stack.bare(*UP).ok()
    assert "tags" not in stack.run(*UP, "--refresh", "--diff").ok().out
    rules = stack.program["resources"]["gate"]["properties"]["rules"]
    rules.insert(0, {"name": "bots", "priority": 0, "block": {}})
    assert "office" not in stack.run("preview", "--diff").ok().out
    file = stack.edge / "gate.json"
    gate = stack.site("gate")
    office = next(rule for rule in gate["rule"] if rule["name"] == "office")
    office["allow"], office["block"] = office["block"], office["allow"]
    file.write_text(json.dumps(gate))
    del rules[0]
    stack.run(*UP, "--refresh").ok()
    assert next(rule for rule in stack.site("gate")["rule"] if rule["name"] == "office")["block"] == []
    file.write_text(file.read_text().replace("2000", "7777"))
    assert "7777" in stack.run("preview", "--refresh", "--diff").ok().out


def test_ctrl_c_stops_the_run_and_leaves_nothing(shop):
    (shop.edge / "shop.json").unlink()
    os.mkfifo(shop.edge / "shop.json")
    process = shop.start(shop.command("refresh", "--yes", "--skip-preview"))
    # Opening the pipe waits until the provider reads its cloud.
    with open(shop.edge / "shop.json", "w"):
        os.killpg(process.pid, signal.SIGINT)
        for line in process.stdout:
            if "^C received" in line:
                break
    result = finish(process)
    assert result.status != 0 and "terminating" not in result.out
    for _ in range(100):
        if shop.leftovers():
            time.sleep(0.1)
    assert shop.leftovers() == []


def test_each_way_around_the_proxy_is_refused_or_covered(shop):
    origins(shop).insert(0, NEW)
    assert shop.run(*UP, "--client=unused").status == 125
    shop.env["PULUMI_DEBUG_PROVIDERS"] = "edge:unused"
    assert shop.run(*UP).status == 125
    del shop.env["PULUMI_DEBUG_PROVIDERS"]
    plugin = "plugins/resource-edge-v1.0.0"
    shop.program["plugins"] = {"providers": [{"name": "edge", "path": str(shop.home / plugin)}]}
    assert shop.run(*UP).status == 125
    del shop.program["plugins"]
    (shop.home / plugin / "pulumi-resource-edge").unlink()
    source_only = shop.run(*UP)
    assert source_only.status != 0 and "installed as source code" in source_only.out + source_only.err
    (shop.home / plugin).rmdir()
    assert shop.run(*UP).status != 0
    assert paths(shop) == {"site": "/v1", "api": ""}
    shop.env["PATH"] += f":{TOOLS / 'home' / plugin}"
    shop.run(*UP).ok()
    assert paths(shop) == {"new": "/new", "site": "/v1", "api": ""}


def test_aws_a_path_stays_with_its_origin(root):
    with running_cloud() as cloud:
        stack = PulumiStack(root, "cloudfront", cloud.endpoint)
        stack.add_aws("aws_cloudfront_distribution")
        stack.bare(*UP).ok()
        client = cloud.client("cloudfront")
        identifier = client.list_distributions()["DistributionList"]["Items"][0]["Id"]
        found = client.get_distribution_config(Id=identifier)
        for origin in found["DistributionConfig"]["Origins"]["Items"]:
            origin["OriginPath"] = origin.get("OriginPath", "").replace("/v1", "/v42")
        client.update_distribution(
            Id=identifier, IfMatch=found["ETag"], DistributionConfig=found["DistributionConfig"]
        )
        stack.run(*UP, "--refresh").ok()
        api = origins(stack, "cdn")[1]
        api["domainName"] = "api2.example.com"
        origins(stack, "cdn").insert(0, NEW | {"customOriginConfig": dict(api["customOriginConfig"])})
        stack.run(*UP).ok()
        found = client.get_distribution_config(Id=identifier)["DistributionConfig"]["Origins"]["Items"]
        assert {origin["Id"]: origin.get("OriginPath", "") for origin in found} == EXPECTED
        stack.run("preview", "--expect-no-changes", "--diff").ok()


def test_aws_an_inserted_rule_is_one_entry_after_a_refresh(root):
    with running_cloud() as cloud:
        stack = PulumiStack(root, "waf", cloud.endpoint)
        stack.add_aws("aws_wafv2_web_acl")
        stack.run(*UP).ok()
        stack.run("refresh", "--yes", "--skip-preview").ok()
        rules = stack.program["resources"]["acl"]["properties"]["rules"]
        saved = json.loads(json.dumps(rules))
        rules.insert(0, saved[1] | {"name": "bots", "priority": 0})
        step = update_step(stack.run("preview", "--json"))
        assert step["oldState"]["inputs"]["rules"] == saved
        assert step["detailedDiff"] == {"rules[0]": {"kind": "add", "inputDiff": True}}
