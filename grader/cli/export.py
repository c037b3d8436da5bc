"""`grader export`: the grades as a file, or filled into a copy of the LMS's own sheet."""

import codecs
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from grader.cli.options import ONLY_GRADED, add_gradebook_option
from grader.cli.summary import open_grades, show_remarks
from grader.errors import InputError
from grader.gradebook import Grade, Gradebook, Overview
from grader.gradebook.store import FILE
from grader.gradebook.titles import own_titles
from grader.lms.roster import lms_of, read_roster
from grader.lms.upload import fill
from grader.report.export import FORMATS
from grader.report.files import STDOUT, writing
from grader.report.terminal import say
from grader.text import counted


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", help=ONLY_GRADED)
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--format", choices=["csv", "json", "junit"], help="by default, from --to, or else csv")
    what.add_argument(
        "--sheet", type=Path, metavar="FILE", help="a sheet from your LMS, to make an upload from"
    )
    parser.add_argument("--column", metavar="TITLE", help="the sheet's column to fill")
    parser.add_argument(
        "--scale", action=BooleanOptionalAction, help="convert scores to the column's maximum"
    )
    parser.add_argument(
        "--to", type=Path, metavar="FILE", help="where to write (under DIR); - is standard output"
    )
    add_gradebook_option(parser)


def run(options: Namespace) -> int:
    to = options.to
    if not options.sheet and (options.column or options.scale is not None):
        raise InputError("--column and --scale are about a sheet to fill in: give --sheet.")
    if to and to.suffix.lower() in (".xlsx", ".ods"):
        raise InputError(
            f"An export is not a workbook. Give --to {to.with_suffix('.csv')}, which Excel opens."
        )
    with open_grades(options.out) as book:
        overview = book.overview(options.assignment)
        if options.sheet:
            table = read_roster(options.sheet)
            to = to or options.out / f"{overview.name}-{lms_of(table).lower() or 'sheet'}-upload.csv"
            _refuse_to_overwrite(to, options.sheet, options.out / FILE)
            upload, title, count, remarks = fill(
                table,
                overview,
                book.students(overview.name),
                partial(book.grade, overview),
                options.column,
                options.scale,
                own_titles(book, overview),
            )
            with writing(to) as stream:
                stream.write(upload.encode())
            closing = f"Filled {counted(count, 'grade')} into {title!r}. Upload {to}"
        else:
            by_suffix = {suffix: name for name, (_, suffix) in FORMATS.items()}
            format = options.format or by_suffix.get(to.suffix.lower() if to else "", "csv")
            to = to or options.out / f"{overview.name}{FORMATS[format][1]}"
            _refuse_to_overwrite(to, options.out / FILE)
            count, remarks = _write(book, overview, format, to)
            closing = f"Wrote {counted(count, 'grade')} to {to}"
    with redirect_stdout(sys.stderr if to == STDOUT else sys.stdout):
        if overview.is_outdated:
            say(
                "The assignment has changed since these grades, and the last `grader batch` did not finish.",
                "yellow",
            )
        show_remarks(remarks, options.out / f"{overview.name}-export.txt")
    if to != STDOUT:
        say(closing, "bold")
    return 0


def _refuse_to_overwrite(to: Path, *inputs: Path) -> None:
    if to.exists() and any(map(to.samefile, inputs)):
        raise InputError(f"The export would overwrite {to}, which it reads. Give --to another name.")


def _write(book: Gradebook, overview: Overview, format: str, to: Path) -> tuple[int, dict[str, list[str]]]:
    labels: dict[str, list[str]] = {"graded": [], "needs_review": [], "missing": [], "excused": []}

    def grades() -> Iterator[Grade]:
        for student in book.students(overview.name):
            grade = book.grade(overview, student)
            labels[grade.state].append(student.label)
            yield grade

    # Without the byte-order mark, Excel garbles names.
    encoding = "utf-8-sig" if format == "csv" and to != STDOUT else "utf-8"
    with writing(to) as stream:
        FORMATS[format][0](codecs.getwriter(encoding)(stream), overview, grades())
    return len(labels["graded"]), {
        "No score, needs review": labels["needs_review"],
        "No score, missing": labels["missing"],
        "No score, excused": labels["excused"],
    }
