"""Split source into statements that compile alone, so that a syntax error costs only one of them."""

import __future__

import ast
import marshal
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

from grader.program.model import Statement
from grader.submission.model import locate

DEFINITION = re.compile(r"^(?:async +def|def|class) +(\w+)", re.MULTILINE)
OPENS_STATEMENT = re.compile(r"(?:async +def|def|class) +\w+ *[(:]|@\w|import \w|from [\w.]+ import ")
OUT_OF_MARGIN = re.compile(rf" {{1,3}}(?:{OPENS_STATEMENT.pattern})")
CONTINUES_STATEMENT = re.compile(r"[)\]}]|(?:else|elif|except|finally)\b")
CONFLICT_MARKER = re.compile(r"[<=>|]{7}(?: |$)")
ANNOTATION = "__annotation__"  # a built-in that a worker adds
POSTPONES_ANNOTATIONS = re.compile(r"^from __future__ import .*\bannotations\b")
# Null bytes raise ValueError, and deep nesting either of the last two.
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def statements(origin: str, text: str) -> list[Statement]:
    lines = text.split("\n")
    try:
        return _compiled(origin, lines, 0, len(lines))
    except UNPARSABLE:
        return _recovered(origin, lines)


def _compiled(origin: str, lines: list[str], start: int, end: int) -> list[Statement]:
    tree = ast.parse("\n" * start + "\n".join(lines[start:end]) + "\n", origin)
    is_postponed = any(map(POSTPONES_ANNOTATIONS.match, lines))
    if not is_postponed:
        _guard_annotations(tree)
    flags = __future__.annotations.compiler_flag if is_postponed else 0
    docstring = tree.body[:1] if start == 0 and ast.get_docstring(tree, clean=False) else []
    parts = docstring + [part for node in tree.body for part in _parts(node)]
    return [_statement(origin, lines, part, flags) for part in parts]


def _guard_annotations(tree: ast.Module) -> None:
    """Each is evaluated by way of `annotation`, so that a type which is missing costs nothing."""
    for node in _substatements(tree):
        owners: list[Any] = [node]
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            owners += [*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs]
        for owner, field in ((owner, field) for owner in owners for field in ("annotation", "returns")):
            if (value := getattr(owner, field, None)) and not isinstance(value, ast.Constant):
                later = ast.Lambda(ast.arguments([], [], None, [], [], None, []), value)
                call = ast.Call(ast.Name(ANNOTATION, ast.Load()), [later], [])
                setattr(owner, field, ast.fix_missing_locations(ast.copy_location(call, value)))


def annotation(evaluate: Callable[[], object]) -> object:
    try:
        return evaluate()
    except Exception:
        return object


def _parts(node: ast.stmt) -> Iterator[ast.stmt]:
    """One missing name must not take the rest of its import with it. A lone constant does nothing."""
    if isinstance(node, ast.Import):
        yield from (ast.copy_location(ast.Import([name]), node) for name in node.names)
    elif isinstance(node, ast.ImportFrom):
        for name in node.names if node.module != "__future__" else ():
            yield ast.copy_location(ast.ImportFrom(node.module, [name], node.level), node)
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        yield node


def stored_names(node: ast.AST) -> list[str]:
    """The names that this code binds in its own scope."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.alias):
        return [node.asname or node.name.partition(".")[0]]
    if isinstance(node, ast.Name):
        return [node.id] if isinstance(node.ctx, ast.Store) else []
    children = () if isinstance(node, ast.comprehension | ast.Lambda) else ast.iter_child_nodes(node)
    return list(dict.fromkeys(name for child in children for name in stored_names(child)))


def _substatements(node: ast.AST) -> Iterator[ast.AST]:
    """This statement and all within it. Expressions hold none, and are most of a tree."""
    yield node
    for field in "body", "orelse", "finalbody", "handlers", "cases":
        for child in getattr(node, field, ()):
            yield from _substatements(child)


def _statement(origin: str, lines: list[str], node: ast.stmt, flags: int) -> Statement:
    imports = []
    for part in _substatements(node):
        if isinstance(part, ast.Import):
            imports += [alias.name.partition(".")[0] for alias in part.names]
        elif isinstance(part, ast.ImportFrom) and part.module and not part.level:
            imports.append(part.module.partition(".")[0])
    code = compile(ast.Module([node], []), origin, "exec", flags, dont_inherit=True)
    text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
    statement = Statement(
        origin, node.lineno, text, marshal.dumps(code), stores=stored_names(node), imports=imports
    )
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        statement.kind, statement.binds = "definition", node.name
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        statement.kind = "constant"
    elif isinstance(node, ast.Import | ast.ImportFrom):
        statement.kind, statement.binds = "import", node.names[0].asname or node.names[0].name
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        calls = any(isinstance(part, ast.Call | ast.comprehension) for part in ast.walk(node))
        statement.kind = "assignment" if calls else "constant"
        statement.binds = getattr(node.targets[0] if isinstance(node, ast.Assign) else node.target, "id", "")
    return statement


def _starts(lines: list[str], start: int) -> list[int]:
    """The lines, from `start` on, at which a top-level statement begins."""
    import parso

    try:
        places = [child.start_pos for child in parso.parse("\n".join(lines[start:]) + "\n").children]
    except RecursionError:
        places = []
    starts = [start]
    for index in (start + line - 1 for line, column in places if column == 0):
        if start < index < len(lines) and not CONTINUES_STATEMENT.match(lines[index]):
            head = "\n".join(lines[starts[-1] : index])
            if not head.startswith("@") or DEFINITION.search(head):
                starts.append(index)
    return [*starts, len(lines)]


def _pieces(origin: str, lines: list[str]) -> Iterator[tuple[int, int, list[Statement] | Exception]]:
    position = 0
    while position < len(lines):
        for start, end in pairwise(_starts(lines, position)):
            position = end
            try:
                yield start, end, _compiled(origin, lines, start, end)
            except UNPARSABLE as error:
                # An unclosed string swallows the statements after it, so parse again from the first of them.
                later = (i for i in range(start + 1, end) if OPENS_STATEMENT.match(lines[i]))
                position = next((i for i in later if not lines[i - 1].startswith("@")), end)
                # A definition or import that is slightly indented is no part of what stands above it.
                stray = (error.lineno or 0) - 1 if isinstance(error, IndentationError) else start
                if start < stray < position and OUT_OF_MARGIN.match(lines[stray]):
                    with suppress(*UNPARSABLE):
                        yield start, stray, _compiled(origin, lines, start, stray)
                        start = stray
                yield start, position, error
                if position != end or any(quotes in "".join(lines[start:end]) for quotes in ('"""', "'''")):
                    break


def _is_torn_body(piece: list[str]) -> bool:
    """Whether these lines are the rest of the function above, cut off by a line in the margin."""
    if CONFLICT_MARKER.match(piece[0]):
        return any(line[:1].isspace() and line.strip() for line in piece)
    is_header = DEFINITION.match(piece[0]) or re.match(r"@|.*: *(?:#|$)", piece[0].rstrip())
    return not is_header and any(line.split()[:1] == ["return"] for line in piece)


def _recovered(origin: str, lines: list[str]) -> list[Statement]:
    found: list[Statement] = []
    conflict = 0  # the line of the marker that opened it
    for start, end, outcome in _pieces(origin, lines):
        text = "\n".join(lines[start:end])
        if isinstance(outcome, Exception):
            line = min(max(getattr(outcome, "lineno", 0) or 0, start + 1), end)
            problem = getattr(outcome, "msg", "") or "this cannot be parsed"
            if CONFLICT_MARKER.match(lines[line - 1]):
                problem = "a merge conflict is unresolved"
            if found and found[-1].kind == "definition" and _is_torn_body(lines[start:end]):
                if not (torn := found[-1]).error:
                    found[-1] = _broken(origin, torn.line, torn.text, line, problem)
            else:
                found.append(_broken(origin, start + 1, text, line, problem))
        elif conflict and DEFINITION.search(text):  # choosing between two versions would be a guess
            found.append(_broken(origin, start + 1, text, conflict, "a merge conflict is unresolved"))
        else:
            found += outcome
        for index in range(start, end):
            if lines[index].startswith(("<<<<<<<", ">>>>>>>")):
                closes = any(line.startswith(">>>>>>>") for line in lines[index + 1 :])
                conflict = index + 1 if lines[index][0] == "<" and closes else 0
    return found


def _broken(origin: str, first_line: int, text: str, line: int, problem: str) -> Statement:
    """A broken definition becomes a function that raises its syntax error, from the line that holds it."""
    statement = Statement(origin, first_line, text, error=f"{locate(origin, line)}: SyntaxError: {problem}")
    if (match := DEFINITION.search(text.lstrip())) and match[1].isidentifier():
        source = "\n" * (line - 1) + f"def _(*args, **kwargs): raise SyntaxError({problem!r})\n"
        code = compile(f"{source}globals()[{match[1]!r}] = globals().pop('_')", origin, "exec")
        statement.kind, statement.binds, statement.code = "definition", match[1], marshal.dumps(code)
        statement.stores = [match[1]]
    return statement


def shape(statement: Statement) -> str:
    """Equal for statements that differ only in layout, comments and docstrings."""
    try:
        tree = ast.parse(statement.text)
    except UNPARSABLE:
        return statement.text
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node, clean=False):
            del node.body[0]
    return statement.error + ast.dump(tree)
