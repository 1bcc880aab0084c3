"""Taking back the legacy SDK's nulls, with the AWS provider and no rule.

One edit is applied without restoring, undone, and applied with it. The false rejection rides along.
"""

import json
import re
from dataclasses import dataclass
from xml.etree import ElementTree

import pytest

from cloud import PROVIDER, running_cloud
from harness import HERE, Result, Stack, required_providers
from scenarios import origins

APPLY = ["apply", "-auto-approve", "-no-color", "-parallelism=30"]
MODULE = 'variable "cdn" { default = 1 }\nmodule "cdn" {\n  source = "./cdn"\n  turn = var.cdn\n}\n'
READS = re.compile(r"^(GET|HEAD) |Action=(Describe|Get|List)|\d\.(Describe|Get|List)")
# What differs between any two runs.
TOKENS = re.compile(r'(?<=ClientToken=)[^&]*|(?<=CurrentVersion=)\d+|(?<="LockToken":")[^"]*')


@dataclass
class Edit:
    result: Result
    writes: set


@dataclass
class Story:
    plain: Edit
    undone_bare: Result
    restored: Edit
    origins: dict


def unordered(node):
    """The provider sends the elements of a set in any order."""
    if isinstance(node, ElementTree.Element):
        return node.tag, node.text, frozenset(map(unordered, node))
    if isinstance(node, dict):
        return frozenset((key, unordered(value)) for key, value in node.items())
    return frozenset(map(unordered, node)) if isinstance(node, list) else repr(node)


def content(body):
    if body.startswith("<"):
        return unordered(ElementTree.fromstring(body))
    return unordered(json.loads(body)) if body.startswith("{") else body


def edit(stack, cloud, *args, restore):
    cloud.calls.clear()
    result = stack.run(*APPLY, "-var=turn=2", *args, restore=restore).ok()
    writes = [call for call in cloud.calls if not READS.search(f"{call.method} {call.target} {call.body}")]
    return Edit(result, {(call.path, call.target, content(TOKENS.sub("", call.body))) for call in writes})


@pytest.fixture(scope="module")
def story(engine, shared_root):
    with running_cloud() as cloud:
        stack = Stack(shared_root, engine, cloud.endpoint)
        providers = required_providers("aws")
        stack.write("provider.tf", providers + PROVIDER + MODULE)
        stack.write("main.tf", (HERE / "scenarios/restore.tf").read_text())
        stack.write("cdn/main.tf", providers + (HERE / "scenarios/false-rejection.tf").read_text())
        stack.bare("init").ok()
        stack.bare(*APPLY).ok()
        plain = edit(stack, cloud, restore=False)
        undone_bare = stack.bare(*APPLY, "-var=cdn=2")
        restored = edit(stack, cloud, "-var=cdn=3", restore=True)
        return Story(plain, undone_bare, restored, origins("false-rejection", cloud))


def plan_lengths(result):
    """For each edited type, the lines that the engine prints."""
    blocks = re.findall(r'^  ~ resource "(\w+)" "r" \{$(.*?)^    \}$', result.out, re.MULTILINE | re.DOTALL)
    return {type_name: block.count("\n") for type_name, block in blocks}


def test_the_plan_is_shorter_and_the_cloud_gets_the_same_requests(story):
    plain, restored = plan_lengths(story.plain.result), plan_lengths(story.restored.result)
    assert len(plain) >= 10
    assert [name for name in plain if restored[name] >= plain[name]] == []
    assert len(story.restored.writes) >= len(plain)
    assert story.restored.writes == story.plain.writes


def test_a_false_rejection_fails_bare_and_applies_through_setwise(story):
    bare = story.undone_bare
    assert bare.status == 1 and "Provider produced inconsistent final plan" in bare.err, bare
    assert "module.cdn.aws_cloudfront_distribution.d will be updated" in story.restored.result.out
    assert story.origins["api"] == "api.example.com"
