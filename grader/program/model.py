"""Student code as a worker runs it: separately compiled statements."""

import re
from typing import Literal

from msgspec import Struct

from grader.submission.model import locate

SOURCE_FOLDER = "src"  # by custom, it holds packages and is not one
HANDED_OUT = " as handed out"  # ends the origin of a statement that is the course's
SOLUTION = " of the solution"


def is_notebook(file: str) -> bool:
    return file.endswith(".ipynb")


def module_name(file: str) -> str:
    if is_notebook(file):  # it may have any name, even pandas.ipynb
        return re.sub(r"\W", "_", file)
    path = file.removeprefix(f"{SOURCE_FOLDER}/").rpartition(".")[0]
    return path.removesuffix("/__init__").replace("/", ".")


class Layout(Struct, kw_only=True):
    """All that a template knows of an assignment. Students have the same."""

    names: dict[str, list[str]]  # answer file -> its graded names
    handed_out: dict[str, str]  # file -> the stub, or the given module
    variables: dict[str, list[str]] = {}  # question -> those of its names that are not functions or classes
    checks: dict[str, dict[str, str]] = {}  # notebook -> what its check cells may name -> the question
    before_each_cell: str = ""
    other_assignments: list[str] = []
    preload: list[str] = []
    banned: list[str] = []


class Statement(Struct, array_like=True):
    """One top-level statement. It fails alone, so it costs only the code that needs it."""

    origin: str  # the file, or the file and cell
    line: int
    text: str
    code: bytes = b""  # marshalled, and opaque to the judge; empty if it is not to be run
    kind: Literal["import", "definition", "constant", "assignment", "check", "other"] = "other"
    binds: str = ""  # the name, if it binds just one; of a check, the question
    error: str = ""  # the syntax error, with its location
    stores: list[str] = []  # every name that it binds
    imports: list[str] = []  # the top-level packages that it imports, at any depth

    @property
    def location(self) -> str:
        return locate(self.origin, self.line)

    @property
    def quoted(self) -> str:
        first = self.text.strip().partition("\n")[0]
        return f"{self.location}: `{first if len(first) <= 60 else first[:57] + '...'}`"


class Definition(Struct, array_like=True):
    """What the text says about one graded name."""

    location: str = ""
    is_stub: bool = False
    error: str = ""
    likely_match: str = ""  # when it is missing


class Module(Struct):
    file: str  # where it lies in the worker's folder
    statements: list[Statement]
    is_notebook: bool = False  # or any one file that stands in for the answer files


class CheckCell(Struct):
    """A notebook's check, below which come statements that may spoil what it saw."""

    notebook: str
    cell: int
    question: str  # empty for a check of them all


class Program(Struct):
    modules: dict[str, Module] = {}
    aliases: dict[str, str] = {}  # other names by which a module can be imported
    answer_modules: dict[str, str] = {}  # answer file -> the module that holds its answers
    definitions: dict[str, Definition] = {}
    sources: dict[str, str] = {}  # origin -> text
    texts: dict[str, str] = {}  # place in the worker's folder -> the Python source that lies there
    files: dict[str, str] = {}  # answer file -> submitted file
    roots: list[
        str
    ] = []  # the submitted folders that stand for the assignment's, each ending in "/" or empty
    helpers: list[str] = []  # the other submitted files that those import
    ambiguous: dict[str, str] = {}  # answer file -> why a person must choose
    variables: set[str] = set()  # among the graded names
    checks: list[CheckCell] = []
    references: dict[str, list[Statement]] = {}  # swapped function -> what defines the solution's
    notes: list[str] = []

    @property
    def imports(self) -> set[str]:
        return {name for module in self.modules.values() for s in module.statements for name in s.imports}
