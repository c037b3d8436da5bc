"""`grader report`: the staff's page, and a feedback page for each student."""

from argparse import ArgumentParser, Namespace

from grader.cli.options import ONLY_GRADED, add_gradebook_option
from grader.cli.summary import open_grades
from grader.report.pages import write_feedback
from grader.report.staff import write_report
from grader.report.terminal import say
from grader.text import counted


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", help=ONLY_GRADED)
    add_gradebook_option(parser)


def run(options: Namespace) -> int:
    with open_grades(options.out) as book:
        overview = book.overview(options.assignment)
        report = write_report(book, overview)
        with book.transaction():  # or a page could be written from before an adjustment
            pages = write_feedback(options.out, overview, book.grades(overview))
    say(f"For staff only: {report}")
    say(f"For students:   {options.out / 'feedback' / overview.name} ({counted(len(pages), 'page')})")
    return 0
