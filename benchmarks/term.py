"""How long a term's totals take, beside grading one of its assignments. Both are whole commands.

One assignment is graded, and its results are copied to the others. A fifth of all work is late.
To save time, --graded grades only so many, whose results the whole class then shares.

Usage: python -m benchmarks.term [--students N] [--graded N] [--assignments N] [--keep FOLDER]
"""

import argparse
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path

from msgspec.structs import replace

from benchmarks.classes import generate
from grader.course.assignment import Assignment
from grader.gradebook import open_gradebook
from grader.gradebook.enrol import index_people
from grader.gradebook.store import FILE

SOURCE = Path(__file__).with_name("course") / "solutions/numpy_small"
DUE = datetime(2020, 3, 2, 23, 59, tzinfo=timezone.utc)
POLICY = """roster = "roster.csv"
late_penalty = 10
slip_days = 3
letters = { A = 90, B = 80, C = 70, F = 0 }
categories.homework = { weight = 100, drop_lowest = 1 }
"""


def timed(course: Path, *arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "grader", *arguments], cwd=course, check=True, stdout=subprocess.DEVNULL
    )
    return time.perf_counter() - start


def copy_results(out: Path, names: list[str]) -> None:
    """From the first assignment to the rest, with other work and another time for each student."""
    first, rng = names[0], random.Random(0)
    with closing(sqlite3.connect(out / FILE)) as db, db:
        for name in names[1:]:
            db.execute(
                "INSERT INTO results SELECT ?, key, json FROM results WHERE assignment = ?", [name, first]
            )
    with open_gradebook(out) as book:
        overview, students = book.overview(first), book.students(first)
        fingerprints = [student.fingerprint for student in students if student.fingerprint]
        for name in names:
            works = rng.choices(fingerprints, k=len(students))
            hours = [rng.uniform(0, 72) if rng.random() < 0.2 else -1 for _ in students]
            handed_in = [
                replace(student, fingerprint=work, submitted_at=DUE + timedelta(hours=late))
                for student, work, late in zip(students, works, hours, strict=True)
            ]
            book.enrol(replace(overview, name=name), handed_in, {})
        index_people(book)


def measure(course: Path, students: int, graded: int, assignments: int) -> None:
    names = [f"a{number}" for number in range(1, assignments + 1)]
    for name in names:
        shutil.copytree(SOURCE, course / "solutions" / name)
    ids = [*generate(Assignment.load(course / "solutions/a1"), course / "class", graded)]
    ids += [f"other-{number}" for number in range(students - graded)]
    (course / "roster.csv").write_text("\n".join(["id", *ids]))
    listed = (f'assignments.{name} = {{ due = "{DUE}", category = "homework" }}\n' for name in names)
    (course / "course.toml").write_text(POLICY + "".join(listed))
    grading = timed(course, "batch", "a1", "class")
    print(f"grader batch, {graded:,} of {students:,} students: {grading:.1f} s")
    copy_results(course / "grades", names)
    for command in ["term"], ["export", "a1"], ["return", "a1"]:
        seconds = min(timed(course, *command) for _ in range(3))
        print(f"grader {command[0]}, {assignments} assignments: {seconds:.2f} s ({seconds / grading:.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a term's totals.")
    parser.add_argument("--students", type=int, default=2000)
    parser.add_argument("--graded", type=int, help="by default, all")
    parser.add_argument("--assignments", type=int, default=6)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="make the course here, and leave it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(
            options.keep or Path(scratch),
            options.students,
            options.graded or options.students,
            options.assignments,
        )


if __name__ == "__main__":
    main()
