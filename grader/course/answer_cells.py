"""Where a notebook holds the answer to a manual question.

An answer is whatever lies between two lines of text. Colab and students lose cell metadata, and students add,
split, merge and retype cells, so nothing else is relied on.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.text import points

PLACEHOLDER = "*Write your answer here. Add cells for code and plots if you need them.*"
# Editors change the emphasis and escape the underscores, and a cell turned into code gains a "#".
BOUNDARY = re.compile(
    r"^[ \t#*_>]*(Your|End of your) answer to `([\w\\]+)`[.*_]*"
    r"(?: \([\d.]+ points?\)\.)?(?: Keep this line\.)?(?: You may hand in `.*?` instead\.)? *",
    re.MULTILINE,
)


class Piece(NamedTuple):
    cell: int  # counted from 0
    text: str  # the part of the cell's source that belongs to the answer
    is_guess: bool = False  # the opening line is gone, so the answer may start later than this


def cells(question: str, worth: float, file: str = "") -> list[str]:
    """The Markdown cells that ask for an answer. `file` is where it may be given instead."""
    unit = "point" if worth == 1 else "points"
    elsewhere = f" You may hand in `{file}` instead." if file else ""
    return [
        f"**Your answer to `{question}`** ({points(worth)} {unit}). Keep this line.{elsewhere}",
        PLACEHOLDER,
        f"*End of your answer to `{question}`.*",
    ]


def find(sources: Sequence[str], question: str) -> list[Piece]:
    """The answer, given each cell's source. A piece may have no text, and yet its cell may have a plot."""
    return [p._replace(text=p.text.replace(PLACEHOLDER, "").strip("\n")) for p in _find(sources, question)]


def _find(sources: Sequence[str], question: str) -> Iterator[Piece]:
    is_inside = False
    loose: list[Piece] = []  # all since the last boundary, if it was in no answer
    for cell, source in enumerate(sources):
        before, *rest = BOUNDARY.split(source)
        for kind, id, text in [("", "", before), *zip(rest[::3], rest[1::3], rest[2::3], strict=True)]:
            if kind:
                is_ours = id.replace("\\", "") == question
                if is_ours and kind != "Your":
                    yield from loose  # the opening line was deleted or typed over
                    if text.partition("\n")[0].strip():  # or the answer was typed on the closing one
                        yield Piece(cell, text)
                is_inside, loose = is_ours and kind == "Your", []
            if is_inside:
                yield Piece(cell, text)
            elif text.strip():
                loose.append(Piece(cell, text, is_guess=True))
