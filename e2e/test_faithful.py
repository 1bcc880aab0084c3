"""Through setwise, a deployment is the bare engine's: behind wrappers, around inner engines, and in long runs."""

import json
import os
import signal

import pytest

from harness import CACHE, SETWISE, Stack, enforced, finish, required_providers, wait_for

APPLY = ["apply", "-auto-approve"]
RELEASE = [*APPLY, "-var=release=v2"]
DEPOT = "example.test/setwise/depot/1.0.0/linux_amd64/terraform-provider-depot_v1.0.0"
SITE = """
variable "release" { default = "v1" }
provider "depot" { folder = "cloud" }
resource "depot_site" "main" {
  name = "main"
  set = [
    { name = "blue", target = "stable", weight = 1 },
    { name = "green", target = var.release, weight = 2 },
  ]
}
"""
RULE = enforced("depot_site", "set[*].weight")
KEPT_AND_RELEASED = {"blue": ("stable", 70), "green": ("v2", 2)}
UNTOUCHED = {"blue": ("stable", 70), "green": ("v1", 2)}


@pytest.fixture
def stack(root, engine):
    stack = Stack(root, engine)
    stack.write("setwise.toml", RULE)
    return stack


def cloud(stack, folder="."):
    site = json.loads((stack.folder / folder / "cloud/main.json").read_text())
    return {one["name"]: (one["target"], one["weight"]) for one in site["set"]}


def weigh_blue(stack, weight, folder="."):
    file = stack.folder / folder / "cloud/main.json"
    site = json.loads(file.read_text())
    next(one for one in site["set"] if one["name"] == "blue")["weight"] = weight
    file.write_text(json.dumps(site))


def deploy(stack, folder=".", text=SITE):
    """Deploys the site bare, and gives blue another weight from outside."""
    stack.write(f"{folder}/main.tf", required_providers("depot") + text)
    stack.bare(f"-chdir={folder}", "init").ok()
    stack.bare(f"-chdir={folder}", *APPLY).ok()
    weigh_blue(stack, 70, folder)


def wrap_engine(stack, lines):
    """In the lines, $real is the engine."""
    stack.put_on_path(stack.engine, f'real="{CACHE}/engines/bin/{stack.engine}"\n{lines}')


def wrap_depot(stack, lines):
    """Makes `init` install a depot that runs these lines each time it starts."""
    script = stack.root / "mirror" / DEPOT
    script.parent.mkdir(parents=True)
    script.write_text(f'#!/bin/bash\n{lines}\nexec "{CACHE}/depot/{DEPOT}"\n')
    script.chmod(0o700)
    mirror = f'filesystem_mirror {{ path = "{stack.root}/mirror" }}'
    (stack.root / "cli.tfrc").write_text(f"provider_installation {{\n{mirror}\n}}\n")


@pytest.mark.parametrize("start", ["exec ", ""], ids=["exec", "child"])
def test_a_provider_gets_the_surroundings_that_it_gets_bare(stack, start):
    seen = stack.root / "seen"
    # The engine gives each process a new certificate, and its protocols in any order.
    wrap_depot(
        stack,
        f"(env -u PLUGIN_CLIENT_CERT -u PLUGIN_PROTOCOL_VERSIONS | sort; pwd; umask; ulimit -f) > {seen}",
    )
    stack.env["TF_VAR_with-hyphen"] = "kept"
    deploy(stack)
    wrap_engine(stack, f'export REGION=west; umask 027; ulimit -f 900000; {start}"$real" "$@"')
    stack.bare("plan").ok()
    bare = seen.read_text()
    stack.run(*RELEASE).ok()
    assert "REGION=west" in bare and seen.read_text() == bare
    assert cloud(stack) == KEPT_AND_RELEASED


CLEARS = 'env -i PATH="$PATH" HOME="$HOME" CHECKPOINT_DISABLE=1 "$real" -chdir=infra "$@"'


@pytest.mark.parametrize("lines", ['cd infra; START"$real" "$@"', f"START{CLEARS}"], ids=["cd", "env-i"])
def test_a_wrapper_that_loses_setwise_is_made_good_or_refused(stack, lines):
    deploy(stack, "infra")
    runs = stack.root / "runs"
    wrap_engine(stack, lines.replace("START", ""))
    refused = stack.run(*RELEASE)
    assert refused.status == 125 and "with `exec`" in refused.err
    assert cloud(stack, "infra") == UNTOUCHED

    wrap_engine(stack, f"echo run >> {runs}; {lines.replace('START', 'exec ')}")
    stack.run(*RELEASE).ok()
    assert (cloud(stack, "infra"), runs.read_text()) == (KEPT_AND_RELEASED, "run\n")


def test_a_wrapper_may_plan_and_then_apply(stack):
    deploy(stack)
    wrap_engine(stack, '"$real" init && "$real" "$@" -out=plan.out && "$real" apply plan.out')
    stack.run("plan", "-var=release=v2").ok()
    assert cloud(stack) == KEPT_AND_RELEASED


@pytest.mark.parametrize(
    "command",
    ["ENGINE init && ENGINE apply -auto-approve", f"{SETWISE} run -- ENGINE apply -auto-approve"],
    ids=["bare", "through-setwise"],
)
def test_an_inner_engine_is_untouched_by_the_outer_run(stack, command):
    deploy(stack, "inner")
    stack.write("inner/terraform.tfvars", 'release = "v2"')
    is_bare = SETWISE not in command
    if is_bare:
        (stack.folder / "inner/.terraform").rename(stack.root / "aside")
    # A version manager puts the real engine in front of everything on PATH.
    wrap_engine(stack, 'PATH=${real%/*}:$PATH exec "$real" "$@"')
    provisioner = {"working_dir": "inner", "command": command.replace("ENGINE", stack.engine)}
    resource = {"terraform_data": {"inner": {"provisioner": {"local-exec": provisioner}}}}
    deploy(stack)
    stack.write("inner.tf.json", json.dumps({"resource": resource}))
    stack.run(*APPLY).ok()
    assert cloud(stack) == UNTOUCHED
    assert cloud(stack, "inner") == KEPT_AND_RELEASED | {"blue": ("stable", 1 if is_bare else 70)}


def test_an_inner_engine_that_is_named_by_its_path_gets_its_own_providers_and_no_rules(stack):
    deploy(stack, "inner")
    deploy(stack)
    command = f"{CACHE}/engines/bin/{stack.engine} -chdir=inner {' '.join(RELEASE)}"
    resource = {"terraform_data": {"inner": {"provisioner": {"local-exec": {"command": command}}}}}
    stack.write("inner.tf.json", json.dumps({"resource": resource}))
    stack.run(*APPLY).ok()
    assert (cloud(stack), cloud(stack, "inner")["blue"]) == (UNTOUCHED, ("stable", 1))


def test_an_engine_that_outlives_its_wrapper_keeps_its_provider(stack):
    stack.write("main.tf", required_providers("depot") + SITE)
    stack.bare("init").ok()
    wrap_engine(stack, f'exec "{CACHE}/python/bin/python" -c "{DYING_WRAPPER}" "$real" "$@"')
    site = stack.folder / "cloud/main.json"
    site.parent.mkdir()
    # The creation lasts until somebody reads this pipe.
    os.mkfifo(site)
    stack.env["SETWISE_LOG"] = "trace"
    process = stack.start(stack.command(*APPLY))
    next(line for line in process.stderr if "ApplyResourceChange" in line)
    os.killpg(process.pid, signal.SIGINT)
    next(line for line in process.stderr if "StopProvider" in line)
    assert "blue" in site.read_text()
    finish(process)
    assert "depot_site" in (stack.folder / "terraform.tfstate").read_text()


DYING_WRAPPER = "import signal, subprocess, sys; signal.signal(signal.SIGINT, signal.SIG_DFL); subprocess.call(sys.argv[1:])"


@pytest.mark.parametrize("way", ["saved-plan", "no-refresh"])
def test_a_rollback_after_the_plan_is_not_undone(stack, way):
    deploy(stack)
    stack.run("plan", "-var=release=v2", "-out=plan.out").ok()
    weigh_blue(stack, 0)
    stopped = stack.run("apply", "plan.out") if way == "saved-plan" else stack.run(*RELEASE, "-refresh=false")
    assert stopped.status == 125 and "changed outside" in stopped.err
    assert cloud(stack) == UNTOUCHED | {"blue": ("stable", 0)}
    stack.run(*RELEASE).ok()
    assert cloud(stack) == KEPT_AND_RELEASED | {"blue": ("stable", 0)}


def test_only_setwise_applies_a_plan_whose_values_are_decided_during_the_apply(stack):
    late = 'resource "terraform_data" "late" {\n input = ""\n triggers_replace = var.release\n}\n'
    deploy(stack, text=late + SITE.replace('"blue"', '"blue${terraform_data.late.output}"'))
    stack.env["TF_CLI_ARGS_plan"] = "-out=plan.out"
    stack.run("plan", "-var=release=v2").ok()
    stack.bare("show", "-json", "plan.out").ok()
    assert stack.execute([SETWISE, "plan", "plan.out"]).status == 1
    assert stack.bare("apply", "plan.out").status == 1 and cloud(stack) == UNTOUCHED
    stack.run("apply", "plan.out").ok()
    assert cloud(stack) == KEPT_AND_RELEASED


def test_a_doubt_stops_the_run_until_its_key_is_pasted_and_never_stops_a_destroy(stack):
    twins = SITE.replace('"green"', '"blue"')
    deploy(stack, text=twins)
    stack.write("setwise.toml", enforced("depot_site", "set[*].target"))
    stack.write("main.tf", required_providers("depot") + twins.replace("weight = 2", "weight = 3"))
    before = (stack.folder / "cloud/main.json").read_text()
    stopped = stack.run(*RELEASE)
    assert stopped.status == 125 and (stack.folder / "cloud/main.json").read_text() == before
    stack.run("plan", "-destroy", "-var=release=v2").ok()

    key = stopped.err[stopped.err.rindex("[[key]]") :]
    stack.write("setwise.toml", enforced("depot_site", "set[*].target") + key)
    stack.run(*RELEASE).ok()


def test_a_version_that_the_configuration_rules_out_is_refused(stack):
    deploy(stack)
    main = (stack.folder / "main.tf").read_text()
    stack.write("main.tf", main.replace('depot" }', 'depot", version = ">= 2.0.0" }'))
    assert (stack.bare("plan").status, stack.run(*RELEASE).status) == (1, 125)
    assert cloud(stack) == UNTOUCHED


@pytest.mark.parametrize("variables", [{}, {"TF_DISABLE_PLUGIN_TLS": "1"}], ids=["tls", "plain"])
def test_a_long_temporary_folder_and_the_providers_log(stack, variables):
    deploy(stack)
    long = stack.root / ("t" * (87 - len(str(stack.root))))
    long.mkdir()
    stack.env |= variables | {"TMPDIR": str(long), "TF_LOG": "trace", "TF_LOG_PATH": "log", "TF_LOG_SDK": ""}
    stack.run(*RELEASE).ok()
    assert cloud(stack) == KEPT_AND_RELEASED and list(long.iterdir()) == []
    assert "provider.terraform-provider-depot_v1.0.0: Received request" in (stack.folder / "log").read_text()


def test_the_trace_has_paths_and_no_values(stack):
    deploy(stack)
    stack.env["SETWISE_LOG"] = "trace"
    trace = stack.run(*RELEASE).ok().err
    assert "PlanResourceChange" in trace and 'kept={"set[*].weight"}' in trace
    assert "stable" not in trace and "blue" not in trace


def test_a_console_that_plans_has_the_rules(root):
    stack = Stack(root, "terraform")
    stack.write("setwise.toml", RULE)
    deploy(stack)
    question = "max([for one in depot_site.main.set : one.weight]...)"
    asked = stack.execute(["sh", "-c", f"echo '{question}' | {SETWISE} run -- terraform console -plan"])
    assert asked.ok().out.split()[-1] == "70"


def count_processes(stack):
    """Makes each depot note how many are alive as it starts. Gives the function that reads the most."""
    ids, counts = stack.root / "ids", stack.root / "counts"
    alive = f"for id in $(< {ids}); do [ -e /proc/$id/cwd ] && echo; done | wc -l"
    wrap_depot(stack, f"echo $$ >> {ids}; {alive} >> {counts}")
    return lambda: max(map(int, counts.read_text().split()))


def test_many_aliases_need_about_one_process_each(stack):
    most_alive = count_processes(stack)
    blocks = required_providers("depot")
    for number in range(30):
        blocks += f'provider "depot" {{\n alias = "p{number}"\n folder = "cloud{number}"\n}}\n'
        blocks += f'resource "depot_site" "s{number}" {{\n provider = depot.p{number}\n name = "main"\n}}\n'
    stack.write("main.tf", blocks)
    stack.bare("init").ok()
    stack.env["SETWISE_LOG"] = "debug"
    assert "configured-again" not in stack.run(*APPLY).ok().err
    assert len(list(stack.folder.glob("cloud*/main.json"))) == 30 and most_alive() <= 34


def test_a_long_test_needs_few_processes_and_descriptors(stack):
    most_alive = count_processes(stack)
    stack.write("main.tf", required_providers("depot") + SITE)
    runs = [f'run "r{number}" {{\n  variables {{ release = "v{number}" }}\n}}\n' for number in range(60)]
    stack.write("main.tftest.hcl", "".join(runs))
    stack.bare("init").ok()
    result = stack.execute(["sh", "-c", f"ulimit -n 128; exec {SETWISE} run -- {stack.engine} test"])
    assert "60 passed" in result.ok().out and most_alive() <= 6
    wait_for(lambda: stack.leftovers() == [])
