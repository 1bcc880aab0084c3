#!/usr/bin/env python3
"""Measure whole setwise processes on the benchmark workloads, and print Markdown tables.

    cargo build --release --workspace
    scripts/measure.py [--peer 'NAME=COMMAND']...

A peer's command runs beside old.json and new.json of the three web ACL workloads.
"""

from __future__ import annotations

import argparse
import os
import shlex
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SETWISE = str(ROOT / "target/release/setwise")
WORKLOAD = str(ROOT / "target/release/workload")
WEB_ACLS = ("few", "renumber", "keyless")
SHAPES = ("combinations", "near-identical", "ip-set", "moves", "plan")
SMALL_PLANS = ("examples/plan.json", "crates/cli/tests/cases/large/waf-50-saved/tfplan")
RUNS = 9
PEER_LIMIT_S = 60


@dataclass(frozen=True, order=True)
class Usage:
    cpu_ms: float
    peak_mib: float


def once(command: list[str], folder: Path) -> Usage | None:
    """Return what one run used, or None if it ran out of time."""
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    timer = threading.Timer(PEER_LIMIT_S, process.kill)
    timer.start()
    _, status, usage = os.wait4(process.pid, 0)
    timer.cancel()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode < 0:
        return None
    if process.returncode > 1:
        raise SystemExit(f"{shlex.join(command)} failed")
    return Usage(1000 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024)


def best(command: list[str], folder: Path) -> Usage:
    return min(usage for _ in range(RUNS) if (usage := once(command, folder)))


def write(name: str, size: int, folder: Path) -> list[str]:
    """Write a workload, and return the command that compares it."""
    command = [WORKLOAD, "write", name, str(size)]
    arguments = subprocess.check_output(command, cwd=folder, text=True).split()
    return [SETWISE, *arguments, "--format", "json", "--no-config"]


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
    peers = [peer.split("=", 1) for peer in parser.parse_args().peer]

    results = []
    row("Workload", "MB", "CPU, ms", "Of parsing", "Peak, MiB", "Of input", "Growth")
    for name in WEB_ACLS + SHAPES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            tenth = best(write(name, 1_000, folder), folder)
            full = best(write(name, 10_000, folder), folder)
            parsing = best([WORKLOAD, "parse", "old.json", "new.json"], folder)
            size = sum(file.stat().st_size for file in folder.iterdir())
            row(
                name,
                f"{size / 1e6:.1f}",
                f"{full.cpu_ms:.0f}",
                f"{full.cpu_ms / parsing.cpu_ms:.2f}",
                f"{full.peak_mib:.0f}",
                f"{full.peak_mib * 2**20 / size:.1f}",
                f"{full.cpu_ms / tenth.cpu_ms:.1f}",
            )
            for peer, command in peers if name in WEB_ACLS else []:
                results.append((peer, name, once(shlex.split(command), folder)))

    for plan in SMALL_PLANS:
        small = best([SETWISE, "plan", plan, "--format", "json", "--no-config"], ROOT)
        row(plan, f"{small.cpu_ms:.1f} ms")
    for peer, name, usage in results:
        used = usage and f"{usage.cpu_ms / 1000:.1f} s, {usage.peak_mib:.0f} MiB"
        row(peer, name, used or f"over {PEER_LIMIT_S} s")


if __name__ == "__main__":
    main()
