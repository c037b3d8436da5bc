"""Write our markers in place of another tool's."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from grader.course.markers import CLOSE, OPEN, STUB

LIKE_A_MARKER = re.compile(r"#+\s*((?:(?:begin|start|end|end of)\s+)?your\s+code\b)", re.IGNORECASE)
BARE_MARKER = re.compile(
    r"\W*(?:(?:begin|start|end|end of) +)?(?:your code(?: here)?|solution)\W*", re.IGNORECASE
)
OTHER_MARKER = re.compile(r"#.*\bSOLUTION\b")
RAISES = re.compile(r"raise NotImplementedError\b.*", re.DOTALL)


class Answer(NamedTuple):
    solution: list[str]
    stub: list[str] | None = None  # None is our usual one


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def is_comment(line: str) -> bool:
    """Or blank."""
    return line.lstrip()[:1] in ("", "#")


def disarmed(lines: Sequence[str]) -> list[str]:
    """Comments that look like markers would stop `grader build`."""
    kept = (line for line in lines if not (line.lstrip().startswith("#") and BARE_MARKER.fullmatch(line)))
    kept = (LIKE_A_MARKER.sub(r"# TODO: \1", line) for line in kept)
    return [OTHER_MARKER.sub(lambda found: found[0].lower(), line) for line in kept]


def _marked(answer: Answer) -> list[str]:
    solution, stub = disarmed(answer.solution), answer.stub and disarmed(answer.stub)
    code = [line for line in (*solution[:1], *(stub or ())) if line.strip()] or solution
    indent = min((indent_of(line) for line in code if line.strip()), key=len, default="")
    if stub is None or indent and RAISES.fullmatch(textwrap.dedent("\n".join(stub)).strip()):
        stub_lines = []
    else:
        stub_lines = [f"{indent}{STUB} {line.removeprefix(indent)}".rstrip() for line in stub or [""]]
    return [indent + OPEN, *stub_lines, *solution, indent + CLOSE]


def with_markers(parts: Sequence[str | Answer]) -> str:
    """Given lines and answers, as one text."""
    return "\n".join(
        line for part in parts for line in (disarmed([part]) if isinstance(part, str) else _marked(part))
    )
