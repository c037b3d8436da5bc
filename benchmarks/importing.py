"""Grade the same work with nbgrader, otter or pytest, and with the assignment that `grader import` makes.

Usage: python -m benchmarks.importing [NAME ...] [--python PEERS_PYTHON] [--record] [--keep FOLDER]
Students work on the other tool's own handout. Exits with 1 if any question's score differs.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat

from benchmarks import imported_courses as courses
from benchmarks.peers import python_of_peers as peers_python
from grader.course.assignment import Assignment
from grader.gradebook import open_gradebook

DRIVER = Path(__file__).with_name("importing_driver.py")


def timed(folder: Path, *command: str | Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start


def hand_in(name: str, theirs: Path) -> None:
    source = theirs / "source" / name
    for student, edits in courses.submissions(name).items():
        folder = theirs / "submitted" / student / name
        if courses.TOOLS[name] == "pytest":
            courses.write_project(source / "solved", folder, edits)
            continue
        shutil.copytree(
            theirs / ("dist/student" if courses.TOOLS[name] == "otter" else f"release/{name}"), folder
        )
        for path in folder.glob("*.ipynb"):
            nbformat.write(courses.worked_in(path, source / path.name, edits), path)


def compare(name: str, python: Path, folder: Path, record: bool) -> bool:
    tool, theirs, course = courses.TOOLS[name], folder / "theirs", folder / "course"
    courses.write_source(name, source := theirs / "source" / name)
    course.mkdir()
    timed(theirs, python, DRIVER, tool, "build", name)
    hand_in(name, theirs)
    their_seconds = timed(theirs, python, DRIVER, tool, "grade", name)
    if record:
        shutil.copy(theirs / "graded.json", courses.FOLDER / name / "scores.json")

    grader = sys.executable, "-m", "grader"
    paths = [source / "solved", Path("--starter"), source / "starter"] if tool == "pytest" else [source]
    import_seconds = timed(course, *grader, "import", *paths, "--name", name)
    our_seconds = timed(course, *grader, "batch", name, theirs / "submitted", "--no-carry", "--jobs", "1")
    assignment, agreeing, count = Assignment.load(course / "solutions" / name), 0, 0
    with open_gradebook(course / "grades") as book:
        results = {g.id: g.result.questions for g in book.grades(book.overview(name)) if g.result}
    for student, scores in json.loads((theirs / "graded.json").read_text()).items():
        ours = courses.ours(results[student])
        for id, expected in courses.by_question(scores, assignment).items():
            count, agreeing = count + 1, agreeing + (ours[id] == expected)
            if ours[id] != expected:
                print(f"  {student}, {id}: {tool} gives {expected}, and we give {ours[id]}")
    print(
        f"{name}: {agreeing} of {count} scores agree. {len(results)} submissions take {tool} "
        f"{their_seconds:.1f} s, and us {our_seconds:.1f} s. The import takes {import_seconds:.1f} s.",
        flush=True,
    )
    return agreeing == count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(courses.TOOLS))
    parser.add_argument("--python", type=Path, help="one that has the peers (default: that of .venv-peers)")
    parser.add_argument("--record", action="store_true", help="keep their scores, for the tests")
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave it")
    options = parser.parse_args()
    python = options.python or peers_python()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        agreed = [compare(name, python, folder / name, options.record) for name in options.names]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
