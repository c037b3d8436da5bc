"""Run bare pytest, nbgrader and otter, each in its best way."""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
import time
import venv
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks import derive
from benchmarks.lab import CORES, ROOT, Class, Lab, Scores, timed
from grader.course.assignment import Assignment
from grader.judge.pytest_adapter import UNUSED_PLUGINS

PEERS = ROOT / ".venv-peers"
REQUIREMENTS = Path(__file__).with_name("peers.txt")


class Graded(NamedTuple):
    scores: Scores
    seconds: float


@dataclass
class Sample:
    seconds: float  # start-up included
    graded: dict[str, Graded]

    def seconds_for(self, students: int) -> float:
        """Start-up is paid once, and each further submission takes the median time on one of the cores."""
        each = statistics.median(graded.seconds for graded in self.graded.values())
        return self.seconds + (students - len(self.graded)) * each / CORES


class Pytest:
    """One process for each submission."""

    def __init__(self, lab: Lab, assignment: Assignment, question: str = "") -> None:
        self.lab = lab
        self.command = [sys.executable, "-m", "pytest", "-qq", "--tb=line", "-c", os.devnull]
        self.command += ["--import-mode=importlib", "--disable-plugin-autoload", "-o", f"pythonpath={ROOT}"]
        self.command += ["-p", "grader.judge.plugin", "-p", "benchmarks.bare"]
        self.command += [f"-pno:{name}" for name in f"{UNUSED_PLUGINS} doctest logging warnings".split()]
        self.command += [f"--rootdir={assignment.root}", f"--confcutdir={assignment.folder}"]
        self.command += [f"--assignment={assignment.folder}", f"--grader-seed={assignment.default_seed}"]
        self.command += [f"--question={question}"] if question else []
        self.files = [str(assignment.folder / "tests")]
        self.grade(assignment.folder)  # fills the caches, and finds the only files that it need collect

    def grade(self, submission: Path) -> Graded:
        folder = self.lab.scratch()
        options = f"--submission={submission}", f"--scores={folder / 'scores.json'}"
        run = timed([*self.command, *options, *self.files], folder)
        scores, self.files = json.loads((folder / "scores.json").read_text())
        return Graded(scores, run.seconds)


@cache
def python_of_peers() -> Path:
    """The peers' own environment. It sees this one's packages, so NumPy and torch are the very same."""
    python, installed = PEERS / "bin" / "python", PEERS / REQUIREMENTS.name
    if not installed.exists() or installed.read_text() != REQUIREMENTS.read_text():
        print(f"Installing the peers into {PEERS.name}. This happens once.", file=sys.stderr)
        venv.create(PEERS, with_pip=True, symlinks=True)
        theirs = Path(sysconfig.get_path("purelib", vars={"base": str(PEERS)}))
        (theirs / "shared.pth").write_text(
            f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
        )
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", REQUIREMENTS], check=True)
        installed.write_text(REQUIREMENTS.read_text())
    return python


def grade(lab: Lab, peer: str, group: Class, students: Sequence[str]) -> Sample:
    if peer == "pytest":
        pytest, start = Pytest(lab, group.assignment), time.perf_counter()
        with ThreadPoolExecutor(CORES) as pool:
            found = list(pool.map(pytest.grade, [group.folder / student for student in students]))
        return Sample(time.perf_counter() - start, dict(zip(students, found, strict=True)))
    folder, answers = lab.scratch(), {student: group.folder / student for student in students}
    if peer == "nbgrader":
        derive.for_nbgrader(group.assignment, answers, folder, shards=CORES)
    else:
        derive.for_otter(group.assignment, answers, folder)
    driver = python_of_peers(), Path(__file__).with_name("peer_driver.py"), peer, CORES
    timed([*driver, "prepare"], folder)
    run = timed([*driver, "grade"], folder)
    graded = json.loads((folder / "graded.json").read_text())
    return Sample(run.seconds, {student: Graded(*graded[student]) for student in students})
