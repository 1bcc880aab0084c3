"""`setwise run --review` with Terraform and OpenTofu."""

import os
import pty
import shutil
import signal
import subprocess
import time

import pytest

from harness import SETWISE, converse, enforced, finish, wait_for
from test_ownership import ELEMENTS, deployed, spelled, weigh

SITE = f"""
variable "size" {{ default = 1 }}
resource "depot_site" "main" {{
  name = "main"
  set  = {ELEMENTS}
}}
output "size" {{ value = var.size }}
"""
BEFORE, AFTER = ["a:own:7", "b:v1:1"], ["a:own:7", "b:v2:1"]
EDIT = 'target: "v1" → "v2"'
LISTING = "will be updated in-place"


@pytest.fixture
def stack(root, engine):
    stack = deployed(root, engine, SITE)
    weigh(stack, "main", 7)
    stack.write("setwise.toml", enforced("depot_site", "set[*].weight"))
    stack.set_variables({"target": "v2"})
    return stack


def reviewed(stack, *args):
    return [SETWISE, "run", "--review", "--", stack.engine, *args]


def test_only_yes_applies_and_it_applies_what_was_shown(stack):
    for answer in ["no\n", "y\n", ""]:
        result = converse(stack, reviewed(stack, "apply"), [answer])
        assert result.status == 1 and EDIT in result.out and LISTING not in result.out, result
        assert "Refreshing state" in result.out and "is kept as 7" in result.out
        assert "Saved the plan" not in result.out and spelled(stack) == BEFORE

    def edit_and_approve():
        stack.set_variables({"target": "unreviewed"})
        return "yes\n"

    result = converse(stack, reviewed(stack, "apply", "-no-color"), ["show\n", edit_and_approve]).ok()
    assert result.out.index(EDIT) < result.out.index(LISTING) < result.out.index("Apply complete")
    assert spelled(stack) == AFTER and stack.leftovers() == []


def test_options_and_their_variables_reach_the_run_that_knows_them(stack):
    stack.env |= {"TF_CLI_ARGS_apply": "-auto-approve -var size=2", "TF_CLI_ARGS_plan": "-destroy"}
    options = ["-target", "depot_site.main", "-lock-timeout=5s", "-parallelism", "1", "-refresh=true"]
    assert EDIT in stack.execute(reviewed(stack, "apply", *options)).ok().out
    assert spelled(stack) == AFTER
    assert "Enter a value" not in stack.execute(reviewed(stack, "apply")).ok().out
    assert stack.bare("output", "-raw", "size").out == "2"


def test_a_plan_keeps_its_statuses_and_its_file(stack):
    stack.write("setwise.toml", "review = true\n" + enforced("depot_site", "set[*].weight"))
    assert EDIT in stack.run("plan").ok().out
    result = stack.run("plan", "-detailed-exitcode", "-out=plan.out")
    assert result.status == 2 and "Saved the plan to: plan.out" in result.out and LISTING not in result.out
    assert stack.run("plan", "-json").ok().changes() == {"depot_site.main": "update"}
    assert LISTING in stack.execute([SETWISE, "run", "--no-review", "--", stack.engine, "plan"]).ok().out
    stack.run("apply", "plan.out").ok()
    assert "No real changes" in stack.run("plan", "-detailed-exitcode").ok().out
    assert "Apply complete" in stack.run("apply").ok().out

    stack.write("wrong.tf", 'output "wrong" { value = var.missing }')
    result = stack.run("apply")
    assert result.status == 1 and "undeclared input variable" in result.err and "Enter" not in result.out


def test_a_variable_is_asked_for_and_a_secret_is_not_shown(stack):
    del stack.env["TF_INPUT"]
    stack.write("main.tf", (stack.folder / "main.tf").read_text().replace('"own"', "var.token"))
    stack.write("token.tf", 'variable "token" { sensitive = true }')
    result = converse(stack, reviewed(stack, "apply"), ["Plover-5520\n", "yes\n"]).ok()
    assert "Plover" not in result.text and "a:Plover-5520:7" in spelled(stack)


def test_a_wrapper_that_hides_the_status_does_not_skip_the_question(stack):
    real = shutil.which(stack.engine, path=stack.env["PATH"])
    stack.bare("workspace", "new", "prod").ok()
    stack.put_on_path(stack.engine, f'{real} "$@" || [ $? = 2 ]')
    result = converse(stack, reviewed(stack, "apply"), ["no\n"])
    assert result.status == 1 and 'Apply this plan in the workspace "prod"?' in result.out


def test_a_variable_or_a_workspace_that_comes_at_the_question_stops_the_apply(stack):
    def add_variable():
        stack.write("late.auto.tfvars", "size = 9")
        return "yes\n"

    def select_workspace():
        stack.bare("workspace", "new", "prod").ok()
        return "yes\n"

    stack.leftovers = list
    for answer in [add_variable, select_workspace]:
        result = converse(stack, reviewed(stack, "apply"), [answer])
        assert result.status == 125 and "nothing is applied" in result.err and spelled(stack) == BEFORE


def test_a_named_file_of_variables_is_applied_as_it_was(stack):
    def edit_and_approve():
        stack.write("own.tfvars", "size = 9")
        return "yes\n"

    stack.write("own.tfvars", "size = 2")
    converse(stack, reviewed(stack, "apply", "-var-file=own.tfvars"), [edit_and_approve]).ok()
    assert stack.bare("output", "-raw", "size").out == "2"
    piped = '"$@" -auto-approve -var-file=<(echo \'target = "piped"\')'
    stack.execute(["bash", "-c", piped, "bash", *reviewed(stack, "apply")]).ok()
    assert "b:piped:1" in spelled(stack)


def test_options_from_a_variable_stay_off_the_command_line(stack):
    real = shutil.which(stack.engine, path=stack.env["PATH"])
    stack.put_on_path(stack.engine, f'echo "$@" >> {stack.folder}/calls; exec {real} "$@"')
    stack.env["TF_CLI_ARGS_apply"] = '-auto-approve -var "target=it\'s; Plover"'
    stack.execute(reviewed(stack, "apply")).ok()
    assert "b:it's; Plover:1" in spelled(stack) and "Plover" not in (stack.folder / "calls").read_text()
    stack.env["TF_CLI_ARGS_apply"] = "-auto-approve -target='depot_site.other"
    assert stack.execute(reviewed(stack, "apply")).status == 125 and "b:it's; Plover:1" in spelled(stack)


def test_destroy_asks_too(stack):
    assert converse(stack, reviewed(stack, "destroy"), ["no\n"]).status == 1 and spelled(stack) == BEFORE
    assert "- depot_site.main" in converse(stack, reviewed(stack, "destroy"), ["yes\n"]).ok().out
    assert list(stack.folder.glob("cloud/main.json")) == []


def test_a_state_that_changes_at_the_question_stops_the_apply(stack):
    def apply_meanwhile():
        stack.run("apply", "-auto-approve", "-var=target=theirs").ok()
        return "yes\n"

    stack.leftovers = list
    result = converse(stack, reviewed(stack, "apply"), [apply_meanwhile])
    assert result.status == 1 and "Saved plan is stale" in result.err and "b:theirs:1" in spelled(stack)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_at_the_question_leaves_no_plan(stack, sent):
    process = stack.start(reviewed(stack, "apply"), has_input=True)
    while "Only 'yes'" not in process.stdout.readline():
        assert process.poll() is None
    [plan] = stack.temporary.glob("setwise-*/*.tfplan")
    assert plan.parent.stat().st_mode & 0o077 == 0
    process.send_signal(sent)
    process.wait()
    assert finish(process).status != 0
    wait_for(lambda: stack.leftovers() == [])
    assert spelled(stack) == BEFORE


def test_no_progress_line_is_drawn_over_the_question(stack):
    screen, terminal = pty.openpty()
    streams = {"stdin": subprocess.PIPE, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(reviewed(stack, "apply"), cwd=stack.folder, env=stack.env, **streams) as process:
        shown = b""
        while b"Enter a value" not in shown:
            shown += os.read(screen, 1 << 16)
        time.sleep(1)
        process.communicate(b"no\n")
    assert (shown + os.read(screen, 1 << 16)).split(b"Enter a value: ")[1].strip() == b"Apply cancelled."
