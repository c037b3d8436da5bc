"""What nbgrader's and otter's notebooks have in common, once their own syntax has been read."""

import ast
from dataclasses import dataclass, field

from grader.course.assignment import RubricItem
from grader.course.source_notebook import Cell, Notebook
from grader.errors import InputError


@dataclass(eq=False)
class Case:
    """One test. A cell with a hidden part gives two: its visible part, and the whole."""

    name: str
    cell: int
    code: str
    hidden: bool = False
    weight: float = 1
    is_partial: bool = False  # its last expression may give its score
    title: str = ""


@dataclass(eq=False)
class Tested:
    """A question that has tests. It stands among the cells where those run."""

    name: str  # empty if the source has none that is worth keeping
    formerly: str
    cases: list[Case] = field(default_factory=list)

    @property
    def points(self) -> float:
        return round(sum(case.weight for case in self.cases), 6)


@dataclass(eq=False)
class Manual:
    name: str
    points: float
    answer: list[Cell]  # the model answer
    rubric: list[RubricItem] = field(default_factory=list)


@dataclass
class Lab:
    """One notebook, with our markers in its cells."""

    file: str
    tests_are_cells: bool  # as in nbgrader, where what a test sets is there for all that follows
    items: list[Cell | Tested | Manual] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def place(self, cell: int) -> str:
        return f"{self.file}, cell {cell}"

    def note(self, cell: int, text: str) -> None:
        self.notes.append(f"{self.place(cell)}: {text}")

    def error(self, cell: int, text: str) -> InputError:
        return InputError(f"{self.place(cell)}: {text}")


def require_python(notebook: Notebook, file: str) -> None:
    kernel = notebook.metadata.get("kernelspec")
    language = str(kernel.get("language", "python")) if isinstance(kernel, dict) else "python"
    if not language.lower().startswith(("python", "ipython")):
        raise InputError(f"{file} is in {language}, and only Python can be graded.")


def split_last_expression(code: str) -> tuple[str, ast.expr | None, str]:
    """The code before the value that Jupyter would show, that value, and its text."""
    body = ast.parse(code).body
    if not (body and isinstance(last := body[-1], ast.Expr)):
        return code, None, ""
    lines = code.encode().split(b"\n")  # columns count bytes
    if lines[(last.end_lineno or 1) - 1][last.end_col_offset :].lstrip().startswith(b";"):
        return code, None, ""
    before = b"\n".join([*lines[: last.lineno - 1], lines[last.lineno - 1][: last.col_offset]]).decode()
    text = ast.get_source_segment(code, last) or ""
    needs_brackets = isinstance(last.value, ast.Tuple) and not text.startswith("(")
    return before, last.value, f"({text})" if needs_brackets else text


def called_name(node: ast.AST | None) -> str:
    """The last part of the name that this expression calls, if it is a call."""
    if not isinstance(node, ast.Call):
        return ""
    return str(getattr(node.func, "id", None) or getattr(node.func, "attr", ""))


def in_string(code: str) -> set[int]:
    """The lines, from 0, that begin inside a string, and so must keep their indentation."""
    strings = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant | ast.JoinedStr))
    found: set[int] = set()
    for node in strings:
        text = (ast.get_source_segment(code, node) or "") if node.lineno != node.end_lineno else ""
        if any(sign in text for sign in ('"""', "'''", "\\\n")):
            found.update(range(node.lineno, node.end_lineno or 0))
    return found


def indented(code: str) -> str:
    kept = in_string(code)
    lines = enumerate(code.split("\n"))
    return "\n".join(line if n in kept or not line.strip() else f"    {line}" for n, line in lines)


def literal(text: str) -> str:
    """Python for this text, on as many lines as it has."""
    for quotes in ('"""', "'''") if "\n" in text else ():
        if (
            quotes not in text
            and not text.endswith(("\\", quotes[0]))
            and text.replace("\n", "").isprintable()
        ):
            return ("r" if "\\" in text else "") + quotes + text + quotes
    return repr(text) if '"' in text or not text.isprintable() or "\\" in text else f'"{text}"'
