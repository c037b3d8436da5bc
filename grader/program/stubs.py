"""What was handed out, parsed once for a whole class."""

import ast
import re
from itertools import takewhile
from pathlib import PurePosixPath

from grader.program.model import HANDED_OUT, Layout, Statement, is_notebook
from grader.program.statements import UNPARSABLE, shape, statements

# What browsers, file managers and LMSs add to the name of a copy.
COPY = (
    r"(?:copy of )?{stem}(?:[ _-]*(?:\(\d+\)|\d+|copy|[0-9a-f]{{8}}-[0-9a-f-]{{27}}))*(?:\{end})+(?:\.txt)?"
)
# Of those, what people add to a copy that they keep beside their work: rows2.py, rows_2.py, rows copy.py.
SCRATCH = r"copy of .*|{stem}(?:_?\d+\.|[ _-]*copy).*"
BLANK_VARIABLE = re.compile(r"[\w, ]+(?::[^=]*)?= *(?:\.\.\.|None) *(?:#.*)?")


def shared_ending(first: str, second: str) -> int:
    """How many folders, counted from the file upwards, two paths have in common."""
    pairs = zip(reversed(first.split("/")[:-1]), reversed(second.split("/")[:-1]), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def is_unfinished(statement: Statement) -> bool:
    """Whether it does nothing, or is sure to raise NotImplementedError, as any edition's stub is."""
    try:
        (node,) = ast.parse(statement.text).body
    except UNPARSABLE:
        return False
    if isinstance(node, ast.ClassDef):
        return any(_is_sure_to_raise(part.body) for part in node.body if isinstance(part, ast.FunctionDef))
    return isinstance(node, ast.FunctionDef) and (
        _is_sure_to_raise(node.body) or all(map(_does_nothing, node.body))
    )


def _does_nothing(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_sure_to_raise(body: list[ast.stmt]) -> bool:
    for node in body:
        if isinstance(node, ast.Raise):
            return "NotImplementedError" in ast.dump(node)
        if isinstance(node, ast.For | ast.While | ast.With) and _is_sure_to_raise(node.body):
            return True
        if any(
            isinstance(part, ast.Return | ast.Yield | ast.Continue | ast.Break) for part in ast.walk(node)
        ):
            return False
    return False


class Stubs:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.statements = {
            name: statements(name + HANDED_OUT, text) for name, text in layout.handed_out.items()
        }
        self.file_of = {name: file for file, names in layout.names.items() for name in names}
        self.by_name = {
            s.binds: s for file in layout.names for s in self.statements[file] if s.kind == "definition"
        }
        read_at_checks = {name for names in layout.variables.values() for name in names}
        self.variables = (read_at_checks & self.file_of.keys()) - self.by_name.keys()
        notebooks = filter(is_notebook, layout.names)
        self._in_notebooks = {s.text for file in notebooks for s in self.statements[file]}
        self._copies = {
            file: re.compile(
                COPY.format(stem=re.escape(PurePosixPath(file).stem), end=PurePosixPath(file).suffix),
                re.IGNORECASE,
            )
            for file in layout.names
        }

    def is_stub(self, statement: Statement) -> bool:
        if not self.variables.isdisjoint(statement.stores):
            return bool(BLANK_VARIABLE.fullmatch(statement.text.strip()))
        stub = self.by_name.get(statement.binds)
        if stub is None or statement.binds not in self.file_of:
            return False
        if "NotImplementedError" in stub.text and "NotImplementedError" not in statement.text:
            return False
        return statement.text == stub.text or shape(statement) == shape(stub)

    def is_given(self, statement: Statement) -> bool:
        """Whether it is a line of the author's notebook that asks for nothing, such as `df = df.dropna()`."""
        return statement.text in self._in_notebooks and not self.is_stub(statement)

    def is_scratch_copy(self, submitted: str, file: str) -> bool:
        pattern = SCRATCH.format(stem=re.escape(PurePosixPath(file).stem))
        return bool(re.fullmatch(pattern, PurePosixPath(submitted).name, re.IGNORECASE))

    def original(self, submitted: str) -> str:
        """The handed-out file of which this is a copy, if any. Among namesakes, the folders decide."""
        name = PurePosixPath(submitted).name
        # part1.py is no copy of part.py if both were handed out.
        files = [file for file in self.layout.handed_out if PurePosixPath(file).name == name]
        files = files or [file for file, copy in self._copies.items() if copy.fullmatch(name)]
        if name == "__init__.py":  # every package has one
            files = [file for file in files if shared_ending(file, submitted)]
        return max(files, key=lambda file: (shared_ending(file, submitted), -file.count("/")), default="")
