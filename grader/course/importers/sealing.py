"""Rewrite a test module so that it takes the answers from `student`, rather than importing them."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from grader.course.names import import_of
from grader.program.statements import stored_names

Function = ast.FunctionDef | ast.AsyncFunctionDef


def functions(tree: ast.Module | ast.ClassDef, prefix: str = "") -> Iterator[tuple[str, Function]]:
    """Each function and method, named as in a node id."""
    for node in tree.body:
        if isinstance(node, Function):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from functions(node, f"{prefix}{node.name}::")


def first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def _names(nodes: Collection[ast.AST]) -> list[ast.Name]:
    return [part for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)]


@dataclass
class _Edit:
    start: tuple[int, int]  # line from 1, and column in bytes
    end: tuple[int, int]
    text: str


def _inserted(line: int, text: str) -> _Edit:
    return _Edit((line, 0), (line, 0), text)


def _edited(text: str, edits: list[_Edit]) -> str:
    data, offsets = text.encode(), [0, 0]
    for line in data.split(b"\n"):
        offsets.append(offsets[-1] + len(line) + 1)
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end), reverse=True):
        start, end = (offsets[line] + column for line, column in (edit.start, edit.end))
        data = data[:start] + edit.text.encode() + data[end:]
    return data.decode()


class TestModule:
    __test__ = False

    def __init__(self, text: str, packages: Collection[str], answers: Collection[str]) -> None:
        """`packages` hold the answer files, and `answers` are the names that `student` has just once."""
        self._text, self._tree, self._answers = text, ast.parse(text), answers
        self.functions = dict(functions(self._tree))
        self._imports = [node for node in self._tree.body if _imports_from(node, packages)]
        self._imported = {name: node for node in self._imports for name in stored_names(node)}
        inside = {id(name) for function in self.functions.values() for name in _names(function.body)}
        outside = {name.id for name in _names([self._tree]) if id(name) not in inside}
        has_one_liners = any(f.body[0].lineno == f.lineno for f in self.functions.values())
        self.can_be_sealed = not (self._imported.keys() & {*outside, "*"} or has_one_liners)
        self.can_be_sealed &= "student" not in {name.id for name in _names([self._tree])} or not self._imports

    def _import_line(self, name: str) -> str:
        return import_of(self._imported[name], name)

    def _from_student(self, function: Function) -> list[_Edit] | None:
        """None if it uses something that `student` does not have."""
        edits, bases = [], {id(n.value): n for n in ast.walk(function) if isinstance(n, ast.Attribute)}
        for name in (name for name in _names(function.body) if name.id in self._imported):
            aliases = getattr(self._imported[name.id], "names", ())
            original = next(alias.name for alias in aliases if stored_names(alias) == [name.id])
            node: ast.Name | ast.Attribute = name
            while (
                original not in self._answers and id(node) in bases
            ):  # through modules, as in pkg.stats.mean
                node = bases[id(node)]
                original = node.attr
            if original not in self._answers or not isinstance(node.ctx, ast.Load):
                return None
            end = node.end_lineno or 0, node.end_col_offset or 0
            edits.append(_Edit((node.lineno, node.col_offset), end, f"student.{original}"))
        return edits

    def _with_student(self, function: Function) -> _Edit:
        plain = function.args.args[: len(function.args.args) - len(function.args.defaults)]
        if plain and not function.decorator_list or plain and plain[-1].arg == "self":
            end = plain[-1].end_lineno or 0, plain[-1].end_col_offset or 0
            return _Edit(end, end, ", student")
        line = self._text.encode().split(b"\n")[function.lineno - 1]
        start = function.lineno, line.index(b"(") + 1
        if plain and plain[0].arg == "self":
            start = plain[0].end_lineno or 0, plain[0].end_col_offset or 0
            return _Edit(start, start, ", student")
        return _Edit(start, start, "student, " if ast.unparse(function.args) else "student")

    def written(self, is_sealed: Mapping[str, bool], marked: Collection[str]) -> str:
        """`is_sealed` has each test. With none sealed, the imports stay where they are."""
        edits, lines = [], self._text.split("\n")
        is_rewritten = self.can_be_sealed and any(is_sealed.values())
        for name, function in self.functions.items():
            if name in marked:
                margin = lines[function.lineno - 1][: function.col_offset]
                edits.append(_inserted(first_line(function), f"{margin}@pytest.mark.in_worker\n"))
            used = sorted({found.id for found in _names(function.body)} & self._imported.keys())
            used = [found for found in used if found not in {a.arg for a in function.args.args}]
            if not (is_rewritten and used):
                continue
            if is_sealed.get(name) and (own := self._from_student(function)):
                edits += [*own, self._with_student(function)]
            else:
                first = function.body[1 if ast.get_docstring(function) else 0]
                margin = lines[function.body[0].lineno - 1][: function.body[0].col_offset]
                text = "".join(f"{margin}{self._import_line(found)}\n" for found in used)
                edits.append(_inserted(first_line(first), text))
        for node in self._imports if is_rewritten else ():
            edits.append(_Edit((node.lineno, 0), ((node.end_lineno or 0) + 1, 0), ""))
        if marked and not any("pytest" in stored_names(node) for node in self._tree.body):
            body = self._tree.body[1 if ast.get_docstring(self._tree) is not None else 0 :]
            first = next(node for node in body if getattr(node, "module", "") != "__future__")
            edits.append(_inserted(first_line(first), "import pytest\n"))
        return _edited(self._text, edits)


def _imports_from(node: ast.stmt, packages: Collection[str]) -> bool:
    if isinstance(node, ast.ImportFrom):
        return not node.level and (node.module or "").partition(".")[0] in packages
    return isinstance(node, ast.Import) and all(a.name.partition(".")[0] in packages for a in node.names)


def _pieces(tree: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    """Its statements, with each class's in place of the class, and that class's name."""
    for node in tree.body:
        yield from (
            ((node.name, part) for part in node.body) if isinstance(node, ast.ClassDef) else [("", node)]
        )


def _is_test(node: ast.stmt) -> bool:
    return isinstance(node, Function) and node.name.startswith("test")


def without(text: str, others: str) -> str:
    """This test module, less the tests that the other has too, with the same data. Empty if none is left."""
    theirs = {(owner, ast.dump(node)) for owner, node in _pieces(ast.parse(others))}
    pieces, changed = list(_pieces(tree := ast.parse(text))), set[str]()

    def differs(owner: str, node: ast.stmt) -> bool:
        words = {owner, *re.findall(r"\w+", ast.unparse(node))}
        return (owner, ast.dump(node)) not in theirs or not changed.isdisjoint(words)

    for _ in range(2):  # a helper may rest on a table further down
        for owner, node in pieces:
            if not (_is_test(node) or isinstance(node, ast.Import | ast.ImportFrom)) and differs(owner, node):
                changed |= {owner} if owner else set(stored_names(node)) or {n.id for n in _names([node])}
    tests = [(owner, node) for owner, node in pieces if _is_test(node)]
    same = [node for owner, node in tests if not differs(owner, node)]
    if len(same) == len(tests):
        return ""
    emptied = [n for n in tree.body if isinstance(n, ast.ClassDef) and all(part in same for part in n.body)]
    gone = [node for node in same if not any(node in parent.body for parent in emptied)] + emptied
    lines, edits = text.split("\n"), []
    for node in gone:
        start = first_line(node)
        while start > 1 and not lines[start - 2].strip():
            start -= 1
        edits.append(_Edit((start, 0), ((node.end_lineno or 0) + 1, 0), ""))
    return _edited(text, edits)
