"""`grader verify`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from grader.cli.build import authored
from grader.cli.options import ASSIGNMENT, count
from grader.course.assignment import Assignment
from grader.judge.settings import Settings
from grader.pool.local import open_pool
from grader.report.terminal import say
from grader.verify import proof, strength


def _checks(
    source: Assignment, mutate: bool, seeds: int, jobs: int | None
) -> Iterator[tuple[str, list[str], bool]]:
    with open_pool(source, Settings(source.default_seed, sandbox=None, carry=not mutate), jobs) as pool:
        if mutate:
            yield from strength.checks(source, pool)
        else:
            yield from ((claim, found, not found) for claim, found in proof.checks(source, pool, seeds))
            if tests := pool.set_aside():
                yield f"tests that are marked skip or xfail ({len(tests)}) are worth nothing", tests, True


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", help=f"{ASSIGNMENT}; by default, all of them")
    parser.add_argument("--seeds", type=count, default=3, help="how many the solution must pass (default: 3)")
    parser.add_argument("--mutate", action="store_true", help="measure the strength of the tests instead")
    parser.add_argument("--jobs", type=count, help="default: one for each core")


def run(options: Namespace) -> int:
    is_sound = True
    for source in authored(options.assignment):
        say(source.name, "bold")
        for claim, details, holds in _checks(source, options.mutate, options.seeds, options.jobs):
            say(f"{'ok' if holds else 'FAILED':6}  {claim}", "green" if holds else "red", 2)
            for detail in details:
                say(detail.replace("\n", "\n    "), indent=10)
            is_sound &= holds
    return 0 if is_sound else 1
