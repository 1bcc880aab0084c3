"""Through setwise, a deployment is bare Pulumi's, apart from the rules, or it stops."""

import functools
import http.server
import json
import shutil
import tarfile
import threading

import pytest

from harness import enforced
from pulumi_stack import NEW_ORIGIN, PATHS_BY_ELEMENT, TOOLS, UP, PulumiStack

SITE = "edge:index/site:Site"
PATH = "origins[*].originPath"
EDGE = "plugins/resource-edge-v1.0.0/pulumi-resource-edge"
RELEASED = {"site": "/v42", "api": ""}
# These are new in each run.
VOLATILE = ["PULUMI_MONITOR", "PULUMI_ENGINE"]
PROGRAM = """
import json, os, pulumi

json.dump({"environment": dict(os.environ), "folder": os.getcwd()}, open("program.seen", "w"))
pulumi.CustomResource("edge:index/site:Site", "shop", {"name": "shop"}, pulumi.ResourceOptions(version="1.0.0"))
if os.path.exists("later"):
    options = pulumi.ResourceOptions(version="1.1.0", plugin_download_url=open("later").read())
    pulumi.CustomResource("edge:index/site:Site", "blog", {"name": "blog"}, options)
"""


@pytest.fixture
def released(shop):
    """The shop, whose path a pipeline has moved. Pulumi has not refreshed since."""
    shop.change_outside("/v1", "/v42")
    return shop


def enforce_instead_of_ignoring(shop, type_name=SITE, path=PATH):
    del shop.options()["ignoreChanges"]
    shop.write("setwise.toml", enforced(type_name, path))


def python_stack(root):
    stack = PulumiStack(root, "python")
    stack.write("__main__.py", PROGRAM)
    return stack


def edge_script(lines=""):
    return f'#!/bin/bash\n{lines}\nexec "{TOOLS / "home" / EDGE}" "$@"\n'


def wrap_edge(stack, lines):
    (stack.home / EDGE).unlink()
    (stack.home / EDGE).write_text(edge_script(lines))
    (stack.home / EDGE).chmod(0o700)


@pytest.fixture
def server(root):
    """Offers the edge plugin in two versions, on loopback."""
    folder = root / "downloads"
    folder.mkdir()
    (folder / "pulumi-resource-edge").write_text(edge_script())
    (folder / "pulumi-resource-edge").chmod(0o700)
    for version in ["1.0.0", "1.1.0"]:
        with tarfile.open(folder / f"pulumi-resource-edge-v{version}-linux-amd64.tar.gz", "w:gz") as archive:
            archive.add(folder / "pulumi-resource-edge", "pulumi-resource-edge")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def allow_downloads(stack, server):
    del stack.env["PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION"]
    stack.env["PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES"] = f".*={server}"


@pytest.mark.parametrize("has_wrapper", [False, True])
def test_the_program_and_the_provider_get_the_surroundings_that_they_get_bare(root, has_wrapper):
    stack = python_stack(root)
    stack.env["INPUT_RELEASE-PATH"] = "/v2"
    wrap_edge(stack, f"(env | sort; pwd; umask) > {root}/provider.seen")
    if has_wrapper:
        lines = f'export REGION=west PULUMI_HOME="{stack.home}" PATH="{TOOLS}/bin:$PATH"; umask 027'
        stack.put_on_path("pulumi", f'{lines}; exec "{TOOLS}/bin/pulumi" "$@"')

    def seen():
        program = json.loads((stack.folder / "program.seen").read_text())
        for name in VOLATILE:
            program["environment"].pop(name, None)
        return program, (root / "provider.seen").read_text()

    stack.bare("preview").ok()
    bare = seen()
    stack.run("preview").ok()
    assert seen() == bare and bare[0]["environment"]["INPUT_RELEASE-PATH"] == "/v2"


def test_a_wrapper_keeps_the_rules_or_is_refused(released):
    enforce_instead_of_ignoring(released)
    released.properties()["origins"].insert(0, NEW_ORIGIN)
    lines = f'export PULUMI_HOME="{released.home}"; START"{TOOLS}/bin/pulumi" "$@"'
    released.put_on_path("pulumi", lines.replace("START", "") + "; exit $?")
    assert (released.run(*UP, "--refresh").status, released.paths()) == (125, RELEASED)
    released.put_on_path("pulumi", lines.replace("START", "exec "))
    released.run(*UP, "--refresh").ok()
    assert released.paths() == PATHS_BY_ELEMENT | RELEASED


def test_a_variable_can_name_the_folder(released):
    enforce_instead_of_ignoring(released)
    released.save()
    released.env["PULUMI_OPTION_CWD"] = "stack"
    command = " ".join(released.command(*UP, "--refresh"))
    assert "stack/setwise.toml" in released.execute(["sh", "-c", f"cd .. && {command}"]).ok().err
    assert released.paths() == RELEASED


@pytest.mark.parametrize(
    "type_name, path, advice",
    [(SITE, "origins[*].origin_path", f"did you mean {PATH}?"), ("edge:Site", PATH, SITE)],
)
def test_a_rule_that_fits_nothing_is_refused_before_the_first_step(released, type_name, path, advice):
    enforce_instead_of_ignoring(released, type_name, path)
    released.program["resources"]["first"] = {"type": SITE, "properties": {"name": "first"}}
    result = released.run(*UP, "--refresh")
    assert result.status == 125 and advice in result.err
    assert released.paths() == RELEASED and not (released.edge / "first.json").exists()


@pytest.mark.parametrize("is_enforced", [False, True])
def test_an_update_with_no_refresh_undoes_no_release(released, is_enforced):
    if is_enforced:
        enforce_instead_of_ignoring(released)
    released.properties()["tags"] = {"team": "web"}
    assert "changed since the last refresh" in released.run(*UP).ok().text
    assert (released.paths(), released.site("shop")["tags"]) == (RELEASED, {"team": "web"})
    released.run("preview", "--expect-no-changes").ok()


@pytest.mark.parametrize("way", ["volume", "flag", "flag-with-secret"])
def test_a_replacement_keeps_each_ignored_path_on_its_origin(released, way):
    if way == "flag-with-secret":
        released.properties()["origins"][1]["domainName"] = {"fn::secret": "hush.example.com"}
    released.run(*UP, "--refresh").ok()
    released.properties()["origins"].insert(0, NEW_ORIGIN)
    released.options()["deleteBeforeReplace"] = True
    if way == "volume":
        released.properties()["volumes"] = [{"name": "logs", "value": "10"}]
    flags = [] if way == "volume" else ["--replace", f"urn:pulumi:dev::origins::{SITE}::shop"]
    result = released.run(*UP, "--diff", *flags).ok()
    assert "replaced" in result.text and "hush" not in result.text + released.saved()
    assert released.paths() == PATHS_BY_ELEMENT | RELEASED


def test_a_replacement_is_not_announced_as_keeping_what_a_rule_covers(released):
    enforce_instead_of_ignoring(released)
    released.options().update(deleteBeforeReplace=True, replaceOnChanges=["tokenDomains"])
    released.properties()["tokenDomains"] = ["example.com"]
    result = released.run(*UP, "--refresh").ok()
    assert "so they are lost" in result.text and "keeps existing" not in result.text
    assert released.paths() == {"site": "/v1", "api": ""}


@pytest.mark.parametrize(
    "edit, expected", [({}, RELEASED), ({"originId": "docs"}, {"docs": "/v1", "api": ""})]
)
def test_the_id_alone_says_which_origin_is_which(released, edit, expected):
    released.properties()["origins"][0] |= edit or {"domainName": "bucket.example.net", "attempts": 1}
    released.run(*UP, "--refresh").ok()
    assert released.paths() == expected


def test_only_setwise_applies_a_plan_whose_values_are_decided_during_the_update(released):
    released.run(*UP, "--refresh").ok()
    released.env["PULUMI_EXPERIMENTAL"] = "true"
    released.program["resources"]["other"] = {"type": SITE, "properties": {"name": "site"}}
    released.properties()["origins"][0]["originId"] = "${other.id}"
    released.run("preview", "--save-plan", "plan.json").ok()
    refused = released.bare(*UP, "--plan", "plan.json")
    assert refused.status != 0 and not (released.edge / "site.json").exists()
    released.run(*UP, "--plan", "plan.json").ok()
    assert released.paths() == RELEASED


@pytest.mark.parametrize("command", [[*UP, "--refresh"], ["refresh", "--yes"]], ids=["up", "refresh"])
def test_a_plugin_is_installed_as_pulumi_would(released, server, command):
    allow_downloads(released, server)
    released.options().update(version="1.0.0", pluginDownloadURL=server)
    released.bare(*UP).ok()
    shutil.rmtree(released.home / "plugins")
    released.properties()["origins"].insert(0, NEW_ORIGIN)
    released.run(*command).ok()
    assert (released.home / EDGE).exists()
    assert released.paths() == (PATHS_BY_ELEMENT | RELEASED if "up" in command else RELEASED)


def test_a_plugin_that_the_program_names_late_is_installed_too(root, server):
    stack = python_stack(root)
    allow_downloads(stack, server)
    stack.write("later", server)
    stack.run(*UP).ok()
    assert stack.site("blog")["name"] == "blog"


def test_a_provider_that_fails_to_start_fails_as_it_does_bare(shop):
    wrap_edge(shop, "echo no licence >&2; exit 3")
    bare, through = shop.bare("preview"), shop.run("preview")
    assert "no licence" in through.text and through.status == bare.status
