"""`grader batch`: grade what has changed in a class, and bring its gradebook and feedback up to date."""

import math
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout
from pathlib import Path

from msgspec.structs import replace

from grader.cli.options import ASSIGNMENT, add_gradebook_option, add_grading_options, count
from grader.cli.summary import command, publish, show_remarks, spread
from grader.course.assignment import Assignment, find
from grader.errors import InputError
from grader.gradebook import Gradebook, Overview, open_gradebook
from grader.gradebook.enrol import enrol
from grader.gradebook.grades import Conditions, StoredResult
from grader.gradebook.policy import Policy
from grader.judge.settings import Settings, versions
from grader.lms.download import open_download
from grader.lms.roster import people, read_roster
from grader.lms.student import Student
from grader.report.terminal import console, print_json, say
from grader.result import Result, exit_status
from grader.submission.model import Submission
from grader.text import counted

STORE_EVERY_SECONDS = 0.25  # each commit waits for the disk, which would hold up a pool of many cores


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", help=ASSIGNMENT)
    parser.add_argument(
        "submissions", type=Path, help="an LMS download, or a folder with one entry per student"
    )
    parser.add_argument(
        "--jobs", "-j", type=count, metavar="N", help="submissions graded at once (all cores)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")
    parser.add_argument(
        "--prune", action="store_true", help="drop earlier submissions that this download lacks"
    )
    add_grading_options(parser)
    add_gradebook_option(parser)
    policy = parser.add_argument_group("remembered for later runs")
    policy.add_argument("--roster", type=Path, metavar="CSV", help="the class list, or the LMS's own sheet")
    policy.add_argument("--due", metavar="TIME", help="such as '2027-03-01 23:59 America/New_York', or none")
    policy.add_argument("--grace", type=float, metavar="MINUTES", help="lateness that costs nothing")
    policy.add_argument(
        "--late-penalty", type=float, metavar="PERCENT", help="of the score, for each day begun"
    )


def run(options: Namespace) -> int:
    seed = options.seed
    found = find(options.assignment)
    if (
        options.out.resolve().is_relative_to(found.folder)
        or options.out.resolve() == options.submissions.resolve()
    ):
        raise InputError(f"Grades cannot go in {options.out}. Give --out a folder of their own.")
    rows = list(people(read_roster(options.roster), times=True).values()) if options.roster else None
    with (
        open_download(options.submissions, found.answer_files, skip=options.out.resolve()) as download,
        open_gradebook(options.out, create=True) as book,
        book.grading(found.name, lambda: print("Waiting for another run to finish.", file=sys.stderr)),
    ):
        last = book.last_overview(found.name)
        seed = seed or (last.conditions.seed if last else found.default_seed)
        overview = Overview(
            name=found.name,
            title=found.manifest.title,
            max_score=found.max_score,
            points={id: question.points for id, question in found.questions.items()},
            conditions=Conditions(
                suite=found.digest(),
                seed=seed,
                versions=versions(found),
                sandbox=options.sandbox,
                carry=options.carry,
            ),
            policy=(last.policy if last else Policy()).updated(
                options.due, options.grace, options.late_penalty
            ),
            unattributed=download.unattributed,
        )
        arrived = [s for key, work in download.works.items() for s in work.identify(key, found.answer_files)]
        students = enrol(book, overview, arrived, rows, options.prune)
        works = {student.fingerprint: download.works[student.work] for student in arrived}

        def read(student: Student) -> Submission:
            work = works.get(student.fingerprint)
            submission = work.read(found.answer_files) if work else book.submission(found.name, student.id)
            assert submission
            return replace(submission, student=student.id)

        def is_stale(student: Student) -> bool:
            if not (graded := book.graded_work(found.name, student.fingerprint)):
                return student.fingerprint in works
            if graded.has_grader_error or graded.conditions != overview.conditions:
                return True
            # Work that could not be read may have met a passing fault of the disk.
            was_refused = all(question.status == "needs_review" for question in graded.result.questions)
            return was_refused and read(student).digest() != graded.submission

        stale = {student.fingerprint: student for student in students if is_stale(student)}
        if stale:
            secrets = tuple(
                path.resolve() for path in (options.submissions, options.out, options.roster) if path
            )
            settings = Settings(seed=seed, sandbox=options.sandbox, carry=options.carry, secrets=secrets)
            _grade(
                book, overview, found, settings, options.jobs, options.scheduler, list(stale.values()), read
            )
        scores, remarks = publish(book, overview, students)
        present = {s.id: s for s in students if s.work in download.works and s.fingerprint in works}
        status = _results(book, overview, present.values(), options.as_json, options.fail_under)

    strangers = [student.label for student in students if not student.roster_id]
    kept = [student.label for student in students if student.work and student.id not in present]
    remarks["Not on the roster, or fits two people on it"] = strangers * (len(strangers) < len(students))
    remarks["Kept from an earlier download; --prune drops them"] = kept
    remarks["Files that belong to no student"] = download.unattributed
    graded = sum(student.fingerprint in stale for student in students)
    counts = f"{counted(graded, 'submission')} graded, {len(present) + len(kept) - graded:,} unchanged"
    with redirect_stdout(sys.stderr if options.as_json else sys.stdout):
        say(f"{found.name}{download.lms and ', from '}{download.lms}: {counts}", "bold")
        if scores:
            say(spread(scores, overview))
        show_remarks(remarks, options.out / f"{found.name}-batch.txt")
        say(f"Feedback pages: {options.out / 'feedback' / found.name}")
        say(
            f"Next: {command('report' if remarks['Needs review'] else 'export', overview, options.out)}",
            "bold",
        )
    return status


def _grade(
    book: Gradebook,
    overview: Overview,
    assignment: Assignment,
    settings: Settings,
    jobs: int | None,
    scheduler: str | None,
    students: list[Student],
    read: Callable[[Student], Submission],
) -> None:
    """Results are stored as they arrive, so the next run carries on from wherever this one is stopped."""
    from rich.progress import MofNCompleteColumn, Progress

    from grader.pool.local import grade_class

    under_way: dict[str, tuple[Student, Submission]] = {}
    finished: list[Result] = []

    def submissions() -> Iterator[Submission]:
        for student in students:
            under_way[student.id] = student, read(student)
            yield under_way[student.id][1]

    def store() -> None:
        with book.transaction():
            while finished:
                result = finished.pop()
                student, submission = under_way.pop(result.student)
                graded = StoredResult(
                    result=result,
                    fingerprint=student.fingerprint,
                    submission=submission.digest(),
                    conditions=overview.conditions,
                )
                book.save(overview.name, submission, graded)

    if scheduler is None:
        results = grade_class(assignment, submissions(), settings, jobs)
    else:
        from grader.pool.cluster import grade_on_cluster

        results = grade_on_cluster(scheduler, assignment, submissions(), settings, jobs)
    stderr = console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    # No refresh thread, since the pool may fork.
    bar = Progress(
        *columns, console=stderr, transient=True, auto_refresh=False, disable=not stderr.is_terminal
    )
    with bar:
        task, stored_at = bar.add_task("Grading", total=len(students)), -math.inf
        try:
            for result in results:
                finished.append(result)
                bar.advance(task)
                if time.monotonic() - stored_at > STORE_EVERY_SECONDS:
                    store()
                    bar.refresh()
                    stored_at = time.monotonic()
        finally:
            store()


def _results(
    book: Gradebook, overview: Overview, students: Iterable[Student], as_json: bool, fail_under: float | None
) -> int:
    """Print them if asked, and return the exit status."""
    status = 0
    for student in students:
        grade = book.grade(overview, student)
        assert grade.result
        if as_json:
            print_json(grade.result)
        score = grade.result.score if grade.score is None else grade.score
        status = max(status, exit_status(grade.result, score, fail_under))
    return status
