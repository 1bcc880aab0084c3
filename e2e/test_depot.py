"""Plugin protocol 6, the engine's settings, and the care of processes, with the small provider in depot/."""

import json
import os
import shutil
import signal
import stat

import pytest

from harness import HERE, SETWISE, Stack, enforced, finish, required_providers, wait_for

APPLY = ["apply", "-auto-approve", "-json"]
COLLECTIONS = ["set", "list", "map", "set_block", "list_block"]
PATHS = [*(f"{name}[*].weight" for name in COLLECTIONS), "single.weight", "extra.replicas"]
OUTSIDE = {"blue": 0.1, "green": 70}
BLUE = {"name": "blue", "target": "blue.example.test", "weight": 1}
GREEN = {"name": "green", "target": "green.example.test", "weight": 2}
EDITED = {"b": BLUE | {"target": "navy.example.test"}, "c": GREEN}


def write_site(stack, prefix=""):
    stack.write(f"{prefix}main.tf", required_providers("depot") + (HERE / "scenarios/depot.tf").read_text())
    stack.write(f"{prefix}setwise.toml", "".join(enforced("depot_site", path) for path in PATHS))
    stack.write(f"{prefix}terraform.tfvars.json", json.dumps({"elements": {"b": BLUE, "c": GREEN}}))


def site(folder):
    return json.loads((folder / "cloud/main.json").read_text())


def elements(site, collection):
    return list(site[collection].values()) if collection == "map" else site[collection]


def change_outside(folder):
    changed = site(folder)
    for element in [changed["single"], *(one for name in COLLECTIONS for one in elements(changed, name))]:
        element["weight"] = OUTSIDE[element["name"]]
    changed["extra"]["value"]["replicas"] = 9
    (folder / "cloud/main.json").write_text(json.dumps(changed))


def assert_weights(folder, expected):
    now = site(folder)
    for collection in COLLECTIONS:
        assert {one["name"]: one["weight"] for one in elements(now, collection)} == expected, collection


@pytest.fixture
def empty(root, engine):
    return Stack(root, engine)


@pytest.fixture
def stack(empty):
    """A site whose weights have been changed outside."""
    write_site(empty)
    empty.run("init").ok()
    empty.run(*APPLY).ok()
    change_outside(empty.folder)
    return empty


def test_values_are_kept_in_every_kind_of_collection(stack):
    assert stack.bare("plan", "-detailed-exitcode").status == 2
    stack.run("plan", "-detailed-exitcode").ok()

    # The new element comes first, so in the lists every other one moves.
    stack.set_variables(
        {"elements": EDITED | {"a": {"name": "red", "target": "red.example.test", "weight": 3}}}
    )
    assert stack.run("plan", "-detailed-exitcode").status == 2
    assert len(stack.run(*APPLY).ok().diagnostics("setwise")) == 1
    assert_weights(stack.folder, OUTSIDE | {"red": 3})
    now = site(stack.folder)
    assert (now["single"]["target"], now["single"]["weight"]) == ("navy.example.test", 0.1)
    assert now["extra"]["value"] == {
        "replicas": 9,
        "ratio": 0.1,
        "mixed": ["x", 0.25],
        "target": "navy.example.test",
    }
    stack.run("plan", "-detailed-exitcode").ok()


def test_elements_with_unknown_names_are_recognised_during_the_apply(stack):
    stack.set_variables({"elements": EDITED, "late": 1})
    in_the_plan, in_the_apply = stack.run(*APPLY).ok().diagnostics("setwise")
    assert "decided during the apply" in in_the_plan["detail"] and "set[*].weight" in in_the_apply["detail"]
    assert_weights(stack.folder, OUTSIDE)
    stack.run("plan", "-detailed-exitcode").ok()


def test_a_renamed_element_keeps_nothing_until_it_has_another_key(stack):
    stack.write("setwise.toml", enforced("depot_site", "set[*].weight"))
    stack.set_variables({"elements": {"b": BLUE | {"name": "navy"}, "c": GREEN}})
    (warning,) = stack.run("plan", "-json").ok().diagnostics("setwise does not keep")
    assert "set[*].weight" in warning["detail"]

    stack.write(
        "setwise.toml", enforced("depot_site", "set[*].weight") + "[[key]]\npath = 'set'\nfields = ['target']"
    )
    assert stack.run(*APPLY).ok().diagnostics("setwise does not keep") == []
    assert {one["name"]: one["weight"] for one in site(stack.folder)["set"]} == {"navy": 0.1, "green": 70}


def test_a_provider_that_plans_something_else_is_still_caught(stack):
    before = site(stack.folder)
    red = {"name": "red", "target": "red.example.test", "weight": 3}
    stack.set_variables({"elements": EDITED | {"a": red}, "fault": "lie"})
    result = stack.run(*APPLY)
    (error,) = result.diagnostics("Provider produced invalid plan")
    assert "list.target" in error["detail"]
    assert (result.status, site(stack.folder)) == (1, before)


@pytest.mark.parametrize(
    "path, cause",
    [
        ("token", "write-only"),
        ("set[*].serial", "computed-only"),
        ("set[*].wieght", "did you mean set[*].weight?"),
    ],
)
def test_a_rule_that_cannot_hold_is_refused(stack, path, cause):
    stack.write("setwise.toml", enforced("depot_site", path))
    result = stack.run(*APPLY)
    assert result.is_refusal() and cause in result.err
    assert_weights(stack.folder, OUTSIDE)


def test_a_saved_plan_applies_only_as_it_was_made(stack):
    stack.set_variables({"elements": EDITED})
    stack.run("plan", "-out=kept.out").ok()
    stack.bare("plan", "-out=bare.out").ok()
    before = site(stack.folder)
    state = (stack.folder / "terraform.tfstate").read_text()
    for attempt in [
        lambda: stack.bare("apply", "-json", "kept.out"),
        lambda: stack.run("apply", "-json", "bare.out"),
    ]:
        result = attempt()
        assert result.status == 1 and result.diagnostics("Provider produced inconsistent final plan"), result
        assert site(stack.folder) == before
        # A failed apply saves the refreshed state, which would make both plans stale.
        stack.write("terraform.tfstate", state)

    stack.run("show", "kept.out").ok()
    stack.run("apply", "kept.out").ok()
    assert_weights(stack.folder, OUTSIDE)
    assert site(stack.folder)["single"]["target"] == "navy.example.test"


def test_a_review_says_that_a_plan_was_made_without_setwise(stack):
    stack.bare("plan", "-out=bare.out").ok()
    stack.write("bare.json", stack.bare("show", "-json", "bare.out").ok().out)
    review = stack.execute([SETWISE, "plan", "bare.json"])
    assert review.status == 1 and "probably made without `setwise run`" in review.out


def test_each_alias_and_each_provider_has_its_own_process(empty):
    blocks = required_providers("depot", "random") + 'resource "random_pet" "name" {}\n'
    for number in range(5):
        blocks += f'provider "depot" {{\n alias = "p{number}"\n folder = "cloud{number}"\n}}\n'
        blocks += f'resource "depot_site" "s{number}" {{\n provider = depot.p{number}\n name = random_pet.name.id\n}}\n'
    empty.write("main.tf", blocks)
    empty.run("init").ok()
    empty.run(*APPLY).ok()
    assert [len(list(empty.folder.glob(f"cloud{number}/*"))) for number in range(5)] == [1] * 5
    empty.run("destroy", "-auto-approve").ok()
    assert list(empty.folder.glob("cloud*/*")) == []


def test_chdir_with_a_data_folder_and_a_plugin_cache(empty):
    (empty.root / "cache").mkdir()
    empty.env |= {"TF_DATA_DIR": "data", "TF_PLUGIN_CACHE_DIR": str(empty.root / "cache")}
    write_site(empty, "web/")
    empty.run("-chdir=web", "init").ok()
    empty.run("-chdir=web", *APPLY).ok()
    assert list((empty.root / "cache").iterdir()) and (empty.folder / "web/data/providers").is_dir()
    change_outside(empty.folder / "web")
    empty.run("-chdir=web", "plan", "-detailed-exitcode").ok()


def test_terragrunt(empty):
    write_site(empty, "module/")
    (empty.folder / "module/setwise.toml").rename(empty.folder / "setwise.toml")
    main = (empty.folder / "module/main.tf").read_text()
    empty.write("module/main.tf", main.replace('"cloud"', f'"{empty.folder}/cloud"'))
    empty.write("terragrunt.hcl", 'terraform {\n  source = "./module"\n}\n')
    empty.write("engine", f'#!/bin/sh\nexec "{SETWISE}" run -- {empty.engine} "$@"\n')
    (empty.folder / "engine").chmod(0o700)
    empty.env["TG_TF_PATH"] = str(empty.folder / "engine")
    empty.execute(["terragrunt", "apply", "-auto-approve"]).ok()
    change_outside(empty.folder)
    plan = empty.execute(["terragrunt", "plan", "-detailed-exitcode"]).ok()
    assert "setwise keeps existing values" in plan.out + plan.err


def test_an_altered_provider_is_not_started(stack):
    (folder,) = stack.folder.glob(".terraform/providers/*/*/depot/*/linux_amd64")
    shutil.copytree(folder, stack.root / "copy")
    folder.rename(stack.root / "original")
    folder.symlink_to(stack.root / "copy")
    stack.run("plan").ok()
    (executable,) = folder.glob("terraform-provider-*")
    with executable.open("ab") as file:
        file.write(b"\0")
    result = stack.run(*APPLY)
    assert result.is_refusal() and "match no checksum" in result.err


def test_a_provider_that_crashes_shows_its_trace(stack):
    stack.set_variables({"elements": EDITED, "fault": "crash"})
    result = stack.run(*APPLY)
    assert result.status == 1 and result.diagnostics("Plugin did not respond")
    assert "panic: the site asked for it" in result.err and "s3cr3t" not in result.err


@pytest.fixture
def hanging(stack):
    """An apply through setwise, in the middle of an update."""
    stack.set_variables({"elements": EDITED, "fault": "hang"})
    process = stack.start(stack.command(*APPLY))
    marker = stack.folder / "cloud/main.pid"
    wait_for(lambda: marker.exists() and marker.read_text())
    yield process
    process.kill()


def assert_can_go_on(stack):
    """The lock is released, and the state still has the site."""
    assert not (stack.folder / ".terraform.tfstate.lock.info").exists()
    stack.set_variables({"elements": {"b": BLUE, "c": GREEN}})
    stack.run("plan", "-detailed-exitcode").ok()


@pytest.mark.parametrize(
    "send, number",
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGINT), (os.kill, signal.SIGTERM)],
    ids=["ctrl-c", "interrupt", "terminate"],
)
def test_a_signal_stops_an_apply_gracefully(stack, hanging, send, number):
    send(hanging.pid, number)
    result = finish(hanging)
    assert (
        result.status == 1
        and "stopped in good order" in result.out
        and "Two interrupts" not in result.out + result.err
    )
    assert stack.leftovers() == []
    assert_can_go_on(stack)


def test_a_killed_provider_fails_the_apply(stack, hanging):
    os.kill(int((stack.folder / "cloud/main.pid").read_text()), signal.SIGKILL)
    result = finish(hanging)
    assert result.status == 1 and result.diagnostics("Plugin did not respond"), result
    assert stack.leftovers() == []
    assert_can_go_on(stack)


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["setwise", "whole-group"])
def test_nothing_is_left_after_a_kill(stack, hanging, send):
    (private,) = stack.temporary.iterdir()
    assert stat.S_IMODE(private.stat().st_mode) == 0o700
    assert not any(b"s3cr3t" in path.read_bytes() for path in private.rglob("*") if path.is_file())
    send(hanging.pid, signal.SIGKILL)
    finish(hanging)
    wait_for(lambda: stack.leftovers() == [])
    if send is os.kill:
        assert_can_go_on(stack)
