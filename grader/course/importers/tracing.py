"""Run a solved project's tests under plain pytest, and see which answers each of them calls."""

import os
import subprocess
import sys
from pathlib import Path

import msgspec

from grader.errors import InputError

WATCHER = "grader.verify.watcher"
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


def trace(project: Path, spans: Spans) -> list[Traced]:
    """`project` is a copy in a temporary folder, since tests may write."""
    folder = project.parent
    (folder / "spans.json").write_bytes(msgspec.json.encode({str(project / f): s for f, s in spans.items()}))
    paths = os.pathsep.join([str(project), str(project / "src"), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=short", "--maxfail=0", "-p", WATCHER]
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
