"""action.yml and the examples, as actionlint sees them."""

from __future__ import annotations

import copy
import json
import re
import shutil
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path
from typing import Any

from fake_runner import ACTION, ROOT, from_yaml, manual_examples

EXAMPLE = (ROOT / "action/tests/workflow.yml").read_text(encoding="utf-8")
JOB_FOR_STEPS = "on: pull_request\njobs:\n  plan:\n    runs-on: ubuntu-latest\n    steps:\n"


def actionlint(workflow: str) -> str:
    """Returns the findings. actionlint reads a local action only in a repository, so this makes one."""
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        for directory in (".git", ".github/workflows", ".github/actions/setwise"):
            (project / directory).mkdir(parents=True)
        shutil.copy(ROOT / "action.yml", project)
        shutil.copy(ROOT / "action.yml", project / ".github/actions/setwise")
        (project / ".github/workflows/example.yml").write_text(workflow, encoding="utf-8")
        finished = subprocess.run(
            ["actionlint"], cwd=project, capture_output=True, encoding="utf-8", check=False
        )
    if finished.returncode == 0:
        return ""
    return f"status {finished.returncode}: {finished.stdout}{finished.stderr}"


def as_workflow(action: Any) -> str:
    """actionlint skips an action's steps. This gives them to it as those of a reusable workflow."""
    inputs = {
        name: {"type": "string", "default": given.get("default", "")}
        for name, given in action["inputs"].items()
    }
    job = {
        "runs-on": "ubuntu-latest",
        "outputs": {name: output["value"] for name, output in action["outputs"].items()},
        "steps": action["runs"]["steps"],
    }
    return json.dumps({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}, indent=2)


class Lint(unittest.TestCase):
    """Each check is also given a mistake, since a linter that looked at nothing would find nothing too."""

    def test_the_example_workflow(self) -> None:
        self.assertEqual(actionlint(EXAMPLE), "")
        self.assertIn('"fails-on" is not defined', actionlint(EXAMPLE.replace("fail-on:", "fails-on:")))
        self.assertIn('"result" is not defined', actionlint(EXAMPLE.replace(".verdict", ".result")))

    def test_the_examples_of_the_manual(self) -> None:
        examples = [example for example in manual_examples() if "uses:" in example]
        self.assertEqual(len(examples), 3)
        for example in examples:
            with self.subTest(example):
                workflow = (
                    example if "jobs:" in example else JOB_FOR_STEPS + textwrap.indent(example, " " * 6)
                )
                self.assertEqual(actionlint(workflow), "")
                self.assertIn("is not defined", actionlint(workflow.replace("fail-on:", "fails-on:")))

    def test_the_steps_of_the_action(self) -> None:
        self.assertEqual(actionlint(as_workflow(ACTION)), "")
        broken = copy.deepcopy(ACTION)
        broken["runs"]["steps"][0].update(run="python3 $UNQUOTED", env={"PLAN": "${{ inputs.plans }}"})
        findings = actionlint(as_workflow(broken))
        self.assertIn("SC2086", findings)
        self.assertIn('"plans" is not defined', findings)


class Metadata(unittest.TestCase):
    def test_each_step_names_its_shell_and_has_no_expression_in_its_script(self) -> None:
        for step in ACTION["runs"]["steps"]:
            self.assertEqual(step["shell"], "bash")
            self.assertNotIn("${{", step["run"])

    def test_the_example_gives_every_input(self) -> None:
        (step,) = [step for step in from_yaml(EXAMPLE)["jobs"]["plan"]["steps"] if step.get("uses") == "./"]
        self.assertEqual(list(step["with"]), list(ACTION["inputs"]))

    def test_the_manual_lists_every_input_and_output(self) -> None:
        manual = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
        listed = re.findall(r"^\| `([a-z-]+)` \|", manual, re.MULTILINE)
        self.assertEqual(listed, [*ACTION["inputs"], *ACTION["outputs"]])
