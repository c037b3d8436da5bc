"""Notice a test's patches, which change the judge's libraries and not the worker's."""

import dis
import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple
from unittest import TestCase, mock

import pytest

from grader.wire.handles import stands_in
from grader.wire.origins import is_authored, is_library, module_of, package_of

ABSENT = object()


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


class Noticed:
    """While tests run. A patch by a fixture of a wider scope outlasts its test."""

    def __init__(self) -> None:
        self.is_watching = self.reads_logs = False
        self.patches: list[Patch] = []


noticed = Noticed()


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
    if noticed.is_watching and not stands_in(target) and not _stays_in_judge(target, name):
        noted = noticed.patches
        if not any(patch.target is target and patch.name == name for patch in noted):
            noted.append(Patch(target, name, read(target, name), read))


def _is_called_by_author(depth: int) -> bool:
    """Libraries may change each other as they please."""
    return not is_library(str(sys._getframe(depth + 1).f_globals.get("__name__")).partition(".")[0])


def _note_variable(environment: Any, name: str, value: str) -> None:
    if _is_called_by_author(2):
        _note(environment, name, _item)


def _note_listener(listener: Any, *args: Any, **kwargs: Any) -> None:
    if noticed.is_watching and (not isinstance(listener, logging.Logger) or _is_called_by_author(2)):
        noticed.reads_logs = True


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


@contextmanager
def watching() -> Iterator[None]:
    _watch_tools()
    _watch_modules(len(sys.modules))
    noticed.patches = [patch for patch in noticed.patches if patch.is_in_force()]
    noticed.is_watching, noticed.reads_logs = True, False
    try:
        yield
    finally:
        noticed.is_watching = False


@cache
def _assignments(code: CodeType) -> list[list[str]]:
    """The dotted names that it assigns to, such as ["torch", "Tensor", "softmax"]."""
    found: list[list[str]] = []
    words: list[str] = []
    for step in dis.get_instructions(code) if dis.opmap["STORE_ATTR"] in code.co_code[::2] else ():
        if step.opname.startswith(("LOAD_GLOBAL", "LOAD_FAST", "LOAD_DEREF", "LOAD_NAME")):
            words = [step.argval if isinstance(step.argval, str) else step.argval[-1]]
        elif step.opname == "LOAD_ATTR":
            words = [*words, step.argval]
        elif step.opname == "STORE_ATTR" and words:
            found.append([*words, step.argval])
    return found


def patched_class(frame: FrameType | None) -> str:
    """A library's method that the running test has replaced by plain assignment, of which no class tells."""
    while frame and not (module := str(frame.f_globals.get("__name__"))).startswith("_pytest"):
        if not is_library(module.partition(".")[0]):
            for first, *path, name in _assignments(frame.f_code):
                target: Any = frame.f_locals.get(first, frame.f_globals.get(first))
                for word in path:
                    target = vars(target).get(word) if issubclass(type(target), ModuleType | type) else None
                if issubclass(type(target), type) and not is_authored(target):
                    value = vars(target).get(name)
                    if is_authored(value) or package_of(value) == "unittest":
                        return f"{target.__name__}.{name}"
        frame = frame.f_back
    return ""
