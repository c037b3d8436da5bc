"""`grader build`."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.cli.options import ASSIGNMENT
from grader.course import build, markers
from grader.course.assignment import Assignment, find_all
from grader.errors import InputError
from grader.pool.local import hidden_points
from grader.text import counted, printable


def authored(wanted: str | None) -> list[Assignment]:
    assignments = [assignment for assignment in find_all(wanted) if assignment.is_authored]
    if not assignments:
        raise InputError("This needs the solutions/ folder, which only staff have.")
    return assignments


def write(folder: Path, files: dict[str, bytes], stubs: dict[str, str]) -> list[str]:
    """Write these files and say so. Returns the names that changed."""
    written, kept = build.write(folder, files, stubs)
    change = f"{counted(len(written), 'file')} written" if written else "up to date"
    print(printable(f"{os.path.relpath(folder)}: {change}"))
    for name in kept:
        print(printable(f"  kept {name}, which someone has worked in. Delete it to get a fresh one."))
    return written


def requirements(source: Assignment, files: dict[str, bytes]) -> list[str]:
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
        files = build.student_files(source, hidden_points(source))
        write(source.student_folder, files, markers.stubs(source))
    return 0
