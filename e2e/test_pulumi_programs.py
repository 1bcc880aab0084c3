"""Components and transforms, with a program in Python and with components of their own process."""

import json
import shutil
import sys

import pytest
import yaml

from harness import HERE, enforced
from pulumi_stack import (
    NEW_ORIGIN,
    PATHS_BY_ELEMENT,
    PATHS_BY_INDEX,
    UP,
    PulumiStack,
    changed_step,
    entries,
)

ORIGINS = [
    {"originId": "site", "domainName": "site.example.com", "originPath": "/v1"},
    {"originId": "api", "domainName": "api.example.com"},
]


def python_stack(root):
    stack = PulumiStack(root, "python")
    shutil.copy(HERE / "pulumi/python/__main__.py", stack.folder)
    provider = stack.home / "plugins/resource-cdn-v1.0.0/pulumi-resource-cdn"
    provider.parent.mkdir()
    provider.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{HERE / "pulumi/cdn_provider.py"}" "$@"\n')
    provider.chmod(0o700)
    return stack


def ask_for(stack, origins, settings):
    stack.write("program.json", json.dumps(settings | {"origins": origins}))


@pytest.mark.parametrize("settings", [{}, {"transformation": "site"}, {"remote": True}], ids=str)
def test_a_path_stays_with_its_origin_inside_a_component(root, settings):
    stack = python_stack(root)
    ask_for(stack, ORIGINS, settings)
    stack.run(*UP).ok()
    ask_for(stack, [NEW_ORIGIN, *ORIGINS], settings)
    stack.run(*UP).ok()
    assert stack.paths() == PATHS_BY_ELEMENT


@pytest.mark.parametrize(
    "settings",
    [
        {"transform": "site"},
        {"transform": "component"},
        {"transform": "stack"},
        {"transform": "component", "remote": True},
    ],
    ids=str,
)
def test_behind_a_transform_a_path_stays_with_its_origin(root, settings):
    stack = python_stack(root)
    ask_for(stack, ORIGINS, settings)
    stack.run(*UP).ok()
    assert stack.site("shop")["tags"] == {"team": "web"}

    ask_for(stack, [NEW_ORIGIN, *ORIGINS], settings)
    stack.run(*UP).ok()
    assert stack.paths() == PATHS_BY_ELEMENT


def test_behind_a_transform_an_enforced_rule_holds(root):
    stack = python_stack(root)
    settings = {"transform": "stack", "ignored": []}
    ask_for(stack, ORIGINS, settings)
    stack.run(*UP).ok()
    stack.write("setwise.toml", enforced("edge:index/site:Site", "origins[*].originPath"))
    stack.change_outside("/v1", "/v42")
    ask_for(stack, [NEW_ORIGIN, *ORIGINS], settings)
    stack.run(*UP, "--refresh").ok()
    assert stack.paths() == PATHS_BY_ELEMENT | {"site": "/v42"}


def test_a_native_provider_gets_its_list_in_order_and_with_each_path(root):
    stack = python_stack(root)
    ask_for(stack, ORIGINS, {"native": True})
    stack.run(*UP).ok()
    edited = [NEW_ORIGIN, ORIGINS[1], ORIGINS[0] | {"originPath": "/v2"}]
    ask_for(stack, edited, {"native": True})
    stack.run(*UP).ok()
    assert stack.site("shop") == [NEW_ORIGIN, ORIGINS[1], ORIGINS[0]]
    stack.run("preview", "--refresh", "--expect-no-changes").ok()

    ask_for(stack, edited[::-1], {"native": True})
    stack.run(*UP).ok()
    assert stack.site("shop") == [*ORIGINS, NEW_ORIGIN]


@pytest.mark.parametrize(("place", "is_bare"), [("home", False), ("project", False), ("home", True)])
def test_a_component_that_is_source_code(root, place, is_bare):
    stack = PulumiStack(root, "origins")
    folder = stack.home / "plugins/resource-cdn-v1.0.0" if place == "home" else stack.folder / "cdn"
    file = shutil.copytree(HERE / "pulumi/component", folder) / "PulumiPlugin.yaml"
    stack.program["resources"] = {"cdn": {"type": "cdn:index:Cdn", "properties": {"name": "shop"}}}
    if place == "project":
        stack.program["packages"] = {"cdn": "./cdn"}
    run = stack.bare if is_bare else stack.run
    run(*UP).ok()

    source = yaml.safe_load(file.read_text())
    source["components"]["Cdn"]["resources"]["site"]["properties"]["origins"].insert(0, NEW_ORIGIN)
    file.write_text(yaml.safe_dump(source))
    run(*UP).ok()
    assert stack.paths() == (PATHS_BY_INDEX if is_bare else PATHS_BY_ELEMENT)


@pytest.mark.parametrize("is_still_secret", [True, False])
def test_a_diff_in_the_engines_place_spells_no_key_of_a_secret(root, is_still_secret):
    stack = python_stack(root)
    settings = {"native": True, "replaced_by": ["origins[*].domainName"]}
    ask_for(stack, [ORIGINS[0] | {"headers": {"s3cr3t": "1"}}], settings)
    stack.run(*UP).ok()
    headers = {"s3cr3t": "2"} if is_still_secret else {"plain": "2"}
    ask_for(stack, [ORIGINS[0] | {"headers": headers}], settings | {"plain_headers": not is_still_secret})
    preview = stack.run("preview", "--json")
    assert "s3cr3t" not in preview.text
    assert entries(preview) == {"origins": "update"}
    assert changed_step(preview)["op"] == changed_step(stack.bare("preview", "--json"))["op"]
