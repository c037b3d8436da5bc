"""One of an assignment's files as students get it: with whatever its markers enclose taken out."""

import re
from pathlib import Path

from grader.course import markers, source_notebook
from grader.course.assignment import Assignment, read_text
from grader.course.contents import Content
from grader.course.markers import CLOSE, OPEN
from grader.course.notebook import set_up
from grader.course.roles import UNGRADED, is_marked
from grader.errors import InputError

# A marker that is nearly right, or another tool's, would publish the answer that it was meant to hide.
OPENS = re.compile(r"#+\s*(?:(?:begin|start)\s+)?your\s+code\b", re.IGNORECASE)
ENCLOSES = re.compile(
    r"(?i:#+\s*end\s+(?:of\s+)?your\s+code\b|#\s*begin\s+(?:solution|hidden\s+tests)\s*#*$)"
    r"|\bBEGIN (?:SOLUTION|HIDDEN TESTS|MARK SCHEME)\b|[^\s#] +# SOLUTION(?: NO PROMPT)?$"
)


def for_students(assignment: Assignment, name: str, url: str = "") -> Content | None:
    """None for a manual question's file that has no regions and is not listed: it may be a model answer."""
    path = assignment.folder / name
    is_written = assignment.roles[name] == "answer" and name not in (*assignment.answer_files, *UNGRADED)
    is_safe_as_it_is = not is_written or name in assignment.given
    if name.endswith(".py"):
        check(path)
        return assignment.handed_out(name).encode() if is_safe_as_it_is or is_marked(path) else None
    if name.endswith(".ipynb"):
        if blank := _blank_notebook(assignment, name, url):
            return blank
    elif is_marked(path):
        return _blank_text(read_text(path), str(path)).encode()
    return path if is_safe_as_it_is else None


def check(path: Path) -> None:
    """Refuse a Python file or notebook that has a marker which is not quite ours."""
    if path.suffix != ".ipynb":
        _check_markers(read_text(path), str(path), OPENS, ENCLOSES)
        return
    for cell in source_notebook.read(path).cells:
        patterns = (OPENS, ENCLOSES) if cell.kind == "code" else (ENCLOSES,)
        _check_markers(cell.source, f"{path}, cell {cell.number}", *patterns)


def _check_markers(text: str, place: str, *patterns: re.Pattern[str]) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        is_meant = line.strip() in (OPEN, CLOSE) or f"`{OPEN}`" in line
        if not is_meant and any(pattern.search(line.rstrip()) for pattern in patterns):
            raise InputError(
                f"{place}:{number}: write a marker on a line of its own, as {OPEN!r} or {CLOSE!r}."
            )


def _blank_text(text: str, place: str) -> str:
    _check_markers(text, place, ENCLOSES)
    return markers.blank(text, place)


def _blank_notebook(assignment: Assignment, name: str, url: str) -> bytes:
    """Empty if it holds no answers. Otherwise its outputs go too, since the answers made them."""
    check(assignment.folder / name)
    cells = source_notebook.for_students(assignment, name)
    if name in assignment.answer_files:
        place = next(n for n, cell in enumerate(cells) if cell.kind == "code")
        cells.insert(place, source_notebook.Cell(kind="code", source=set_up(assignment.name, url)))
    elif not source_notebook.holds_answers(assignment.folder / name):
        return b""
    return source_notebook.written(cells)
