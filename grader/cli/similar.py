"""`grader similar`: the pairs of submissions that share the most code."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.cli.options import ONLY_GRADED, add_gradebook_option, count
from grader.course.assignment import find
from grader.course.markers import stubs
from grader.course.notebook import set_up
from grader.errors import InputError
from grader.gradebook import open_gradebook
from grader.report.similar import write_similar
from grader.report.terminal import say


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", help=ONLY_GRADED)
    parser.add_argument("--top", type=count, default=30, metavar="N", help="how many pairs to show (30)")
    add_gradebook_option(parser)


def run(options: Namespace) -> int:
    with open_gradebook(options.out) as book:
        overview = book.overview(options.assignment)
        authored = find(
            options.assignment if options.assignment and Path(options.assignment).is_dir() else overview.name
        )
        if not authored.is_authored:
            raise InputError(
                f"The stubs come from solutions/{overview.name}: run this in the staff's course."
            )
        given = stubs(authored) | {"set-up": set_up(authored.name)}
        page, pairs = write_similar(book, overview, given, options.top)
    lines = [f"{pair.share:4.0%}  {pair.first}  {pair.second}" for pair in pairs]
    for line in [*(lines or ["No two submissions share code of their own."]), f"Side by side: {page}"]:
        say(line)
    return 0
