"""Read nbgrader's source notebooks."""

import ast
import re
from pathlib import Path
from typing import Any

from grader.course.assignment import RubricItem, read_text
from grader.course.importers.labs import (
    Case,
    Lab,
    Manual,
    Tested,
    called_name,
    indented,
    require_python,
    split_last_expression,
)
from grader.course.importers.regions import Answer, is_comment, with_markers
from grader.course.markers import OPEN
from grader.course.source_notebook import Cell, Notebook, runnable

DELIMITERS = {
    "begin_solution": "BEGIN SOLUTION",
    "end_solution": "END SOLUTION",
    "begin_test": "BEGIN HIDDEN TESTS",
    "end_test": "END HIDDEN TESTS",
    "begin_mark_scheme": "BEGIN MARK SCHEME",
    "end_mark_scheme": "END MARK SCHEME",
}
SETTING = re.compile(r"""^\s*c\.Clear\w+\.(\w+)_delimeter\s*=\s*(["'])(.+?)\2""", re.MULTILINE)
GENERATED_ID = re.compile(r"cell-[0-9a-f]{6,}")
RELEASED = re.compile(r"# YOUR CODE HERE\s+raise NotImplementedError")
AUTOTEST = re.compile(r"^\s*#+\s*(?:HASHED\s+)?AUTOTEST\b", re.MULTILINE)
IDLE = re.compile(
    r"^(?:from __future__ |get_ipython\(\)\.(?:system\('pip3? |"
    r"run_line_magic\('(?:matplotlib|config|(?:re)?load_ext|autoreload|timeit|pip)')).*\n?",
    re.MULTILINE,
)
RETURNS_NOTHING = re.compile(r"assert\w*|print|display|show|eq_|ok_|append|fit|seed|backward")


def is_source(notebook: Notebook) -> bool:
    return any(_kind(cell).get(key) for cell in notebook.cells for key in ("grade", "solution", "task"))


def is_released(notebook: Notebook) -> bool:
    answers = [cell.source for cell in notebook.cells if _kind(cell).get("solution") and cell.kind == "code"]
    return bool(answers) and all(RELEASED.search(source) for source in answers)


def _kind(cell: Cell) -> dict[str, Any]:
    return found if isinstance(found := cell.metadata.get("nbgrader"), dict) else {}


def _delimiters(path: Path) -> dict[str, str]:
    """The course's configuration is read, and never run."""
    configs = (folder / "nbgrader_config.py" for folder in path.resolve().parents[:3])
    text = next((read_text(config) for config in configs if config.is_file()), "")
    return DELIMITERS | {key: value for key, _, value in SETTING.findall(text)}


class _Reader:
    def __init__(self, path: Path) -> None:
        self.lab, self._delimiters = Lab(path.name, tests_are_cells=True), _delimiters(path)
        self._open: Tested | None = None  # takes test cells until some other code comes
        self._answer_name = ""

    def _split(self, cell: Cell, kind: str) -> list[str | Answer]:
        """Its lines, and its regions of one kind."""
        parts: list[str | Answer] = []
        inside: list[str] | None = None
        for line in cell.source.split("\n"):
            if self._delimiters[f"begin_{kind}"] in line:
                if inside is not None:
                    raise self.lab.error(cell.number, f"{line.strip()!r} lies inside another region.")
                inside = []
            elif self._delimiters[f"end_{kind}"] in line:
                parts += [] if inside is None else [Answer(inside)]
                inside = None
            elif inside is None:
                parts.append(line)
            else:
                inside.append(line)
        if inside is not None:
            raise self.lab.error(cell.number, f"{self._delimiters[f'end_{kind}']!r} is missing.")
        return parts

    def _take_out(self, cell: Cell, kind: str) -> tuple[Cell, list[str]]:
        parts = self._split(cell, kind)
        regions = ["\n".join(part.solution).strip() for part in parts if isinstance(part, Answer)]
        return cell.with_source("\n".join(part for part in parts if isinstance(part, str))), regions

    def add(self, cell: Cell) -> None:
        kind = _kind(cell)
        id = str(kind.get("grade_id") or f"cell {cell.number}")
        name = "" if GENERATED_ID.fullmatch(id) else id
        try:
            points = float(kind.get("points") or 0)
        except (TypeError, ValueError):
            raise self.lab.error(cell.number, "its points are not a number.") from None
        cell, scheme = self._take_out(cell, "mark_scheme")
        if kind.get("grade") and not kind.get("solution") and cell.kind == "code":
            self._add_test(cell, id, name, points)
            return
        cell, hidden = self._take_out(cell, "test")
        if hidden:
            self.lab.note(cell.number, "its hidden tests were left out, since it is not a test cell.")
        given, answer = self._given_and_answer(cell, bool(kind.get("solution")))
        if kind.get("grade") or kind.get("task") or answer and cell.kind != "code":
            rubric = [RubricItem(text, round(points / len(scheme), 4)) for text in scheme if text]
            self.lab.items += [*given, Manual(name, points, answer, rubric)]
        else:
            self.lab.items += [*given, *answer]
            self._answer_name = name if answer else self._answer_name
            if scheme:
                self.lab.note(cell.number, "its mark scheme was left out, since the cell has no points.")
        if cell.kind == "code" and runnable(cell.source)[1]:
            self._open = None

    def _given_and_answer(self, cell: Cell, is_solution: bool) -> tuple[list[Cell], list[Cell]]:
        parts = self._split(cell, "solution")
        if is_solution and not any(isinstance(part, Answer) for part in parts):
            parts = [Answer(cell.source.split("\n"))]
        if cell.kind == "code":
            cell = cell.with_source(with_markers(parts))
            return ([], [cell]) if OPEN in cell.source else ([cell], [])
        given = "\n".join(part for part in parts if isinstance(part, str))
        answers = [cell.with_source("\n".join(part.solution)) for part in parts if isinstance(part, Answer)]
        return [cell.with_source(given)] if given.strip() else [], answers

    def _add_test(self, cell: Cell, id: str, name: str, points: float) -> None:
        parts = self._split(cell, "test")
        lines = (line for part in parts for line in ([part] if isinstance(part, str) else part.solution))
        whole, visible = "\n".join(lines), "\n".join(part for part in parts if isinstance(part, str))
        if problem := _why_not_carried(whole):
            self.lab.note(cell.number, f"{id} is now marked by hand, because {problem}.")
            self.lab.items.append(Manual(name, points, [], [RubricItem(f"Passes:\n{whole}", points)]))
            return
        if not self._open:
            self._open = Tested(self._answer_name or name, id)
            self.lab.items.append(self._open)
            self._answer_name = ""
        code, statements = _plain(visible), runnable(visible)[1]
        title = _title(visible, statements)
        has_hidden = any(not is_comment(line) for p in parts if isinstance(p, Answer) for line in p.solution)
        if has_hidden and any(not _is_text(node) for node in statements):
            self._open.cases.append(Case(name, cell.number, _strict(code), weight=0, title=title))
        code = _strict(_plain(whole))
        is_partial = bool(points) and _may_show_a_number(code)
        self._open.cases.append(Case(name, cell.number, code, has_hidden, points, is_partial, title))
        if all(map(_is_text, ast.parse(code).body)):
            self.lab.note(cell.number, f"{id} tests nothing, so everyone earns its points.")


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def _plain(source: str) -> str:
    """Less the lines that test nothing, and cannot stand in a test function."""
    return IDLE.sub("", runnable(source)[0])


def _why_not_carried(source: str) -> str:
    code = runnable(source)[0]
    if AUTOTEST.search(source):
        return "AUTOTEST lines are not expanded"
    if "get_ipython()" in _plain(source) or not code and not all(map(is_comment, source.split("\n"))):
        return "it is not plain Python"
    return ""


def _title(source: str, statements: list[ast.stmt]) -> str:
    text = ast.get_docstring(ast.Module(statements, [])) or ""
    first = source.strip().partition("\n")[0]
    return text.partition("\n")[0] or (first.strip("# ") if first.startswith("#") else "")


def _strict(code: str) -> str:
    """nbgrader fails a cell that writes to stderr. That is kept where the test means it."""
    if not re.search(r"\bstderr\b|\bwarn\(", code) or "import *" in code:
        return code
    before, _, last = split_last_expression(code)
    is_value = last and not RETURNS_NOTHING.fullmatch(called_name(ast.parse(last, mode="eval").body))
    body, end = (f"{before}shown = {last}", "\nshown") if is_value else (code, "")
    return f"with assert_no_stderr():\n{indented(body)}{end}"


def _may_show_a_number(code: str) -> bool:
    """A number that a test cell shows is its score."""
    value = split_last_expression(code)[1]
    is_no_number = isinstance(value, ast.Compare) or isinstance(getattr(value, "value", None), str)
    return bool(value and not is_no_number and not RETURNS_NOTHING.fullmatch(called_name(value)))


def read(path: Path, notebook: Notebook) -> Lab:
    require_python(notebook, path.name)
    reader = _Reader(path)
    for cell in notebook.cells:
        reader.add(cell)
    return reader.lab
