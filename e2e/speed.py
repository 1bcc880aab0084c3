"""Times plans of a web ACL and of one security group, bare and through setwise, in turns.

Run it through `e2e/run speed`. setwise's cache of schemas is warm.
"""

import argparse
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import TimeoutExpired

from cloud import PROVIDER, running_cloud
from harness import SHORTCUTS, Stack, required_providers
from overhead import children_cpu
from web_acl import resource, rule

GROUP = 'resource "aws_security_group" "main" { name = "main" }\n'
SAMPLING_PAUSE_S = 0.25


@dataclass
class Usage:
    """What a command and all that it started have used."""

    cpu_s: float
    wall_s: float
    peak_mib: float


def web_acl(count: int, has_edit: bool) -> str:
    rules = [rule(number, number) for number in range(1, count + 1)]
    if has_edit:
        rules[0]["action"] = [{"count": [{}]}]
    return resource("aws_wafv2_web_acl", "main", rules)


def memory_mib(session: int) -> float:
    """The memory of a session's processes. A page that several of them share counts once."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            if int((process / "stat").read_text().rsplit(")", 1)[1].split()[3]) == session:
                total += int((process / "smaps_rollup").read_text().split("\nPss:")[1].split()[0])
    return total / 1024


def measure(stack: Stack, command: list[str]) -> Usage:
    started, cpu, peak = time.monotonic(), children_cpu(), 0.0
    process = stack.start(command)
    while True:
        try:
            _, errors = process.communicate(timeout=SAMPLING_PAUSE_S)
            break
        except TimeoutExpired:
            peak = max(peak, memory_mib(process.pid))
    if process.returncode != 0:
        raise SystemExit(errors)
    return Usage(children_cpu() - cpu, time.monotonic() - started, peak)


def compare(deployed: str, planned: dict[str, str], rounds: int) -> None:
    """Prints a row for each round of each of the planned configurations, by its name."""
    with tempfile.TemporaryDirectory(prefix="e2e-") as root, running_cloud() as cloud:
        stack = Stack(Path(root), "terraform", cloud.endpoint)
        stack.write("provider.tf", required_providers("aws") + PROVIDER)
        stack.write("main.tf", deployed)
        stack.bare("init").ok()
        measure(stack, stack.command("apply", "-auto-approve"))
        stack.env = {name: value for name, value in stack.env.items() if name not in SHORTCUTS}
        # This fills the cache, and plans nothing.
        measure(stack, stack.command("plan", "-target=terraform_data.none"))
        for _ in range(rounds):
            for name, text in planned.items():
                stack.write("main.tf", text)
                bare = measure(stack, [stack.engine, "plan", "-out=plan.out"])
                through = measure(stack, stack.command("plan", "-out=plan.out"))
                cells = [
                    name,
                    f"{bare.cpu_s:.1f} | {through.cpu_s:.1f} | {through.cpu_s / bare.cpu_s:.2f}",
                    f"{bare.wall_s:.1f} | {through.wall_s:.1f}",
                    f"{bare.peak_mib:.0f} | {through.peak_mib:.0f}",
                ]
                print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rules", type=int, default=25, help="the size of the web ACL")
    parser.add_argument(
        "--stack",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="time AWS resources of your own: the first file is deployed, and each is planned",
    )
    arguments = parser.parse_args()
    print("| Plan | CPU bare, s | Through | Ratio | Wall bare, s | Through | Peak bare, MiB | Through |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    if arguments.stack:
        plans = {path.stem: path.read_text() for path in arguments.stack}
    else:
        compare(GROUP, {"One security group": GROUP}, arguments.rounds)
        plans = {
            f"{arguments.rules} rules, no change": web_acl(arguments.rules, False),
            f"{arguments.rules} rules, one edit": web_acl(arguments.rules, True),
        }
    compare(next(iter(plans.values())), plans, arguments.rounds)


if __name__ == "__main__":
    main()
