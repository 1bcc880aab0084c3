"""Enforced rules with the AWS provider.

Each command spends seconds on that provider's start, so the chosen scenarios are modules of one stack and
take their steps together. The tests then look at what was recorded.
"""

import json
from dataclasses import dataclass, field

import pytest

from cloud import PROVIDER, running_cloud
from harness import HERE, Result, Stack, enforced, required_providers
from scenarios import SCENARIOS, make_group_to_import

APPLY = ["apply", "-auto-approve", "-json", "-parallelism=30"]
PLAN = ["plan", "-json", "-parallelism=30"]


@dataclass
class Story:
    stack: Stack
    bare_plan: Result
    first_plan: Result
    applies: list[Result] = field(default_factory=list)
    plans_after: list[Result] = field(default_factory=list)
    clouds: list[dict] = field(default_factory=list)


def configure(stack, variables):
    modules = {name: {"source": f"./{name}", **values} for name, values in variables.items()}
    stack.write("modules.tf.json", json.dumps({"module": modules}))


@pytest.fixture(scope="module")
def story(request, engine, shared_root):
    parameters = [item.callspec.params for item in request.session.items if item.path == request.path]
    chosen = [one for one in SCENARIOS if any(given.get("scenario") is one for given in parameters)]
    with running_cloud() as cloud:
        stack = Stack(shared_root, engine, cloud.endpoint)
        providers = required_providers("aws", "random")
        stack.write("provider.tf", providers + PROVIDER)
        stack.write("setwise.toml", "".join(scenario.rules for scenario in chosen))
        for scenario in chosen:
            stack.write(
                f"{scenario.name}/main.tf", providers + (HERE / f"scenarios/{scenario.name}.tf").read_text()
            )
        variables = {scenario.name: dict(scenario.variables) for scenario in chosen}
        if "import" in variables:
            target = {"to": "module.import.aws_security_group.g", "id": make_group_to_import(cloud)}
            stack.write("import.tf.json", json.dumps({"import": [target]}))
        configure(stack, variables)
        stack.run("init").ok()
        stack.run(*APPLY).ok()

        for scenario in chosen:
            if scenario.change_outside:
                scenario.change_outside(cloud)
        story = Story(stack, stack.bare(*PLAN).ok(), stack.run(*PLAN).ok())
        steps = max(len(scenario.steps) for scenario in chosen)
        for number in range(steps):
            going_on = [scenario for scenario in chosen if number < len(scenario.steps)]
            for scenario in going_on:
                variables[scenario.name] |= scenario.steps[number].variables
            configure(stack, variables)
            story.applies.append(stack.run(*APPLY).ok())
            story.clouds.append({scenario.name: scenario.read(cloud) for scenario in going_on})
            if number in (0, steps - 1):
                story.plans_after.append(stack.run(*PLAN).ok())
    return story


def changes(result, scenario):
    prefix = f"module.{scenario.name}."
    return {
        at.removeprefix(prefix): action for at, action in result.changes().items() if at.startswith(prefix)
    }


def only(*names):
    scenarios = [scenario for scenario in SCENARIOS if not names or scenario.name in names]
    return pytest.mark.parametrize("scenario", scenarios, ids=lambda scenario: scenario.name)


@only()
def test_the_outside_change_survives_every_step(story, scenario):
    assert bool(changes(story.bare_plan, scenario)) == scenario.differs_at_once
    assert changes(story.first_plan, scenario) == {}
    for number, step in enumerate(scenario.steps):
        assert story.clouds[number][scenario.name] == step.expected
        if step.actions is not None:
            assert changes(story.applies[number], scenario) == step.actions
    for plan in story.plans_after:
        assert changes(plan, scenario) == {}


@only("scoped")
def test_the_one_resource_that_keeps_a_value_gets_one_notice(story, scenario):
    (notice,) = (one for one in story.applies[0].diagnostics("setwise") if "module.scoped" in one["address"])
    assert notice["address"] == 'module.scoped.aws_security_group.g["a"]'
    assert "ingress[*].description" in notice["detail"]


@only("write-only")
def test_no_value_is_printed(story, scenario):
    for result in [story.first_plan, *story.applies, *story.plans_after]:
        assert any(scenario.name in notice["address"] for notice in result.diagnostics("setwise"))
        assert "outside" not in result.out + result.err


@only("write-only")
def test_a_rule_on_a_write_only_field_is_refused(story, scenario):
    story.stack.write("setwise.toml", enforced("aws_ssm_parameter", "value_wo"))
    result = story.stack.run(*APPLY)
    assert result.is_refusal()
    assert "value_wo of aws_ssm_parameter is write-only" in result.err
