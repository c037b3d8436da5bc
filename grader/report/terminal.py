"""One submission's result, as a teaching assistant would tell it."""

import sys
import textwrap
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import msgspec

from grader.result import FAILING, UNSETTLED, QuestionResult, Result, Status
from grader.text import points, printable

if TYPE_CHECKING:
    from rich.console import Console

# symbol, its stand-in where the terminal has only ASCII, colour, and words
LOOKS: dict[Status, tuple[str, str, str, str]] = {
    "passed": ("✓", "+", "green", ""),
    "failed": ("✗", "x", "red", ""),
    "error": ("✗", "x", "red", ""),
    "timeout": ("✗", "x", "red", "out of time"),
    "out_of_memory": ("✗", "x", "red", "out of memory"),
    "not_attempted": ("○", "o", "dim", "not attempted"),
    "blocked": ("…", "-", "yellow", "blocked"),
    "needs_review": ("?", "?", "yellow", "needs review"),
    "grader_error": ("!", "!", "magenta", "the grader's fault"),
}
MAX_TESTS_SHOWN, MAX_PRINTED_LINES = 3, 8
T = TypeVar("T")


@cache
def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def progress(items: Iterable[T], total: int) -> Iterable[T]:
    from rich.progress import track

    stderr = console(stderr=True)
    return track(
        items,
        "Grading",
        total,
        console=stderr,
        transient=True,
        auto_refresh=False,
        disable=not stderr.is_terminal,
    )


def print_json(result: Result) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
    sys.stdout.buffer.flush()


def say(text: str, style: str = "", indent: int = 0) -> None:
    if text:
        console().out(textwrap.indent(printable(text), " " * indent), style=style)


def _symbol(status: Status) -> str:
    return LOOKS[status][0 if console().encoding.startswith("utf") else 1]


def _print_failures(question: QuestionResult) -> None:
    failed = [test for test in question.tests if test.status != "passed"]
    distinct = [
        test for n, test in enumerate(failed) if all(test.message != other.message for other in failed[:n])
    ]
    for test in (shown := distinct[:MAX_TESTS_SHOWN]):
        say(f"{test.title} (hidden)" if test.hidden else test.title, indent=2)
        say(f"{test.location}: {test.message}" if test.location else test.message, indent=4)
        if lines := [line[:200] for line in test.printed.splitlines()]:
            if len(lines) > MAX_PRINTED_LINES:
                lines[MAX_PRINTED_LINES:] = ["[the rest is cut]"]
            say("\n  ".join(["Your code printed:", *lines]), "dim", 4)
    if more := len(failed) - len(shown):
        say(f"{more} more {'tests fail' if more > 1 else 'test fails'}.", "dim", 2)


def _print_question(question: QuestionResult, width: int) -> None:
    _, _, style, words = LOOKS[question.status]
    score = f"{points(question.score)}/{points(question.max_score)}"
    location = question.location if question.status in FAILING else ""
    remarks = filter(None, [words, "bonus" if question.bonus else "", location])
    say("  ".join([f"{_symbol(question.status)} {question.id:{width}}", f"{score:>9}", *remarks]), style)
    if swapped := " and ".join(question.carried_from):
        say(f"Graded with a right {swapped} in place of yours, so that one mistake costs once.", "dim", 2)
    say(question.message, indent=2)
    if question.status in ("grader_error", "blocked") or question.status in FAILING and not question.message:
        _print_failures(question)
    if question.hint:
        say(f"Hint: {question.hint}", "cyan", 2)


def next_question(result: Result) -> QuestionResult | None:
    """The first that the student can do something about. Bonus questions come last."""
    unfinished = [q for q in result.questions if q.status not in {"passed", "blocked", *UNSETTLED}]
    return min(unfinished, key=lambda question: question.bonus, default=None)


def print_total(result: Result) -> None:
    is_final = not any(question.status in UNSETTLED for question in result.questions)
    total = f"Score: {points(result.score)}/{points(result.max_score)}"
    say(total if is_final else f"{total} so far; some questions have no score yet", "bold")
    if result.hidden_points:
        more = f"{points(result.hidden_points)} more point{'' if result.hidden_points == 1 else 's'}"
        say(f"These are the public tests only. Hidden tests hold {more}.")


def print_result(result: Result, title: str) -> None:
    say(f"{result.assignment}: {title}", "bold")
    messages = {question.message for question in result.questions}
    if len(messages) == 1 and not any(question.tests for question in result.questions):
        say(messages.pop(), "yellow")
    else:
        width = max((len(question.id) for question in result.questions), default=0)
        for question in result.questions:
            _print_question(question, width)
    for note in result.notes:
        say(f"Note: {note}", "yellow")
    print_total(result)
    console().out()


def print_blank(result: Result, title: str) -> None:
    say(f"{result.assignment}: {title}  0/{points(result.max_score)}", "bold")
    ids = ", ".join(question.id for question in result.questions)
    line = f"{_symbol('not_attempted')} not attempted: {ids}"
    say(textwrap.fill(line, min(console().width, 100), subsequent_indent="  "), "dim")
    console().out()
