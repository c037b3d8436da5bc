"""What the answers in a file rest on, so that two copies can be compared."""

import ast
import dis
import marshal
import re
from collections.abc import Collection, Iterator
from types import CodeType

from grader.program.choice import File, imported_by
from grader.program.model import Statement
from grader.program.statements import shape


def covers(copy: File, other: File, file: str, files: list[File]) -> bool:
    """Whether it has every answer that the other has, with the same imports, constants and helpers."""
    outdone = copy.finished(file) - other.finished(file)
    names = other.answers(file).keys() - outdone
    return names <= copy.answers(file).keys() and (
        _basis(copy, file, names, files) == _basis(other, file, names, files)
    )


def _basis(copy: File, file: str, names: Collection[str], files: list[File]) -> dict[str, list[str]]:
    """The meaning of these answers and of every name that they use, directly or not."""
    stubs, answers = copy.stubs, copy.answers(file)
    helpers = {name: helper for name, helper in imported_by([copy], files).items() if not helper.copy_of}
    # A notebook spells out what a file would import from the course's other files.
    elsewhere = {
        s.binds
        for name, found in stubs.statements.items()
        if name != file
        for s in found
        if s.kind != "import"
    } - {s.binds for s in stubs.statements[file] if s.kind != "import"}
    found: dict[str, list[str]] = {}
    for name in (queue := [*names, "*"]):
        if name in found or name in stubs.file_of and name not in names:
            continue
        is_defined = name in answers and answers[name].kind == "definition"
        making = [answers[name]] if is_defined else _making(copy, name)
        if name in elsewhere and all(_is_the_courses(statement, copy) for statement in making):
            continue
        found[name] = list(dict.fromkeys(text for s in making for text in _meaning(s, name, helpers)))
        queue += [used for s in making if s.code for used in _globals(marshal.loads(s.code))]
    return {name: meaning for name, meaning in found.items() if meaning}


def _is_the_courses(statement: Statement, copy: File) -> bool:
    handed_out = (s for found in copy.stubs.statements.values() for s in found if s.binds == statement.binds)
    return any(shape(s) == shape(statement) for s in handed_out)


def _making(copy: File, name: str) -> list[Statement]:
    """The statements that bind this name, or change its value in place."""
    if name in copy.winners:
        return [copy.winners[name]]
    found = [s for s in copy.statements if name in s.stores]
    if not found and not copy.copy_of:  # it runs after the handed-out statements
        return [
            s for file in copy.stubs.layout.names for s in copy.stubs.statements[file] if name in s.stores
        ]
    if all(s.kind == "import" for s in found):
        return found
    return [s for s in copy.statements if name in s.stores or re.match(rf"{re.escape(name)}[.\[]", s.text)]


def _meaning(statement: Statement, name: str, helpers: dict[str, File]) -> Iterator[str]:
    if statement.kind != "import":
        yield shape(statement)
        return
    try:
        nodes = ast.parse(statement.text).body
    except SyntaxError:  # it shares its line with a part of another statement
        nodes = []
    for node in (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)):
        for alias in (a for a in node.names if (a.asname or a.name.partition(".")[0]) == name):
            yield (path := f"{getattr(node, 'module', None) or ''}.{alias.name}")
            if any(module.rpartition(".")[2] in path.split(".") for module in helpers):
                yield "\n".join(shape(s) for module in sorted(helpers) for s in helpers[module].statements)


def _globals(code: CodeType) -> Iterator[str]:
    yield from (i.argval for i in dis.get_instructions(code) if i.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals(constant)
