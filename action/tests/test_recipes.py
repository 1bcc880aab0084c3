"""The commands of the manual's recipes, without the servers that would start them."""

from __future__ import annotations

import os
import shutil
import subprocess
from typing import Any

from fake_runner import ActionTest, from_yaml, manual_examples


def recipe(word: str) -> Any:
    (example,) = [example for example in manual_examples() if word in example]
    return from_yaml(example)


class Recipes(ActionTest):
    def shell(self, script: str, **variables: str) -> int:
        environment = {"PATH": f"{self.bin}:{os.environ['PATH']}", "RUNNER_TEMP": str(self.temp), **variables}
        command = ["sh", "-ec", script]
        return subprocess.run(
            command, cwd=self.workspace, env=environment, capture_output=True, check=False
        ).returncode

    def test_rules_come_from_the_base_branch(self) -> None:
        self.write(
            self.temp / "origin/setwise.toml", '[[ignore]]\ntype = "aws_wafv2_web_acl"\npath = "rule"\n'
        )
        prepare = """
            git init . && git remote add origin "$RUNNER_TEMP/origin" && cd "$RUNNER_TEMP/origin"
            git init --initial-branch=main . && git add .
            git -c user.name=test -c user.email=test@example.test commit --message=Rules
        """
        self.assertEqual(self.shell(prepare), 0)
        self.write("setwise.toml", '[[allow]]\naction = "delete"\ntype = "*"\nreason = "Mine"\n')

        fetch, action = recipe("git fetch")
        self.assertEqual(self.shell(fetch["run"], GITHUB_BASE_REF="main"), 0)
        config = action["with"]["config"].replace("${{ runner.temp }}", str(self.temp))
        self.assert_verdict(self.run_action(plan="update.json", config=config), "pass")
        self.assert_verdict(self.run_action(plan="delete.json", config=config), "fail")

    def test_atlantis_reports_at_plan_and_gates_at_apply(self) -> None:
        stages = recipe("PLANFILE")["workflows"]["default"]
        report, gate = stages["plan"]["steps"][-1]["run"], stages["apply"]["steps"][0]["run"]
        self.assertEqual(self.shell(report, PLANFILE="delete.json"), 0)
        self.assertEqual(self.shell(gate, PLANFILE="update.json"), 0)
        self.assertEqual(self.shell(gate, PLANFILE="delete.json"), 1)

    def test_gitlab_has_the_report_with_either_verdict(self) -> None:
        job = recipe("artifacts:")["plan"]
        script = "\n".join(line for line in job["script"] if line.startswith("setwise"))
        report = self.workspace / job["artifacts"]["paths"][0]
        for plan, status, address in [
            ("update.json", 0, "aws_wafv2_web_acl"),
            ("delete.json", 1, "aws_security_group"),
        ]:
            with self.subTest(plan):
                shutil.copy(self.workspace / plan, self.workspace / "plan.out")
                self.assertEqual(self.shell(script), status)
                self.assertIn(address, report.read_text(encoding="utf-8"))
