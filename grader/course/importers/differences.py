"""Mark a solved Python file, so that its stub is the students' version."""

import io
import re
import tokenize
from collections.abc import Iterator
from difflib import SequenceMatcher

from grader.course.importers.regions import Answer, disarmed, indent_of, is_comment, with_markers

DEFINES = re.compile(r"def |class |@")
DOCSTRING = re.compile(r"""\s*[rRuU]?(?:\"\"\"|''')""")


def _logical_lines(text: str) -> list[str]:
    """A marker can stand between any two of these, which is not so of the lines within a string."""
    lines = disarmed(text.rstrip("\n").split("\n")) if text.strip() else []
    ends, is_inside = [0], False
    try:
        for token in tokenize.generate_tokens(io.StringIO("\n".join(lines) + "\n").readline):
            if token.type == tokenize.NEWLINE or token.type == tokenize.NL and not is_inside:
                ends.append(token.start[0])
                is_inside = False
            elif token.type not in (tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT):
                is_inside = True
    except (tokenize.TokenError, SyntaxError):  # a starter need not be valid Python
        pass
    whole = ["\n".join(lines[start:end]) for start, end in zip(ends, ends[1:], strict=False)]
    return whole + lines[ends[-1] :]


def _is_prose(line: str) -> bool:
    return is_comment(line) or bool(DOCSTRING.match(line))


def _hunks(starter: list[str], solved: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Matched on code alone: a blank line or a comment that both have says nothing."""
    places = [[n for n, line in enumerate(side) if not _is_prose(line)] for side in (starter, solved)]
    code = [[side[n].rstrip() for n in found] for side, found in zip((starter, solved), places, strict=True)]
    ours = theirs = 0
    for block in SequenceMatcher(None, code[0], code[1], autojunk=False).get_matching_blocks():
        for offset in range(block.size):
            left, right = places[0][block.a + offset], places[1][block.b + offset]
            yield starter[ours:left], solved[theirs:right]
            yield [starter[left]], [starter[left]]
            ours, theirs = left + 1, right + 1
    yield starter[ours:], solved[theirs:]


def _at_margin(lines: list[str]) -> int:
    """Where the indented code ends."""
    return next(
        (n for n, line in enumerate(lines) if not _is_prose(line) and not indent_of(line)), len(lines)
    )


def _trimmed(lines: list[str]) -> tuple[int, int]:
    code = [n for n, line in enumerate(lines) if not _is_prose(line)]
    return (code[0], code[-1] + 1) if code else (0, 0)


def _parts(starter: list[str], solved: list[str]) -> list[str | Answer]:
    """The starter's comments and docstrings stay outside the region."""
    (start, end), (first, last) = _trimmed(starter), _trimmed(solved)
    if starter == solved or start == end and first == last:
        return [*starter]
    if start == end:  # the answer goes after the prose that is indented as it is
        indent = indent_of(solved[first])
        start = end = max(
            (n + 1 for n, s in enumerate(starter) if s.strip() and indent_of(s) == indent), default=0
        )
    while first and solved[first - 1].lstrip().startswith("#") and solved[first - 1] not in starter:
        first -= 1
    solution, stub = (
        "\n".join(lines).split("\n") if lines else [] for lines in (solved[first:last], starter[start:end])
    )
    gap = ["", ""] if not start and solved[first:last] and DEFINES.match(solved[first]) and not stub else []
    return [*starter[:start], *gap, Answer(solution, stub), *starter[end:]]


def marked(starter: str, solved: str) -> str:
    parts: list[str | Answer] = []
    for ours, theirs in _hunks(_logical_lines(starter), _logical_lines(solved)):
        # A helper that follows an answer gets a region of its own.
        left, right = _at_margin(ours), _at_margin(theirs)
        is_split = _trimmed(theirs[:right]) != (0, 0) and right < len(theirs)
        if is_split:
            parts += _parts(ours[:left], theirs[:right]) + _parts(ours[left:], theirs[right:])
        else:
            parts += _parts(ours, theirs)
    return with_markers(parts).strip("\n") + "\n"
