"""Each way around the proxy is covered, or refused before anything is deployed."""

import shutil
import sys

import pytest

from harness import SETWISE
from pulumi_stack import NEW_ORIGIN, PATHS_AT_FIRST, PATHS_BY_ELEMENT, TOOLS, UP

EDGE = "plugins/resource-edge-v1.0.0"
INLINE_PROGRAM = """
import pulumi
from pulumi import automation

def program():
    pulumi.CustomResource("edge:index/site:Site", "first", {"name": "first"})

workspace = automation.LocalWorkspaceOptions(work_dir=".")
automation.select_stack("dev", "origins", program, opts=workspace).up()
"""


@pytest.fixture
def edited(shop):
    """The shop with two changes to deploy: a site that needs nothing, and a first origin."""
    shop.properties()["origins"].insert(0, NEW_ORIGIN)
    shop.program["resources"]["first"] = {"type": "edge:index/site:Site", "properties": {"name": "first"}}
    return shop


def assert_nothing_is_deployed(stack):
    assert not (stack.edge / "first.json").exists()
    assert stack.paths() == PATHS_AT_FIRST


def assert_refused(stack, reason):
    result = stack.run(*UP)
    assert result.status == 125 and reason in result.err, result
    assert_nothing_is_deployed(stack)


@pytest.mark.parametrize("section", ["plugins", "packages"])
def test_an_executable_that_the_project_names_is_refused(edited, section):
    folder = str(edited.home / EDGE)
    forms = {"plugins": {"providers": [{"name": "edge", "path": folder}]}, "packages": {"edge": folder}}
    edited.program[section] = forms[section]
    assert_refused(edited, "the executable of the provider edge")


@pytest.mark.parametrize("variable", ["PULUMI_DEBUG_PROVIDERS", "PULUMI_DEBUG_LANGUAGES"])
def test_a_plugin_that_is_attached_is_refused(edited, variable):
    edited.env[variable] = "edge:unused"
    assert_refused(edited, variable)


def test_a_provider_on_path_is_covered(edited):
    shutil.rmtree(edited.home / EDGE)
    edited.env["PATH"] += f":{TOOLS / 'home' / EDGE}"
    edited.run(*UP).ok()
    assert edited.paths() == PATHS_BY_ELEMENT


def test_an_inline_program_is_refused(edited):
    """The Automation API runs whatever `pulumi` it finds on PATH."""
    edited.program = {"name": "origins", "runtime": "python"}
    edited.write("bin/pulumi", f'#!/bin/sh\nexec "{SETWISE}" run -- "{TOOLS / "bin/pulumi"}" "$@"\n')
    (edited.folder / "bin/pulumi").chmod(0o700)
    edited.env["PATH"] = f"{edited.folder / 'bin'}:{edited.env['PATH']}"
    result = edited.execute([sys.executable, "-c", INLINE_PROGRAM])
    assert result.status != 0 and "an inline program has no language host" in result.text
    assert_nothing_is_deployed(edited)


def test_the_home_ends_up_as_without_setwise(edited):
    def files():
        return {path.relative_to(edited.home): path.is_symlink() for path in edited.home.rglob("*")}

    before = files()
    shutil.rmtree(edited.home / "schemas")
    edited.run(*UP).ok()
    assert files() == before
