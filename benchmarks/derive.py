"""Turn an assignment and its submissions into notebooks, nbgrader's course and otter's test files.

The tests keep their code, inputs and points. This handles what the benchmark course uses: one answer file,
the fixtures `student`, `reference` and `rng`, and literal parameters.
"""

import ast
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from grader.course.assignment import Assignment
from grader.judge.suite import Suite

SET_UP = """\
import types
import numpy
from grader.wire.randomness import seed_generators
reference = types.ModuleType("reference")
exec({solution!r}, vars(reference))
"""


class Case(NamedTuple):
    question: str
    points: float
    function: str
    call: list[str]  # statements


def _statements(path: Path) -> Iterator[ast.stmt]:
    """A test file, without pytest."""
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.FunctionDef):
            node.decorator_list = []
        if ast.unparse(node) != "import pytest":
            yield node


def _suite(assignment: Assignment) -> tuple[str, list[Case]]:
    """The code that all tests share, and each test."""
    folder = os.getcwd()
    suite, (file,) = Suite(assignment, assignment.default_seed), assignment.answer_files
    # A suite takes over its process, and this one goes on to other work.
    suite.accesses.is_on = False
    os.chdir(folder)
    shared, cases = {SET_UP.format(solution=assignment.sources[file]): None}, []
    for id, tests in suite.tests.items():
        for test in tests:
            item, function = suite.items[test], ""
            for node in _statements(item.path):
                if (name := getattr(node, "name", "")) == item.originalname:
                    function = ast.unparse(node)
                elif not name.startswith("test_"):
                    shared[ast.unparse(node)] = None
            values = {"student": "student", "reference": "reference"}
            values["rng"] = f"numpy.random.default_rng({test.seed(assignment.default_seed, 'rng')})"
            parameters = item.callspec.params if hasattr(item, "callspec") else {}
            values |= {name: repr(value) for name, value in parameters.items()}
            arguments = ", ".join(f"{name}={values[name]}" for name in values if name in item.fixturenames)
            call = [
                f"seed_generators({test.seed(assignment.default_seed, 'generators')})",
                f"{item.originalname}({arguments})",
            ]
            points = assignment.questions[id].points * test.weight / sum(other.weight for other in tests)
            cases.append(Case(id, points, function, call))
    return "\n".join(shared), cases


def _write(path: Path, cells: Iterable[Any]) -> None:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        nbformat.v4.writes(new_notebook(cells=list(cells), metadata={"kernelspec": kernel})), "utf-8"
    )


def _answers(assignment: Assignment, folder: Path) -> str:
    (file,) = assignment.answer_files
    return (folder / file).read_text("utf-8")


def as_notebook(assignment: Assignment, folder: Path, path: Path) -> None:
    """A cell for each definition."""
    _write(path, map(new_code_cell, _answers(assignment, folder).split("\n\n\n")))


def for_nbgrader(assignment: Assignment, answers: Mapping[str, Path], folder: Path, shards: int) -> None:
    """A course for each shard, so that no two processes wait for one gradebook."""
    shared, cases = _suite(assignment)

    def cell(id: str, source: str, **role: Any) -> Any:
        marks = {"grade_id": id, "schema_version": 3, "grade": False, "solution": False, "task": False}
        return new_code_cell(source, metadata={"nbgrader": marks | {"locked": id != "answers"} | role})

    tests = [cell("set-up", f"{shared}\nstudent = types.SimpleNamespace(**globals())")]
    for number, case in enumerate(cases):
        source = "\n".join([case.function, *case.call])
        tests.append(cell(f"{case.question}-{number}", source, grade=True, points=case.points))
    for number, (student, work) in enumerate(answers.items()):
        shard = folder / f"shard-{number % shards}"
        for place, origin in ("source", assignment.folder), (f"submitted/{student}", work):
            cells = [cell("answers", _answers(assignment, origin), solution=True), *tests]
            _write(shard / place / "assignment" / "answers.ipynb", cells)


def for_otter(assignment: Assignment, answers: Mapping[str, Path], folder: Path) -> None:
    shared, cases = _suite(assignment)
    (folder / "tests").mkdir()
    for id in assignment.questions:
        lines = ["from otter.test_files import test_case", "OK_FORMAT = False", f"name = {id!r}", shared]
        own = [case for case in cases if case.question == id]
        lines += dict.fromkeys(case.function for case in own)
        for number, case in enumerate(own):
            lines += [f"@test_case(points={case.points})", f"def case_{number}(env):"]
            lines += [f"    {line}" for line in ("student = types.SimpleNamespace(**env)", *case.call)]
        (folder / "tests" / f"{id}.py").write_text("\n".join(lines) + "\n", "utf-8")
    (folder / "otter_config.json").write_text(json.dumps({"print_summary": False, "print_score": False}))
    for student, work in answers.items():
        _write(folder / "submitted" / f"{student}.ipynb", [new_code_cell(_answers(assignment, work))])
