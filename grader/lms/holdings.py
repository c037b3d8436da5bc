"""Which answers each file of an attempt holds. A stub or a blank is no answer."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from grader.lms.names import COPY_MARK
from grader.lms.work import suffix
from grader.program.cells import python, uncommented
from grader.program.model import Statement
from grader.program.statements import UNPARSABLE, statements
from grader.program.stubs import BLANK_VARIABLE, is_unfinished
from grader.submission.kinds import kind_of
from grader.submission.model import Cells, Submission

Wanted = Mapping[str, Sequence[str]]  # each question's file, manual ones too, and the names that it defines
ANY_COPY = r"(?:copy of )?{stem}(?:[ _-]*(?:{mark}|\d+(?!\d)|copy))*"


class Definition(NamedTuple):
    """Of one graded name. A class has a part for each method, and anything else has one part."""

    written: dict[str, str]  # each part's code
    stubs: set[str]

    def covers(self, earlier: "Definition") -> bool:
        return bool(self.written) and self.stubs.isdisjoint(earlier.written)

    def replaces(self, earlier: "Definition") -> bool:
        """Beside a class's stubs, a method that is the same in both may have been handed out."""
        return bool(self.written) and not (self.stubs and self.written.items() <= earlier.written.items())


Definitions = dict[tuple[str, str], Definition]  # by the question's file, and the name


class Prose(NamedTuple):
    """The answers to manual questions."""

    answers: dict[str, set[str]]  # the files that hold each, by question
    guessed: set[str]  # questions with no answer, but a file that may be meant as one
    blanks: set[str]  # files that are as they were handed out


def paths(submission: Submission) -> list[str]:
    found = *submission.code, *submission.unread, *submission.originals, *submission.too_large
    return list(dict.fromkeys(found))


def definitions(submission: Submission, wanted: Wanted) -> dict[str, Definitions]:
    """By path. A file with an answer file's name, or one that cannot be read, may hold what is not seen."""
    code, found = submission.code, {}
    files = [file for file in wanted if wanted[file]]
    for path in paths(submission):
        is_closed = path in submission.unread or kind_of(path) == "packed"
        stands_for = _named(path, wanted) or (files if is_closed else [])
        names = {name for file in files for name in wanted[file]}
        seen = _defined(path, code.get(path, {}), names, bool(stands_for) or path in submission.notebooks)
        found[path] = {
            (file, name): seen.get(name) or Definition({name: path}, set())
            for file in files
            for name in wanted[file]
            if file in stands_for or (name in seen and not stands_for)
        }
    return found


def _named(path: str, wanted: Wanted) -> list[str]:
    if exact := [file for file in wanted if f"/{path}".endswith(f"/{file}")]:
        return exact
    name, ending = PurePosixPath(path).name, suffix(path)
    return [
        file
        for file in wanted
        if suffix(file) in (ending, ending.removesuffix(".txt"))
        and re.fullmatch(
            ANY_COPY.format(stem=re.escape(PurePosixPath(file).stem), mark=COPY_MARK) + re.escape(ending),
            name,
            re.IGNORECASE,
        )
    ]


def _defined(path: str, cells: Cells, names: set[str], with_variables: bool) -> dict[str, Definition]:
    found: dict[str, Definition] = {}
    for number, text in cells.items():
        for statement in statements(path, python(uncommented(text)) if number else text):
            if statement.kind == "definition":
                bound = [statement.binds]
            else:
                bound = statement.stores if with_variables and statement.kind != "import" else []
            for name in names.intersection(bound):
                new = Definition({}, set())
                for part, piece in _parts(name, statement):
                    if is_unfinished(piece) or BLANK_VARIABLE.fullmatch(piece.text.strip()):
                        new.stubs.add(part)
                    else:
                        new.written[part] = piece.text
                if name not in found or new.covers(found[name]):
                    found[name] = new
    return found


def _parts(name: str, statement: Statement) -> Iterator[tuple[str, Statement]]:
    try:
        (node,) = ast.parse(statement.text).body
        body = node.body if isinstance(node, ast.ClassDef) else []
        methods = {part.name: ast.unparse(part) for part in body if isinstance(part, ast.FunctionDef)}
    except UNPARSABLE:
        methods = {}
    for method, text in methods.items():
        yield f"{name}.{method}", replace(statement, text=text)
    if not methods:
        yield name, statement
