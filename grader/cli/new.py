"""`grader new`."""

import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.course import bundle
from grader.course.assignment import course_root
from grader.errors import InputError


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", default="a1_example", help="default: a1_example")


def run(options: Namespace) -> int:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", options.name):
        raise InputError(
            f"{options.name!r} cannot name an assignment. Use letters, digits, _ and -, as in a1_kmeans."
        )
    try:
        root, files = course_root(), {}
    except InputError:
        root, files = Path.cwd(), bundle.skeleton("course")
    if not files and not (root / "solutions").is_dir():
        raise InputError(f"{root} is the students' copy of a course. Write solutions somewhere else.")
    if (folder := root / "solutions" / options.name).exists():
        raise InputError(f"{folder} exists already.")
    files |= {
        f"solutions/{options.name}/{file}": content for file, content in bundle.skeleton("starter").items()
    }
    try:
        for file, content in files.items():
            (path := root / file).parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.write_bytes(content)
            elif file == ".gitignore":  # grades must stay out of git
                path.write_bytes(path.read_bytes() + b"\n" + content)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from None
    print(
        f"{os.path.relpath(folder)} holds a small working assignment. Make it yours, then:\n"
        f"  grader build {options.name}     writes the students' copy\n"
        f"  grader verify {options.name}    proves the tests sound\n"
        f"  grader release {options.name}   writes the repository to hand out"
    )
    return 0
