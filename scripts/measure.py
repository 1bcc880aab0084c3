#!/usr/bin/env python3
"""Measure whole setwise processes, and print the tables of docs/performance.md.

It builds nothing, so run `cargo build --release --workspace` first.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import shlex
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARIES = (
    Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "release"
)
SETWISE = str(BINARIES / "setwise")
WORKLOAD = str(BINARIES / "workload")
AS_JSON = ["--format", "json", "--no-config"]
SIZE = 10_000
RUNS = 9
CPU_LIMIT_S = 60

WORKLOADS = {
    "few": "A dozen rules of a shuffled web ACL",
    "renumber": "The priority of half its rules",
    "keyless": "Every name and priority, so only content pairs",
    "few-api": "As in `few`, in the form that AWS's API gives",
    "renumber-api": "As in `renumber`, in that form",
    "keyless-api": "As in `keyless`, in that form",
    "combinations": "One field of every element, where no value is rare",
    "near-identical": "The one number that tells elements apart",
    "ip-set": "One address in a hundred",
    "moves": "The place of one list element in a hundred",
    "plan": "Half of a plan's 5,000 resources",
    "secrets": "2,500 passwords in a plan, and an unmarked copy of each",
    "preview": "All 5,000 resources of a Pulumi preview",
    "manifests": "One object in twenty of a shuffled Kubernetes stream",
}
SMALL_PLANS = {
    "examples/plan.json": "`examples/plan.json`, with the look-up in the catalogue",
    "crates/cli/tests/cases/large/waf-50-saved/tfplan": "The saved plan of a web ACL with 50 rules",
}


@dataclass(frozen=True)
class Usage:
    cpu_ms: float
    wall_ms: float
    peak_mib: float


@dataclass(frozen=True)
class Workload:
    """Files that were written, and the commands that read them."""

    inputs: list[str]
    setwise: list[str]
    baseline: list[str]


def write(name: str, size: int, folder: Path) -> Workload:
    written = json.loads(
        subprocess.check_output([WORKLOAD, "write", name, str(size)], cwd=folder)
    )
    return Workload(
        inputs=written["inputs"],
        setwise=[
            SETWISE,
            written["command"],
            *written["inputs"],
            *written["flags"],
            *AS_JSON,
        ],
        baseline=[WORKLOAD, "parse", *written["baseline"]],
    )


def once(
    command: list[str], folder: Path, output: Path = Path(os.devnull)
) -> Usage | None:
    """Return what one run used, or None if it ran out of CPU time.

    A child's peak is never less than this process's own, so nothing large may be loaded before it runs.
    """
    with output.open("wb") as stdout:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=stdout)
    resource.prlimit(process.pid, resource.RLIMIT_CPU, (CPU_LIMIT_S, CPU_LIMIT_S))
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - start
    cpu_s = usage.ru_utime + usage.ru_stime
    process.returncode = os.waitstatus_to_exitcode(status)
    # The kernel holds the limit against a coarser clock than the one that it reports.
    if process.returncode == -signal.SIGKILL and cpu_s > 0.8 * CPU_LIMIT_S:
        return None
    if process.returncode not in (0, 1):
        raise SystemExit(f"{shlex.join(command)} ended with {process.returncode}")
    return Usage(1000 * cpu_s, 1000 * wall_s, usage.ru_maxrss / 1024)


def best(commands: list[list[str]], folder: Path) -> list[Usage]:
    """Return each command's least times and highest peak. They run in turns, so a busy spell hits all alike."""
    runs: list[list[Usage]] = [[] for _ in commands]
    for _ in range(RUNS):
        for command, usages in zip(commands, runs, strict=True):
            usage = once(command, folder)
            if usage is None:
                raise SystemExit(
                    f"{shlex.join(command)} took over {CPU_LIMIT_S} s of CPU"
                )
            usages.append(usage)
    return [
        Usage(
            cpu_ms=min(usage.cpu_ms for usage in usages),
            wall_ms=min(usage.wall_ms for usage in usages),
            peak_mib=max(usage.peak_mib for usage in usages),
        )
        for usages in runs
    ]


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(texts: list[str], figures: list[str]) -> None:
    row(*texts, *figures)
    print("|" + "---|" * len(texts) + "--:|" * len(figures))


def measure(name: str, folder: Path) -> None:
    [tenth] = best([write(name, SIZE // 10, folder).setwise], folder)
    workload = write(name, SIZE, folder)
    full, parsing = best([workload.setwise, workload.baseline], folder)
    size = sum((folder / file).stat().st_size for file in workload.inputs)
    row(
        f"`{name}`",
        WORKLOADS[name],
        f"{size / 1e6:.1f}",
        f"{full.cpu_ms:.0f}",
        f"{full.wall_ms:.0f}",
        f"{full.cpu_ms / parsing.cpu_ms:.2f}",
        f"{full.peak_mib:.0f}",
        f"{full.peak_mib * 2**20 / size:.2f}",
        f"{full.cpu_ms / tenth.cpu_ms:.1f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="WORKLOAD", help="measure only these"
    )
    names = parser.parse_args().names
    for name in names:
        if name not in WORKLOADS:
            parser.error(
                f"there is no workload {name}; there are {', '.join(WORKLOADS)}"
            )

    heading(
        ["Workload", "What changes"],
        ["MB", "CPU, ms", "Wall, ms", "Of parsing", "Peak, MiB", "Of input", "Growth"],
    )
    for name in names or WORKLOADS:
        with tempfile.TemporaryDirectory() as scratch:
            measure(name, Path(scratch))
    if names:
        return

    print()
    heading(["Plan"], ["CPU, ms"])
    for plan, description in SMALL_PLANS.items():
        [small] = best([[SETWISE, "plan", plan, *AS_JSON]], ROOT)
        row(description, f"{small.cpu_ms:.1f}")


if __name__ == "__main__":
    main()
