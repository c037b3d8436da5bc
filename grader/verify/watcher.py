"""A pytest plugin that notes which answers each test calls. See course/importers/tracing.py."""

import os
import sys
from collections.abc import Generator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import msgspec
import pytest

from grader.course.importers.tracing import FOLDER_VARIABLE, Spans, Traced
from grader.judge.pytest_adapter import is_set_aside, node_id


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
        id = node_id(item, self._root)
        self._tests.append(Traced(id, (item.location[1] or 0) + 1, is_set_aside(item)))
        sys.settrace(self._on_call)
        try:
            return (yield)
        finally:
            sys.settrace(None)

    def pytest_sessionfinish(self) -> None:
        (self._folder / "traced.json").write_bytes(msgspec.json.encode(self._tests))


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Watcher(Path(os.environ[FOLDER_VARIABLE])))
