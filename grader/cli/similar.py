"""`grader similar`: the pairs of submissions that share the most code."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.cli.options import ONLY_GRADED, add_gradebook_option, count
from grader.course.assignment import find
from grader.course.markers import stubs
from grader.course.notebook import set_up
from grader.errors import InputError
from grader.gradebook import open_gradebook
from grader.report.similar import TOP, write_similar
from grader.report.terminal import say


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", help=ONLY_GRADED)
    parser.add_argument(
        "--top", type=count, default=TOP, metavar="N", help=f"how many pairs or groups to show ({TOP})"
    )
    add_gradebook_option(parser)


def given_code(assignment: str) -> dict[str, str]:
    """What every student was handed."""
    authored = find(assignment)
    if not authored.is_authored:
        raise InputError(f"The stubs come from solutions/{authored.name}: run this in the staff's course.")
    return stubs(authored) | {"set-up": set_up(authored.name)}


def run(options: Namespace) -> int:
    with open_gradebook(options.out) as book:
        overview = book.overview(options.assignment)
        is_path = options.assignment and Path(options.assignment).is_dir()
        given = given_code(options.assignment if is_path else overview.name)
        page, rings = write_similar(book, overview, given, options.top)
    for ring in rings[: options.top]:
        say(f"{ring.share:4.0%}  {'  '.join(ring.members)}")
    if cut := rings[options.top :]:
        say(f"and {len(cut):,} more, at {cut[0].share:.0%} or less; raise --top to see them", "dim")
    if not rings:
        say("No two submissions share code of their own.")
    say(f"Side by side: {page}")
    return 0
