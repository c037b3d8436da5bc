"""`grader new`."""

import os
from argparse import ArgumentParser, Namespace

from grader.course import bundle
from grader.course.starting import place_for, start_course
from grader.errors import InputError


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", default="a1_example", help="default: a1_example")


def run(options: Namespace) -> int:
    folder = place_for(options.name)
    try:
        start_course(folder.parents[1])
        for file, content in bundle.skeleton("starter").items():
            (path := folder / file).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from None
    print(
        f"{os.path.relpath(folder)} holds a small working assignment. Make it yours, then:\n"
        f"  grader build {options.name}     writes the students' copy\n"
        f"  grader verify {options.name}    proves the tests sound\n"
        f"  grader release {options.name}   writes the repository to hand out"
    )
    return 0
