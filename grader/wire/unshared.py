"""Notice what a test changes in the judge's process alone: patches, and the global state of libraries."""

import importlib
import logging
import os
import sys
import tracemalloc
import warnings
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest import TestCase, mock

import pytest

from grader.wire.handles import stands_in
from grader.wire.kinds import Peer
from grader.wire.origins import is_authored, is_library, module_of, package_of

ABSENT = object()
PYPLOT = "matplotlib.pyplot"
FIGURE_LOOKUPS = ("gcf", "figure", "get_fignums", "get_figlabels", "fignum_exists")

# By the module that has it: a description, and how to read it. What is printed and warned does cross.
STATE: list[tuple[str, str, Callable[[Any], Any]]] = [
    ("sys", "`sys.stdin`", lambda sys: sys.stdin),
    ("sys", "tracing", lambda sys: is_authored(sys.gettrace())),  # Hypothesis traces to explain a failure
    ("sys", "profiling", lambda sys: (sys.getprofile(), tracemalloc.is_tracing())),
    ("torch", "torch's autocast", lambda torch: torch.is_autocast_enabled("cpu")),
    ("torch", "torch's anomaly detection", lambda torch: torch.is_anomaly_enabled()),
    ("torch", "torch's profiler", lambda torch: torch.autograd._profiler_enabled()),
    ("torch._C", "torch's function modes", lambda core: core._len_torch_function_stack()),
    ("torch._C", "torch's dispatch modes", lambda core: core._len_torch_dispatch_stack()),
    ("torch.nn.modules.module", "torch's global hooks", lambda hooks: len(hooks._global_forward_hooks)),
    ("sklearn", "scikit-learn's configuration", lambda sklearn: sklearn.get_config()),
    ("pandas._config.config", "pandas's options", lambda config: repr(config._global_config["mode"])),
]


class Patch(NamedTuple):
    target: Any
    name: Any
    original: Any
    read: Callable[[Any, Any], Any]

    def is_in_force(self) -> bool:
        now = self.read(self.target, self.name)
        return now is not self.original and not (type(now) is str and now == self.original)

    def __str__(self) -> str:
        if self.read is _item:
            return f"[{self.name!r}]" if self.target is not os.environ else f"os.environ[{self.name!r}]"
        return f"{getattr(self.target, '__name__', type(self.target).__name__)}.{self.name}"


_watching: list["Unshared"] = []  # for the test that is running


def _attribute(target: Any, name: str) -> Any:
    return getattr(target, "__dict__", {}).get(name, ABSENT)


def _item(target: Any, key: Any) -> Any:
    return target.get(key, ABSENT)


def _stays_in_judge(target: Any, name: Any) -> bool:
    """Whether the student's code could meet the patch only through a handle, or by printing."""
    if target is sys and name in ("stdout", "stderr") or target is warnings or package_of(target) == "grader":
        return True
    if not issubclass(type(target), ModuleType | type):
        return is_authored(target)
    file = getattr(sys.modules.get(module_of(target)), "__file__", None) or ""
    return is_authored(target) and "tests" in Path(file).parts


def _note(target: Any, name: Any, read: Callable[[Any, Any], Any] = _attribute) -> None:
    if _watching and not stands_in(target) and not _stays_in_judge(target, name):
        noted = _watching[-1].patches
        if not any(patch.target is target and patch.name == name for patch in noted):
            noted.append(Patch(target, name, read(target, name), read))


def _is_called_by_author(depth: int) -> bool:
    """Libraries may change each other as they please."""
    return not is_library(str(sys._getframe(depth + 1).f_globals.get("__name__")).partition(".")[0])


def _note_variable(environment: Any, name: str, value: str) -> None:
    if _is_called_by_author(2):
        _note(environment, name, _item)


def _note_listener(listener: Any, *args: Any, **kwargs: Any) -> None:
    if _watching and (not isinstance(listener, logging.Logger) or _is_called_by_author(2)):
        _watching[-1].reads_logs = True


class _WatchedModule(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        if _is_called_by_author(1):
            _note(self, name)
        super().__setattr__(name, value)


def _before(owner: type, method: str, hook: Callable[..., Any]) -> None:
    original = getattr(owner, method)

    @wraps(original)
    def hooked(*args: Any, **kwargs: Any) -> Any:
        hook(*args, **kwargs)
        return original(*args, **kwargs)

    setattr(owner, method, hooked)


def _note_monkeypatch(_: Any, target: Any, name: Any = None, *args: Any, **kwargs: Any) -> None:
    if type(target) is str:
        path, _, name = target.rpartition(".")
        target = mock.patch(target).getter() if path else None
    _note(target, name)


def _note_patch_dict(patcher: Any) -> None:
    if isinstance(target := patcher.in_dict, str):
        target = getattr((patch := mock.patch(target)).getter(), patch.attribute)
    for key in [*dict(patcher.values), *(target if patcher.clear else ())]:
        _note(target, key, _item)


@cache
def _watch_tools() -> None:
    for method in "setattr", "delattr":
        _before(pytest.MonkeyPatch, method, _note_monkeypatch)
    for method in "setitem", "delitem":
        _before(pytest.MonkeyPatch, method, lambda _, dic, name, *args, **kwargs: _note(dic, name, _item))
    _before(mock._patch, "__enter__", lambda patcher: _note(patcher.getter(), patcher.attribute))
    _before(type(os.environ), "__setitem__", _note_variable)
    _before(pytest.LogCaptureFixture, "__init__", _note_listener)
    _before(logging.Logger, "addHandler", _note_listener)
    for method in "assertLogs", "assertNoLogs":
        _before(TestCase, method, _note_listener)
    _before(mock._patch_dict, "_patch_dict", _note_patch_dict)


@cache
def _watch_modules(count: int) -> None:
    """Again whenever the number of modules has changed. Python makes new ones of the type of `sys`."""
    for name, module in list(sys.modules.items()):
        is_public = name.count(".") < 3 and "._" not in f".{name}"
        if is_public and type(module) is ModuleType and module is not sys:
            module.__class__ = _WatchedModule


class Unshared:
    def __init__(self, link: Peer, has_crossed: Callable[[Any], bool]) -> None:
        self._link, self._has_crossed = link, has_crossed
        self.patches: list[Patch] = []
        self.reads_logs = False
        self._state = [(what, read, sys.modules[name]) for name, what, read in STATE if name in sys.modules]
        self._initial: list[Any] = []
        self._lookups: dict[str, Any] = {}  # pyplot's own, while they are replaced

    @contextmanager
    def watching(self) -> Iterator[None]:
        _watch_tools()
        _watch_modules(len(sys.modules))
        self._initial = [read(module) for _, read, module in self._state]
        _watching.append(self)
        try:
            yield
        finally:
            _watching.pop()
            if self._lookups:
                vars(sys.modules[PYPLOT]).update(self._lookups)

    def check(self) -> None:
        """Before each call of the student's code."""
        if self.reads_logs:
            self._link.refuse("what the student's code logs does not reach the test")
        for patch in self.patches:
            is_twin = isinstance(patch.target, MutableMapping) and self._has_crossed(patch.target)
            if patch.is_in_force() and not is_twin:
                self._link.refuse(f"the patch of `{patch}` does not reach the student's code")
        for (what, read, module), initial in zip(self._state, self._initial, strict=True):
            if read(module) != initial:
                self._link.refuse(f"the test's change to {what} does not reach the student's code")

    def note_figures(self) -> None:
        """The student's code has figures open in pyplot, which the judge's pyplot knows nothing of."""
        if not self._lookups:
            pyplot = importlib.import_module(PYPLOT)  # now, since the test may import it after the call
            if pyplot.get_fignums():
                self._refuse_figures()
            self._lookups = {name: getattr(pyplot, name) for name in FIGURE_LOOKUPS}
            vars(pyplot).update(dict.fromkeys(FIGURE_LOOKUPS, self._refuse_figures))

    def _refuse_figures(self, *args: Any, **kwargs: Any) -> None:
        self._link.refuse("pyplot's current figure is not shared with the student's code")
