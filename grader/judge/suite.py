"""An assignment's tests, collected once. Each run of them starts from a copy of this process."""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from grader.course.assignment import MANIFEST, Assignment, read_text
from grader.course.imports import with_imports
from grader.course.roles import PYTEST_SETTINGS, conftests_of, is_within
from grader.errors import InputError
from grader.judge import plugin
from grader.judge.accesses import Accesses
from grader.judge.dependencies import library_folders
from grader.judge.direct import Answers, Modules
from grader.judge.pytest_adapter import Options, Session, fixture_files, is_set_aside, node_id
from grader.judge.settings import Points, preloaded, variables
from grader.judge.solution_imports import SolutionImports
from grader.judge.tests import Test, describe_all
from grader.sandbox.placement import CourseFiles
from grader.wire.randomness import seed_generators, seed_unseeded
from grader.wire.registry import Types


def _options(assignment: Assignment) -> Options:
    folder, questions = assignment.folder, assignment.manifest.questions
    # A pattern may claim tests outside tests/, or a module for the examples in its docstrings.
    named = (pattern.partition("::")[0] for question in questions for pattern in question.tests)
    others = {path.relative_to(folder).as_posix() for name in named for path in folder.glob(name.rstrip("/"))}
    files = [name for name in sorted(others | {"tests"}) if (folder / name).exists()]
    return Options(
        files=[name for name in files if not is_within(name, *(other for other in files if other != name))],
        settings=next((name for name in PYTEST_SETTINGS if name in assignment.roles), ""),
        import_folders=plugin.import_folders(folder),
        has_doctests=not others.isdisjoint(assignment.modules),
        loads_plugins=any(map(assignment.runs_in_worker, questions)),
    )


class Suite:
    def __init__(self, assignment: Assignment, seed: str) -> None:
        self.assignment, self.options = assignment, _options(assignment)
        try:
            self.types = Types("torch" in preloaded(assignment))
        except ImportError:
            raise InputError(f"{assignment.name} needs PyTorch: pip install torch") from None
        self.imports = SolutionImports(assignment)
        self.accesses = Accesses(assignment, lambda path: self.imports.on_import(path))
        self._earlier_modules = set(sys.modules)
        self.session = self._collect(seed)
        self.items: dict[Test, Any] = describe_all(self.session.items, assignment)
        self.tests: dict[str, list[Test]] = {id: [] for id in assignment.questions}
        for test in sorted(self.items, key=lambda test: test.hidden):
            self.tests[test.question].append(test)
        self._check_questions()
        self.solution = solution = Modules(assignment.folder, assignment.sources)
        self.references = {
            id: Answers(solution, plugin.search_order(assignment, id), id) for id in self.tests
        }
        self.variables = variables(assignment)
        self.limits = {id: assignment.limits(question) for id, question in assignment.questions.items()}
        self.has_worker_tests = any(test.in_worker for test in self.items)

    def _collect(self, seed: str) -> Session:
        folder = self.assignment.folder
        if not self.options.files and self.assignment.answer_files:
            raise InputError(f"{folder} has no tests folder.")
        sys.dont_write_bytecode = True  # cached bytecode can outlive an edit that is made in the same second
        os.chdir(folder)
        seed_generators(0)
        seed_unseeded(plugin.derived_seed(seed, "", "", "collection"))
        self.options.files = self.options.files or [MANIFEST]
        session = Session(folder, self.assignment.root, self.options, [self.imports])
        for error, report in session.problems.values() if self.assignment.answer_files else ():
            # Outside an existing suite, a skipped file would silently hand its points to the others.
            if not (isinstance(error, pytest.skip.Exception) and self.assignment.manifest.has_claims):
                unused = "\npytest's `addopts` are not used." if self.options.settings else ""
                raise InputError(f"The tests of {folder} cannot be loaded:\n{report}{unused}")
        return session

    def _check_questions(self) -> None:
        for question in self.assignment.manifest.questions:
            tests = self.tests[question.id]
            if question.manual == bool(tests) and (self.assignment.is_authored or question.manual):
                problem = (
                    "is manual, but has tests" if tests else "has no tests; add one, or set manual = true"
                )
                raise InputError(f"{self.assignment.folder / MANIFEST}: {question.id} {problem}.")
            if self.assignment.is_authored and question.points and tests and not any(t.weight for t in tests):
                raise InputError(f"No test of {question.id} has any weight, so nobody could earn its points.")

    def imported_answer(self, test: Test) -> str:
        """The answer file that this test's module, or that of one of its fixtures, has imported."""
        if not (importers := self.imports.importers):
            return ""
        item = self.items[test]
        return next(
            (importers[file] for file in (str(item.path), *sorted(fixture_files(item))) if file in importers),
            "",
        )

    @cached_property
    def points(self) -> dict[str, Points]:
        """Of each question that has tests."""

        def worth(id: str, tests: list[Test]) -> float:
            total = sum(test.weight for test in self.tests[id]) or 1
            return round(self.assignment.questions[id].points * sum(test.weight for test in tests) / total, 2)

        return {
            id: Points(
                worth(id, [t for t in tests if t.hidden]), worth(id, [t for t in tests if not t.in_worker])
            )
            for id, tests in self.tests.items()
            if tests
        }

    def set_aside(self) -> list[str]:
        """The tests of an existing suite that are worth nothing, being marked to skip or to fail."""
        counted = set(self.items.values())
        items = (item for item in self.session.items if item not in counted and is_set_aside(item))
        return [node_id(item, self.assignment.folder) for item in items]

    def libraries(self) -> list[str]:
        """What the tests import. The template imports it too, so that no test's limits pay for that."""
        folders, found = tuple(map(str, library_folders())), []
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__") or ""
            if name not in self._earlier_modules and file.startswith(folders):
                found.append(name)
        if self.has_worker_tests:
            return [*found, "grader.judge.checks", "grader.worker.tests"]
        return [name for name in found if not name.startswith(("_pytest", "hypothesis", "_hypothesis"))]

    def _course_files(self, names: list[str]) -> CourseFiles:
        linked = {name for name in names if not name.endswith(".py")}
        return CourseFiles(self.assignment.folder, sorted(linked), self.assignment.roles.keys() - linked)

    @cached_property
    def data(self) -> dict[str, CourseFiles]:
        """The files other than code that a worker can read: in a sealed test, and in one that runs there."""
        found = {"sealed": self._course_files(self.assignment.with_role("given"))}
        if self.has_worker_tests:
            public = self.assignment.with_role("given", "public test")
            places = [
                self.options.settings,
                *self.options.files,
                *self.assignment.secret,
                *(str(Path(t.file).parent) for t in self.items),
            ]
            hidden = [name for name in self.assignment.with_role("secret") if is_within(name, *places)]
            found |= {"public": self._course_files(public), "hidden": self._course_files(public + hidden)}
        return found

    @cached_property
    def test_code(self) -> dict[str, dict[str, bytes]]:
        return (
            {"public": self._test_code(False), "hidden": self._test_code(True)}
            if self.has_worker_tests
            else {}
        )

    def _test_code(self, hidden: bool) -> dict[str, bytes]:
        """The public or hidden tests that run in the worker, with their conftests and helpers."""
        folder, roles = self.assignment.folder, self.assignment.roles
        available = {
            name for name, role in roles.items() if role == "public test" or hidden and role == "secret"
        }
        files = {test.file for test in self.items if test.in_worker and test.hidden == hidden}
        start = {name for file in files for name in (file, *conftests_of(file))} & available
        names = with_imports(start, available, lambda name: read_text(folder / name))
        return {
            name: self.assignment.handed_out(name).encode() for name in sorted(names) if name.endswith(".py")
        }
