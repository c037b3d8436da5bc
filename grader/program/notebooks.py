"""Turn a notebook, where every answer and experiment shares one namespace, into one module."""

import re
from collections.abc import Iterator
from itertools import groupby

from msgspec.structs import replace

from grader.program.choice import File
from grader.program.model import HANDED_OUT, CheckCell, Statement, is_notebook
from grader.program.statements import statements
from grader.program.stubs import Stubs

ASSERTION = re.compile(r"assert\b|(?:\w+\.)*assert\w*\(")


def own_statements(copy: File) -> list[Statement]:
    """A cell that shows a given module runs the course's version of what it defines."""
    stubs = copy.stubs
    given = {
        (place, statement.binds): statement
        for file in stubs.statements.keys() - stubs.layout.names.keys()
        for place, source in copy.sources.items()
        if source.startswith(f"# {file}\n")
        for statement in stubs.statements[file]
        if statement.binds and statement.kind != "import"
    }
    return [given.get((s.origin, s.binds), s) for s in copy.statements]


def _kept_aside(found: list[Statement], index: int) -> bool:
    """Whether this definition gets another name before it is replaced, as in `old = f`."""
    renaming = re.compile(rf"\w+ *= *{found[index].binds}\s*(?:#.*)?")
    for later in found[index + 1 :]:
        if later.kind != "check" and later.binds == found[index].binds:
            return False
        if later.kind == "constant" and renaming.fullmatch(later.text):
            return True
    return False


def _as_graded(copy: File, answered: list[str]) -> list[Statement]:
    """Where the assignment is itself a notebook, this may be an earlier edition of it."""
    layout, own = copy.stubs.layout, own_statements(copy)
    if not any(map(is_notebook, answered)):
        return own
    ids = {name: id for file in answered for name, id in layout.checks.get(file, {}).items()}
    opening, found = statements(HANDED_OUT, layout.before_each_cell), []
    for place, group in groupby(own, lambda statement: statement.origin):
        cell = list(group)
        found += opening if copy.cells.get(place) else []
        for statement in cell:
            if statement.kind == "check":
                found += [replace(statement, binds=ids[statement.binds])] if statement.binds in ids else []
            elif not (cell[0].kind == "check" and copy.cells[place] and ASSERTION.match(statement.text)):
                found.append(statement)  # less a test cell's assertions, since the suite makes its own
    return found


def _handed_out(stubs: Stubs, answered: list[str]) -> list[Statement]:
    """Of an author's notebook, only what is quick to run, since the student's copy will run it again."""
    if notebooks := list(filter(is_notebook, answered)):
        given = (statement for file in notebooks for statement in stubs.statements[file])
        return [s for s in given if s.kind in ("import", "definition", "constant")]
    return [s for file in stubs.layout.names if not is_notebook(file) for s in stubs.statements[file]]


def one_namespace(copy: File, answer_modules: dict[str, str], module: str) -> list[Statement]:
    """Its statements after the handed-out ones, so that no deleted or moved cell is missed."""
    answered = [file for file, name in answer_modules.items() if name == module]
    stubs, own = copy.stubs, _as_graded(copy, answered)
    winners = {name: statement for name, statement in copy.winners.items() if name in stubs.by_name}
    for name, file in stubs.file_of.items():
        is_elsewhere = file not in answered and not any(map(is_notebook, [file, *answered]))
        if is_elsewhere and (name not in winners or stubs.is_stub(winners[name])):
            (winners[name],) = statements(file + HANDED_OUT, f"from {answer_modules[file]} import {name}")
    handed_out = _handed_out(stubs, answered)
    if stubs.layout.variables:  # the order of its cells matters, and its own cells compute the rest
        borrowed = [statement for statement in winners.values() if statement.kind == "import"]
        return (
            [s for s in handed_out if s.kind == "import"]
            + borrowed
            + [s for s in own if not (stubs.is_stub(s) and winners.get(s.binds, s) is not s)]
        )
    prelude = [
        winners.get(s.binds, s) if s.kind == "definition" else s
        for s in handed_out
        if s.binds in winners or s.binds not in stubs.file_of
    ]
    return prelude + [
        winners[s.binds]
        if s.kind == "definition" and s.binds in winners and not _kept_aside(own, index)
        else s
        for index, s in enumerate(own)
    ]


def check_cells(copy: File, answered: list[str]) -> Iterator[CheckCell]:
    """The last check of each question, if anything below it could change what it saw."""
    seen: set[str] = set()
    last_change = 0
    for statement in copy.statements:
        is_harmless = statement.kind in ("import", "definition", "constant") and seen.isdisjoint(
            statement.stores
        )
        if not (is_harmless or statement.kind == "check"):
            last_change = copy.cells[statement.origin]
        seen.update(statement.stores)
    checks = {s.binds: copy.cells[s.origin] for s in _as_graded(copy, answered) if s.kind == "check"}
    return (CheckCell(copy.name, cell, question) for question, cell in checks.items() if cell < last_change)
