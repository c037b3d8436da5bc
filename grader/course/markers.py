"""The one marker dialect. Markers make stubs and nothing else."""

import ast
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from grader.course.names import needed
from grader.errors import InputError
from grader.program.statements import stored_names

if TYPE_CHECKING:
    from grader.course.assignment import Assignment

OPEN, CLOSE = "### YOUR CODE HERE", "### END YOUR CODE"
STUB = "### STUB:"  # in a region, it starts a line that students get
RECORD = ".generated.json"


class Region(NamedTuple):
    """`lines[start:end]` is the answer; the markers lie just outside."""

    start: int
    end: int


class Generated(msgspec.Struct):
    """What `grader build` last wrote into the students' folder."""

    digests: dict[str, str] = {}
    stubs: dict[str, str] = {}  # as handed out: the files themselves get worked in


def regions(text: str, name: str) -> list[Region]:
    found, opened = [], 0
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() == OPEN:
            if opened:
                raise InputError(f"{name}:{number}: this region opens inside the one from line {opened}.")
            opened = number
        elif line.strip() == CLOSE:
            if not opened:
                raise InputError(f"{name}:{number}: this closes a region that was never opened.")
            found.append(Region(opened, number - 1))
            opened = 0
    if opened:
        raise InputError(f"{name}:{opened}: this region is never closed with {CLOSE!r}.")
    return found


def _statements(text: str, region: Region) -> list[ast.stmt]:
    try:
        return ast.parse("\n".join(text.split("\n")[region.start : region.end])).body
    except SyntaxError:  # it is indented, or a part of a statement
        return []


def assigned_in(text: str, region: Region) -> list[str]:
    """The names that a region sets, if it lies at the top level."""
    return stored_names(ast.Module(_statements(text, region), []))


def _new_variables(text: str, region: Region) -> list[str]:
    """Less its functions and classes, and less those that it only changes, as in `df = df.dropna()`."""
    body = _statements(text, region)
    others = needed(body) | {getattr(node, "name", "") for node in body}
    return [name for name in assigned_in(text, region) if name not in others]


def stub(text: str, name: str, graded: Collection[str] = (), in_notebook: bool = False) -> str:
    """A region that sets graded variables leaves `variable = ...`, so that the file can still be imported."""
    lines = text.split("\n")
    for region in reversed(regions(text, name)):
        indent, inside = lines[region.start - 1].partition("#")[0], lines[region.start : region.end]
        if own := [line.lstrip().removeprefix(STUB) for line in inside if line.lstrip().startswith(STUB)]:
            blanks = [indent + line.removeprefix(" ") if line.strip() else "" for line in own]
        else:
            variables = _new_variables(text, region) if in_notebook else assigned_in(text, region)
            blanks = [f"{variable} = ..." for variable in variables if variable in graded]
        lines[region.start : region.end] = blanks or [f"{indent}raise NotImplementedError"]
    return "\n".join(lines)


def blank(text: str, name: str) -> str:
    """Prose, with its regions left empty."""
    lines = text.split("\n")
    for region in reversed(regions(text, name)):
        lines[region.start : region.end] = [""]
    return "\n".join(lines)


def unmarked(assignment: "Assignment") -> dict[str, str]:
    """The graded names that no region hides, and so would be handed out solved. Each with its file."""
    found: dict[str, str] = {}
    for file in assignment.answer_files if assignment.is_authored else ():
        text, path = assignment.sources[file], str(assignment.folder / file)
        try:
            body = ast.parse(text, path).body
        except SyntaxError as error:
            raise InputError(f"{path}:{error.lineno}: {error.msg}") from None
        names = set(assignment.names_in(file))
        spans, bound, marked = regions(text, path), set[str](), set[str]()
        for node in (node for node in body if not isinstance(node, ast.Import | ast.ImportFrom)):
            bound.update(stored := stored_names(node))
            if any(start < (node.end_lineno or 0) and node.lineno <= end for start, end in spans):
                marked.update(stored)
        found |= dict.fromkeys(sorted(names & bound - marked), file)
    return found


def generated(assignment: "Assignment") -> Generated:
    return generated_in(assignment.student_folder)


def generated_in(folder: Path) -> Generated:
    path = folder / RECORD
    try:
        return msgspec.json.decode(path.read_bytes(), type=Generated) if path.exists() else Generated()
    except msgspec.DecodeError:
        raise InputError(
            f"{path} is damaged. Restore it with `git checkout`, or delete it and build again."
        ) from None


def stubs(assignment: "Assignment") -> dict[str, str]:
    """The answer files and given modules as students get them, by file name."""
    if assignment.is_authored:
        return {name: assignment.handed_out(name) for name in assignment.modules}
    return dict.fromkeys(assignment.answer_files, "") | generated(assignment).stubs
