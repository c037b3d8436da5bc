"""`grader submit`."""

import re
import zipfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.cli.options import ASSIGNMENT
from grader.course import own_work
from grader.errors import InputError
from grader.judge.settings import Job, Settings
from grader.pool.local import open_judge
from grader.report.terminal import print_total, say
from grader.result import FAILING


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", help=f"{ASSIGNMENT}; by default, the one you last worked on")
    parser.add_argument("--out", type=Path, metavar="ZIP", help="default: ASSIGNMENT.zip")


def run(options: Namespace) -> int:
    source = own_work.current(options.assignment)
    folder, out = source.student_folder, options.out or Path(f"{source.name}.zip")
    if out.suffix != ".zip" or out.resolve().is_relative_to(folder) or not out.parent.is_dir():
        raise InputError(f"{out} must be a .zip, in a folder that exists and lies outside {folder}.")
    job = Job(own_work.read(source))
    with open_judge(source, Settings(source.default_seed, sandbox=None)) as judge:
        result = judge.grade(job)
    for question in result.questions:
        if question.status == "needs_review" and not question.manual or not result.files:
            raise InputError(f"{question.message} Put that right, and submit again.")
    # What was graded here is what staff will grade: an answer inside a zip brings that zip.
    names = sorted({re.sub(r"(?<=\.zip)/.*", "", name) for name in [*result.files.values(), *result.helpers]})
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in names:
            archive.write(folder / name, name)
    say(f"Wrote {out}: {', '.join(names)}", "bold")
    print_total(result)
    for statuses, words in (("not_attempted",), "Not attempted"), (FAILING, "Not right yet"):
        if ids := [question.id for question in result.questions if question.status in statuses]:
            say(f"{words}: {', '.join(ids)}", "yellow")
    say("Nothing has been sent. Upload that file where your course tells you to.")
    return 0
