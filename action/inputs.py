"""The action's inputs, which action.yml hands over as environment variables."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

TOKEN_VARIABLE = "INPUT_TOKEN"


@dataclass(frozen=True)
class Inputs:
    """Reading these never fails. The gate refuses bad ones, so that the comment can say what is wrong."""

    plans: list[str]
    fail_on: str
    configs: list[str]
    working_directory: str
    comment: str
    comment_key: str
    token: str = field(repr=False)
    setwise: str

    @staticmethod
    def from_environment() -> Inputs:
        working_directory = _text("INPUT_WORKING_DIRECTORY") or "."
        return Inputs(
            plans=_lines("INPUT_PLAN"),
            fail_on=",".join(_text("INPUT_FAIL_ON").replace(",", " ").split()),
            configs=_lines("INPUT_CONFIG"),
            working_directory=working_directory,
            comment=_text("INPUT_COMMENT").lower(),
            # Without this default, the jobs of a matrix over stacks would overwrite each other's verdicts.
            comment_key=_text("INPUT_COMMENT_KEY") or os.path.normpath(working_directory),
            token=_text(TOKEN_VARIABLE),
            setwise=_text("INPUT_SETWISE") or "setwise",
        )


def _text(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def _lines(variable: str) -> list[str]:
    return [line.strip() for line in _text(variable).split("\n") if line.strip()]
