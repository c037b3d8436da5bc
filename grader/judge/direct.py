"""Import an assignment's files into this process: for bare pytest, and for the reference."""

import importlib
import itertools
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.program import import_hook
from grader.program.model import module_name

_copies = itertools.count()


class Imported:
    """The files as an ordinary `import` gives them."""

    def load(self, file: str) -> ModuleType:
        return importlib.import_module(module_name(file))


class Modules(Imported):
    """One private copy of the files, as a package of its own. They import each other, and no other copy's."""

    def __init__(self, folder: Path, sources: Mapping[str, str | bytes]) -> None:
        self._folder, self._sources = folder, sources
        self._package = f"_answers{next(_copies)}"
        self._files = {f"{self._package}.{module_name(file)}": file for file in sources}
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
            exec(compile(self._sources[file], path, "exec", dont_inherit=True), vars(module))


class Answers:
    """The `student` or `reference` fixture over direct imports: the first file that has a name gives it."""

    def __init__(self, modules: Imported, files: Sequence[str]) -> None:
        self._modules = modules
        self._files = files

    def __getattr__(self, name: str) -> Any:
        __tracebackhide__ = True
        for file in () if name.startswith("__") else self._files:
            if name in (namespace := vars(self._modules.load(file))):
                return namespace[name]
        raise AttributeError(f"{name} is not defined in {self._files[0]}")
