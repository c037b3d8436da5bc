"""One of an assignment's files as students get it: with whatever its markers enclose taken out."""

import re
from pathlib import Path

from grader.course import markers
from grader.course.assignment import Assignment, read_text
from grader.course.contents import Content
from grader.course.markers import CLOSE, OPEN
from grader.course.roles import UNGRADED, is_marked
from grader.errors import InputError

# A marker that is nearly right, or another tool's, would publish the answer that it was meant to hide.
OPENS = re.compile(r"#+\s*(?:(?:begin|start)\s+)?your\s+code\b", re.IGNORECASE)
ENCLOSES = re.compile(
    r"(?i:#+\s*end\s+(?:of\s+)?your\s+code\b|#\s*begin\s+(?:solution|hidden\s+tests)\s*#*$)"
    r"|\bBEGIN (?:SOLUTION|HIDDEN TESTS|MARK SCHEME)\b|[^\s#] +# SOLUTION(?: NO PROMPT)?$"
)


def for_students(assignment: Assignment, name: str) -> Content | None:
    """None for a manual question's file that has no regions and is not listed: it may be a model answer."""
    path = assignment.folder / name
    is_written = assignment.roles[name] == "answer" and name not in (*assignment.answer_files, *UNGRADED)
    is_safe_as_it_is = not is_written or name in assignment.given
    if name.endswith(".py"):
        check_module(path)
        return assignment.handed_out(name).encode() if is_safe_as_it_is or is_marked(path) else None
    if name.endswith(".ipynb"):
        if blank := _blank_notebook(read_text(path), str(path)):
            return blank
    elif is_written and is_marked(path):
        return _blank_text(read_text(path), str(path)).encode()
    return path if is_safe_as_it_is else None


def check_module(path: Path) -> None:
    _check_markers(read_text(path), str(path), OPENS, ENCLOSES)


def _check_markers(text: str, place: str, *patterns: re.Pattern[str]) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        is_meant = line.strip() in (OPEN, CLOSE) or f"`{OPEN}`" in line
        if not is_meant and any(pattern.search(line.rstrip()) for pattern in patterns):
            raise InputError(
                f"{place}:{number}: write a marker on a line of its own, as {OPEN!r} or {CLOSE!r}."
            )


def _blank_text(text: str, place: str) -> str:
    _check_markers(text, place, ENCLOSES)
    lines = text.split("\n")
    for region in reversed(markers.regions(text, place)):
        lines[region.start : region.end] = [""]
    return "\n".join(lines)


def _blank_notebook(text: str, place: str) -> bytes:
    """Empty if it has no regions. Otherwise its outputs go too, since the answers made them."""
    import nbformat

    try:
        notebook = nbformat.convert(nbformat.reader.reads(text), 4)
        before = [cell.source for cell in notebook.cells]
    except Exception:  # nbformat raises whatever the malformed JSON happens to cause
        raise InputError(f"{place} is not a valid notebook.") from None
    for number, cell in enumerate(notebook.cells, 1):
        blank = _blank_text(cell.source, f"{place}, cell {number}")
        if cell.cell_type == "code":
            blank, cell.outputs, cell.execution_count = markers.stub(cell.source, place), [], None
        cell.source = blank
    is_changed = before != [cell.source for cell in notebook.cells]
    return nbformat.writes(notebook).encode() + b"\n" if is_changed else b""
