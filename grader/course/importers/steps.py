"""A notebook and its tests as one sequence of statements, with the names that each needs and sets."""

import ast
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from grader.course import markers
from grader.course.importers.labs import Case, Tested, called_name
from grader.course.names import needed, needed_when_called
from grader.course.source_notebook import runnable
from grader.program.statements import stored_names

SKELETONS = Path(__file__).parents[1] / "skeletons" / "imported"
LIST_NAMES = "names = {}; exec('from %s import *', names); print(); print(*names)"


@dataclass(eq=False)
class Step:
    node: ast.stmt
    text: str
    cell: int
    binds: set[str]
    uses: set[str]
    is_answer: bool = False  # students write some of it
    question: Tested | None = None  # with `case`, if it is a part of a test
    case: Case | None = None
    is_kept: bool = False  # it is a test's, but the notebook needs it too

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)

    @cached_property
    def is_assertion(self) -> bool:
        return any(
            isinstance(part, ast.Assert) or called_name(part).startswith("assert")
            for part in ([] if self.is_definition else ast.walk(self.node))
        )

    @cached_property
    def uses_when_called(self) -> set[str]:
        return needed_when_called([self.node])

    @cached_property
    def changes(self) -> set[str]:
        """The objects that it may change in place: `x[0] = 1`, `x.size = 2`, `x.fit()` or `shuffle(x)`."""
        found: list[ast.AST] = []
        for part in () if self.is_definition else ast.walk(self.node):
            if isinstance(part, ast.Attribute | ast.Subscript) and not isinstance(part.ctx, ast.Load):
                found.append(part)
            elif isinstance(part, ast.Expr) and isinstance(part.value, ast.Call):
                name, function = called_name(part.value), part.value.func
                is_method = isinstance(function, ast.Attribute) and name != "shuffle"
                found += (
                    []
                    if re.fullmatch(r"print|display|assert\w*", name)
                    else [function if is_method else part]
                )
        return needed(found) & self.uses


@cache
def _exported(module: str, folder: Path) -> frozenset[str]:
    """What `from module import *` binds. The module runs in a process of its own."""
    command = [sys.executable, "-B", "-c", LIST_NAMES % module]
    done = subprocess.run(
        command, cwd=SKELETONS if module == "nose_tools" else folder, capture_output=True, text=True, input=""
    )
    names = done.stdout.splitlines()[-1].split() if done.returncode == 0 else []
    return frozenset(name for name in names if not name.startswith("__"))


def steps(source: str, cell: int, folder: Path) -> Iterator[Step]:
    code, body = runnable(source)
    spans = markers.regions(code, f"cell {cell}")
    for node in body:
        binds, last = set(stored_names(node)), node.end_lineno or 0
        if binds == {"*"} and isinstance(node, ast.ImportFrom):
            binds = set(_exported(node.module or "", folder))
        decorators = [f"@{ast.unparse(part)}\n" for part in getattr(node, "decorator_list", ())]
        text = "".join(decorators) + (ast.get_source_segment(code, node) or "")
        is_answer = any(start < last and node.lineno <= end for start, end in spans)
        yield Step(node, text, cell, binds, needed([node]), is_answer)
