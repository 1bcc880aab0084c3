"""The Markdown of the job summary and of the comment: the verdict, and then the report."""

from __future__ import annotations

import re

from gate import Outcome, Verdict
from inputs import Inputs
from runner import Job, without_token

# GitHub takes 1 MiB for a step's summary and 65,536 characters for a comment. The report is measured in
# bytes, and leaves room for all that stands around it. The limits on those parts keep them within that room.
_ROOM = 8_000
REPORT_IN_SUMMARY = 1024 * 1024 - _ROOM
REPORT_IN_COMMENT = 65_536 - _ROOM
_MESSAGE_BYTES = 2_000
_LABEL_BYTES = 150

_HEADINGS = {
    Verdict.PASS: "the gate passes",
    Verdict.FAIL: "the gate fails",
    Verdict.ERROR: "the plan could not be checked, so the gate fails",
}


def write(outcome: Outcome, inputs: Inputs, job: Job) -> str:
    name = "setwise" if inputs.comment_key == "." else f"setwise for {_code_span(inputs.comment_key)}"
    parts = [f"### {name}: {_HEADINGS[outcome.verdict]}"]
    if outcome.messages:
        parts.append(_code_block(outcome.messages))
    if outcome.report:
        parts.append(without_token(outcome.report).rstrip())

    footer = [_code_span(f"fail-on: {inputs.fail_on}"), f"[workflow run]({job.run_url})"]
    if job.pull_request:
        # The commit lets a reader see that a comment is old, if a later run was unable to replace it.
        footer.append(f"commit {job.pull_request.commit}")
    parts.append(" · ".join(footer))
    return "\n\n".join(parts) + "\n"


def _code_span(text: str) -> str:
    text = _shortened(" ".join(text.split()), _LABEL_BYTES)
    fence = _fence(text, least=1)
    return f"{fence} {text} {fence}"


def _code_block(text: str) -> str:
    text = _shortened(text, _MESSAGE_BYTES)
    fence = _fence(text, least=3)
    return f"{fence}text\n{text}\n{fence}"


def _fence(text: str, least: int) -> str:
    """More backticks than the text has in a row, so that it cannot end its code and go on as Markdown."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _shortened(text: str, limit: int) -> str:
    """Keeps both ends, since an error comes after any number of warnings."""
    # The token goes first, because it would not be recognised once it is cut in two.
    data = without_token(text).encode(errors="replace")
    if len(data) <= limit:
        return data.decode()
    half = limit // 2
    return f"{data[:half].decode(errors='ignore')} […] {data[-half:].decode(errors='ignore')}"
