"""Sharing a resource of Pulumi's with other owners."""

import json

import pytest

from harness import SETWISE, enforced
from pulumi_stack import NEW_ORIGIN, UP, PulumiStack

SITE = "edge:index/site:Site"
URN = f"urn:pulumi:dev::origins::{SITE}::shop"
GUARDED = """
import os

assert "TF_VAR_setwise" in os.environ, "Put `setwise run --` before your command."
"""


def outside(shop, edit):
    site = shop.site("shop")
    edit(site["origin"])
    (shop.edge / "shop.json").write_text(json.dumps(site))


def add_foreign(origins):
    origins.append(origins[0] | {"origin_id": "ext-1", "origin_path": "/theirs"})


@pytest.fixture
def shared(shop):
    del shop.options()["ignoreChanges"]
    shop.write("setwise.toml", enforced(SITE, 'origins[originId~"ext-*"]'))
    outside(shop, add_foreign)
    return shop


@pytest.mark.parametrize("flags", [["--refresh"], []])
def test_a_foreign_element_survives_an_edit(shared, flags):
    shared.properties()["origins"].insert(0, NEW_ORIGIN)
    shared.run(*UP, *flags).ok()
    assert shared.paths() == {"new": "/new", "site": "/v1", "api": "", "ext-1": "/theirs"}
    shared.run("preview", "--refresh", "--expect-no-changes").ok()


def test_a_withdrawn_element_is_not_brought_back(shared):
    shared.run(*UP, "--refresh").ok()
    outside(
        shared, lambda origins: origins.remove(next(one for one in origins if one["origin_id"] == "ext-1"))
    )
    shared.properties()["origins"].insert(0, NEW_ORIGIN)
    assert shared.run(*UP).status == 125
    shared.run(*UP, "--refresh").ok()
    assert sorted(shared.paths()) == ["api", "new", "site"]


@pytest.mark.parametrize("flags", [["--replace", URN], []])
def test_a_replacement_keeps_values_that_no_refresh_has_seen(shared, flags):
    paths = ['origins[originId~"ext-*"]', "origins[*].originPath"]
    shared.write("setwise.toml", "".join(enforced(SITE, path) + 'on_replace = "keep"\n' for path in paths))
    shared.change_outside("/v1", "/v42")
    shared.options()["deleteBeforeReplace"] = True
    if not flags:
        shared.properties()["volumes"] = [{"name": "logs", "value": "10"}]
    assert "replaced" in shared.run(*UP, *flags).ok().text
    assert shared.paths() == {"site": "/v42", "api": "", "ext-1": "/theirs"}


def test_a_replacement_under_a_new_alias_stops_before_it_loses_values(shared):
    shared.write("setwise.toml", enforced(SITE, "origins[*].originPath") + 'on_replace = "keep"\n')
    shared.change_outside("/v1", "/v42")
    shared.options()["aliases"] = [URN]
    shared.program["resources"]["store"] = shared.program["resources"].pop("shop")
    result = shared.run(*UP, "--replace", "**::store")
    assert result.status != 0 and "under a new alias" in result.text and shared.paths()["site"] == "/v42"


def test_suggested_rules_keep_the_drift_of_a_preview(shared):
    (shared.folder / "setwise.toml").unlink()
    shared.change_outside("/v1", "/v42")
    shared.write("preview.json", shared.run("preview", "--refresh", "--json").ok().out)
    shared.write("setwise.toml", shared.execute([SETWISE, "suggest", "preview.json"]).ok().out)
    shared.run(*UP, "--refresh").ok()
    assert shared.paths() == {"site": "/v42", "api": "", "ext-1": "/theirs"}


def test_a_program_can_refuse_bare_pulumi(root):
    stack = PulumiStack(root, "python")
    stack.write("__main__.py", GUARDED)
    assert stack.bare("preview").status != 0 and stack.run("preview").status != 0
    stack.write("setwise.toml", "")
    stack.run("preview").ok()
