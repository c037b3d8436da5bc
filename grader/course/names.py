"""Which names some code needs from the code that ran before it."""

import ast
from collections.abc import Iterable

from grader.program.statements import stored_names

FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
EVALUATED_FIRST = ("generators", "iter", "value")


class _Scope:
    """Follows code in the order in which it runs."""

    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        self.bound: set[str] = set()
        self.now: set[str] = set()  # read before this code has set them
        self.later: set[str] = set()  # read by its functions, whenever those are called
        for node in nodes:
            self._visit(node)

    def _read(self, names: Iterable[str]) -> None:
        self.now |= set(names) - self.bound

    def _visit(self, node: ast.AST) -> None:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            self._read([node.id])
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            self._read([node.target.id])
            self._visit(node.value)
        elif isinstance(node, FUNCTIONS):
            defaults = filter(None, [*node.args.defaults, *node.args.kw_defaults])
            arguments = [part for part in ast.walk(node.args) if isinstance(part, ast.arg)]
            types = filter(None, [getattr(node, "returns", None), *(part.annotation for part in arguments)])
            self._read(needed([*getattr(node, "decorator_list", ()), *defaults, *types]))
            parameters = {part.arg for part in arguments}
            self.later |= needed(node.body if isinstance(node.body, list) else [node.body]) - parameters
        elif isinstance(node, ast.ClassDef | COMPREHENSIONS):
            inner = _Scope(_children(node))
            self._read(inner.now)
            self.later |= inner.later if isinstance(node, ast.ClassDef) else inner.later - inner.bound
        else:
            if isinstance(node, ast.ExceptHandler) and node.name:
                self.bound.add(node.name)
            for child in _children(node):
                self._visit(child)
        if isinstance(node, ast.Name | ast.alias | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            self.bound.update(stored_names(node))


def _children(node: ast.AST) -> list[ast.AST]:
    fields = sorted(node._fields, key=lambda name: (*EVALUATED_FIRST, name).index(name))
    values = (getattr(node, name, None) for name in fields)
    found = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [item for item in found if isinstance(item, ast.AST)]


def needed(nodes: Iterable[ast.AST]) -> set[str]:
    scope = _Scope(nodes)
    return scope.now | (scope.later - scope.bound)


def needed_when_called(nodes: Iterable[ast.AST]) -> set[str]:
    """The global names that the functions and methods in this code read."""
    return _Scope(nodes).later


def import_of(node: ast.stmt, name: str) -> str:
    """The part of an import statement that binds this name, which may be one of a star's."""
    aliases = [alias for alias in getattr(node, "names", ()) if name in stored_names(alias)] or [
        ast.alias(name)
    ]
    is_from = isinstance(node, ast.ImportFrom)
    return ast.unparse(
        ast.ImportFrom(getattr(node, "module", ""), aliases, 0) if is_from else ast.Import(aliases)
    )
