"""Sharing a resource with other owners: their elements, rules by address, replacements, the guard and suggestions."""

import json

import pytest

from harness import SETWISE, Stack, enforced, required_providers

APPLY = ["apply", "-auto-approve"]
HEAD = (
    required_providers("depot")
    + 'provider "depot" { folder = "cloud" }\nvariable "target" { default = "v1" }\n'
)
ELEMENTS = '[{ name = "a", target = "own", weight = 1 }, { name = "b", target = var.target, weight = 1 }]'
BLOCKS = """
  dynamic "%s" {
    for_each = local.elements
    iterator = one
    content {
      name   = one.value.name
      target = one.value.target
      weight = one.value.weight
    }
  }
"""
ALL_KINDS = f"""
locals {{ elements = {ELEMENTS} }}
resource "depot_site" "main" {{
  name = "main"
  set  = local.elements
  list = local.elements
  map  = {{ for one in local.elements : one.name => one }}
  {BLOCKS % "set_block"}
  {BLOCKS % "list_block"}
}}
"""
TWO_SITES = f"""
resource "depot_site" "all" {{
  for_each = toset(["east", "west"])
  name     = each.key
  set      = {ELEMENTS}
  LIFECYCLE
}}
"""
ARRAYS = ["set", "list", "set_block", "list_block"]
WEIGHTS = enforced("depot_site", "set[*].weight")
FOREIGN = {"name": "ext-1", "target": "theirs", "weight": 5, "serial": "given"}


def deployed(root, engine, text, *args):
    stack = Stack(root, engine)
    stack.write("main.tf", HEAD + text.replace("LIFECYCLE", ""))
    stack.bare("init").ok()
    stack.bare(*APPLY, *args).ok()
    return stack


def site(stack, name="main"):
    return json.loads((stack.folder / f"cloud/{name}.json").read_text())


def outside(stack, edit, name="main"):
    value = site(stack, name)
    edit(value)
    (stack.folder / f"cloud/{name}.json").write_text(json.dumps(value))


def weigh(stack, name, weight):
    outside(
        stack, lambda site: [one.update(weight=weight) for one in site["set"] if one["name"] == "a"], name
    )


def spelled(stack, name="main", collection="set"):
    words = [f"{one['name']}:{one['target']}:{one['weight']}" for one in site(stack, name)[collection]]
    return words if collection.startswith("list") else sorted(words)


def plan_and_apply(stack, *args):
    stack.run("plan", "-out=plan.out", *args).ok()
    return stack.run("apply", "plan.out")


@pytest.fixture
def sites(root, engine):
    stack = deployed(root, engine, TWO_SITES)
    weigh(stack, "east", 50)
    weigh(stack, "west", 60)
    return stack


def test_foreign_elements_stay_in_every_kind_of_collection_and_strangers_go(root, engine):
    stack = deployed(root, engine, ALL_KINDS)
    rules = [enforced("depot_site", f'{name}[name~"ext-*"]') for name in ARRAYS]
    stack.write("setwise.toml", "".join(rules) + enforced("depot_*", 'map[~"ext-*"]'))
    outside(stack, lambda site: [site[name].insert(1, FOREIGN) for name in ARRAYS])
    outside(stack, lambda site: site["map"].update({"ext-1": FOREIGN}))
    stack.run("plan", "-detailed-exitcode").ok()

    outside(stack, lambda site: [site[name].append(FOREIGN | {"name": "stranger"}) for name in ARRAYS])
    plan_and_apply(stack, "-var=target=v2").ok()
    for name in ARRAYS:
        expected = ["a:own:1", "ext-1:theirs:5", "b:v2:1"]
        assert spelled(stack, collection=name) == (expected if name.startswith("list") else sorted(expected))
    assert sorted(site(stack)["map"]) == ["a", "b", "ext-1"]


@pytest.mark.parametrize("event", ["added", "withdrawn"])
def test_an_element_that_comes_or_goes_after_the_plan_stops_the_apply(root, engine, event):
    stack = deployed(root, engine, ALL_KINDS)
    stack.write("setwise.toml", enforced("depot_site", 'set[name~"ext-*"]'))
    outside(stack, lambda site: site["set"].append(FOREIGN))
    stack.run("plan", "-out=plan.out", "-var=target=v2").ok()
    outside(
        stack,
        lambda site: (
            site["set"].append(FOREIGN | {"name": "ext-2"}) if event == "added" else site["set"].pop()
        ),
    )
    before = site(stack)
    assert stack.run("apply", "plan.out").status == 125 and site(stack) == before


def test_an_element_in_front_of_a_secret_stops_the_plan(root, engine):
    text = ALL_KINDS.replace("var.target", "sensitive(var.target)").replace("set  = local.elements", "")
    stack = deployed(root, engine, text.replace(BLOCKS % "set_block", ""))
    stack.write("setwise.toml", enforced("depot_site", 'list[name="ext-1"]'))
    outside(stack, lambda site: site["list"].insert(0, FOREIGN))
    result = stack.run(*APPLY, "-var=target=hush")
    assert result.status == 125 and "before a secret" in result.err and "hush" not in result.text


@pytest.mark.parametrize("is_saved", [False, True])
def test_an_address_chooses_instances_also_across_a_move(sites, is_saved):
    sites.write("setwise.toml", WEIGHTS + "address = 'depot_site.moved[\"e*\"]'\n")
    text = TWO_SITES.replace('"all"', '"moved"').replace("LIFECYCLE", "")
    sites.write("main.tf", HEAD + text + "moved {\n from = depot_site.all\n to = depot_site.moved\n}\n")
    (plan_and_apply(sites, "-var=target=v2") if is_saved else sites.run(*APPLY, "-var", "target=v2")).ok()
    assert (spelled(sites, "east"), spelled(sites, "west")) == (["a:own:50", "b:v2:1"], ["a:own:1", "b:v2:1"])


def test_an_address_holds_in_a_workspace_behind_chdir(root, engine):
    stack = Stack(root, engine)
    stack.write("web/main.tf", HEAD.replace('"cloud"', '"../cloud"') + TWO_SITES.replace("LIFECYCLE", ""))
    stack.write("web/v2.tfvars", 'target = "v2"')
    for command in [["init"], ["workspace", "new", "blue"], APPLY]:
        stack.bare("-chdir=web", *command).ok()
    weigh(stack, "east", 50)
    stack.write("setwise.toml", WEIGHTS + "address = '*east*'\n")
    stack.env["TF_CLI_ARGS_apply"] = "-auto-approve -var-file=v2.tfvars"
    stack.run("-chdir=web", "apply").ok()
    assert spelled(stack, "east") == ["a:own:50", "b:v2:1"]


def test_only_a_rule_that_needs_an_address_costs_a_second_plan(sites):
    sites.env["SETWISE_LOG"] = "debug"
    sites.write("setwise.toml", WEIGHTS + enforced("other_type", "size") + "address = 'module.other.*'\n")
    assert "survey-started" not in sites.run("plan").ok().err
    sites.write("setwise.toml", WEIGHTS + "address = 'depot_site.all'\n")
    result = sites.run("plan").ok()
    assert result.err.count("survey-started") == 1 and "whose instance keys it lacks" in result.err


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("cause", ["flag", "taint", "create_before_destroy"])
def test_a_replacement_keeps_values_only_where_a_rule_says_so(sites, cause, is_saved):
    sites.write("setwise.toml", WEIGHTS + 'on_replace = "keep"\nlike = { name = "e*" }\n' + WEIGHTS)
    addresses = [f'depot_site.all["{name}"]' for name in ["east", "west"]]
    flags = [f"-replace={address}" for address in addresses]
    if cause == "taint":
        flags = []
        for address in addresses:
            sites.bare("taint", address).ok()
    if cause == "create_before_destroy":
        text = TWO_SITES.replace("LIFECYCLE", "lifecycle { create_before_destroy = true }")
        sites.write("main.tf", HEAD + text)
    (plan_and_apply(sites, *flags) if is_saved else sites.run(*APPLY, *flags)).ok()
    # In depot's cloud, the old site and the new one are one file, so the state is what tells.
    state = json.loads((sites.folder / "terraform.tfstate").read_text())
    instances = [instance["attributes"] for instance in state["resources"][0]["instances"]]
    assert [max(one["weight"] for one in instance["set"]) for instance in instances] == [50, 1]


@pytest.mark.parametrize("mistake", ["planned bare", "applied bare", "changed since"])
def test_a_replacement_that_would_lose_a_value_deletes_nothing(sites, mistake):
    sites.write("setwise.toml", WEIGHTS + 'on_replace = "keep"\n')
    address = 'depot_site.all["east"]'
    plan = sites.bare if mistake == "planned bare" else sites.run
    plan("plan", "-out=plan.out", f"-replace={address}", f"-target={address}").ok()
    if mistake == "changed since":
        weigh(sites, "east", 51)
    before = site(sites, "east")
    apply = sites.bare if mistake == "applied bare" else sites.run
    assert apply("apply", "plan.out").status != 0 and site(sites, "east") == before


def test_the_guard_lets_only_setwise_with_rules_deploy(sites):
    sites.write("setwise.toml", WEIGHTS)
    sites.write("guard.tf", sites.execute([SETWISE, "guard"]).ok().out)
    sites.bare("fmt", "-check", "guard.tf").ok()
    sites.bare("validate").ok()
    assert "setwise run --" in sites.bare(*APPLY).err
    assert sites.execute([SETWISE, "run", "--no-config", "--", sites.engine, *APPLY]).status != 0
    sites.run("plan", "-out=plan.out", "-var=target=v2").ok()
    assert sites.bare("apply", "plan.out").status != 0 and spelled(sites, "east") == ["a:own:50", "b:v1:1"]
    sites.run("apply", "plan.out").ok()
    sites.run("refresh").ok()
    assert spelled(sites, "east") == ["a:own:50", "b:v2:1"]


def test_suggested_rules_keep_the_drift_and_the_review_shows_what_they_keep(sites):
    outside(sites, lambda site: site["set"].append(FOREIGN), "east")
    sites.write("schema.json", sites.bare("providers", "schema", "-json").ok().out)
    sites.bare("plan", "-out=bare.out").ok()
    suggested = sites.execute([SETWISE, "suggest", "bare.out", "--schema=schema.json"]).ok().out
    sites.write("setwise.toml", 'schemas = ["schema.json"]\n' + suggested)
    sites.run("plan", "-detailed-exitcode", "-out=plan.out").ok()

    report = json.loads(
        sites.execute([SETWISE, "plan", "plan.out", "--config=setwise.toml", "--format=json"]).ok().out
    )
    kept = {one["address"]: sorted(note["path"] for note in one["notes"]) for one in report["resources"]}
    assert kept == {
        'depot_site.all["east"]': ['set[name="a"].weight', 'set[name="ext-1"]'],
        'depot_site.all["west"]': ['set[name="a"].weight'],
    }
    for form in ["text", "markdown", "html"]:
        assert (
            "is kept as 50"
            in sites.execute([SETWISE, "plan", "plan.out", "--config=setwise.toml", f"--format={form}"])
            .ok()
            .out
        )
    # The notes in the plan's private bytes are nothing to the bare engine.
    sites.bare("apply", "plan.out").ok()
    assert "private" not in (sites.folder / "terraform.tfstate").read_text()
