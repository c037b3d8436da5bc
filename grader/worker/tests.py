"""Run tests in the worker, beside the student's code, under real pytest."""

import ast
import builtins
import sys
import traceback
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, NoReturn

import pytest
from msgspec.structs import replace

from grader.judge import plugin
from grader.judge.failures import Failure, Undefined, describe
from grader.judge.pytest_adapter import Options, Session, function_of, rewrite_tests_with
from grader.program.loader import Loader
from grader.program.swaps import MISSING
from grader.wire.randomness import seed_generators
from grader.worker import controls  # noqa: F401  # it notes the checks now, in the template
from grader.worker.rigged import NOTE, NoteResults, Results


class _Student:
    """The `student` fixture."""

    def __init__(self, loader: Loader, files: list[str]) -> None:
        self._loader, self._files = loader, files

    def __getattr__(self, name: str) -> Any:
        for file in () if name.startswith("__") else self._files:
            if (value := self._loader.find(file, name)) is not MISSING:
                return value
        raise Undefined(name)

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        """`vars(student)` is the namespace of the question's file."""
        return self._loader.namespace(self._files[0])


class Tests:
    def __init__(self, loader: Loader, options: dict[str, Any], control: str) -> None:
        self._loader, self._control = loader, control
        self._results = Results(loader.program.modules)
        vars(builtins)[NOTE] = self._results.note
        rewrite_tests_with(NoteResults())
        self._folder = Path.cwd()
        self._settings = Options(**options)
        self._items: dict[str, list[pytest.Item]] = defaultdict(list)
        self._complete_modules()
        seed_generators(0)
        earlier = set(sys.modules)
        self._session = Session(self._folder, self._folder, self._settings)
        self._session.use_temporary_folder(self._folder / ".pytest")
        for item in self._session.items:
            self._items[function_of(item, self._folder)].append(item)
        modules = (getattr(sys.modules[name], "__dict__", {}) for name in sys.modules.keys() - earlier)
        own = [module for module in modules if str(module.get("__file__")).startswith(str(self._folder))]
        self._remove_placeholders(own)
        self._imported = list(self._names_taken(own)) if loader.layout.variables else []

    def _names_taken(self, modules: list[dict[str, Any]]) -> Iterator[tuple[dict[str, Any], str, str]]:
        """What tests took with `from answers import name`: each namespace, name and answer file."""
        for module, file in product(modules, self._loader.layout.names):
            for name, value in self._loader.namespace(file).items():
                if not name.startswith("__") and module.get(name, MISSING) is value:
                    yield module, name, file

    def _complete_modules(self) -> None:
        """One answer that is missing must not stop a whole file of tests from being imported."""
        layout = self._loader.layout
        for file, names in layout.names.items():
            namespace = self._loader.namespace(file)
            namespace |= {name: _Placeholder(name) for name in names if name not in namespace}
        for file in self._settings.files if self._settings.has_doctests else ():
            if file in layout.names:  # the course's examples count, whatever the student has made of them
                _restore_docstrings(ast.parse(layout.handed_out[file]), self._loader.namespace(file))

    def _remove_placeholders(self, modules: list[dict[str, Any]]) -> None:
        for namespace in *modules, *map(self._loader.namespace, self._loader.layout.names):
            for name in [name for name, value in namespace.items() if type(value) is _Placeholder]:
                del namespace[name]

    def is_calling(self, origins: Container[str]) -> bool:
        """Whether the test is nearer than any code from those origins to the call that is being made."""
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if frame.f_code.co_filename in origins:
                return False
            if frame.f_code.co_filename.startswith(str(self._folder)):
                return True
        return False

    def run(
        self, places: list[Any], cases: int, search: list[str], names: list[str], seeds: list[str]
    ) -> Failure | None:
        """`places` give this test's function and case, and the next's. `student` searches those files."""
        item, *upcoming = (next(iter(self._items[function][case:]), None) for function, case in places)
        function = places[0][0]
        if item and function == self._control:
            error = self._session.run_apart(item)
            return self._describe(error) if error else None
        if names and all(self._loader.find(search[0], name) is MISSING for name in names):
            return Failure("undefined", names[0])
        if not self._items[function] and (problem := self._session.problem_with(function)):
            return replace(self._describe(problem), is_from_collecting=True)
        if not item or len(self._items[function]) != cases:
            return Failure("cases")
        for module, name, file in self._imported:  # the loader's view has changed since they were imported
            if name in (namespace := self._loader.namespace(file)):
                module[name] = namespace[name]
        seed_generators(int(seeds[0]))
        item.config.stash[plugin.STUDENT] = _Student(self._loader, search)
        item.config.stash[plugin.RNG_SEED] = int(seeds[1])
        self._results.forget()
        if error := self._session.run(item, int(seeds[0]), *upcoming):
            return self._describe(error)
        for name in names:
            self._results.note(self._loader.find(search[0], name))
        return Failure("rigged", self._results.rigged) if self._results.rigged else None

    def _describe(self, error: BaseException) -> Failure:
        frames = self._loader.frames(error)
        *_, (last, _) = [(None, 0), *traceback.walk_tb(error.__traceback__)]
        is_students = bool(frames and last and last.f_code.co_filename == frames[-1][0])
        if not frames and isinstance(error, NameError | AttributeError) and self._is_missing(error.name):
            return Failure("undefined", str(error.name))
        return describe(error, frames, is_students)

    def _is_missing(self, name: str | None) -> bool:
        files = (file for file, names in self._loader.layout.names.items() if name in names)
        return any(self._loader.find(file, str(name)) is MISSING for file in files)


class _Placeholder:
    """Stands for a missing answer while the tests are imported."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise Undefined(self.__name__)


def _restore_docstrings(tree: ast.Module | ast.ClassDef, namespace: Any) -> None:
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in namespace:
            with suppress(AttributeError, TypeError):
                namespace[node.name].__doc__ = ast.get_docstring(node, clean=False)
                if isinstance(node, ast.ClassDef):
                    _restore_docstrings(node, vars(namespace[node.name]))
