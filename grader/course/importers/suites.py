"""Write tests that used to be notebook cells as a pytest module."""

import ast
from collections import defaultdict
from dataclasses import dataclass

from grader.course.importers.draft import Trial
from grader.course.importers.flow import Needs
from grader.course.importers.labs import Case, indented, literal, split_last_expression
from grader.program.statements import stored_names

RESERVED = ("test", "Test", "pytest", "setup", "teardown", "student")  # pytest acts on such a module's names
AS_CELL = 2  # the level at which a test runs among the notebook's own names


@dataclass(eq=False, kw_only=True)
class CellTest(Trial):
    case: Case
    needs: Needs
    function: str = ""
    question: str = ""
    title: str = ""

    @property
    def shareable(self) -> dict[str, str]:
        """The imports and given definitions that could stand at the top of its module, by name."""
        given = {min(step.binds): step.text for step in self.needs.copied if not step.case}
        return self.needs.imports | given


def _shared(tests: list[CellTest]) -> dict[str, str]:
    """Those that mean the same to every test."""
    meanings: dict[str, dict[str, None]] = defaultdict(dict)
    for test in (test for test in tests if test.level < AS_CELL):
        for name, text in test.shareable.items():
            meanings[name][text] = None
    rebound = {name for test in tests for name in _set_by(test)}
    found = {name: next(iter(texts)) for name, texts in meanings.items() if len(texts) == 1}
    found = {
        name: text for name, text in found.items() if not name.startswith(RESERVED) and name not in rebound
    }
    for test in tests:  # a function at the top cannot see what a test holds
        for step in (step for step in test.needs.copied if not step.case):
            if step.uses & test.shareable.keys() - found.keys():
                found.pop(min(step.binds), None)
    return found


def _set_by(test: CellTest) -> set[str]:
    """A name that a function sets anywhere is local to all of it."""
    earlier = {name for step in test.needs.copied if step.case for name in step.binds}
    return (earlier | set(stored_names(ast.parse(test.case.code)))) & test.shareable.keys()


def _without_docstring(code: str) -> str:
    tree = ast.parse(code)
    start = tree.body[0].end_lineno if ast.get_docstring(tree) is not None else 0
    return "\n".join(code.split("\n")[start:]).strip("\n")


def _body(test: CellTest, shared: dict[str, str]) -> str:
    code = _without_docstring(test.case.code)
    code = code if ast.parse(code).body else f"{code}\npass".lstrip("\n")
    if test.case.is_partial:
        before, _, value = split_last_expression(code)
        code = f"{before}credit_for({value}, out_of={test.case.weight:g})"
    is_cell = test.level == AS_CELL
    imports = [text for name, text in sorted(test.needs.imports.items()) if is_cell or name not in shared]
    copied = [
        step.text for step in test.needs.copied if is_cell or step.case or min(step.binds) not in shared
    ]
    if is_cell:
        cell = "\n".join(["", *imports, *copied, code, ""])
        return f"run_as_cell(student, {literal(cell)})"
    names = sorted(test.needs.taken, key=lambda name: (name == "student", name))
    return "\n".join([*imports, *(f"{name} = student.{name}" for name in names), *copied, code])


def _function(test: CellTest, shared: dict[str, str]) -> str:
    options = [f'"{test.question}"']
    options += [] if test.case.weight == 1 else [f"weight={test.case.weight:.10g}"]
    options += ["partial=True"] if test.case.is_partial else []
    marks = ["@pytest.mark.in_worker"] if test.level else []
    title = test.title.replace("\\", "\\\\").replace('"', "'")
    head = [*marks, f"@pytest.mark.question({', '.join(options)})", f"def {test.function}(student):"]
    return "\n".join([*head, f'    """{title}"""', indented(_body(test, shared))])


def _merged(imports: list[str]) -> list[str]:
    """Plain imports first, and one line for all that comes from one module."""
    names = defaultdict(list)
    for line in sorted({line for line in imports if line.startswith("from ")}):
        module, _, name = line.partition(" import ")
        names[module].append(name)
    plain = sorted({line for line in imports if line.startswith("import ")})
    return plain + [f"{module} import {', '.join(found)}" for module, found in names.items()]


def module(tests: list[CellTest]) -> str:
    shared = _shared(tests)
    is_import = {name for test in tests for name in test.needs.imports}
    imports = ["import pytest", *(text for name, text in shared.items() if name in is_import)]
    imports += ["from cell_checks import run_as_cell"] if any(test.level == AS_CELL for test in tests) else []
    given = [text for name, text in shared.items() if name not in is_import]
    functions = [_function(test, shared) for test in tests]
    return "\n\n\n".join(["\n".join(_merged(imports)), *given, *functions]) + "\n"
