"""Follows docs/tutorial.md as a reader would, and checks the messages that docs/troubleshooting.md quotes.

Run it through `e2e/run tutorial`. The tutorial's blocks are taken in order:

- each line of an `sh` block is a command, and all run in one shell;
- a `text` block is what the last command printed. `…` is any text, and on a line of its own any lines;
- any other block is a file, which the comment on its first line names.

It departs from the page in these ways:

- The block with `pip install` is skipped. The folder is a temporary one, and the Python is that of the tests,
  whose moto must have the version that the page names.
- moto gets a free port, and `terraform init` finds the provider in the local mirror.
- The answer to a question comes from a file, so it is not echoed. Colours are taken out of the output.
"""

from __future__ import annotations

import os
import re
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from harness import CACHE, HERE, SETWISE, TIME_LIMIT, Result, Stack

ROOT = HERE.parent
PAGE_PORT = "5055"
QUESTION = "Enter a value:"
ANSWER = "yes"


class Shell:
    """One bash for all commands, so that the last can stop the server that the first has started."""

    def __init__(self, stack: Stack) -> None:
        self.answer = stack.root / "answer"
        self.output = stack.root / "output"
        self.answer.write_text(f"{ANSWER}\n")
        self.process = stack.start(["timeout", str(TIME_LIMIT), "bash", "-o", "pipefail"], has_input=True)

    def run(self, command: str) -> Result:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(f"{{ {command}\n}} < '{self.answer}' > '{self.output}' 2>&1; echo $?\n")
        self.process.stdin.flush()
        status = self.process.stdout.readline()
        if not status:
            sys.exit(f"error: the shell has ended, or run out of time, at `{command}`")
        return Result(int(status), re.sub(r"\x1b\[[0-9;]*m", "", self.output.read_text()), "")

    def close(self) -> None:
        """Ends the shell's own process group, which has moto in it if a step has failed."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGTERM)
        self.process.wait()


def free_port() -> str:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return str(listener.getsockname()[1])


def lines_of(text: str) -> list[str]:
    return [line.rstrip() for line in text.strip("\n").splitlines()]


def shows(shown: str, printed: str) -> bool:
    """Whether a block of the page is true of all that a command printed."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "…" else re.escape(line).replace("…", ".*") + r"\n"
        for line in lines_of(shown.replace(f"{QUESTION} {ANSWER}", QUESTION))
    )
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in lines_of(printed))) is not None


def follow(page: str, stack: Stack, shell: Shell) -> None:
    printed = ""
    outputs = 0
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        if language == "text":
            if not shows(block, printed):
                sys.exit(f"error: the tutorial shows\n\n{block}\nand the command printed\n\n{printed}")
            outputs += 1
        elif language != "sh":
            stack.write(block.splitlines()[0].removeprefix("# "), block)
        elif "pip install" in block:
            if f"=={version('moto')}'" not in block:
                sys.exit(f"error: the tutorial must install moto {version('moto')}, as the tests do")
        else:
            for command in block.splitlines():
                print(f"$ {command}", flush=True)
                result = shell.run(command)
                # Each plan of the tutorial has real changes.
                if result.status != (1 if command.startswith("setwise plan") else 0):
                    sys.exit(f"error: the command has ended with {result}")
                printed = result.out
    if not outputs:
        sys.exit("error: no output was found in the tutorial")
    print(f"The tutorial's {outputs} outputs are true.")


def check_tutorial() -> None:
    page = (ROOT / "docs/tutorial.md").read_text().replace(PAGE_PORT, free_port())
    with tempfile.TemporaryDirectory(prefix="e2e-") as root:
        stack = Stack(Path(root), "terraform")
        stack.env["PATH"] = f"{CACHE / 'python/bin'}:{stack.env['PATH']}"
        stack.put_on_path("setwise", f"exec '{SETWISE}' \"$@\"")
        shell = Shell(stack)
        try:
            follow(page, stack, shell)
        finally:
            shell.close()


def sources() -> Iterator[str]:
    """The Rust code that can print a message of `setwise run`, without its tests and comments."""
    for crate in ("cli", "ignore", "proxy"):
        for file in (ROOT / "crates" / crate / "src").rglob("*.rs"):
            if "tests" not in file.relative_to(ROOT).parts:
                code = file.read_text().split("#[cfg(test)]\nmod tests {")[0]
                yield re.sub(r"(?m)^\s*//.*|\\\n\s*", "", code)


def check_messages() -> None:
    """A quoted message is the code span that starts a row of a table. `…` is a part that varies."""
    page = (ROOT / "docs/troubleshooting.md").read_text()
    messages = re.findall(r"^\| `([^`]+)`", page, re.MULTILINE)
    code = "".join(sources())
    gone = [one for one in messages if not re.search(re.escape(one).replace("…", ".*"), code)]
    if gone or not messages:
        sys.exit(f"error: of {len(messages)} messages in docs/troubleshooting.md, the source lacks {gone}")
    print(f"The source has all {len(messages)} quoted messages.")


if __name__ == "__main__":
    check_messages()
    check_tutorial()
