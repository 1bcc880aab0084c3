"""Runs setwise, and turns whatever happens into a verdict."""

from __future__ import annotations

import os
import shutil
import subprocess
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from inputs import TOKEN_VARIABLE, Inputs
from runner import Job

# In these events the workspace holds a branch of the repository itself. In any other, such as a comment or a
# merge queue, it may hold what the author of a pull request wrote.
EVENTS_WITH_A_TRUSTED_WORKSPACE = ("push", "schedule", "workflow_dispatch")


class Verdict(Enum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"

    @property
    def exit_status(self) -> int:
        return {Verdict.PASS: 0, Verdict.FAIL: 1, Verdict.ERROR: 2}[self]


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    report: str
    messages: str

    @staticmethod
    def error(message: str) -> Outcome:
        return Outcome(Verdict.ERROR, report="", messages=message)


class BadInput(Exception):
    """An input with which setwise is not even started."""


def judge(inputs: Inputs, job: Job, max_size: int) -> Outcome:
    """Gives the verdict, with a report of at most `max_size` bytes."""
    directory = job.workspace / inputs.working_directory
    try:
        _check(inputs, job, directory)
        finished = subprocess.run(
            _command(inputs, max_size),
            cwd=directory,
            env={name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except BadInput as error:
        return Outcome.error(str(error))
    except OSError as error:
        return Outcome.error(f"setwise could not be started: {error}")

    status, report, messages = finished.returncode, finished.stdout, finished.stderr.strip()
    # setwise prints a report with either verdict. A status without one comes from something else, such as a
    # broken launcher.
    if report and status == 0:
        return Outcome(Verdict.PASS, report, messages)
    if report and status == 1:
        return Outcome(Verdict.FAIL, report, messages)
    return Outcome(Verdict.ERROR, report, messages or f"setwise ended with status {status} and no verdict.")


def _check(inputs: Inputs, job: Job, directory: Path) -> None:
    # The runner does not enforce a required input, and an expression that names nothing gives an empty one.
    if not inputs.plans:
        raise BadInput("The input `plan` is empty. Name a plan or a directory of plans on each line.")
    if not inputs.fail_on:
        raise BadInput("The input `fail-on` is empty. To fail on errors alone, set it to `never`.")
    if inputs.comment not in ("true", "false"):
        raise BadInput("The input `comment` must be `true` or `false`.")
    if not directory.is_dir():
        raise BadInput(f"The input `working-directory` names no directory: {inputs.working_directory}")
    if job.event_name not in EVENTS_WITH_A_TRUSTED_WORKSPACE:
        for config in inputs.configs:
            if _leads_through(directory / config, job.workspace):
                raise BadInput(
                    f"The input `config` names {config}, which is in the workspace, where a pull request can "
                    "rewrite it to pass the gate. Check out the base branch under RUNNER_TEMP, and name the "
                    "file there. docs/ci.md of setwise shows how."
                )


def _leads_through(path: Path, workspace: Path) -> bool:
    """Looks at every step of the path, since a link in the workspace can be made to point anywhere."""
    return any(Path(os.path.realpath(step)).is_relative_to(workspace) for step in (path, *path.parents))


def _command(inputs: Inputs, max_size: int) -> list[str]:
    binary = shutil.which(inputs.setwise)
    if binary is None:
        raise BadInput(
            f"No executable `{inputs.setwise}` was found. In an earlier step, install the wheel file or "
            "unpack the archive of a release, as docs/install.md of setwise describes. Then put the binary "
            "on PATH, or give its path as the input `setwise`."
        )
    # A setwise.toml that was only found could not pass the gate, but it could thin out the report.
    rules = [f"--config={config}" for config in inputs.configs] or ["--no-config"]
    options = ["--format=markdown", f"--max-size={max_size}", f"--fail-on={inputs.fail_on}", *rules]
    # After `--`, a plan with a name such as `--show-sensitive` is still a file.
    return [os.path.abspath(binary), "plan", *options, "--", *inputs.plans]
