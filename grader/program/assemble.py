"""Decide which submitted file answers what, and compile those files into a program."""

import re
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property
from pathlib import PurePosixPath

from grader.program.cells import is_export, python, uncommented
from grader.program.model import Definition, Layout, Program, Statement
from grader.program.statements import shape, statements
from grader.submission.model import Cells, Submission, origin

HANDED_OUT = " as handed out"
# What browsers, file managers and LMSs add to the name of a copy.
COPY = r"(?:copy of )?{stem}(?:[ _-]*(?:\(\d+\)|\d+|copy|[0-9a-f]{{8}}-[0-9a-f-]{{27}}))*(?:\.py)+(?:\.txt)?"
UNFINISHED = re.compile(r"\n\s+raise NotImplementedError")
SUBMITTED = re.compile(r"([^/]+)\.zip/(?!.*\.zip/)")
CHECK_CELL = re.compile(r"check\(|from grader\b|import grader\b")


class Stubs:
    """What was handed out, parsed once for a whole class."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.statements = {
            name: statements(name + HANDED_OUT, text) for name, text in layout.handed_out.items()
        }
        self.file_of = {name: file for file, names in layout.names.items() for name in names}
        self.by_name = {
            s.binds: s for file in layout.names for s in self.statements[file] if s.kind == "definition"
        }
        self.copies = {file: re.compile(COPY.format(stem=file[:-3]), re.IGNORECASE) for file in layout.names}

    def is_stub(self, statement: Statement) -> bool:
        stub = self.by_name.get(statement.binds)
        if stub is None or statement.binds not in self.file_of or "NotImplementedError" not in statement.text:
            return False
        return statement.text == stub.text or shape(statement) == shape(stub)


class _File:
    def __init__(self, name: str, cells: Cells, stubs: Stubs, unread: str = "") -> None:
        self.name, self.path, self.stubs = name, PurePosixPath(name), stubs
        self.unread = unread  # why, if it could not be read
        self.is_notebook = 0 not in cells or is_export(cells[0])
        self.sources = {
            origin(name, number): uncommented(text) if self.is_notebook else text
            for number, text in cells.items()
        }
        self.text = "\n".join(self.sources.values())
        self.copy_of = next((f for f, copy in stubs.copies.items() if copy.fullmatch(self.path.name)), "")
        if self.path.name in stubs.copies:  # part1.py is no copy of part.py if both were handed out
            self.copy_of = self.path.name

    @cached_property
    def statements(self) -> list[Statement]:
        if not self.is_notebook:
            return statements(self.name, self.text)
        found = (s for place, cell in self.sources.items() for s in statements(place, python(cell)))
        return [statement for statement in found if not CHECK_CELL.match(statement.text)]

    @cached_property
    def winners(self) -> dict[str, Statement]:
        """The last definition of each name wins, but a stub or a broken one displaces no answer."""
        ranked = sorted(self.statements, key=lambda s: (not self.stubs.is_stub(s), not s.error))
        return {statement.binds: statement for statement in ranked if statement.kind == "definition"}

    def mentions(self, file: str) -> bool:
        names = "|".join(self.stubs.layout.names[file])
        return bool(re.search(rf"^[ \t]*(?:def|class) +(?:{names})\b", self.text, re.MULTILINE))

    def answers(self, file: str) -> dict[str, Statement]:
        """What it has in place of that answer file's stubs."""
        bound = {s.binds: s for s in self.statements if self.copy_of == file and s.kind != "definition"}
        bound |= {name: s for name, s in self.winners.items() if not self.stubs.is_stub(s)}
        return {name: bound[name] for name in self.stubs.layout.names[file] if name in bound}

    def differs(self, other: "_File", file: str) -> bool:
        if self.answers(file).keys() != other.answers(file).keys():
            return True
        ours, theirs = (
            {s.binds: s for s in copy.statements if s.kind == "constant"} | copy.winners | copy.answers(file)
            for copy in (self, other)
        )
        shared = (name for name in ours if name in theirs and self.stubs.file_of.get(name, file) == file)
        return any(shape(ours[name]) != shape(theirs[name]) for name in shared)


def _candidates(file: str, files: list[_File]) -> list[_File]:
    """The copies that could be graded as this answer file, likeliest first. Several are all solved."""
    named = [f for f in files if f.copy_of == file]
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


def _one_namespace(copy: _File, answer_modules: dict[str, str], module: str) -> list[Statement]:
    """A notebook's statements after the handed-out ones, so that no deleted or moved cell is missed."""
    stubs = copy.stubs
    winners = {name: statement for name, statement in copy.winners.items() if name in stubs.by_name}
    for name, file in stubs.file_of.items():
        if answer_modules[file] != module and (name not in winners or stubs.is_stub(winners[name])):
            (winners[name],) = statements(file + HANDED_OUT, f"from {answer_modules[file]} import {name}")
    prelude = [
        statement
        for file in stubs.layout.names
        for statement in stubs.statements[file]
        if statement.binds in winners or statement.binds not in stubs.file_of
    ]
    return [winners.get(s.binds, s) if s.kind == "definition" else s for s in prelude + copy.statements]


def _helpers(chosen: list[_File], files: list[_File]) -> dict[str, _File]:
    """The student's other modules that the chosen files import, directly or not. Nearby ones come first."""
    folders = [folder for copy in chosen for folder in copy.path.parents]
    available: dict[str, _File] = {}
    for folder in dict.fromkeys([*folders, *(f.path.parent for f in files)]):
        for file in files:
            if file.path.suffix == ".py" and file.path.is_relative_to(folder):
                parts = file.path.relative_to(folder).with_suffix("").parts
                available.setdefault(".".join(parts).removesuffix(".__init__"), file)
    found: dict[str, _File] = {}
    for importer in (queue := list(chosen)):
        lines = re.findall(r"\b(?:from|import) (?:.*\([^)]*|.*)", importer.text)
        words = set(re.findall(r"\w+", " ".join(lines)))
        for name, file in available.items():
            if (
                name not in found
                and name.rpartition(".")[2] in words
                and f"{name}.py" not in file.stubs.copies
                and (name not in sys.stdlib_module_names or file.path.parent == importer.path.parent)
            ):
                found[name] = file
                queue.append(file)
        for name, file in available.items():
            if name not in found and any(inner.startswith(f"{name}.") for inner in found):
                found[name] = file
                queue.append(file)
    return found


def _unread(file: str, copies: list[_File], files: list[_File]) -> _File | None:
    """A file that could not be read, if it may hold these answers or a part of them."""
    is_solved = bool(copies and copies[0].answers(file))
    for lost in (f for f in files if f.unread):
        may_hold_any = not is_solved and not lost.copy_of
        if may_hold_any or lost.copy_of == file or lost in _helpers(copies[:1], files).values():
            return lost
    return None


def _definition(name: str, found: Iterable[Statement], stubs: Stubs) -> Definition:
    own = [statement for statement in found if not statement.origin.endswith(HANDED_OUT)]
    if bound := sorted((s for s in own if s.binds == name), key=lambda s: s.kind == "definition"):
        return Definition(bound[-1].location, stubs.is_stub(bound[-1]), bound[-1].error)
    if broken := [
        s for s in own if s.error and not s.binds and re.match(rf".*\b{name} *\(.*:", s.text.strip())
    ]:
        return Definition(broken[-1].location, error=broken[-1].error)
    spare = {s.binds.lower(): s for s in own if s.kind == "definition" and s.binds not in stubs.by_name}
    matches = get_close_matches(name.lower(), [key for key in spare if not key.startswith("test")], 1)
    return Definition(
        likely_match=f"`{spare[matches[0]].binds}` at {spare[matches[0]].location}" if matches else ""
    )


def assemble(submission: Submission, stubs: Stubs) -> Program:
    submitted = {name: {0: ""} for name in submission.unread} | submission.code
    layout, program = stubs.layout, Program()
    files = [
        _File(name, submitted[name], stubs, submission.unread.get(name, ""))
        for name in sorted(submitted, key=lambda name: (name.count("/"), len(name), name))
        # A clone of the course holds other assignments, whose functions may have the same names.
        if not {part.removesuffix(".ipynb") for part in name.split("/")} & set(layout.other_assignments)
    ]
    chosen: dict[str, _File] = {}
    for file in layout.names:
        copies = _candidates(file, files)
        if lost := _unread(file, copies, files):
            program.ambiguous[file] = f"{lost.unread[:300]}, and may hold answers for {file}."
        elif not copies:
            program.notes.append(f"{file} is not in the submission")
        elif rival := next((copy for copy in copies[1:] if copy.differs(copies[0], file)), None):
            program.ambiguous[file] = (
                f"{copies[0].name!r} and {rival.name!r} hold different answers for {file}. Keep one of them."
            )
        else:
            chosen[file] = copies[0]
    used = list(dict.fromkeys(chosen.values()))
    for file in layout.names:
        is_shared = file in chosen and not chosen[file].copy_of
        program.answer_modules[file] = f"_notebook{used.index(chosen[file])}" if is_shared else file[:-3]

    helpers = _helpers(used, files)
    program.helpers = [helper.name for helper in dict.fromkeys(helpers.values()) if helper not in used]
    program.modules = {name[:-3]: found for name, found in stubs.statements.items()}
    program.modules |= {name: helper.statements for name, helper in helpers.items()}
    for copy in used:
        answered = [file for file in chosen if chosen[file] is copy]
        module = program.answer_modules[answered[0]]
        program.modules[module] = (
            copy.statements if copy.copy_of else _one_namespace(copy, program.answer_modules, module)
        )
        program.files |= dict.fromkeys(answered, copy.name)
        if answered != [copy.name]:
            program.notes.append(f"graded {copy.name!r} as {', '.join(answered)}")
    for copy in dict.fromkeys([*used, *helpers.values()]):
        program.sources |= copy.sources
        program.notes += [s.error for s in copy.statements if s.error and s.binds not in stubs.file_of]
    for name, file in stubs.file_of.items():
        program.definitions[name] = _definition(name, program.modules[program.answer_modules[file]], stubs)
    return program
