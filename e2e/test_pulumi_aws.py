"""The scenarios on the real AWS provider, behind the bridge's dynamic provider."""

import copy

import pytest

from cloud import running_cloud
from harness import SETWISE
from pulumi_stack import NEW_ORIGIN, PATHS_BY_ELEMENT, UP, PulumiStack, changed_step, entries


class Distribution:
    """The scenario cloudfront, deployed without setwise."""

    def __init__(self, root, cloud):
        self.stack = PulumiStack(root, "cloudfront", cloud.endpoint)
        self.stack.add_aws("aws_cloudfront_distribution")
        self.stack.bare(*UP).ok()
        self.origins = self.stack.properties("cdn")["origins"]
        self.client = cloud.client("cloudfront")
        self.id = self.client.list_distributions()["DistributionList"]["Items"][0]["Id"]

    def in_cloud(self, field):
        config = self.client.get_distribution_config(Id=self.id)["DistributionConfig"]
        return {origin["Id"]: origin.get(field, "") for origin in config["Origins"]["Items"]}

    def move_path_outside(self):
        found = self.client.get_distribution_config(Id=self.id)
        config = found["DistributionConfig"]
        for origin in config["Origins"]["Items"]:
            origin["OriginPath"] = origin.get("OriginPath", "").replace("/v1", "/v42")
        self.client.update_distribution(Id=self.id, IfMatch=found["ETag"], DistributionConfig=config)


@pytest.fixture
def cloud():
    with running_cloud() as cloud:
        yield cloud


@pytest.fixture
def cdn(root, cloud):
    return Distribution(root, cloud)


def test_a_path_stays_with_its_origin(cdn):
    cdn.stack.run("preview", "--expect-no-changes").ok()
    cdn.move_path_outside()
    cdn.stack.run(*UP, "--refresh").ok()
    assert cdn.in_cloud("OriginPath") == {"site": "/v42", "api": ""}
    api = cdn.origins[1]
    api["domainName"] = "api2.example.com"

    # The bridge names only the property here, which without setwise would mean that it moves the path.
    cdn.stack.write("preview.json", cdn.stack.run("preview", "--json", restore=False).ok().out)
    report = cdn.stack.execute([SETWISE, "plan", "preview.json"]).out
    assert "api2.example.com" in report and "originPath" not in report

    cdn.origins.insert(0, NEW_ORIGIN | {"customOriginConfig": api["customOriginConfig"]})
    cdn.stack.run(*UP).ok()
    assert cdn.in_cloud("OriginPath") == PATHS_BY_ELEMENT | {"site": "/v42"}
    assert cdn.in_cloud("DomainName")["api"] == "api2.example.com"
    cdn.stack.run("preview", "--expect-no-changes", "--diff").ok()


def test_bare_a_path_goes_to_the_other_origin(cdn):
    cdn.move_path_outside()
    cdn.stack.bare(*UP, "--refresh").ok()
    assert cdn.in_cloud("OriginPath") == {"site": "", "api": "/v42"}


def test_a_whole_set_can_be_ignored_across_a_refresh(cdn):
    cdn.stack.options("cdn")["ignoreChanges"] = ["origins"]
    cdn.stack.properties("cdn")["comment"] = "edited"
    cdn.move_path_outside()
    assert "must not be empty" in cdn.stack.bare("preview", "--refresh").text
    cdn.stack.run(*UP, "--refresh").ok()
    assert cdn.client.get_distribution_config(Id=cdn.id)["DistributionConfig"]["Comment"] == "edited"
    assert cdn.in_cloud("OriginPath") == {"site": "/v42", "api": ""}


def test_an_inserted_rule_and_an_edited_limit_are_one_entry_each(root, cloud):
    stack = PulumiStack(root, "waf", cloud.endpoint)
    stack.add_aws("aws_wafv2_web_acl")
    stack.run(*UP).ok()
    stack.run("refresh", "--yes", "--skip-preview").ok()
    rules = stack.properties("acl")["rules"]
    saved = copy.deepcopy(rules)
    rules.insert(0, saved[1] | {"name": "bots", "priority": 0})
    assert '"common" => "bots"' in stack.bare("preview", "--diff").ok().out
    preview = stack.run("preview", "--json")
    assert changed_step(preview)["oldState"]["inputs"]["rules"] == saved
    assert entries(preview) == {"rules[0]": "add"}

    del rules[0]
    rules[2]["statement"]["rateBasedStatement"]["limit"] = 3000
    shown = stack.run(*UP, "--diff", "--suppress-outputs").ok().out
    assert "2000 => 3000" in shown and "common" not in shown
    client = cloud.client("wafv2")
    [summary] = client.list_web_acls(Scope="REGIONAL")["WebACLs"]
    deployed = client.get_web_acl(Name="portal", Scope="REGIONAL", Id=summary["Id"])["WebACL"]["Rules"]
    statements = {rule["Name"]: rule["Statement"] for rule in deployed}
    assert set(statements) == {"common", "home", "all"}
    assert statements["all"]["RateBasedStatement"]["Limit"] == 3000
