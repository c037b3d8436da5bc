"""`grader return`: the feedback, in the form that the LMS takes back."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from grader.cli.options import ONLY_GRADED, add_gradebook_option
from grader.cli.summary import connect, open_grades, show_remarks
from grader.errors import InputError
from grader.gradebook import Gradebook, Overview
from grader.lms.matching import match
from grader.lms.posts import Change, Post, Poster
from grader.lms.student import Moment
from grader.lms.upload import scale_factor
from grader.report import returns
from grader.report.pages import render_feedback
from grader.report.returns import Feedback
from grader.report.terminal import say
from grader.text import counted

if TYPE_CHECKING:
    from grader.lms.canvas import Canvas

Remarks = dict[str, list[str]]
WHERE = {
    "Moodle": "In Moodle, choose Upload multiple feedback files in a zip.",
    "Brightspace": "In Brightspace, choose Add Feedback Files.",
}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", help=ONLY_GRADED)
    parser.add_argument("--reveal", action="store_true", help="show the messages of failed hidden tests")
    route = parser.add_mutually_exclusive_group()
    route.add_argument("--folders", action="store_true", help="a folder for each student, whatever the LMS")
    route.add_argument(
        "--canvas", metavar="ADDRESS", help="post to this assignment (the one `batch` fetched)"
    )
    parser.add_argument("--yes", action="store_true", help="post to Canvas without asking")
    parser.add_argument("--scale", action=BooleanOptionalAction, help="convert scores to Canvas's maximum")
    add_gradebook_option(parser)


def run(options: Namespace) -> int:
    with open_grades(options.out) as book:
        name = book.overview(options.assignment).name
        with book.grading(name, lambda: say("Waiting for another run to finish.")):
            overview = book.overview(name)
            if overview.is_outdated:
                raise InputError(
                    f"{name} has changed since these grades. Run `grader batch` to its end first."
                )
            ready, held = returns.collect(book, overview, options.reveal)
            remarks = {"Held back, needs review": held}
            show = partial(show_remarks, rest=options.out / f"{name}-return.txt")
            if options.folders or not (address := options.canvas or overview.canvas):
                closing_words = _write(book, overview, ready, options.folders, remarks)
                show(remarks)
                say(closing_words, "bold")
                return 0
            with closing(connect(address)) as canvas:
                poster = _poster(canvas, book, overview, ready, options.scale, remarks)
                changes = poster.plan()
                show(remarks | {"Left as it is in Canvas": [str(c) for c in changes if c.obstacle]})
                return _post(poster, changes, canvas.address, options.yes)


def _graded(ready: list[Feedback], remarks: Remarks) -> list[Feedback]:
    remarks["Nothing to return"] = [f"{s.label}: {grade.state}" for s, grade in ready if grade.score is None]
    return [feedback for feedback in ready if feedback.grade.score is not None]


def _write(
    book: Gradebook, overview: Overview, ready: list[Feedback], as_folders: bool, remarks: Remarks
) -> str:
    folder: Path = book.folder / "return" / overview.name
    if as_folders or (lms := returns.lms_of(book, overview)) not in WHERE:
        returns.write_folders(folder, overview, ready)
        return f"Wrote {counted(len(ready), 'folder')}, one for each student, in {folder}"
    graded, path = _graded(ready, remarks), folder.with_name(f"{overview.name}-{lms.lower()}.zip")
    rest = returns.write_zip(path, book, overview, graded)
    returns.write_folders(folder, overview, rest)
    cause = (
        "their participant number is not known; give `grader batch` the worksheet as --roster"
        if lms == "Moodle"
        else "they have no folder of their own in Brightspace"
    )
    remarks[f"In {folder} instead, since {cause}"] = [student.label for student, _ in rest]
    return f"Wrote {counted(len(graded) - len(rest), 'page')} to {path}. {WHERE[lms]}"


def _poster(
    canvas: "Canvas",
    book: Gradebook,
    overview: Overview,
    ready: list[Feedback],
    scale: bool | None,
    remarks: Remarks,
) -> Poster:
    assignment = canvas.assignment()
    if assignment.grading_type != "points":
        raise InputError(f"Set {assignment.name} to display its grade as points in Canvas.")
    if overview.policy.late_penalty and canvas.deducts_for_lateness():
        raise InputError("Canvas would take its own late penalty off as well. Turn off either that or ours.")
    factor = scale_factor(assignment.name, assignment.points_possible or 0, overview.max_score, scale)
    rows, grades = canvas.students(assignment), {s.id: grade for s, grade in _graded(ready, remarks)}
    matched, posts = match(rows, book.students(overview.name)), []
    for row in rows:
        if (student := matched.get(row.id)) and (grade := grades.get(student.id)):
            last = student.attempts[0].moment if student.attempts else Moment()
            page = render_feedback(overview, grade).encode()
            posts.append(Post(row, round((grade.score or 0) * factor, 2), page, last))
    absent = grades.keys() - {student.id for student in matched.values()}
    remarks["Not in this Canvas course"] = [student.label for student, _ in ready if student.id in absent]
    teams = [] if assignment.grade_group_students_individually else rows
    receipts = partial(book.course.receipt, overview.name), partial(book.course.keep_receipts, overview.name)
    say(f"In Canvas: {assignment.name}")
    return Poster(canvas, posts, teams, *receipts)


def _post(poster: Poster, changes: list[Change], address: str, is_agreed: bool) -> int:
    from grader.lms.canvas import Refusal

    due = [c for c in changes if not c.obstacle and (c.needs_score or c.needs_page)]
    if not due:
        say("Nothing to send.", "bold")
        return 0
    say(f"To send ({len(due):,})", "bold")
    say("\n".join(map(str, due)), indent=2)
    if not is_agreed:
        with suppress(EOFError):
            is_agreed = input(f"Post to {address}? [y/N] ").strip().lower() in ("y", "yes")
    if not is_agreed:
        say("Nothing was sent. --yes posts without asking.", "bold")
        return 1
    failures = 0
    for change in due:
        try:
            done = poster.send(change.post.student.id)
        except Refusal as refusal:
            done = change._replace(obstacle=str(refusal))
        if done.obstacle:
            failures += 1
            say(f"Not sent: {done}", "yellow")
    say(f"Posted for {counted(len(due) - failures, 'student')}.", "bold")
    return int(failures > 0)
