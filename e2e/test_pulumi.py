"""What Pulumi deploys on the edge provider. Where Pulumi has a fault, a bare run shows it."""

import json
import os
import signal
import time

import pytest

from harness import enforced, finish
from pulumi_stack import NEW_ORIGIN, PATHS_BY_ELEMENT, PATHS_BY_INDEX, UP

SITE = "edge:index/site:Site"


def enforce_instead_of_ignoring(shop, path="origins[*].originPath"):
    del shop.options()["ignoreChanges"]
    shop.write("setwise.toml", enforced(SITE, path, 'name = "shop"') + "address = '*::shop'\n")


@pytest.mark.parametrize("restore", [True, False])
def test_a_path_stays_with_its_origin(shop, restore):
    shop.change_outside("/v1", "/v42")
    shop.run(*UP, "--refresh", restore=restore).ok()
    assert shop.paths() == {"site": "/v42", "api": ""}
    origins = shop.properties()["origins"]
    origins[1]["domainName"] = "api2.example.com"
    origins.insert(0, NEW_ORIGIN)
    result = shop.run("up", "--yes", "--diff", restore=restore).ok()
    assert shop.paths() == PATHS_BY_ELEMENT | {"site": "/v42"}
    assert "api2.example.com" in json.dumps(shop.site("shop"))
    assert "setwise keeps existing values: origins[*].originPath" in result.text
    assert "from $PATH" not in result.text
    shop.run("preview", "--expect-no-changes", restore=restore).ok()
    assert "setwise" not in shop.saved()


def test_bare_a_path_goes_to_another_origin(shop):
    shop.properties()["origins"].insert(0, NEW_ORIGIN)
    shop.bare(*UP).ok()
    assert shop.paths() == PATHS_BY_INDEX


def test_a_value_that_a_refresh_finds_becomes_no_default(shop):
    site = shop.site("shop")
    for origin in site["origin"]:
        origin["attempts"] = 5
        origin["origin_id"] = origin["origin_id"].replace("api", "by-hand")
        origin["domain_name"] = origin["domain_name"].replace("api.example.com", "by-hand.test")
    (shop.edge / "shop.json").write_text(json.dumps(site))
    shop.run(*UP, "--refresh").ok()
    attempts = {origin["origin_id"]: origin["attempts"] for origin in shop.site("shop")["origin"]}
    assert attempts == {"site": 3, "api": 3}


def test_an_enforced_rule_needs_no_ignore_changes(shop):
    enforce_instead_of_ignoring(shop)
    shop.change_outside("/v1", "/v42")
    shop.properties()["origins"].insert(0, NEW_ORIGIN)
    shop.run(*UP, "--refresh").ok()
    assert shop.paths() == PATHS_BY_ELEMENT | {"site": "/v42"}


def test_a_secret_stays_one_under_an_alias_and_a_parent(shop):
    resources = shop.program["resources"]
    shop.properties()["origins"].insert(0, NEW_ORIGIN | {"originPath": {"fn::secret": "/hush"}})
    resources["parent"] = {"type": SITE, "properties": {"name": "parent"}}
    resources["store"] = resources.pop("shop")
    shop.options("store").update(parent="${parent}", aliases=[f"urn:pulumi:dev::origins::{SITE}::shop"])
    result = shop.run("up", "--yes", "--diff").ok()
    assert shop.paths() == {"new": "/hush", "site": "/v1", "api": ""}
    assert "/hush" not in result.text + shop.saved()
    shop.change_outside("/v1", "/v42")
    result = shop.run(*UP, "--refresh", "--diff").ok()
    assert shop.paths() == {"new": "/hush", "site": "/v42", "api": ""}
    assert "/hush" not in result.text + shop.saved()


@pytest.mark.parametrize("way", ["ignoreChanges", "enforced", "renamed"])
def test_a_kept_secret_stays_one_when_the_program_has_none_left(shop, way):
    last = NEW_ORIGIN | {"originPath": {"fn::secret": "/hush"}}
    shop.properties()["origins"].append(last)
    shop.run(*UP).ok()
    # The engine copies nothing by index, and so marks nothing.
    shop.properties()["origins"] = [NEW_ORIGIN]
    if way == "enforced":
        enforce_instead_of_ignoring(shop)
    if way == "renamed":
        shop.options()["aliases"] = [f"urn:pulumi:dev::origins::{SITE}::shop"]
        shop.program["resources"]["store"] = shop.program["resources"].pop("shop")
    result = shop.run("up", "--yes", "--diff").ok()
    assert shop.paths() == {"new": "/hush"}
    assert "/hush" not in result.text + shop.saved()


def test_a_secret_that_is_kept_from_the_outputs_stays_one(shop):
    shop.properties()["origins"][0]["originPath"] = {"fn::secret": "/hush"}
    ignored = shop.options().pop("ignoreChanges")
    shop.bare(*UP).ok()
    # A refresh without setwise can leave saved inputs that lack a field.
    state = json.loads(shop.bare("stack", "export").ok().out)
    del shop.properties()["origins"][0]["originPath"]
    state["deployment"]["resources"][-1]["inputs"]["origins"] = shop.properties()["origins"]
    shop.write("state.json", json.dumps(state))
    shop.bare("stack", "import", "--file", "state.json").ok()

    shop.options()["ignoreChanges"] = ignored
    shop.properties()["origins"].insert(0, NEW_ORIGIN)
    result = shop.run(*UP, "--diff").ok()
    assert shop.paths()["site"] == "/hush"
    assert "/hush" not in result.text + shop.saved()


def test_a_kept_value_that_was_no_secret_becomes_none(shop):
    shop.properties()["tags"] = {"owner": "web", "key": {"fn::secret": "hush"}}
    shop.bare(*UP).ok()
    enforce_instead_of_ignoring(shop, "tags.owner")
    shop.properties()["tags"]["owner"] = "ops"
    shop.properties()["tokenDomains"] = ["example.com"]
    shop.run(*UP).ok()
    tags = json.loads(shop.bare("stack", "export").ok().out)["deployment"]["resources"][-1]["inputs"]["tags"]
    assert "ciphertext" in tags["key"] and tags["owner"] == shop.site("shop")["tags"]["owner"] == "web"


def test_an_unknown_origin_and_a_site_that_cannot_be_read(shop):
    shop.program["resources"]["other"] = {"type": SITE, "properties": {"name": "new"}}
    shop.properties()["origins"].insert(0, NEW_ORIGIN | {"originId": "${other.id}"})
    shop.run("preview").ok()
    file = shop.edge / "shop.json"
    file.rename(shop.edge / "aside")
    file.mkdir()
    failed = shop.run(*UP)
    assert failed.status == 125 and "is a directory" in failed.text
    file.rmdir()
    (shop.edge / "aside").rename(file)
    shop.run(*UP, "--refresh").ok()
    assert shop.paths() == PATHS_BY_ELEMENT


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
