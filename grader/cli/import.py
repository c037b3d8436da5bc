"""`grader import`."""

import os
import re
import shutil
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.course.importers import sources
from grader.course.importers.draft import Draft
from grader.course.starting import place_for, start_course
from grader.errors import InputError
from grader.report.terminal import say
from grader.text import counted, points
from grader.verify.placing import Placed, place_tests


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, help="an nbgrader source folder, an otter master notebook, or a solved project"
    )
    parser.add_argument("--name", help="of the assignment (default: that of the source)")
    parser.add_argument(
        "--starter", type=Path, metavar="DIR", help="the students' version of a pytest project"
    )


def _list(heading: str, lines: list[str], style: str) -> None:
    if lines:
        say(heading, style)
    for line in dict.fromkeys(lines):
        say(line, indent=2)


def _report(draft: Draft, placed: Placed, folder: Path) -> None:
    questions = draft.manifest.questions
    tested = sum(question.points for question in questions if not question.manual)
    by_hand = sum(question.points for question in questions if question.manual)
    say(
        f"{os.path.relpath(folder)}: {counted(len(questions), 'question')}, with {points(tested)} points "
        f"from tests and {points(by_hand)} marked by hand.",
        "bold",
    )
    _list("Not carried over:", draft.notes, "yellow")
    _list("The solution fails these tests. Mend them before you grade:", placed.failures, "red")
    free = [f"{id}: {points(score)}" for id, score in placed.free_points.items()]
    _list("An untouched handout earns points:", free, "yellow")
    say(f"Next: `grader build {folder.name}`, then `grader verify {folder.name}`.")
    if tested:
        sealed = min(tested, sum(share.sealed for share in placed.points.values()))
        rest = "; the other tests run in the worker" if round(tested - sealed, 1) else ""
        say(f"{points(sealed)} of {points(tested)} tested points ({sealed / tested:.0%}) are sealed{rest}.")


def run(options: Namespace) -> int:
    for path in filter(None, (options.source, options.starter)):
        if not path.exists():
            raise InputError(f"{path} does not exist.")
    source = options.source if options.starter else sources.assignment_in(options.source)
    own_name = source.resolve().name.removesuffix(".ipynb")
    name = options.name or re.sub(r"[^A-Za-z0-9-]+", "_", own_name).strip("_-")[:60]
    folder = place_for(name)
    for path in filter(None, (source, options.starter)):
        if folder.is_relative_to(path.resolve()):
            raise InputError(
                f"That would write inside {path}. Run this in your course's folder, or a new one."
            )
    try:
        draft = sources.draft(source, name, options.starter)
        # It reaches the course only once it is whole.
        with tempfile.TemporaryDirectory() as scratch:
            placed = place_tests(draft, trial := Path(scratch, "solutions", name))
            start_course(folder.parents[1])
            shutil.copytree(trial, folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror or error}.") from None
    _report(draft, placed, folder)
    return 1 if placed.failures else 0
