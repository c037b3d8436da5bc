"""Import an assignment's files into this process: for bare pytest, and for the reference."""

import ast
import importlib
import itertools
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.course.assignment import Assignment
from grader.course.source_notebook import CHECK
from grader.program import import_hook
from grader.program.loader import snapshot
from grader.program.model import is_notebook, module_name

AT_CHECKS = "__at_checks__"  # in a notebook's namespace: a copy of it for each question
_copies = itertools.count()


def _run_notebook(code: str | bytes, path: str, namespace: dict[str, Any]) -> None:
    """A statement that raises is skipped, as in a worker. So are magics and shell lines."""
    namespace |= {"display": print, AT_CHECKS: {}}
    for node in ast.parse(code).body:
        if check := CHECK.match(ast.unparse(node)):
            names = [name for name in namespace if not name.startswith("__")]
            namespace[AT_CHECKS][check[1]] = snapshot(namespace, names)
        else:
            with suppress(Exception):
                exec(compile(ast.Module([node], []), path, "exec", dont_inherit=True), namespace)


class Imported:
    """The files as an ordinary `import` gives them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, file: str) -> ModuleType:
        if is_notebook(file) and module_name(file) not in sys.modules:
            sys.modules[module_name(file)] = module = ModuleType(module_name(file))
            _run_notebook(Assignment.load(self._folder).code(file), file, vars(module))
        return importlib.import_module(module_name(file))


class Modules(Imported):
    """One private copy of the files, as a package of its own. They import each other, and no other copy's."""

    def __init__(self, folder: Path, sources: Mapping[str, str | bytes]) -> None:
        self._folder, self._sources = folder, sources
        self._package = f"_answers{next(_copies)}"
        notebooks = [path.relative_to(folder).as_posix() for path in folder.glob("*.ipynb")]
        self._files = {f"{self._package}.{module_name(file)}": file for file in (*notebooks, *sources)}
        self._packages = {
            name.rsplit(".", n)[0] for name in self._files for n in range(1, name.count(".") + 1)
        }
        sys.meta_path.insert(0, self)
        import_hook.install()

    def load(self, file: str) -> ModuleType:
        __tracebackhide__ = True
        return importlib.import_module(f"{self._package}.{module_name(file)}")

    def import_for_module(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        top = f"{self._package}.{name.partition('.')[0]}"
        if level or not (top in self._files or top in self._packages):
            return import_hook.plain_import(name, globals, locals, fromlist, level)
        module = __import__(f"{self._package}.{name}", fromlist=fromlist)
        return module if fromlist else sys.modules[top]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._files and name not in self._packages:
            return None
        is_package = name in self._packages or self._files[name].endswith("/__init__.py")
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        __tracebackhide__ = True
        if file := self._files.get(module.__name__):
            path = str(self._folder / file)
            vars(module).update(__file__=path)
            if is_notebook(file):
                code = self._sources.get(file) or Assignment.load(self._folder).code(file)
                _run_notebook(code, path, vars(module))
            else:
                exec(compile(self._sources[file], path, "exec", dont_inherit=True), vars(module))


class Answers:
    """The `student` or `reference` fixture over direct imports: the first file that has a name gives it."""

    def __init__(self, modules: Imported, files: Sequence[str], question: str = "") -> None:
        self._modules, self._files, self._question = modules, files, question

    def _namespace(self, file: str) -> dict[str, Any]:
        __tracebackhide__ = True
        namespace = vars(self._modules.load(file))
        return namespace.get(AT_CHECKS, {}).get(self._question, namespace)

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        """`vars(student)` is the namespace of the question's file."""
        namespace = vars(self._modules.load(self._files[0]))
        namespace.update(self._namespace(self._files[0]))
        return namespace

    def __getattr__(self, name: str) -> Any:
        __tracebackhide__ = True
        for file in () if name.startswith("__") else self._files:
            if name in (namespace := self._namespace(file)):
                return namespace[name]
        raise AttributeError(f"{name} is not defined in {self._files[0]}")
