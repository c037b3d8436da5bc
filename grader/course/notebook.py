"""An assignment as one notebook: the handout, the stubs, and a check cell after each question."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from grader.course import answer_cells, handout, markers, source_notebook
from grader.course.assignment import Assignment, Question, read_text
from grader.errors import InputError

SKELETONS = Path(__file__).with_name("skeletons")
OPENING = """\
**In this notebook**, the files that the handout names are cells, and `check` takes the place of `make grade`.
Run the set-up cell below. Then write each answer, run its cell, and run the `check` cell after it.
A check grades the cells that you have run, and "cell 12" in its report is the one marked `[12]`."""
CLOSING = """\
## Handing in

Restart the kernel (in Colab, the session) and run all cells, so that the check below sees just what the
notebook holds. Then save it and hand in the `.ipynb` file. In Colab, that is File > Download."""

Cell = tuple[str, str]  # "markdown" or "code", and the source


def set_up(name: str, url: str = "") -> str:
    text = read_text(SKELETONS / "set_up.py").strip()
    return text.replace('"$name"', json.dumps(name)).replace('"$url"', json.dumps(url))


def _imported(node: ast.AST) -> list[str]:
    """The files that this statement would import, if they were the assignment's."""
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.py"]
    return [f"{alias.name}.py" for alias in node.names] if isinstance(node, ast.Import) else []


def _meanings(node: ast.stmt) -> dict[str, str]:
    """The names that a top-level statement binds, and to what."""
    if isinstance(node, ast.Import):
        return {alias.asname or alias.name: alias.name for alias in node.names}
    if isinstance(node, ast.ImportFrom):
        return {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name: ast.dump(node)}
    parts = ast.walk(node) if isinstance(node, ast.Assign | ast.AnnAssign) else ()
    return {n.id: ast.dump(node) for n in parts if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


class _Code:
    """Hands out each file's cells once, after those of the files that it imports."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment, self.stubs = assignment, markers.stubs(assignment)
        self.shown: set[str] = set()
        self.bound: dict[str, tuple[str, str]] = {}  # name -> its file and meaning
        self.unchecked = [question for question in assignment.manifest.questions if not question.manual]

    def cells(self, file: str) -> Iterator[Cell]:
        if file in self.shown or file not in self.stubs:
            return
        self.shown.add(file)
        try:
            body = ast.parse(self.stubs[file]).body
        except SyntaxError as error:
            raise InputError(f"{self.assignment.folder / file}: in its stub, {error.msg}.") from None
        for node in body:
            for other in _imported(node):
                yield from self.cells(other)
        lines, pending, start = self.stubs[file].split("\n"), [f"# {file}"], 0
        for node in body:
            end = node.end_lineno or start
            while lines[end:] and re.match(r"\s+#", lines[end]):  # the closing marker
                end += 1
            text, start = "\n".join(lines[start:end]), end
            if self._is_for_files_only(node):
                continue
            self._bind(file, node)
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and file in self.assignment.answer_files:
                yield from (("code", "\n".join(pending)), ("code", text))
                yield from self._checks()
                pending = []
            else:
                pending.append(text)
        yield "code", "\n".join(pending)
        yield from self._checks()

    def _is_for_files_only(self, node: ast.stmt) -> bool:
        """Docstrings, `if __name__ == "__main__"`, and imports of names that the notebook has already."""
        if isinstance(node, ast.ImportFrom):
            return _imported(node)[0] in self.stubs and not any(alias.asname for alias in node.names)
        if isinstance(node, ast.If):
            return ast.unparse(node.test) == "__name__ == '__main__'"
        return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)

    def _bind(self, file: str, node: ast.stmt) -> None:
        is_own_import = any(other in self.stubs for other in _imported(node))
        for name, meaning in () if is_own_import else _meanings(node).items():
            if name == "check":
                problem = "is the notebook's own name"
            elif (before := self.bound.get(name)) and before[0] != file and before[1] != meaning:
                problem = f"means something else in {before[0]}, and the notebook has one namespace"
            else:
                self.bound[name] = file, meaning
                continue
            raise InputError(f"{self.assignment.folder / file}: `{name}` {problem}. Rename it.")

    def _checks(self) -> Iterator[Cell]:
        """Of the questions whose code has all been shown by now."""
        for question in list(self.unchecked):
            others = (self.assignment.questions[id] for id in self.assignment.prerequisites(question))
            names = question.names or [name for other in others for name in other.names]
            if question.file in self.shown and all(name in self.bound for name in names):
                self.unchecked.remove(question)
                yield "code", f'check("{question.id}")'


def _answer_cells(questions: list[Question]) -> Iterator[Cell]:
    for question in questions:
        for source in answer_cells.cells(question.id, question.points, question.file):
            yield "markdown", source


def _cells(assignment: Assignment, url: str) -> Iterator[Cell]:
    (first, *sections), code = handout.readme_sections(assignment), _Code(assignment)
    asked: defaultdict[str, list[Question]] = defaultdict(list)  # by section
    for question in assignment.manifest.questions:
        if question.manual:
            asked[handout.asking(question, sections)].append(question)
    yield "markdown", f"{first or '# ' + assignment.manifest.title}\n\n{OPENING}"
    yield "code", set_up(assignment.name, url)
    for section in sections:
        yield "markdown", section
        for file in re.findall(r"`(\w+\.py)`", section.partition("\n")[0]):
            yield from code.cells(file)
        yield from _answer_cells(asked.pop(section, []))
    for file in assignment.answer_files:
        if file not in code.shown:
            yield "markdown", f"## `{file}`"
            yield from code.cells(file)
    yield from _answer_cells(asked[""])
    yield from (("markdown", CLOSING), ("code", "check()"))


def notebook(assignment: Assignment, url: str = "") -> bytes:
    """`url` is where the set-up cell can download a zip of the course."""
    return source_notebook.written(
        [
            source_notebook.Cell(kind=kind, source=source.strip("\n"))
            for kind, source in _cells(assignment, url)
            if not re.fullmatch(r"(# \w+\.py)?\s*", source)  # a file's name alone needs no cell
        ]
    )


def work_in(content: bytes) -> bytes:
    """Its cells and their outputs: what merely opening and saving a notebook leaves as it is."""
    try:
        cells = json.loads(content)["cells"]
        work = [("".join(cell["source"]), cell.get("outputs") or []) for cell in cells]
    except (ValueError, LookupError, TypeError, RecursionError):
        return content
    return json.dumps([part for part in work if any(part)]).encode()
