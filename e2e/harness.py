"""Runs an engine in a folder of its own, with or without setwise, and reads what it says."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
CACHE = Path(os.environ["SETWISE_E2E_CACHE"])
SETWISE = os.environ["SETWISE"]
PLUGINS = CACHE / ("other_aws" if os.environ.get("SETWISE_E2E_AWS") else "engines") / "plugins"
ENGINES = ["terraform", "tofu"]
# Far longer than any command takes. It only keeps a hang from going on for ever.
TIME_LIMIT = 600
# Collecting garbage less often, and writing no logs, saves a fifth of the time of the AWS tests.
SHORTCUTS = {"GOGC": "400", "TF_LOG_SDK": "off", "TF_LOG_PROVIDER_AWS": "off"}

SOURCES = {
    "aws": "registry.terraform.io/hashicorp/aws",
    "random": "registry.terraform.io/hashicorp/random",
    "depot": "example.test/setwise/depot",
}


def required_providers(*names: str) -> str:
    """The block that makes both engines find these providers in the local folders."""
    lines = "".join(f'    {name} = {{ source = "{SOURCES[name]}" }}\n' for name in names)
    return f"terraform {{\n  required_providers {{\n{lines}  }}\n}}\n"


def enforced(type_name: str, path: str, where: str = "") -> str:
    """One enforced rule of a setwise.toml."""
    return f"[[ignore]]\ntype = '{type_name}'\npath = '{path}'\nwhere = {{ {where} }}\nenforce = true\n"


@dataclass
class Result:
    """What a command printed. The methods that read events are for Terraform's -json."""

    status: int
    out: str
    err: str

    def __repr__(self) -> str:
        errors = [one for one in self.diagnostics() if one["severity"] == "error"]
        lines = [f"{one.get('address')}: {one['summary']}: {one['detail']}" for one in errors]
        return "\n".join([f"status {self.status}", *(lines or [self.out[-3000:]]), self.err[-3000:]])

    @property
    def text(self) -> str:
        return self.out + self.err

    def events(self, kind: str) -> list[Any]:
        lines = [json.loads(line) for line in self.out.splitlines() if line.startswith('{"@')]
        return [line for line in lines if line.get("type") == kind]

    def changes(self) -> dict[str, str]:
        """The planned action of each resource that has one."""
        changes = [event["change"] for event in self.events("planned_change")]
        return {change["resource"]["addr"]: change["action"] for change in changes}

    def is_refusal(self) -> bool:
        """Whether setwise has ended the command before anything was planned."""
        return self.status == 125 and not self.events("refresh_start") and not self.changes()

    def diagnostics(self, summary: str = "") -> list[Any]:
        """The warnings and errors whose summary starts so."""
        found = [event["diagnostic"] for event in self.events("diagnostic")]
        return [one for one in found if one["summary"].startswith(summary)]

    def ok(self) -> "Result":
        assert self.status == 0, self
        return self


class Stack:
    """A configuration in `folder`. Nothing of the user's own environment reaches its commands."""

    def __init__(self, root: Path, engine: str, endpoint: str | None = None) -> None:
        self.root = root
        self.engine = engine
        self.folder = root / "stack"
        self.temporary = root / "tmp"
        self.folder.mkdir()
        self.temporary.mkdir()
        mirrors = [PLUGINS, CACHE / "depot"]
        blocks = "".join(f'  filesystem_mirror {{\n    path = "{path}"\n  }}\n' for path in mirrors)
        (root / "cli.tfrc").write_text(f"provider_installation {{\n{blocks}}}\n")
        self.env = {
            "PATH": f"{CACHE / 'engines/bin'}:/usr/bin:/bin",
            "HOME": str(root),
            "TMPDIR": str(self.temporary),
            "TF_CLI_CONFIG_FILE": str(root / "cli.tfrc"),
            "TF_INPUT": "0",
            "CHECKPOINT_DISABLE": "1",
            **SHORTCUTS,
        }
        if endpoint is not None:
            self.env |= {
                "AWS_ENDPOINT_URL": endpoint,
                "AWS_ACCESS_KEY_ID": "dummy",
                "AWS_SECRET_ACCESS_KEY": "dummy",
                "AWS_EC2_METADATA_DISABLED": "true",
            }

    def write(self, name: str, text: str) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def put_on_path(self, name: str, lines: str) -> None:
        """Makes a shell script the first program of its name."""
        script = self.root / "bin" / name
        if not script.parent.exists():
            script.parent.mkdir()
            self.env["PATH"] = f"{script.parent}:{self.env['PATH']}"
        script.write_text(f"#!/bin/bash\n{lines}\n")
        script.chmod(0o700)

    def set_variables(self, variables: Mapping[str, object]) -> None:
        self.write("terraform.tfvars.json", json.dumps(variables))

    def bare(self, *args: str) -> Result:
        return self.execute([self.engine, *args])

    def run(self, *args: str, restore: bool = True) -> Result:
        """Runs the engine through setwise, and checks that nothing is left of that."""
        result = self.execute(self.command(*args, restore=restore))
        assert self.leftovers() == [], result
        return result

    def command(self, *args: str, restore: bool = True) -> list[str]:
        flags = [] if restore else ["--no-restore"]
        if not any(self.folder.rglob("setwise.toml")):
            flags.append("--no-config")
        return [SETWISE, "run", *flags, "--", self.engine, *args]

    def start(self, command: list[str], has_input: bool = False) -> subprocess.Popen[str]:
        """Starts a command in a session of its own, so that a test can signal its whole group."""
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.env,
            text=True,
            stdin=subprocess.PIPE if has_input else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    def execute(self, command: list[str]) -> Result:
        return finish(self.start(command))

    def leftovers(self) -> list[str]:
        """setwise's temporary files, and the processes that still work in this stack's folders."""
        found = [str(path) for path in self.temporary.glob("setwise-*")]
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "cwd").readlink().is_relative_to(self.root):
                    found.append((process / "comm").read_text())
            except OSError:
                continue
        return found


def finish(process: subprocess.Popen[str]) -> Result:
    try:
        out, err = process.communicate(timeout=TIME_LIMIT)
    finally:
        process.kill()
    return Result(process.returncode, out, err)


def converse(stack: Stack, command: list[str], answers: Sequence[str | Callable[[], str]]) -> Result:
    """Gives each answer once the command has asked for a value. A function does something first."""
    process = stack.start(command, has_input=True)
    assert process.stdin and process.stdout
    shown = b""
    for number, answer in enumerate(answers):
        while shown.count(b"Enter a value") <= number and (more := os.read(process.stdout.fileno(), 1 << 16)):
            shown += more
        if process.poll() is None:
            process.stdin.write(answer if isinstance(answer, str) else answer())
            process.stdin.flush()
    result = finish(process)
    return Result(result.status, shown.decode() + result.out, result.err)


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
