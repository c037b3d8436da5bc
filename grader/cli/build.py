"""`grader build`."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.cli.options import ASSIGNMENT
from grader.course import blanking, build, markers
from grader.course.assignment import MANIFEST, Assignment, find_all
from grader.course.contents import Files
from grader.errors import InputError
from grader.pool.local import hidden_points
from grader.text import counted, printable

MAX_LISTED = 30


def authored(wanted: str | None) -> list[Assignment]:
    assignments = [assignment for assignment in find_all(wanted) if assignment.is_authored]
    if not assignments:
        raise InputError("This needs the solutions/ folder, which only staff have.")
    return assignments


def write(folder: Path, files: Files, stubs: dict[str, str]) -> list[str]:
    """Write these files and say so. Returns the names that changed."""
    written, kept = build.write(folder, files, stubs)
    change = f"{counted(len(written), 'file')} written" if written else "up to date"
    print(printable(f"{os.path.relpath(folder)}: {change}"))
    for name in kept:
        print(printable(f"  kept {name}, which someone has worked in. Delete it to get a fresh one."))
    return written


def hand_out(source: Assignment, folder: Path, files: Files) -> None:
    write(folder, files, markers.stubs(source))
    if names := build.left_out(source, files):
        more = f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
        print(printable(f"  Left out: {', '.join(names[:MAX_LISTED])}{more}"))
        print(f"  To hand one out as it is, list it under `given` in {MANIFEST}.")


def requirements(source: Assignment, files: Files) -> list[str]:
    from grader.course.bundle import libraries

    found, unknown = libraries(source, files)
    for module in unknown:
        print(
            f"{source.name} imports {module}, which is not installed here, so requirements.txt leaves it out."
        )
    return found


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", help=f"{ASSIGNMENT}; by default, all of them")


def run(options: Namespace) -> int:
    for source in authored(options.assignment):
        for file in source.answer_files:  # first, or a misspelt marker would be reported as a missing one
            blanking.check(source.folder / file)
        hand_out(source, source.student_folder, build.student_files(source, hidden_points(source)))
    return 0
