#!/usr/bin/env python3
"""Run jd and dyff beside setwise, check their answers, and print the table of docs/performance.md.

Both must be on the PATH, and `cargo build --release --workspace` must have run.
"""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from measure import CPU_LIMIT_S, SIZE, Usage, Workload, heading, once, row, write

STREAM = "manifests"
WORKLOADS = ("few", "renumber", "keyless", STREAM)
APPLICATION = r"\bapp-\d+\b"


@dataclass
class Answer:
    """The rules by name, or the Kubernetes objects by kind and name. An edited rule goes by its new name."""

    edited: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    added: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        return f"{len(self.edited):,} edited, {len(self.removed):,} removed, {len(self.added):,} added"


def elements(name: str, file: Path) -> Iterator[tuple[str, str, Any]]:
    """Yield each element's identity, name and value. No workload edits a statement, and each has a random word."""
    document = json.loads(file.read_text())
    if name == STREAM:
        for manifest in document:
            identity = f"{manifest['kind']} {manifest['metadata']['name']}"
            yield identity, identity, manifest
    else:
        for rule in document["rule"]:
            yield json.dumps(rule["statement"]), rule["name"], rule


def truth(name: str, folder: Path) -> Answer:
    old = {
        identity: (label, value)
        for identity, label, value in elements(name, folder / "old.json")
    }
    answer = Answer()
    for identity, label, value in elements(name, folder / "new.json"):
        if identity not in old:
            answer.added.add(label)
        elif old.pop(identity) != (label, value):
            answer.edited.add(label)
    answer.removed = {label for label, _ in old.values()}
    return answer


def objects_named_in(text: str) -> set[str]:
    pattern = rf"\b(Deployment|Service|ConfigMap|Secret)\b.*?({APPLICATION})"
    return {f"{kind} {name}" for kind, name in re.findall(pattern, text)}


def read_setwise(output: str) -> Answer:
    answer = Answer()
    for resource in json.loads(output)["resources"]:
        by_action = {"create": answer.added, "delete": answer.removed}
        by_action.get(resource["action"], answer.edited).update(
            objects_named_in(resource["address"])
        )
        for change in resource["changes"]:
            rule = re.fullmatch(r'rule\[name="([^"]+)"\](.*)', change["path"])
            if rule and rule[2]:
                answer.edited.add(rule[1])
            elif rule:
                (answer.added if change["kind"] == "add" else answer.removed).add(
                    rule[1]
                )
    return answer


def read_jd(output: str) -> Answer:
    answer = Answer()
    place = ""
    for line in output.splitlines():
        if line.startswith("@ "):
            place = line[2:]
            answer.edited.update(re.findall(r'^\["rule",\{"name":"([^"]+)"\}', place))
        elif place == '["rule",{}]':
            (answer.added if line.startswith("+") else answer.removed).add(
                json.loads(line[2:])["name"]
            )
    return answer


def read_dyff(output: str) -> Answer:
    answer = Answer()
    place = ""
    listed = answer.removed
    for line in output.splitlines():
        if line[:1].isalpha():
            place = line
            answer.edited.update(
                re.findall(r"^rule\.([^.]+)\.", place), objects_named_in(place)
            )
        elif place == "rule" and line.startswith(("  + ", "  - ")):
            listed = answer.added if line.startswith("  + ") else answer.removed
        elif place == "rule":
            listed.update(re.findall(r"^    - name: (.+)", line))
    return answer


READERS: dict[str, Callable[[str], Answer]] = {
    "setwise": read_setwise,
    "jd": read_jd,
    "dyff": read_dyff,
}


def tools_for(name: str) -> list[str]:
    """jd reads only the first document of a stream, so it has no answer for one."""
    return [tool for tool in READERS if (tool, name) != ("jd", STREAM)]


def command(tool: str, workload: Workload) -> list[str]:
    if tool == "jd":
        return ["jd", "-setkeys", "name", *workload.inputs]
    if tool == "dyff":
        return [
            "dyff",
            "between",
            "--ignore-order-changes",
            "--omit-header",
            *workload.inputs,
        ]
    return workload.setwise


def judge(answer: Answer, expected: Answer, output: str) -> str:
    verdict = "Right" if answer == expected else f"{answer}, in place of {expected}"
    return f"{verdict}; prints the passwords" if "pw-" in output else verdict


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # All tools run before any output is loaded, which would count towards their peaks.
        usages: dict[tuple[str, str], Usage | None] = {}
        for name in WORKLOADS:
            folder = Path(scratch, name)
            folder.mkdir()
            workload = write(name, SIZE, folder)
            for tool in tools_for(name):
                usages[name, tool] = once(
                    command(tool, workload), folder, output=folder / tool
                )

        heading(["Workload", "Tool", "Answer"], ["CPU, s", "Wall, s", "Peak, MiB"])
        for name in WORKLOADS:
            folder = Path(scratch, name)
            expected = truth(name, folder)
            for tool in tools_for(name):
                usage = usages[name, tool]
                if usage is None:
                    row(
                        f"`{name}`",
                        tool,
                        f"None within {CPU_LIMIT_S} s of CPU",
                        "",
                        "",
                        "",
                    )
                    continue
                output = (folder / tool).read_text()
                verdict = judge(READERS[tool](output), expected, output)
                seconds = [f"{ms / 1000:.2f}" for ms in (usage.cpu_ms, usage.wall_ms)]
                row(f"`{name}`", tool, verdict, *seconds, f"{usage.peak_mib:,.0f}")


if __name__ == "__main__":
    main()
