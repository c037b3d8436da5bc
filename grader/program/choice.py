"""Decide which submitted file answers what, and which others those import."""

import re
import sys
from functools import cached_property
from pathlib import PurePosixPath

from msgspec.structs import replace

from grader.program.cells import is_export, python, uncommented
from grader.program.model import Statement
from grader.program.statements import shape, statements
from grader.program.stubs import Stubs, shared_ending
from grader.submission.model import Cells, Submission, origin

UNFINISHED = re.compile(r"\n\s+raise NotImplementedError")
SUBMITTED = re.compile(r"([^/]+)\.zip/(?!.*\.zip/)")
CHECK = re.compile(r"""(?:grader\.)?check(?:_all)?\(\s*(?:["'](\w+)["'])?\s*\)""")
SET_UP = re.compile(r"from grader\b|import grader\b|if __name__ == .*\s+def _course_files")


class File:
    """A submitted file or notebook."""

    def __init__(self, name: str, cells: Cells, stubs: Stubs, unread: str, watch_returns: bool) -> None:
        self.name, self.path, self.stubs = name, PurePosixPath(name), stubs
        self.unread = unread  # why, if it could not be read
        self.is_notebook = 0 not in cells or is_export(cells[0])
        self.cells = {origin(name, number): number for number in cells}
        self.sources = {
            origin(name, number): uncommented(text) if self.is_notebook else text
            for number, text in cells.items()
        }
        self.text = "\n".join(self.sources.values())
        self.copy_of = stubs.original(name)
        self._watch_returns = watch_returns

    @cached_property
    def statements(self) -> list[Statement]:
        if not self.is_notebook:
            return statements(self.name, self.text, self._watch_returns)
        found = []
        for place, cell in self.sources.items():
            for statement in statements(place, python(cell), self._watch_returns):
                if check := CHECK.match(statement.text):
                    found.append(replace(statement, code=b"", kind="check", binds=check[1] or ""))
                elif not SET_UP.match(statement.text):
                    found.append(statement)
        return found

    @cached_property
    def winners(self) -> dict[str, Statement]:
        """The last definition of each name wins, but a stub or a broken one displaces no answer."""
        ranked = sorted(self.statements, key=lambda s: (not self.stubs.is_stub(s), not s.error))
        return {statement.binds: statement for statement in ranked if statement.kind == "definition"}

    def mentions(self, file: str) -> bool:
        names = self.stubs.layout.names[file]
        patterns = [
            rf"(?:\w+, *)*{name}\b[\w, ]*(?::.*)?="
            if name in self.stubs.variables
            else rf"(?:def|class) +{name}\b"
            for name in names
        ]
        return bool(names and re.search(rf"^[ \t]*(?:{'|'.join(patterns)})", self.text, re.MULTILINE))

    def answers(self, file: str) -> dict[str, Statement]:
        """What it has in place of that answer file's stubs."""
        bound = {
            name: statement
            for statement in self.statements
            if statement.kind != "definition" and not self.stubs.is_stub(statement)
            for name in statement.stores
            if self.copy_of == file or name in self.stubs.variables
        }
        bound |= {name: s for name, s in self.winners.items() if not self.stubs.is_stub(s)}
        return {name: bound[name] for name in self.stubs.layout.names[file] if name in bound}

    def differs(self, other: "File", file: str) -> bool:
        if self.answers(file).keys() != other.answers(file).keys():
            return True
        ours, theirs = (
            {s.binds: s for s in copy.statements if s.kind == "constant"} | copy.winners | copy.answers(file)
            for copy in (self, other)
        )
        shared = (name for name in ours if name in theirs and self.stubs.file_of.get(name, file) == file)
        return any(shape(ours[name]) != shape(theirs[name]) for name in shared)


def candidates(file: str, files: list[File]) -> list[File]:
    """The copies that could be graded as this answer file, likeliest first. Several are all solved."""
    named = [f for f in files if f.copy_of == file]
    # pkg/layers.py is the answer, and not some other folder's layers.py.
    closest = max((shared_ending(file, f.name) for f in named), default=0)
    named = [f for f in named if shared_ending(file, f.name) == closest or f.mentions(file)]
    others = [f for f in files if not f.copy_of and f.mentions(file)]
    notebooks = [f for f in others if f.is_notebook]
    for group in (named + notebooks, others):
        if solved := [f for f in group if f.answers(file)]:
            # The zip that `grader submit` left in a clone is an earlier state of the work beside it.
            names = {f.name for f in solved}
            solved = [f for f in solved if SUBMITTED.sub(r"assignments/\1/", f.name) not in names - {f.name}]
            # Another edition's stubs differ from ours, but they too raise.
            begun = [
                f for f in solved if not all(UNFINISHED.search(s.text) for s in f.answers(file).values())
            ]
            return begun or solved
    return sorted(named + notebooks, key=lambda f: not f.mentions(file))[:1]


def imported_by(chosen: list[File], files: list[File]) -> dict[str, File]:
    """The files that the chosen ones import, directly or not, by module name. Nearby ones come first."""
    folders = [folder for copy in chosen for folder in copy.path.parents]
    available: dict[str, File] = {}
    for folder in dict.fromkeys([*folders, *(f.path.parent for f in files)]):
        for file in files:
            if file.path.suffix == ".py" and file.path.is_relative_to(folder):
                parts = file.path.relative_to(folder).with_suffix("").parts
                available.setdefault(".".join(parts).removesuffix(".__init__"), file)
    found: dict[str, File] = {}
    for importer in (queue := list(chosen)):
        lines = re.findall(r"\b(?:from|import) (?:.*\([^)]*|.*)", importer.text)
        words = set(re.findall(r"\w+", " ".join(lines)))
        for name, file in available.items():
            if (
                name not in found
                and name.rpartition(".")[2] in words
                and (name not in sys.stdlib_module_names or file.path.parent == importer.path.parent)
            ):
                found[name] = file
                queue.append(file)
        for name, file in available.items():
            if name not in found and any(inner.startswith(f"{name}.") for inner in found):
                found[name] = file
                queue.append(file)
    return found


def unread(file: str, copies: list[File], files: list[File]) -> File | None:
    """A file that could not be read, if it may hold these answers or a part of them."""
    is_solved = bool(copies and copies[0].answers(file))
    for lost in (f for f in files if f.unread):
        may_hold_any = not is_solved and not lost.copy_of
        if (
            may_hold_any
            or lost.copy_of == file
            or not lost.copy_of
            and lost in imported_by(copies[:1], files).values()
        ):
            return lost
    return None


def submitted_files(submission: Submission, stubs: Stubs, watch_returns: bool) -> list[File]:
    """The shallowest first."""
    code = {name: {0: ""} for name in submission.unread} | submission.code
    return [
        File(name, code[name], stubs, submission.unread.get(name, ""), watch_returns)
        for name in sorted(code, key=lambda name: (name.count("/"), len(name), name))
        # A clone of the course holds other assignments, whose functions may have the same names.
        if not {part.removesuffix(".ipynb") for part in name.split("/")} & set(stubs.layout.other_assignments)
    ]
