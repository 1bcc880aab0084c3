"""Times plans of a web ACL and of one security group, bare and through setwise, in turns.

Run it through `e2e/run speed [ROUNDS [RULES]]`. setwise's cache of schemas is warm.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from cloud import PROVIDER, running_cloud
from harness import SHORTCUTS, Stack, required_providers
from overhead import measure
from web_acl import resource, rule

GROUP = 'resource "aws_security_group" "main" { name = "main" }\n'


def web_acl(count: int, has_edit: bool) -> str:
    rules = [rule(number, number) for number in range(1, count + 1)]
    if has_edit:
        rules[0]["action"] = [{"count": [{}]}]
    return resource("aws_wafv2_web_acl", "main", rules)


def compare(deployed: str, planned: dict[str, str], rounds: int) -> None:
    """Prints a row for each of the planned configurations, by its name."""
    with tempfile.TemporaryDirectory(prefix="e2e-") as root, running_cloud() as cloud:
        stack = Stack(Path(root), "terraform", cloud.endpoint)
        stack.write("provider.tf", required_providers("aws") + PROVIDER)
        stack.write("main.tf", deployed)
        stack.bare("init").ok()
        stack.bare("apply", "-auto-approve").ok()
        stack.env = {name: value for name, value in stack.env.items() if name not in SHORTCUTS}
        stack.run("plan").ok()
        for name, text in planned.items():
            stack.write("main.tf", text)
            commands = [stack.engine, "plan"], stack.command("plan")
            bare, through = zip(*[[measure(stack, command) for command in commands] for _ in range(rounds)])
            cpu = [statistics.median(sample.cpu for sample in samples) for samples in (bare, through)]
            wall = [statistics.median(sample.wall for sample in samples) for samples in (bare, through)]
            cells = f"{cpu[0]:.1f} | {cpu[1]:.1f} | {cpu[1] / cpu[0]:.2f} | {wall[0]:.1f} | {wall[1]:.1f}"
            print(f"| {name} | {cells} |", flush=True)


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 25
    print("| Stack | CPU bare, s | Through setwise | Ratio | Wall bare, s | Through setwise |")
    print("|---|--:|--:|--:|--:|--:|")
    compare(GROUP, {"One security group": GROUP}, rounds)
    plans = {
        f"{count} rules, no change": web_acl(count, False),
        f"{count} rules, one edit": web_acl(count, True),
    }
    compare(web_acl(count, False), plans, rounds)


if __name__ == "__main__":
    main()
