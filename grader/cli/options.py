"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

ASSIGNMENT = "a name, a unique prefix of one (a1), or a path"
ONLY_GRADED = "may be left out if only one has been graded"


def percent(text: str) -> float:
    if not 0 <= (value := float(text)) <= 100:
        raise ArgumentTypeError(f"{text} is not between 0 and 100")
    return value


def count(text: str) -> int:
    if (value := int(text)) < 1:
        raise ArgumentTypeError(f"{text} is less than 1")
    return value


def add_grading_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", dest="as_json", action="store_true", help="print one line of JSON for each submission")
    add("--fail-under", type=percent, metavar="PERCENT", help="exit with status 1 if a score is lower")
    add("--seed", help="draw the inputs of hidden tests from this secret")
    add(
        "--no-carry",
        dest="carry",
        action="store_false",
        help="never swap in the reference for a prerequisite",
    )
    add(
        "--no-sandbox",
        dest="sandbox",
        action="store_false",
        help="let the code read and change all that you can",
    )


def add_gradebook_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("grades"), metavar="DIR", help="the gradebook's folder (grades)"
    )
