"""Times a plan of 50 resources with and without setwise. Run it through `e2e/run overhead [ROUNDS]`.

Every resource has an enforced rule that keeps a value, and an edit whose empty values are restored.
"""

import resource
import statistics
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from cloud import PROVIDER, running_cloud
from harness import ENGINES, SHORTCUTS, Stack, enforced, finish, required_providers

GROUPS = """
variable "turn" { default = 1 }
resource "aws_security_group" "g" {
  count = 50
  name  = "g${count.index}"
  dynamic "ingress" {
    for_each = [22, 80, 443, 5432, 9000 + var.turn]
    content {
      description = "turn ${var.turn}"
      from_port   = ingress.value
      to_port     = ingress.value
      protocol    = "tcp"
      cidr_blocks = ["10.${ingress.key}.0.0/16"]
    }
  }
}
"""
KEY = "[[key]]\npath = 'ingress'\nfields = ['cidr_blocks']\n"
PLAN = ["plan", "-var=turn=2"]


@dataclass
class Sample:
    wall: float
    # Of the command and all that it started.
    cpu: float
    # Of the first process alone.
    peak_mib: float


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def watch_memory(pid: int, peaks: list[float]) -> None:
    """Notes the kernel's high-water mark of a process for as long as it has one."""
    try:
        while True:
            status = Path(f"/proc/{pid}/status").read_text()
            peaks.append(int(status.split("VmHWM:")[1].split()[0]) / 1024)
            time.sleep(0.05)
    except (OSError, IndexError):
        return


def measure(stack: Stack, command: list[str]) -> Sample:
    peaks: list[float] = []
    started, cpu = time.monotonic(), children_cpu()
    process = stack.start(command)
    threading.Thread(target=watch_memory, args=(process.pid, peaks)).start()
    finish(process).ok()
    return Sample(time.monotonic() - started, children_cpu() - cpu, max(peaks))


def compare(engine: str, rounds: int) -> None:
    with tempfile.TemporaryDirectory(prefix="e2e-") as root, running_cloud() as cloud:
        stack = Stack(Path(root), engine, cloud.endpoint)
        stack.write("main.tf", required_providers("aws") + PROVIDER + GROUPS)
        stack.write("setwise.toml", enforced("aws_security_group", "ingress[*].description") + KEY)
        stack.bare("init").ok()
        stack.bare("apply", "-auto-approve", "-parallelism=50").ok()
        stack.env = {name: value for name, value in stack.env.items() if name not in SHORTCUTS}
        bare, proxied = [], []
        for _ in range(rounds):
            bare.append(measure(stack, [engine, *PLAN]))
            proxied.append(measure(stack, stack.command(*PLAN)))

    wall = [statistics.median(sample.wall for sample in samples) for samples in (bare, proxied)]
    cpu = [statistics.median(sample.cpu for sample in samples) for samples in (bare, proxied)]
    cells = [
        f"{without:.1f} | {through:.1f} | {through / without - 1:+.0%}" for without, through in (wall, cpu)
    ]
    print(
        f"| {engine} | {' | '.join(cells)} | {max(sample.peak_mib for sample in proxied):.0f} |", flush=True
    )


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 7
    print(
        "| Engine | Bare, s | With setwise, s | Added | CPU bare, s | CPU with, s | Added | setwise's peak, MiB |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for engine in ENGINES:
        compare(engine, rounds)


if __name__ == "__main__":
    main()
