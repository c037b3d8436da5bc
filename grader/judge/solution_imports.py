"""Notice tests that import an answer file. In the judge, that would test the solution every time."""

import os
import sys
from collections.abc import Callable, Generator
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from typing import Any

import pytest

from grader.course.assignment import Assignment
from grader.course.markers import stubs
from grader.program.model import module_name


class _Source(SourceFileLoader):
    text: str

    def get_code(self, fullname: str) -> Any:
        return compile(self.text, self.path, "exec", dont_inherit=True)


class SolutionImports:
    """An import hook and a pytest plugin. In a students' copy it gives the stubs, not their work."""

    def __init__(self, assignment: Assignment) -> None:
        texts = assignment.sources or stubs(assignment)
        self.texts = {str(assignment.folder / file): texts[file] for file in assignment.answer_files}
        self.importers: dict[str, str] = {}  # test file or conftest -> the answer file that it imports
        self.on_import: Callable[[str], None] = self._note
        self._stems = {module_name(file).rpartition(".")[2] for file in assignment.answer_files}
        self._root, self._imported, self._earlier = str(assignment.root), "", set(sys.modules)
        self._is_needed = not all(map(assignment.runs_in_worker, assignment.manifest.questions))
        sys.meta_path.insert(0, self)

    def _note(self, path: str) -> None:
        self._imported = path

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.rpartition(".")[2] in self._stems else None
        if not (spec and spec.origin and (origin := os.path.abspath(spec.origin)) in self.texts):
            return None
        self.on_import(origin)
        spec.loader = loader = _Source(name, origin)
        loader.text = self.texts[origin]
        return spec

    def pytest_plugin_registered(self, plugin: object) -> None:
        self._finish(getattr(plugin, "__file__", ""))

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        self._finish(str(collector.path))
        return report

    def _finish(self, importer: str) -> None:
        """Forget what this file imported, so that the next one to do so is noticed as well."""
        if self._imported and self._is_needed:
            self.importers[importer] = self._imported
            for name in sys.modules.keys() - self._earlier:
                file = getattr(sys.modules[name], "__file__", None) or ""
                if file.startswith(self._root) and "-packages" not in file:
                    package, _, last = name.rpartition(".")
                    del sys.modules[name]
                    getattr(sys.modules.get(package), "__dict__", {}).pop(last, None)
        self._imported, self._earlier = "", set(sys.modules)
