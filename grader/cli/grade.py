"""`grader grade`."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from grader.cli.options import ASSIGNMENT, add_grading_options
from grader.course import own_work
from grader.course.assignment import Assignment, find_all
from grader.errors import InputError
from grader.judge.settings import Job, Settings
from grader.pool.local import open_pool
from grader.report import terminal
from grader.result import Result, exit_status, unscored
from grader.submission.files import read_path
from grader.submission.model import Submission


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", help=f"{ASSIGNMENT}; by default, all of them")
    parser.add_argument("submission", nargs="?", type=Path, help="a folder, zip, notebook or file")
    parser.add_argument("-q", "--question", help="grade only this question")
    parser.add_argument("--watch", action="store_true", help="grade again on every save")
    add_grading_options(parser)


def run(options: Namespace) -> int:
    chosen = _holding(options.question, find_all(options.assignment))
    if options.watch:
        chosen = [own_work.current(None)] if len(chosen) > 1 and not options.question else chosen[:1]
    results: list[tuple[Assignment, Result]] = []
    for source in chosen:
        read = (
            partial(read_path, options.submission) if options.submission else partial(own_work.read, source)
        )
        is_own = not options.submission or options.submission.resolve() in (
            source.folder,
            source.student_folder,
        )
        # One's own work is confined where that is possible, and other people's always.
        confine = (None if is_own else True) if options.sandbox else False
        settings = Settings(options.seed or source.default_seed, confine, options.carry)
        questions = [options.question] if options.question else None
        if options.watch:
            _watch(
                source,
                settings,
                options.submission or source.student_folder,
                read,
                questions,
                options.as_json,
            )
        if is_blank := len(chosen) > 1 and own_work.is_untouched(source):
            result = _blank(source, questions)
        else:
            job = Job(read(), questions)
            with open_pool(source, settings) as pool:
                result = pool.grade(job)
        if options.as_json:
            terminal.print_json(result)
        else:
            (terminal.print_blank if is_blank else terminal.print_result)(result, source.manifest.title)
        results.append((source, result))
    if not options.as_json and not options.submission:
        _advise(results, bool(options.question), is_watching=False)
    return max(exit_status(result, result.score, options.fail_under) for _, result in results)


def _holding(question: str | None, assignments: list[Assignment]) -> list[Assignment]:
    if found := [source for source in assignments if not question or question in source.questions]:
        return found
    ids = [id for source in assignments for id in source.questions]
    choices = get_close_matches(question or "", ids) or ids
    raise InputError(f"There is no question {question!r}. Did you mean one of these? {', '.join(choices)}")


def _blank(source: Assignment, questions: list[str] | None) -> Result:
    """`verify` proves that this is what the stubs earn, so listing a course starts no template."""
    wanted = [q for q in source.manifest.questions if questions is None or q.id in questions]
    found = [unscored(q, "needs_review" if q.manual else "not_attempted", "") for q in wanted]
    return Result.of(source.name, source.name, found, wanted)


def _advise(results: list[tuple[Assignment, Result]], is_one_question: bool, is_watching: bool) -> None:
    started = [pair for pair in results if any(q.status != "not_attempted" for q in pair[1].questions)]
    for source, result in [*reversed(started), *results]:
        if upcoming := terminal.next_question(result):
            folder = os.path.relpath(source.student_folder)
            place = os.path.join(folder, upcoming.location or source.questions[upcoming.id].file)
            terminal.say(f"Next: {upcoming.id}, in {place}", "bold")
            if not any(pair[0] is source for pair in started):
                terminal.say(f"The handout is {os.path.join(folder, 'README.md')}")
            if not is_watching:
                terminal.say(f"To grade again each time you save: {own_work.command('watch', source)}")
            return
    source, result = results[-1]
    if all(question.status == "passed" or question.manual for question in result.questions):
        following = own_work.command("grade" if is_one_question else "submit", source)
        terminal.say(f"All of that passes. Next: {following}", "bold")


def _watch(
    source: Assignment,
    settings: Settings,
    path: Path,
    read: Callable[[], Submission],
    questions: list[str] | None,
    as_json: bool,
) -> None:
    """Until Ctrl-C."""
    read()  # a wrong path fails now
    graded = ""
    with open_pool(source, settings) as pool:
        import watchfiles

        # Editors save by renaming, so watch the folder. The first turn comes from the timeout.
        folder = path if path.is_dir() else path.parent
        for changes in watchfiles.watch(folder, step=10, rust_timeout=200, yield_on_timeout=True):
            if (changes or not graded) and path.exists() and (work := read()).digest() != graded:
                graded, result = work.digest(), pool.grade(Job(work, questions))
                if as_json:
                    terminal.print_json(result)
                    continue
                terminal.console().clear()
                terminal.print_result(result, source.manifest.title)
                _advise([(source, result)], bool(questions), is_watching=True)
                terminal.say("Watching for the next save. Ctrl-C stops.", "dim")
