"""Run a program's modules inside a worker, one statement at a time."""

import builtins
import importlib
import inspect
import linecache
import marshal
import sys
import traceback
from collections.abc import Callable, Collection
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

from grader.program.model import Program, Statement
from grader.wire.handles import Frames, Remote

MISSING = object()
NAMING = ("import", "definition")


class _NoKernel:
    """What `get_ipython()` returns: magics and shell lines do nothing."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *args, **kwargs: None


class _Swapped:
    """Stands for a prerequisite. The reference where the judge allows that, or else the student's own."""

    def __init__(self, name: str, own: Any, ask_reference: Callable[..., Any]) -> None:
        self.__name__, self.own, self.ask_reference = name, own, ask_reference

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs:  # by position, because the student may have renamed the parameters
            with suppress(TypeError, ValueError):
                bound = inspect.signature(self.own).bind(*args, **kwargs)
                args, kwargs = bound.args, bound.kwargs
        if answer := self.ask_reference(self.__name__, args, tuple(kwargs.items())):
            return answer[0]
        if self.own is MISSING:
            raise NameError(f"name {self.__name__!r} is not defined")
        return self.own(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "own"), name)

    def __instancecheck__(self, value: Any) -> bool:
        is_lent = isinstance(value, Remote) or "_ask" in getattr(value, "__dict__", ())
        return is_lent or isinstance(self.own, type) and isinstance(value, self.own)

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        return (self.own,)


def _is_code(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType)


class Loader:
    """An import hook. `on_statement` is told which statement is running, and `skipped` ones never run."""

    def __init__(
        self,
        program: Program,
        skipped: Collection[tuple[str, int]],
        swapped: Collection[str],
        ask_reference: Callable[..., Any],
        on_statement: Callable[[str, int], Any],
    ) -> None:
        self.program, self.skipped, self.swapped = program, skipped, swapped
        self.ask_reference, self.on_statement = ask_reference, on_statement
        self.failures: dict[str, str] = {}  # by location
        self._answer_modules: dict[str, ModuleType] = {}
        self._running: list[tuple[str, int]] = []
        self._names = {name.rsplit(".", n)[0] for name in program.modules for n in range(name.count(".") + 1)}

    def load(self) -> None:
        for old in [finder for finder in sys.meta_path if isinstance(finder, Loader)]:
            sys.meta_path.remove(old)
        for name in [
            *self.program.answer_modules.values(),
            *(file[:-3] for file in self.program.answer_modules),
        ]:
            sys.modules.pop(name, None)
        sys.meta_path.insert(0, self)
        for origin, text in self.program.sources.items():  # for tools that read code, such as torch.jit
            linecache.cache[origin] = (len(text), None, text.splitlines(True), origin)
        for file, name in sorted(
            self.program.answer_modules.items(), key=lambda home: home[1] == home[0][:-3]
        ):
            self._answer_modules[file] = importlib.import_module(name)

    def find(self, file: str, name: str) -> Any:
        """The student's own, or MISSING."""
        value = vars(self._answer_modules[file]).get(name, MISSING)
        return value.own if isinstance(value, _Swapped) else value

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._names:
            return None
        is_package = any(other.startswith(f"{name}.") for other in self._names)
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        """On the student's machine, their folder may have been a package, or inside one."""
        try:
            return __import__(name, globals, locals, fromlist, level)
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
            self.program.modules[module][index].kind == "import" for module, index in self._running[-1:]
        )

    def exec_module(self, module: ModuleType) -> None:
        name, namespace = module.__name__, vars(module)
        namespace |= {"__file__": f"{name}.py", "__builtins__": vars(builtins) | {"__import__": self._import}}
        answered = [file[:-3] for file, home in self.program.answer_modules.items() if home == name]
        if is_notebook := bool(answered and answered != [name]):
            sys.modules.update(dict.fromkeys(answered, module))
            namespace |= {"get_ipython": _NoKernel, "display": print}
        namespace |= {key: _Swapped(key, MISSING, self.ask_reference) for key in self.swapped}
        waiting = [
            pair
            for pair in enumerate(self.program.modules.get(name, ()))
            if (name, pair[0]) not in self.skipped
        ]
        # Trying an answer out, as in `softmax = softmax(x)`, does not withdraw it. In a notebook, where every
        # experiment shares one namespace, neither does `F = 3` withdraw what was handed out.
        given = (s.binds for _, s in waiting if s.origin not in self.program.sources and s.kind in NAMING)
        guarded = {*self.program.definitions, *given}
        while waiting:
            failed = [
                pair for pair in waiting if isinstance(self._run(name, *pair, namespace, guarded), NameError)
            ]
            # Cells may have been run in any order, so what lacked a name gets another turn.
            waiting = failed if is_notebook and len(failed) < len(waiting) else []

    def _run(
        self, module: str, index: int, statement: Statement, namespace: dict[str, Any], guarded: set[str]
    ) -> BaseException | None:
        if not statement.code:
            return None
        at_risk = () if statement.kind in NAMING else guarded
        before = {key: namespace[key] for key in at_risk if _is_code(namespace.get(key))}
        self._running.append((module, index))
        self.on_statement(module, index)
        try:
            exec(marshal.loads(statement.code), namespace)
        except BaseException as error:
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
            namespace |= {key: value for key, value in before.items() if not _is_code(namespace.get(key))}
            for name in self.swapped:
                if not isinstance(own := namespace.get(name, MISSING), _Swapped) and (
                    callable(own) or own is MISSING
                ):
                    namespace[name] = _Swapped(name, own, self.ask_reference)

    def frames(self, error: BaseException) -> Frames:
        """The student's part of a traceback."""
        found = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)][
            -50:
        ]
        owners = {origin: [] for origin, _ in found}  # type: ignore[var-annotated]
        for statement in (
            s for module in self.program.modules.values() for s in module if s.origin in owners
        ):
            owners[statement.origin].append((statement.line, statement.binds))
        return tuple(
            (origin, line, max((owner for owner in owners[origin] if owner[0] <= line), default=(0, ""))[1])
            for origin, line in found
            if owners[origin] and line
        )
