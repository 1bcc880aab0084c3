"""Runs the step of action.yml as a runner would, so that the tests cover its wiring and its defaults too."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]
from fake_github import NUMBER, REPOSITORY, TOKEN, FakeGitHub

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "crates/cli/tests/cases/plan"
SETWISE = Path(os.environ["SETWISE"]).resolve()


def from_yaml(text: str) -> Any:
    """Reads every scalar as a string, which also keeps the key `on` from becoming a boolean."""
    return yaml.load(text, yaml.BaseLoader)


ACTION = from_yaml((ROOT / "action.yml").read_text(encoding="utf-8"))


def manual_examples() -> list[str]:
    manual = (ROOT / "docs/ci.md").read_text(encoding="utf-8")
    return re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)


def plan_that_sets(values: list[str]) -> str:
    """A plan that updates one resource for each value."""
    changes = [
        {
            "address": f"example_note.n{index}",
            "mode": "managed",
            "type": "example_note",
            "name": f"n{index}",
            "change": {"actions": ["update"], "before": {"text": "old"}, "after": {"text": value}},
        }
        for index, value in enumerate(values)
    ]
    return json.dumps(
        {
            "format_version": "1.2",
            "terraform_version": "1.15.5",
            "planned_values": {},
            "resource_changes": changes,
        }
    )


@dataclass
class Result:
    status: int
    log: str
    summary: str
    outputs: dict[str, str]


class ActionTest(unittest.TestCase):
    """Each test has a pull request, and a workspace with update.json, delete.json and empty.json."""

    def setUp(self) -> None:
        self.github = self.start_server()
        self.event_name = "pull_request"
        self.commit = self.github.head

        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        self.workspace, self.temp, self.bin = folder / "workspace", folder / "temp", folder / "bin"
        for directory in (self.workspace, self.temp, self.bin):
            directory.mkdir()
        (self.bin / "python3").symlink_to(sys.executable)
        (self.bin / "setwise").symlink_to(SETWISE)
        shutil.copy(ROOT / "examples/plan.json", self.workspace / "update.json")
        shutil.copy(CASES / "delete/plan.json", self.workspace / "delete.json")
        self.write("empty.json", plan_that_sets([]))

    def start_server(self) -> FakeGitHub:
        server = FakeGitHub()
        self.addCleanup(server.close)
        return server

    def write(self, name: str | Path, text: str) -> Path:
        path = self.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def script(self, text: str) -> str:
        """Makes a program that a test can give in place of setwise."""
        path = self.write(self.temp / "script", f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return str(path)

    def run_action(self, **given: str) -> Result:
        """Takes the inputs with `_` for `-`. Whatever a test is about, the token must appear nowhere."""
        (step,) = ACTION["runs"]["steps"]
        context = {"github.token": TOKEN}
        for name, declared in ACTION["inputs"].items():
            default = _evaluate(declared.get("default", ""), context)
            context[f"inputs.{name}"] = given.pop(name.replace("-", "_"), default)
        self.assertEqual(given, {}, "action.yml has no such inputs")

        environment = self._environment()
        environment.update({name: _evaluate(value, context) for name, value in step["env"].items()})
        finished = subprocess.run(
            [str(shutil.which(step["shell"])), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.workspace,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
            check=False,
        )

        for line in (self.temp / "output").read_text(encoding="utf-8").splitlines():
            name, value = line.split("=", 1)
            context[f"steps.{step['id']}.outputs.{name}"] = value
        outputs = {name: _evaluate(output["value"], context) for name, output in ACTION["outputs"].items()}
        summary = (self.temp / "summary").read_text(encoding="utf-8")
        result = Result(finished.returncode, finished.stdout, summary, outputs)
        self.assertNotIn("Traceback", result.log)
        self.assertNotIn(TOKEN, f"{result} {self.github.comments}")
        return result

    def assert_verdict(self, result: Result, verdict: str) -> None:
        status = {"pass": 0, "fail": 1, "error": 2}[verdict]
        self.assertEqual((result.outputs["verdict"], result.status), (verdict, status), result.log)

    def only_comment(self) -> str:
        self.assertEqual(len(self.github.comments), 1)
        return str(self.github.comments[0]["body"])

    def _environment(self) -> dict[str, str]:
        """Nothing is inherited, so neither a proxy nor a real token or API of the caller can be reached."""
        event = {}
        if self.event_name.startswith("pull_request"):
            event = {"pull_request": {"number": NUMBER, "head": {"sha": self.commit}}}
        return {
            "PATH": str(self.bin),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_API_URL": self.github.url + self.github.rest_path,
            "GITHUB_EVENT_NAME": self.event_name,
            "GITHUB_EVENT_PATH": str(self.write(self.temp / "event.json", json.dumps(event))),
            "GITHUB_OUTPUT": str(self.write(self.temp / "output", "")),
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": "42",
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_STEP_SUMMARY": str(self.write(self.temp / "summary", "")),
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_TEMP": str(self.temp),
        }


def _evaluate(text: str, context: dict[str, str]) -> str:
    """action.yml has no expressions but plain names. As on a runner, one that is not set gives nothing."""
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda expression: context.get(expression[1], ""), text)
