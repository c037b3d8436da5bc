"""A notebook that is an answer file: its code as one text, and the copy that students get."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from grader.course import answer_cells, markers
from grader.errors import InputError
from grader.program.cells import python, uncommented
from grader.program.statements import UNPARSABLE, stored_names

if TYPE_CHECKING:
    from grader.course.assignment import Assignment, Question

CHECK = re.compile(r"""^(?:grader\.)?check\(\s*["'](\w+)["']\s*\)""", re.MULTILINE)
OTHER_LANGUAGE = "get_ipython().run_cell_magic("


class Cell(msgspec.Struct, kw_only=True):
    kind: str = msgspec.field(name="cell_type")
    source: Any = ""  # a string, once it has been read
    metadata: dict[str, Any] = {}
    attachments: dict[str, Any] | None = None
    outputs: list[dict[str, Any]] = []
    number: int = 0  # its place in the file, from 1

    def with_source(self, source: str) -> "Cell":
        return msgspec.structs.replace(self, source=source)


class Notebook(msgspec.Struct):
    cells: list[Cell]
    metadata: dict[str, Any] = {}


def read(path: Path) -> Notebook:
    try:
        notebook = msgspec.json.decode(path.read_text("utf-8-sig"), type=Notebook)
        for number, cell in enumerate(notebook.cells, 1):
            cell.source, cell.number = "".join(cell.source).replace("\r\n", "\n"), number
    except (msgspec.DecodeError, ValueError, TypeError) as error:
        raise InputError(f"{path} is not a notebook of format 4 ({error}).") from None
    return notebook


def written(cells: list[Cell]) -> bytes:
    """With no outputs or metadata of the author's, either of which may show an answer."""
    import nbformat
    from nbformat import v4

    nodes = []
    for number, cell in enumerate(cells, 1):
        new = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell}.get(cell.kind, v4.new_raw_cell)
        nodes.append(node := new(cell.source, id=f"cell-{number}"))
        if cell.source.startswith("# @title"):  # folds the set-up away
            node.metadata = {"cellView": "form", "jupyter": {"source_hidden": True}}
        if shown := {name: data for name, data in (cell.attachments or {}).items() if _shows(cell, name)}:
            node.attachments = shown
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.writes(v4.new_notebook(cells=nodes, metadata={"kernelspec": kernel})).encode() + b"\n"


def _shows(cell: Cell, attachment: str) -> bool:
    from urllib.parse import unquote

    return cell.kind != "code" and f"attachment:{attachment}" in unquote(cell.source)


def runnable(source: str) -> tuple[str, list[ast.stmt]]:
    """A code cell as Python, and its statements. One that Python cannot run is empty."""
    try:
        text = python(uncommented(source))
        return ("", []) if text.lstrip().startswith(OTHER_LANGUAGE) else (text, ast.parse(text).body)
    except UNPARSABLE:
        return "", []


def _answers(cell: Cell, question: "Question") -> bool:
    if cell.kind != "code" or markers.OPEN not in cell.source:
        return False
    return any(name in question.names for node in runnable(cell.source)[1] for name in stored_names(node))


def _cells(assignment: "Assignment", file: str) -> list[Cell]:
    """With a check cell for each question: the author's, or else one after its last answer."""
    cells = read(assignment.folder / file).cells
    checked = {id for cell in cells if cell.kind == "code" for id in CHECK.findall(cell.source)}
    for question in reversed(assignment.manifest.questions):
        if question.file == file and not question.manual and question.id not in checked:
            places = [n + 1 for n, cell in enumerate(cells) if _answers(cell, question)]
            cells.insert(max(places, default=len(cells)), Cell(kind="code", source=f'check("{question.id}")'))
    return cells


def code(assignment: "Assignment", file: str) -> str:
    """What the solution runs, with its markers."""
    texts = []
    for cell in _cells(assignment, file):
        if cell.kind == "code":
            markers.regions(cell.source, f"{assignment.folder / file}, cell {cell.number}")
            heading = [f"# cell {cell.number}"] if cell.number else []
            texts += [*heading, assignment.manifest.before_each_cell, runnable(cell.source)[0]]
    return "\n".join(filter(None, texts)) + "\n"


def locate(file: str, text: str, line: int) -> str:
    """The cell that holds a line of that code."""
    *_, cell = ["?", *re.findall(r"(?m)^# cell (\d+)$", "\n".join(text.split("\n")[:line]))]
    return f"{file}, cell {cell}"


def _boundary(cell: Cell) -> tuple[str, str]:
    """Whether it opens ("Your") or closes an answer in prose, and to which question."""
    found = answer_cells.BOUNDARY.findall(cell.source) if cell.kind == "markdown" else []
    return (found[-1][0], found[-1][1].replace("\\", "")) if found else ("", "")


def _without_model_answers(cells: list[Cell], place: str) -> Iterator[Cell]:
    opened: Cell | None = None
    for cell in cells:
        kind, _ = _boundary(cell)
        lines = list(answer_cells.BOUNDARY.finditer(cell.source)) if kind else []
        if kind and (len(lines) > 1 or (kind == "Your") == bool(opened)):
            raise InputError(
                f"{place}, cell {cell.number}: the lines that open and close an answer must take turns, "
                "each in a cell of its own."
            )
        if kind == "Your":
            yield (opened := cell).with_source(cell.source[: lines[0].end()])
            yield Cell(kind="markdown", source=answer_cells.PLACEHOLDER)
        elif kind:
            opened = None
            yield cell.with_source(cell.source[lines[0].start() :])
        elif not opened or cell.kind == "code" and markers.OPEN in cell.source:
            yield cell
    if opened:
        raise InputError(f"{place}, cell {opened.number}: this answer has no closing line.")


def holds_answers(path: Path) -> bool:
    return any(markers.OPEN in cell.source or _boundary(cell)[0] for cell in read(path).cells)


def for_students(assignment: "Assignment", file: str) -> list[Cell]:
    """Stubs in place of the answers, and an answer cell for each manual question that names this file."""
    place, found = str(assignment.folder / file), []
    for cell in _without_model_answers(_cells(assignment, file), place):
        where = f"{place}, cell {cell.number}"
        if cell.kind == "code":
            found.append(cell.with_source(markers.stub(cell.source, where, assignment.names_in(file), True)))
        else:
            found.append(cell.with_source(markers.blank(cell.source, where)))
    asked = {id for _, id in map(_boundary, found)}
    for question in assignment.manifest.questions if file in assignment.answer_files else ():
        if question.manual and question.file == file and question.id not in asked:
            found += [
                Cell(kind="markdown", source=s) for s in answer_cells.cells(question.id, question.points)
            ]
    return found


def prompts(assignment: "Assignment", file: str) -> Iterator[tuple[str, str]]:
    """Each question that has an answer cell, and the text that last came before that."""
    asking = ""
    for cell in read(assignment.folder / file).cells:
        kind, id = _boundary(cell)
        if kind == "Your":
            yield id, answer_cells.BOUNDARY.split(cell.source)[0].strip() or asking
        if cell.kind == "markdown":
            asking = "" if kind else cell.source
