"""Run a program's modules inside a worker, one statement at a time."""

import copy
import importlib
import linecache
import marshal
import os
import sys
import traceback
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType, SimpleNamespace
from typing import Any

from grader.program import import_hook
from grader.program.kernel import NoKernel
from grader.program.libraries import MissingLibraries
from grader.program.model import Layout, Program, Statement, module_name
from grader.program.swaps import MISSING, StandIn, reference
from grader.wire.handles import Frames

NAMING = ("import", "definition")


class _FileLoader(SourceFileLoader):
    """Like any other to code that asks it for a module's source or resources."""

    def __init__(self, name: str, path: str, loader: "Loader") -> None:
        super().__init__(name, path)
        vars(self).update(exec_module=loader.exec_module, import_for_module=loader.import_for_module)


def _is_code(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType)


def snapshot(namespace: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """With copies of these variables, since a later cell may change them in place."""
    found = dict(namespace)
    copies: dict[int, Any] = {}  # shared, so that an optimiser still holds its model's weights
    for name in (name for name in names if name in found):
        count = len(copies)
        try:
            found[name] = copy.deepcopy(found[name], copies)
        except Exception:  # not everything can be copied, and a failure leaves half-made objects
            for key in list(copies)[count:]:
                del copies[key]
    return found


class Loader:
    """An import hook. `on_statement` is told which statement is running."""

    def __init__(
        self,
        program: Program,
        layout: Layout,
        swapped: Collection[str],
        ask_reference: Callable[..., Any],
        on_statement: Callable[[str, int], Any],
    ) -> None:
        self.program, self.layout, self.swapped = program, layout, swapped
        self.ask_reference, self.on_statement = ask_reference, on_statement
        self.failures: dict[str, str] = {}  # by location
        self.last_error: BaseException | None = None  # that left the student's code
        self.is_unlike_jupyter = False  # a statement has failed that might have run there
        self._kernel = NoKernel()
        self._references: dict[str, Callable[..., Any]] = {}
        self._folder = os.getcwd()
        self._answers: dict[str, ModuleType] = {}  # by answer file
        self._running: list[tuple[str, int]] = []
        self._at_check: dict[str, dict[str, Any]] = {}  # the namespace, by question
        self._at_end: dict[str, dict[str, Any]] = {}  # by answer file, while it is set aside
        known = [*program.modules, *program.aliases]
        self._names = {name.rsplit(".", n)[0] for name in known for n in range(name.count(".") + 1)}
        self._by_path = {self._path(module.file): name for name, module in program.modules.items()}
        self._stems = {name.rpartition(".")[2] for name in program.modules}
        self.missing = MissingLibraries(self._names | self._stems | set(layout.other_assignments))

    def _path(self, file: str) -> str:
        return os.path.join(self._folder, *file.split("/"))

    def load(self) -> None:
        sys.meta_path.insert(0, self)
        import_hook.install()
        for origin, text in self.program.sources.items():  # for tools that read code, such as torch.jit
            linecache.cache[origin] = (len(text), None, text.splitlines(True), origin)
        modules = self.program.answer_modules
        # A notebook goes first, since it stands for other modules; then any package that holds the answers.
        notebooks = [name for name in modules.values() if self.program.modules[name].is_notebook]
        for name in *notebooks, *self.program.aliases:
            importlib.import_module(name)
        self._answers = {file: importlib.import_module(name) for file, name in modules.items()}

    def find(self, file: str, name: str) -> Any:
        """The student's own, or MISSING."""
        value = vars(self._answers[file]).get(name, MISSING)
        return value.own if isinstance(value, StandIn) else value

    def namespace(self, file: str) -> dict[str, Any]:
        return vars(self._answers[file])

    def reference(self, name: str, file: str) -> Callable[..., Any]:
        if name not in self._references:
            namespace = vars(sys.modules[self.program.answer_modules[file]])
            self._references[name] = reference(name, self.program.references[name], namespace)
        return self._references[name]

    @cached_property
    def origins(self) -> set[str]:
        """Of all the code that it runs, the course's included."""
        groups = (
            *(module.statements for module in self.program.modules.values()),
            *self.program.references.values(),
        )
        return {statement.origin for group in groups for statement in group}

    def view(self, question: str, file: str) -> None:
        """Let the file's names mean what they did at this question's check cell, or else at the end."""
        for other, at_end in self._at_end.items():
            self.namespace(other).update(at_end)
        self._at_end = {}
        if (at_check := self._at_check.get(question)) is not None:
            self._at_end[file] = dict(namespace := self.namespace(file))
            for name in self.layout.variables[question]:
                namespace.pop(name, None)
            namespace.update(at_check)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._names:
            # A test may reach one of the files by a path of its own.
            found = name.rpartition(".")[2] in self._stems and PathFinder.find_spec(name, path)
            if not (found and (module := self._by_path.get(os.path.normpath(found.origin or "")))):
                return None
            self.program.aliases[name] = module
        file = (
            self.program.modules[name].file if name in self.program.modules else f"{name.replace('.', '/')}/"
        )
        spec = ModuleSpec(name, _FileLoader(name, self._path(file), self), origin=self._path(file))
        if file.endswith("/__init__.py") or any(other.startswith(f"{name}.") for other in self._names):
            spec.submodule_search_locations = [os.path.dirname(self._path(file))]
        return spec

    def import_for_module(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        """On the student's machine, their folder may have been a package, or inside one."""
        try:
            return import_hook.plain_import(name, globals, locals, fromlist, level)
        except ImportError:
            if not (level or self._is_importing):  # the student may be ready for this to fail
                raise
            parts = name.split(".")
            if parts[-1] in self._names and (level or len(parts) > 1):
                found: Any = importlib.import_module(parts[-1])
                for part in () if fromlist else reversed(parts[1:]):
                    found = SimpleNamespace(**{part: found})
                return found
            if fromlist and self._names.issuperset(fromlist):
                return SimpleNamespace(**{part: importlib.import_module(part) for part in fromlist})
            raise

    @property
    def _is_importing(self) -> bool:
        return any(
            self.program.modules[module].statements[index].kind == "import"
            for module, index in self._running[-1:]
        )

    def exec_module(self, module: ModuleType) -> None:
        name, namespace = module.__name__, vars(module)
        if name in self.program.aliases:
            sys.modules[name] = importlib.import_module(self.program.aliases[name])
        if (code := self.program.modules.get(name)) is None:
            return
        namespace["__file__"] = self._path(code.file)
        if code.is_notebook:
            self._stand_in_for_files(module)
        namespace |= {key: StandIn(key, MISSING, name, self.ask_reference) for key in self.swapped}
        waiting = list(enumerate(code.statements))
        # Trying an answer out, as in `softmax = softmax(x)`, does not withdraw it. In a notebook, where every
        # experiment shares one namespace, neither does `F = 3` withdraw what was handed out.
        given = (s.binds for _, s in waiting if s.origin not in self.program.sources and s.kind in NAMING)
        in_order = bool(self.layout.variables)
        guarded = set() if in_order else {*self.program.definitions, *given}
        kept: dict[str, Any] = {}

        def restore() -> None:
            namespace.update({key: value for key, value in kept.items() if not _is_code(namespace.get(key))})

        while waiting:
            failed = []
            for index, statement in waiting:
                if statement.kind == "definition":
                    restore()
                if isinstance(self._run(name, index, statement, namespace), NameError):
                    failed.append((index, statement))
                kept |= {
                    key: namespace[key]
                    for key in guarded.intersection(statement.stores)
                    if _is_code(namespace.get(key))
                }
            restore()
            # Cells may have been run in any order, so what lacked a name gets another turn.
            waiting = failed if code.is_notebook and not in_order and len(failed) < len(waiting) else []

    def _stand_in_for_files(self, notebook: ModuleType) -> None:
        vars(notebook).update(get_ipython=lambda: self._kernel, display=print)
        for file, name in self.program.answer_modules.items():
            if name == notebook.__name__:
                sys.modules[module_name(file)] = notebook
                package, _, last = module_name(file).rpartition(".")
                if package:
                    setattr(importlib.import_module(package), last, notebook)
        if self.layout.variables:  # as in Jupyter
            notebook.__name__, sys.modules["__main__"] = "__main__", notebook

    def _run(
        self, module: str, index: int, statement: Statement, namespace: dict[str, Any]
    ) -> BaseException | None:
        if not statement.code and statement.kind != "check":
            return None
        self._running.append((module, index))
        self.on_statement(module, index)
        try:
            if statement.kind == "check":
                self._note_check(statement.binds, namespace)
            else:
                exec(marshal.loads(statement.code), namespace)
        except BaseException as error:
            self.missing.note(statement, error)
            self.is_unlike_jupyter |= bool(self.layout.variables) and self._kernel.may_explain(error)
            if statement.origin in self.program.sources:
                outcome = "".join(traceback.format_exception_only(error)).strip()[-200:]
                self.failures[statement.location] = f"{statement.quoted} was skipped: {outcome}"
            return error
        else:
            if statement.kind != "import":  # the other names on its line may have failed
                self.failures.pop(statement.location, None)
            return None
        finally:
            self._running.pop()
            if self._running:
                self.on_statement(*self._running[-1])
            for name in self.swapped:
                own = namespace.get(name, MISSING)
                if not isinstance(own, StandIn) and (callable(own) or own is MISSING):
                    namespace[name] = StandIn(name, own, module, self.ask_reference)

    def _note_check(self, question: str, namespace: dict[str, Any]) -> None:
        if names := self.layout.variables.get(question):
            self._at_check[question] = snapshot(namespace, names)

    def frames(self, error: BaseException) -> Frames:
        """The student's part of a traceback."""
        self.last_error = error
        found = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        starts: dict[str, list[tuple[int, str]]] = {origin: [] for origin, _ in found[-50:]}
        for module in self.program.modules.values():
            for statement in (s for s in module.statements if s.origin in starts):
                starts[statement.origin].append((statement.line, statement.binds))
        return tuple(
            (origin, line, max((start for start in starts[origin] if start[0] <= line), default=(0, ""))[1])
            for origin, line in found[-50:]
            if starts[origin] and line
        )
