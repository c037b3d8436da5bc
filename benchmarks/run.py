"""`make bench`: time Backgrade beside its peers. docs/performance.md has the method."""

import argparse
import os
import platform
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import psutil

from benchmarks import derive, peers
from benchmarks.lab import CORES, ENVIRONMENT, GRADER, ROOT, Lab
from grader.cli.options import count
from grader.course.assignment import Assignment, course_folders
from grader.course.mistakes import load_cases
from grader.result import Result

ROWS = ["numpy", "torch", "course", "cold", "watch", "rerun", "scale"]
ROWS += ["authoring", "notebooks", "reports"]
PEERS = {"pytest": "bare pytest", "nbgrader": "nbgrader", "otter": "otter"}
NUMPY, TORCH = "numpy_small", "torch_small"
ONE_OF_EACH = ["a1", "a3"]  # a NumPy and a PyTorch assignment of the course
SAVES, SECONDS_BETWEEN_SAVES = 10, 0.3


@dataclass
class Row:
    work: str
    ours: float
    against: str = ""
    theirs: float = 0
    at_least: float = 0  # a target for theirs / ours
    at_most: float = 0  # a target for ours / theirs
    unit: str = "s"

    def __str__(self) -> str:
        def amount(value: float) -> str:
            return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"

        cells = [self.work, amount(self.ours), "", "", "", ""]
        if self.theirs:
            cells[2:4] = self.against, amount(self.theirs)
            if self.at_least:
                ratio = self.theirs / self.ours
                target = f"{self.at_least:g}x: {'met' if ratio >= self.at_least else 'missed'}"
                cells[4:] = f"{ratio:.1f}x as fast", target
            else:
                ratio = self.ours / self.theirs
                target = f"at most {self.at_most:g}x: {'met' if ratio <= self.at_most else 'missed'}"
                cells[4:] = f"{ratio:.2f}x as much", target * bool(self.at_most)
        return f"| {' | '.join(cells)} |"


class Table:
    """Each public method is one of ROWS."""

    def __init__(self, lab: Lab, options: argparse.Namespace) -> None:
        self.lab, self.options = lab, options

    def _chosen(self, default: list[str]) -> Iterator[Assignment]:
        return map(self.lab.assignment, self.options.assignment or default)

    def _class(self, assignment: Assignment, **targets: float) -> Iterator[Row]:
        lab, size = self.lab, self.options.students
        group = lab.enrol(assignment, size)
        row = Row(f"Class of {size:,}, {assignment.name}", lab.batch(group).run.seconds)
        if not (wanted := [peer for peer in targets if peer in self.options.peers]):
            yield row
            return
        students = group.sample(self.options.sample)
        ours = lab.uncarried(group, students)
        for peer in wanted:
            sample = peers.grade(lab, peer, group, students)
            for student in students:
                lab.compare(assignment, ours[student], peer, sample.graded[student].scores)
            against = PEERS[peer] + f", from a sample of {len(students)}" * (len(students) < size)
            yield replace(row, against=against, theirs=sample.seconds_for(size), at_least=targets[peer])

    def numpy(self) -> Iterator[Row]:
        return self._class(self.lab.assignment(NUMPY), pytest=10, nbgrader=40, otter=40)

    def torch(self) -> Iterator[Row]:
        return self._class(self.lab.assignment(TORCH), pytest=25, nbgrader=40, otter=40)

    def course(self) -> Iterator[Row]:
        for assignment in self._chosen(list(course_folders(ROOT))):
            yield from self._class(assignment, pytest=5)

    def cold(self) -> Iterator[Row]:
        lab = self.lab
        for assignment in self._chosen(ONE_OF_EACH):
            group = lab.enrol(assignment, 2)
            pytest = peers.Pytest(lab, assignment) if "pytest" in self.options.peers else None
            uncarried = lab.uncarried(group, group.mistakes) if pytest else {}
            for student, mistakes in group.mistakes.items():
                ours, theirs = [], []
                for _ in range(self.options.repeats):
                    ours.append(lab.grader("grade", assignment.name, group.folder / student).seconds)
                    if pytest:
                        scores, seconds = pytest.grade(group.folder / student)
                        lab.compare(assignment, uncarried[student], "pytest", scores)
                        theirs.append(seconds)
                work = f"One cold `grade`, {assignment.name}, {'faulty' if mistakes else 'right'}"
                yield Row(work, _median(ours), PEERS["pytest"], _median(theirs), at_most=1.3)

    def watch(self) -> Iterator[Row]:
        for assignment in self._chosen(ONE_OF_EACH):
            mistakes = load_cases(assignment).mistakes
            mistake = next((m for m in mistakes if self.options.question in (None, m.question)), None)
            if mistake is None:
                sys.exit(f"{assignment.name} has no known mistake in {self.options.question}.")
            versions = [mistake.apply(assignment, assignment.sources), assignment.sources]
            ours, theirs = self._watch(assignment, mistake.question, versions)
            work = f"Save to result, {assignment.name}, `{mistake.question}`"
            target = 10 if any("import torch" in text for text in assignment.sources.values()) else 3
            yield Row(work, _median(ours), "cold bare pytest", _median(theirs), at_least=target)

    def _watch(
        self, assignment: Assignment, question: str, versions: list[dict[str, str]]
    ) -> tuple[list[float], list[float]]:
        """A student saves a wrong and a right answer in turn. The seconds that we take, and pytest."""
        lab, folder, file = self.lab, assignment.student_folder, assignment.questions[question].file
        lab.grader("build", assignment.name)
        for name in assignment.answer_files:
            (folder / name).write_text(assignment.sources[name], "utf-8")
        pytest = peers.Pytest(lab, assignment, question) if "pytest" in self.options.peers else None
        command = [GRADER, "grade", assignment.name, "--watch", "--json", "-q", question]
        ours, theirs = [], []
        with subprocess.Popen(command, cwd=lab.course, env=ENVIRONMENT, stdout=subprocess.PIPE) as watcher:
            try:
                assert watcher.stdout
                watcher.stdout.readline()
                for save in range(SAVES):
                    time.sleep(SECONDS_BETWEEN_SAVES)
                    text, start = f"{versions[save % 2][file]}# save {save}\n", time.perf_counter()
                    (folder / file).write_text(text, "utf-8")
                    line = watcher.stdout.readline()
                    ours.append(time.perf_counter() - start)
                    result = msgspec.json.decode(line, type=Result)
                    if result.questions[0].status == "passed" and not save % 2:
                        lab.problems.append(f"{assignment.name}: a wrong save of {question} passed")
                    if pytest and save < max(2, self.options.repeats):
                        scores, seconds = pytest.grade(folder)
                        lab.compare(assignment, result, "pytest", scores)
                        theirs.append(seconds)
            finally:
                watcher.terminate()
        return ours, theirs

    def rerun(self) -> Iterator[Row]:
        for assignment in self._chosen([NUMPY, TORCH]):
            group = self.lab.enrol(assignment, self.options.students)
            first = self.lab.batch(group)
            again = self._repeated("batch", assignment.name, group.folder, "--out", first.out)
            work = f"Unchanged class of {self.options.students:,}, {assignment.name}"
            yield Row(work, again, "the first run", first.run.seconds, at_least=20)

    def scale(self) -> Iterator[Row]:
        usual, large = self.options.students, self.options.large
        for assignment in self._chosen([NUMPY]):
            few, many = (
                self.lab.batch(self.lab.enrol(assignment, n), memory=True).run for n in (usual, large)
            )
            work, against = f"Class of {large:,}, {assignment.name}", f"a class of {usual:,}"
            yield Row(work, many.seconds, against, few.seconds, at_most=round(1.1 * large / usual, 2))
            yield Row(f"{work}: peak memory", many.peak_mb, against, few.peak_mb, at_most=1.3, unit="MB")

    def authoring(self) -> Iterator[Row]:
        for assignment in self._chosen(ONE_OF_EACH[:1]):
            self.lab.grader("build", assignment.name)
            assignment.student_folder.rename(self.lab.scratch() / "earlier")
            for command in "build", "verify":
                yield Row(
                    f"`{command}`, {assignment.name}", self.lab.grader(command, assignment.name).seconds
                )

    def notebooks(self) -> Iterator[Row]:
        lab, assignment = self.lab, self.lab.assignment(NUMPY)
        for size in self.options.small, self.options.large:
            files = lab.enrol(assignment, size)
            notebooks = replace(files, folder=lab.scratch())
            for student in files.mistakes:
                derive.as_notebook(
                    assignment, files.folder / student, notebooks.folder / student / "work.ipynb"
                )
            plain, ours = lab.batch(files), lab.batch(notebooks)
            for student, result in plain.results.items():
                scores = {question.id: question.score for question in result.questions}
                lab.compare(assignment, ours.results[student], "its .py file", scores)
            work = f"Class of {size:,} as notebooks, {assignment.name}"
            yield Row(work, ours.run.seconds, "the same as .py files", plain.run.seconds)

    def reports(self) -> Iterator[Row]:
        small, large = self.options.small, self.options.large
        for assignment in self._chosen([NUMPY]):
            books = [self.lab.batch(self.lab.enrol(assignment, size)).out for size in (small, large)]
            for command in "export", "report", "similar":
                few, many = (self._repeated(command, assignment.name, "--out", out) for out in books)
                yield Row(
                    f"`{command}`, {large:,} students, {assignment.name}", many, f"{small:,} students", few
                )

    def _repeated(self, *args: object) -> float:
        return _median([self.lab.grader(*args).seconds for _ in range(self.options.repeats)])


def _median(seconds: list[float]) -> float:
    return statistics.median(seconds or [0])


def _machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next(
        (line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine()
    )
    return (
        f"{CORES} cores of {cpu}, {psutil.virtual_memory().total / 2**30:.0f} GB, "
        f"Linux {platform.release()}, Python {platform.python_version()}. "
        f"Load average at the start: {os.getloadavg()[0]:.1f}."
    )


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.run", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default, all of them")
    add("--ours", dest="peers", action="store_const", const=[], default=list(PEERS), help="run no peer")
    add("--peers", nargs="+", choices=list(PEERS), help="run only these")
    add("--students", type=count, default=200, metavar="N", help="in a class (200)")
    add("--small", type=count, default=20, metavar="N", help="students in a small class (20)")
    add("--large", type=count, default=2000, metavar="N", help="students in a large class (2000)")
    add(
        "--sample",
        type=count,
        default=4 * CORES,
        metavar="N",
        help="submissions for a peer (4 for each core)",
    )
    add("--repeats", type=count, default=3, metavar="N", help="of a short command, for its median (3)")
    add("--assignment", "-a", action="append", help="in place of a row's own; may be repeated")
    add("--question", "-q", help="for the watch row; by default, that of the first known mistake")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)!r}; choose from {', '.join(ROWS)}")
    return options


def main() -> int:
    options = _options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the scratch folder is removed
    print(f"{_machine()}\n\n| Work | Backgrade | Against | That takes | Ratio | Target |\n{'|---' * 6}|")
    with TemporaryDirectory(prefix="benchmark-") as folder:
        lab = Lab(Path(folder))
        table = Table(lab, options)
        for name in options.rows or ROWS:
            for row in getattr(table, name)():
                print(row, flush=True)
    for problem in dict.fromkeys(lab.problems):
        print(f"Scores disagree: {problem}", file=sys.stderr)
    return int(bool(lab.problems))


if __name__ == "__main__":
    sys.exit(main())
