"""What was handed out, parsed once for a whole class."""

import re
from itertools import takewhile
from pathlib import PurePosixPath

from grader.program.model import HANDED_OUT, Layout, Statement
from grader.program.statements import shape, statements

# What browsers, file managers and LMSs add to the name of a copy.
COPY = r"(?:copy of )?{stem}(?:[ _-]*(?:\(\d+\)|\d+|copy|[0-9a-f]{{8}}-[0-9a-f-]{{27}}))*(?:\.py)+(?:\.txt)?"
BLANK_VARIABLE = re.compile(r"\w+ *(?::[^=]*)?= *\.\.\. *(?:#.*)?")


def shared_ending(first: str, second: str) -> int:
    """How many folders, counted from the file upwards, two paths have in common."""
    pairs = zip(reversed(first.split("/")[:-1]), reversed(second.split("/")[:-1]), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


class Stubs:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.statements = {
            name: statements(name + HANDED_OUT, text) for name, text in layout.handed_out.items()
        }
        self.file_of = {name: file for file, names in layout.names.items() for name in names}
        self.variables = {name for names in layout.variables.values() for name in names}
        self.by_name = {
            s.binds: s for file in layout.names for s in self.statements[file] if s.kind == "definition"
        }
        self._copies = {
            file: re.compile(COPY.format(stem=re.escape(PurePosixPath(file).stem)), re.IGNORECASE)
            for file in layout.names
        }

    def is_stub(self, statement: Statement) -> bool:
        if statement.binds in self.variables:
            return bool(BLANK_VARIABLE.fullmatch(statement.text.strip()))
        stub = self.by_name.get(statement.binds)
        if stub is None or statement.binds not in self.file_of or "NotImplementedError" not in statement.text:
            return False
        return statement.text == stub.text or shape(statement) == shape(stub)

    def original(self, submitted: str) -> str:
        """The handed-out file of which this is a copy, if any. Among namesakes, the folders decide."""
        name = PurePosixPath(submitted).name
        # part1.py is no copy of part.py if both were handed out.
        files = [file for file in self.layout.handed_out if PurePosixPath(file).name == name]
        files = files or [file for file, copy in self._copies.items() if copy.fullmatch(name)]
        if name == "__init__.py":  # every package has one
            files = [file for file in files if shared_ending(file, submitted)]
        return max(files, key=lambda file: (shared_ending(file, submitted), -file.count("/")), default="")
