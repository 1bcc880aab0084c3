"""What the runner tells a step, and the files and log lines through which a step answers."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from inputs import TOKEN_VARIABLE


@dataclass(frozen=True)
class PullRequest:
    repository: str
    number: int
    commit: str


@dataclass(frozen=True)
class Job:
    event_name: str
    pull_request: PullRequest | None
    workspace: Path
    api_url: str
    run_url: str

    @staticmethod
    def from_environment() -> Job:
        repository = os.environ["GITHUB_REPOSITORY"]
        server, run_id = os.environ["GITHUB_SERVER_URL"], os.environ["GITHUB_RUN_ID"]
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        pull_request = None
        if details := event.get("pull_request"):
            pull_request = PullRequest(repository, details["number"], details["head"]["sha"])
        return Job(
            event_name=os.environ["GITHUB_EVENT_NAME"],
            pull_request=pull_request,
            workspace=Path(os.environ["GITHUB_WORKSPACE"]).resolve(),
            api_url=os.environ["GITHUB_API_URL"],
            run_url=f"{server}/{repository}/actions/runs/{run_id}",
        )


def without_token(text: str) -> str:
    """The runner masks the token in the log and in the summary, but nothing masks it in a comment."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    return text.replace(token, "***") if token else text


def log(level: Literal["warning", "error"], message: str) -> None:
    """Writes an annotation. It takes one line of output, so no line of the message can be a command."""
    line = without_token(message).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    # The runner reads UTF-8, whatever encoding the job's locale would make Python choose.
    sys.stdout.buffer.write(f"::{level} title=setwise::{line}\n".encode(errors="replace"))
    sys.stdout.buffer.flush()


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def set_output(name: str, value: str) -> None:
    # A line break in the value would let the rest of it set another output, such as the verdict.
    _append("GITHUB_OUTPUT", f"{name}={' '.join(value.splitlines())}\n")


def save_report(markdown: str) -> str:
    """Returns the path of a new file, since a job may use the action more than once."""
    descriptor, path = tempfile.mkstemp(prefix="setwise-", suffix=".md", dir=os.environ["RUNNER_TEMP"])
    with open(descriptor, "wb") as file:
        file.write(markdown.encode(errors="replace"))
    return path


def _append(variable: str, text: str) -> None:
    with open(os.environ[variable], "ab") as file:
        file.write(text.encode(errors="replace"))
