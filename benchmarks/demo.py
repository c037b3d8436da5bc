"""`make demo`: grade a generated class, and write its report under demo/."""

import random
import shlex
import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.classes import generate
from grader.course.assignment import Assignment, find
from grader.course.markers import stubs

STUDENTS = 60
DUE = datetime(2027, 3, 1, 23, 59)


def hand_in(assignment: Assignment, folder: Path, roster: Path, students: int) -> None:
    """A generated class, with the usual mishaps: work that is unfinished, late, unreadable or missing."""
    rng, given = random.Random(0), stubs(assignment)
    ids = list(generate(assignment, folder, students, faulty=0.8))
    absent, unreadable, *others = rng.sample(ids, students)
    shutil.rmtree(folder / absent)
    files = assignment.answer_files
    for name in files:
        (folder / unreadable / name).unlink()
    (folder / unreadable / "work.ipynb").write_text('{"cells": [', "utf-8")
    for student in others[: students // 4]:
        for name in rng.sample(files, rng.randint(1, (len(files) + 1) // 2)):
            (folder / student / name).write_text(given[name], "utf-8")
    times = {id: f"{DUE + timedelta(hours=rng.gauss(-20, 14)):%Y-%m-%d %H:%M} UTC" for id in ids} | {
        absent: ""
    }
    roster.write_text("id,submitted\n" + "".join(f"{id},{time}\n" for id, time in times.items()), "utf-8")


def main(name: str = "a1_word2vec", students: int = STUDENTS) -> int:
    folder = Path("demo")
    submissions, roster, out = folder / "submissions", folder / "roster.csv", folder / "grades"
    for earlier in submissions, out:
        shutil.rmtree(earlier, ignore_errors=True)
    hand_in(find(name), submissions, roster, students)
    policy = ["--roster", str(roster), "--due", f"{DUE:%Y-%m-%d %H:%M} UTC", "--late-penalty", "10"]
    status = 0
    for command in ["batch", name, str(submissions), *policy], ["report", name]:
        arguments = ["grader", *command, "--out", str(out)]
        print(f"\n$ {shlex.join(arguments)}", flush=True)
        status = max(status, subprocess.call([sys.executable, "-m", *arguments]))
    print(f"\nTo review it in a browser: grader mark --out {out}")
    return status


if __name__ == "__main__":
    sys.exit(main())
