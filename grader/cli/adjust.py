"""`grader adjust`: record a decision by staff, or show those made so far."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from grader.cli.options import ASSIGNMENT, add_gradebook_option
from grader.cli.summary import command, open_grades
from grader.errors import InputError
from grader.gradebook import Gradebook, Overview, adjustments
from grader.gradebook.adjustments import KINDS, Change
from grader.gradebook.marks import Kind
from grader.lms.matching import Finder
from grader.lms.student import Student
from grader.report.pages import refresh_feedback, write_feedback
from grader.report.terminal import say
from grader.text import counted


def add_options(parser: ArgumentParser) -> None:
    parser.epilog = "The value none withdraws an adjustment. With no change to make, the history is shown."
    parser.add_argument("assignment", help=ASSIGNMENT)
    who = parser.add_mutually_exclusive_group()
    who.add_argument("student", nargs="?", help="an id, user name, email address, name or team")
    who.add_argument(
        "--csv",
        type=Path,
        metavar="FILE",
        help="CSV or .xlsx, a row per student; columns are named like the options",
    )
    who.add_argument(
        "--move", nargs=2, metavar=("OLD", "NEW"), help="follow a question's new id; none if removed"
    )
    who.add_argument("--rename", nargs=2, metavar=("OLD", "NEW"), help="follow a student's new id")
    parser.add_argument("--question", "-q", default="", help="what --score and --comment are about")
    parser.add_argument("--score", metavar="POINTS", help="the question's score, or else the final score")
    parser.add_argument("--bonus", metavar="POINTS", help="added after the late penalty; may be negative")
    parser.add_argument("--comment", metavar="TEXT", help="shown on the student's feedback page")
    parser.add_argument("--due", metavar="TIME", help="an extension")
    parser.add_argument("--submitted", metavar="TIME", help="when the work was handed in")
    parser.add_argument("--excused", metavar="yes|no", help="leave this assignment out of their total")
    parser.add_argument("--reason", default="", metavar="TEXT", help="required; only staff see it")
    parser.add_argument("--replace", action="store_true", help="let --csv replace earlier decisions")
    add_gradebook_option(parser)


def run(options: Namespace) -> int:
    values = {kind: value for kind in KINDS if (value := getattr(options, kind)) is not None}
    if values and not options.student:
        raise InputError(
            f"--{next(iter(values))} needs a student, and does not go with --csv, --move or --rename."
        )
    with open_grades(options.out) as book:
        overview = book.overview(options.assignment)
        students = book.students(overview.name)
        find = Finder(students)
        if options.student:
            students = find.members(options.student) or [find(options.student)]
        if options.csv or options.move or values:
            _apply(book, overview, lambda: _changes(book, overview, students, values, options))
        elif options.rename:
            _rename(book, overview, options.rename[0], find(options.rename[1]))
        elif options.reason:
            raise InputError(f"Nothing to change. Give a student and one of --{', --'.join(KINDS)}.")
        else:
            _show_history(book, overview, students)
    return 0


def _changes(
    book: Gradebook, overview: Overview, students: list[Student], values: dict[Kind, str], options: Namespace
) -> list[Change]:
    if options.move:
        old, new = options.move
        return adjustments.move(book, overview, old, new, options.reason)
    if not options.csv:
        asked = (
            adjustments.requested(overview, s, options.question, values, options.reason) for s in students
        )
        return [change for changes in asked for change in changes]
    changes = adjustments.from_sheet(overview, students, options.csv, options.question, options.reason)
    if not options.replace:
        adjustments.refuse_conflicts(book, overview, changes)
    return changes


def _apply(book: Gradebook, overview: Overview, wanted: Callable[[], list[Change]]) -> None:
    with book.transaction():  # so that no marker's edit falls between the check and the change
        changes = wanted()
        students = list({student.id: student for student, _ in changes}.values())
        before = [book.grade(overview, student).score_text for student in students]
        elsewhere = _other_scores(book, overview, students)
        new = adjustments.store(book, overview, changes, adjustments.user_name())
    grades = refresh_feedback(book, overview, students)
    for student, old, grade in zip(students, before, grades, strict=True):
        remarks = ["final score set by staff"] if grade.overridden else grade.review
        change = old if old == grade.score_text else f"{old} -> {grade.score_text}"
        say("; ".join([f"{student.label}: {change}", *remarks]))
    for what, score in _other_scores(book, overview, students).items():
        if score != elsewhere[what]:
            say(f"{what}: {elsewhere[what]} -> {score}, as slip days moved")
    repeats = f", {len(changes) - len(new):,} already so" if len(new) < len(changes) else ""
    say(f"{counted(len(new), 'adjustment')} recorded{repeats}")
    say(f"Next: {command('export', overview, book.folder)}", "bold")


def _other_scores(book: Gradebook, overview: Overview, students: list[Student]) -> dict[str, str]:
    term = book.term()
    return {
        f"{student.label}, {entry.column.name}": entry.grade.score_text
        for student in (students if term.policy.slip_days else [])
        for entry in term.standing_of(overview.name, student).entries
        if entry.grade and entry.column.name != overview.name
    }


def _rename(book: Gradebook, overview: Overview, old: str, student: Student) -> None:
    if old not in (adjusted := book.adjusted(overview.name)):
        raise InputError(f"{old!r} has no adjustments. These have: {', '.join(adjusted) or 'nobody'}.")
    with book.transaction():
        book.rename_students(overview.name, {old: [student.id]})
        changed = [s for s in book.students(overview.name) if s.id in (old, student.id)]
        write_feedback(book.folder, overview, [book.grade(overview, s) for s in changed])
    _show_history(book, overview, [student])


def _show_history(book: Gradebook, overview: Overview, students: list[Student]) -> None:
    histories = [(student, book.history(overview.name, student.id)) for student in students]
    for student, history in histories:
        if history:
            say(f"{student.label}: {book.grade(overview, student).score_text}", "bold")
        for made in history:
            what = f"{made.question} {made.kind}".strip()
            if made.kind == "item":
                what += f" {book.rubrics.of(overview.name, made.question).name(made.part)!r}"
            elif made.kind == "line":
                what += f" {made.part}"
            say(f"  {made.at}  {made.author}  {what}: {made.value or 'withdrawn'}  ({made.reason})")
    if not any(history for _, history in histories):
        say("No adjustments yet.")
