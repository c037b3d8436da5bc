"""Read otter's master notebooks."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from grader.course.assignment import read_text
from grader.course.importers.labs import Lab, Manual, Tested, require_python
from grader.course.importers.otter_tests import cases
from grader.course.importers.regions import Answer, indent_of, is_comment, with_markers
from grader.course.markers import OPEN
from grader.course.source_notebook import Cell, Notebook, runnable

BOUNDARY = re.compile(r"#\s+(begin|end)\s+(question|prompt|solution|tests)|#\s+assignment\s+config", re.I)
FENCE = re.compile(r"^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.MULTILINE | re.DOTALL)
OLD_FORMAT = re.compile(r"```\s*BEGIN (?:QUESTION|ASSIGNMENT)\b")
IGNORED_CELL = re.compile(r"##?\s*ignore", re.IGNORECASE)
IGNORED_LINES = re.compile(
    r"^[ \t]*(?i:#\s*BEGIN\s*IGNORE)(?s:.*?)# END IGNORE[ \t]*$\n?|^.*# IGNORE[ \t]*$\n?", re.MULTILINE
)
OWN_CALLS = re.compile(
    r"^(?:import otter|(?:grader *= *otter\.Notebook|grader\.(?:check|check_all|export|to_pdf))\(.*\)"
    r"|[!%]pip install (?:-\S+ )*otter-grader\S*) *$\n?",
    re.MULTILINE,
)
OPENS = re.compile(r"(\s*)#+ *BEGIN SOLUTION( NO PROMPT)?")
ONE_LINE = re.compile(r"(.*?) *# ?SOLUTION.*")
WITHHELD = re.compile(r"(.*?) *# (?:SOLUTION NO PROMPT|SEED)\s*")
TARGET = re.compile(r"\s*(?:[\w.]+(?![\w.])(?:\[.*?\])*(?:, *)?)+ *=(?!=)")


@dataclass
class Master:
    lab: Lab
    config: dict[str, Any] = field(default_factory=dict)

    def section(self, *keys: str) -> Any:
        found: Any = self.config
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    @property
    def seeding(self) -> str:
        """What otter runs before each cell when it grades."""
        variable = self.section("seed", "variable") or self.section("generate", "seed_variable")
        seeds = self.section("seed", "autograder_value"), self.section("generate", "seed")
        if (seed := next((seed for seed in seeds if seed is not None), None)) is None:
            return ""
        if variable:
            return f"{variable} = {seed}"
        return f'__import__("numpy").random.seed({seed})\n__import__("random").seed({seed})'


def _unfenced(cells: list[Cell]) -> Iterator[Cell]:
    """Markdown may hold what is otherwise a raw cell."""
    for cell in cells:
        pieces = FENCE.split(cell.source) if cell.kind == "markdown" else [cell.source]
        for index, text in enumerate(pieces):
            if index % 2:
                yield Cell(kind="raw", source=text, number=cell.number)
            elif len(pieces) == 1 or text.strip():
                yield cell.with_source(text if len(pieces) == 1 else text.strip("\n"))


def is_master(notebook: Notebook) -> bool:
    return any(cell.kind == "raw" and BOUNDARY.match(cell.source) for cell in _unfenced(notebook.cells))


def is_of_old_format(notebook: Notebook) -> bool:
    return any(cell.kind == "markdown" and OLD_FORMAT.search(cell.source) for cell in notebook.cells)


def _parts(cell: Cell, lab: Lab) -> Iterator[str | Answer]:
    lines = iter(cell.source.split("\n"))

    def until(end: str) -> list[str]:
        found: list[str] = []
        for line in lines:
            if re.search(rf"# *{end}[ #]*$", line):
                return found
            found.append(re.sub(r" *# ?(?:SOLUTION.*|SEED\s*)$", "", line))
        raise lab.error(cell.number, f"{end!r} is missing.")

    for line in lines:
        if opens := OPENS.match(line):
            yield Answer(until("END SOLUTION"), [] if opens[2] else [f"{opens[1]}..."])
        elif line.rstrip().endswith("# BEGIN PROMPT"):
            prompt = until("END PROMPT")
            yield from [Answer([], prompt)] if "#" not in line.strip()[:1] else prompt
        elif line.rstrip().endswith("# END SOLUTION"):
            raise lab.error(cell.number, "'# BEGIN SOLUTION' is missing.")
        elif withheld := WITHHELD.fullmatch(line):
            yield Answer([withheld[1]], [])
        elif solved := ONE_LINE.fullmatch(line):
            target = TARGET.match(line)
            yield Answer([solved[1]], [f"{target[0]} ..." if target else f"{indent_of(line)}..."])
        else:
            yield line


def _are_level(first: Answer, second: Answer) -> bool:
    return len({indent_of(answer.solution[0]) for answer in (first, second) if answer.solution}) < 2


def _marked(cell: Cell, lab: Lab) -> Cell:
    """Neighbouring answers become one region."""
    parts: list[str | Answer] = []
    for part in _parts(cell, lab):
        if (
            isinstance(part, Answer)
            and parts
            and isinstance(last := parts[-1], Answer)
            and _are_level(last, part)
        ):
            parts[-1] = Answer(last.solution + part.solution, (last.stub or []) + (part.stub or []))
        else:
            parts.append(part)
    return cell.with_source(with_markers([_usual(p) if isinstance(p, Answer) else p for p in parts]))


def _usual(answer: Answer) -> Answer:
    """A bare `...` in place of whole statements becomes our own stub."""
    stub = answer.stub or []
    is_statement = bool(answer.solution) and not answer.solution[-1].rstrip().endswith((",", "(", "["))
    if [line.strip() for line in stub] == ["..."] and is_statement and _parses(answer.solution):
        return Answer(answer.solution)
    return answer


def _parses(lines: list[str]) -> bool:
    """Whether these lines are whole statements of a block, rather than a part of an expression."""
    code = [line for line in lines if not is_comment(line)]
    body = runnable("if True:\n" + "\n".join(lines) if code and indent_of(code[0]) else "\n".join(lines))[1]
    inner = body[0].body if body and code and indent_of(code[0]) and isinstance(body[0], ast.If) else body
    return any(not isinstance(node, ast.Expr) for node in inner)


class _Reader:
    def __init__(self, path: Path) -> None:
        self.master, self._folder = Master(Lab(path.name, tests_are_cells=False)), path.parent
        self._lab = self.master.lab
        self._blocks: list[tuple[str, Cell]] = []  # those that are open, each with its first cell
        self._question: dict[str, Any] = {}
        self._tests: list[Cell] = []
        self._answer: list[Cell] = []  # of a manual question

    def _settings(self, cell: Cell) -> dict[str, Any]:
        try:
            if isinstance(found := yaml.safe_load(cell.source) or {}, dict):
                return found
        except yaml.YAMLError:
            pass
        raise self._lab.error(cell.number, "its settings are not valid YAML.")

    def add(self, cell: Cell) -> None:
        if IGNORED_CELL.match(cell.source):
            if self._blocks and self._blocks[-1][0] == "tests":
                self._lab.note(cell.number, "this test is marked IGNORE, and was left out.")
        elif not (boundary := cell.kind == "raw" and BOUNDARY.match(cell.source)):
            self._add_content(cell.with_source(IGNORED_LINES.sub("", cell.source).rstrip()))
        elif not boundary[1]:
            own = self._settings(cell)
            if shared := own.get("config_file"):
                own = self._settings(cell.with_source(read_text(self._folder / shared))) | own
            self.master.config |= own
        elif boundary[1].lower() == "begin":
            self._begin(boundary[2].lower(), cell)
        elif not self._blocks or self._blocks.pop()[0] != boundary[2].lower():
            raise self._lab.error(cell.number, f"{boundary[0]!r} does not close the block that is open.")
        elif not self._blocks:
            self._end_question(cell)

    def finish(self) -> Master:
        for kind, cell in self._blocks:
            raise self._lab.error(cell.number, f"this {kind} has no end.")
        if self.master.section("plugins"):
            self._lab.notes.append(f"{self._lab.file}: otter's plugins were left out.")
        for key in ("points_possible", "score_threshold"):
            if self.master.section("generate", key) is not None:
                self._lab.notes.append(f"{self._lab.file}: `{key}` was left out, so points are not rescaled.")
        return self.master

    def _begin(self, kind: str, cell: Cell) -> None:
        if len(self._blocks) != (0 if kind == "question" else 1):
            raise self._lab.error(cell.number, f"a {kind} block cannot begin here.")
        self._blocks.append((kind, cell))
        if kind == "question":
            self._question, self._tests, self._answer = self._settings(cell), [], []
            if "name" not in self._question:
                raise self._lab.error(cell.number, "this question has no name.")

    def _add_content(self, cell: Cell) -> None:
        block = self._blocks[-1][0] if self._blocks else ""
        if block == "tests":
            self._tests += [cell] if cell.kind == "code" and cell.source.strip() else []
            return
        if cell.kind == "code":
            cell = self._with_students_seed(
                _marked(cell.with_source(OWN_CALLS.sub("", cell.source)), self._lab)
            )
        is_answer = (
            OPEN in cell.source
            if cell.kind == "code"
            else "otter_include" not in cell.metadata.get("tags", ())
        )
        if block == "solution" and self._question.get("manual") and (is_answer or self._answer):
            if not self._answer:
                self._lab.items.append(Manual(str(self._question["name"]), self._points(cell), self._answer))
            self._answer.append(cell)
        elif block == "solution" and is_answer and cell.kind != "code":
            self._lab.note(cell.number, "this text was left out: it is a solution that nobody marks.")
        else:
            self._lab.items.append(cell)

    def _with_students_seed(self, cell: Cell) -> Cell:
        variable, value = (self.master.section("seed", key) for key in ("variable", "student_value"))
        if not variable or value is None:
            return cell
        return cell.with_source(
            re.sub(rf"(?m)^(\s*{re.escape(variable)} *=)(?!=).*", rf"\1 {value}", cell.source)
        )

    def _points(self, cell: Cell) -> float:
        points = self._question.get("points") or 0
        if not isinstance(points, int | float) or points < 0:
            raise self._lab.error(cell.number, "its question's points are not a number.")
        return points

    def _end_question(self, cell: Cell) -> None:
        name, is_manual = str(self._question["name"]), self._question.get("manual")
        if is_manual and not self._answer:
            self._lab.items.append(Manual(name, self._points(cell), []))
        if self._tests:
            self._lab.items.append(
                Tested(
                    name,
                    name,
                    cases(
                        self._tests,
                        self._question,
                        self.master.section("tests", "ok_format") is not False,
                        self._lab,
                    ),
                )
            )
            if is_manual:
                self._lab.note(cell.number, f"{name} is manual and has tests, so it is now two questions.")
        elif not is_manual:
            self._lab.note(cell.number, f"{name} has no tests and is not manual, so it earns nothing.")


def read(path: Path, notebook: Notebook) -> Master:
    require_python(notebook, path.name)
    reader = _Reader(path)
    for cell in _unfenced(notebook.cells):
        reader.add(cell)
    return reader.finish()
