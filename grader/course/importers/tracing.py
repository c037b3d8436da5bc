"""Run a solved project's tests under plain pytest, and see which answers each of them calls.

This module is also the plugin that does the watching, in pytest's own process.
"""

import os
import subprocess
import sys
from collections.abc import Generator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import msgspec
import pytest

from grader.errors import InputError

FOLDER_VARIABLE = "BACKGRADE_TRACE"
Spans = dict[str, list[tuple[int, int, str]]]  # file -> the first line, last line and name of each answer


class Traced(msgspec.Struct):
    """One case of a test."""

    id: str
    line: int
    is_set_aside: bool = False  # by a skip or xfail mark
    called: list[str] = []  # in the order of their first calls
    calls: set[tuple[str, str]] = set()  # of one answer to another

    @property
    def file(self) -> str:
        return self.id.partition("::")[0]

    @property
    def function(self) -> str:
        return self.id.partition("[")[0]


class _Watcher:
    def __init__(self, folder: Path) -> None:
        self._folder, self._root = folder, Path.cwd()
        self._spans = msgspec.json.decode((folder / "spans.json").read_bytes(), type=Spans)
        self._owners: dict[CodeType, str] = {}
        self._tests: list[Traced] = []

    def _owner(self, code: CodeType) -> str:
        if code not in self._owners:
            spans = (
                self._spans.get(os.path.abspath(code.co_filename), ()) if code.co_name != "<module>" else ()
            )
            self._owners[code] = next((n for a, b, n in spans if a <= code.co_firstlineno <= b), "")
        return self._owners[code]

    def _on_call(self, frame: FrameType, event: str, _: Any) -> None:
        if name := self._owner(frame.f_code):
            test, caller = self._tests[-1], frame.f_back
            while caller and not self._owner(caller.f_code):
                caller = caller.f_back
            test.called += [] if name in test.called else [name]
            if caller and self._owner(caller.f_code) != name:
                test.calls.add((self._owner(caller.f_code), name))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

        id = "::".join([item.path.relative_to(self._root).as_posix(), *item.nodeid.split("::", 1)[1:]])
        is_set_aside = bool(evaluate_skip_marks(item) or evaluate_xfail_marks(item))
        self._tests.append(Traced(id, (item.location[1] or 0) + 1, is_set_aside))
        sys.settrace(self._on_call)
        try:
            return (yield)
        finally:
            sys.settrace(None)

    def pytest_sessionfinish(self) -> None:
        (self._folder / "traced.json").write_bytes(msgspec.json.encode(self._tests))


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Watcher(Path(os.environ[FOLDER_VARIABLE])))


def trace(project: Path, spans: Spans) -> list[Traced]:
    """`project` is a copy in a temporary folder, since tests may write."""
    folder = project.parent
    (folder / "spans.json").write_bytes(msgspec.json.encode({str(project / f): s for f, s in spans.items()}))
    paths = os.pathsep.join([str(project), str(project / "src"), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=short", "--maxfail=0", "-p", __name__]
    done = subprocess.run(
        [*command, "--rootdir", str(project)],
        cwd=project,
        env=os.environ | {FOLDER_VARIABLE: str(folder), "PYTHONPATH": paths},
        input="",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    if done.returncode not in (0, 1) or not (folder / "traced.json").exists():
        raise InputError(
            f"pytest finds no tests in the solved project, or cannot run them:\n{done.stdout[-3000:]}"
        )
    return msgspec.json.decode((folder / "traced.json").read_bytes(), type=list[Traced])
