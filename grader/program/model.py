"""Student code as a worker runs it: separately compiled statements."""

from typing import Literal

from msgspec import Struct

from grader.submission.model import locate


class Layout(Struct, kw_only=True):
    """All that a template knows of an assignment. Students have the same."""

    names: dict[str, list[str]]  # answer file -> its graded definitions
    handed_out: dict[str, str]  # file -> the stub, or the given module
    other_assignments: list[str] = []
    preload: list[str] = []
    banned: list[str] = []


class Statement(Struct, array_like=True):
    """One top-level statement. It fails alone, so it costs only the code that needs it."""

    origin: str  # the file, or the file and cell
    line: int
    text: str
    code: bytes = b""  # marshalled, and opaque to the judge
    kind: Literal["import", "definition", "constant", "assignment", "other"] = "other"
    binds: str = ""  # the name, if it binds just one
    error: str = ""  # the syntax error, with its location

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


class Program(Struct):
    modules: dict[str, list[Statement]] = {}
    answer_modules: dict[str, str] = {}  # answer file -> the module that holds its answers
    definitions: dict[str, Definition] = {}
    sources: dict[str, str] = {}  # origin -> text
    files: dict[str, str] = {}  # answer file -> submitted file
    helpers: list[str] = []  # the other submitted files that those import
    ambiguous: dict[str, str] = {}  # answer file -> why a person must choose
    notes: list[str] = []
