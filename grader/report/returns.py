"""A class's feedback pages, packed as the LMS takes them back."""

import zipfile
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from grader.errors import InputError
from grader.gradebook import Grade, Gradebook, Overview
from grader.gradebook.policy import days_begun
from grader.lms.returns import PAGE, brightspace_path, moodle_path
from grader.lms.student import Student
from grader.report.files import writing
from grader.report.pages import feedback_path, for_student, render_feedback, write_page


class Feedback(NamedTuple):
    student: Student
    grade: Grade  # as the student may see it


def refuse_if_open(book: Gradebook, overview: Overview, everyone: list[Feedback]) -> None:
    """Hidden tests stay hidden while anyone could still hand in without penalty."""
    column = next(column for column in book.term().columns if column.name == overview.name)
    for student, grade in everyone if overview.policy.due else []:
        spare = min(column.max_slip_days, grade.slip_days_left or 0) if grade.state == "missing" else 0
        late = overview.policy.lateness(datetime.now(timezone.utc), grade.due)
        if grade.state != "excused" and days_begun(late) <= spare:
            slip = ", and has slip days left" if late else ""
            raise InputError(
                f"--reveal is for a closed assignment, but {student.label} is due {grade.due}{slip}."
            )


def collect(book: Gradebook, overview: Overview, reveal: bool) -> tuple[list[Feedback], list[str]]:
    """What can be returned, and who is held back and why."""
    with book.transaction():  # so that every grade is from one moment
        everyone = [Feedback(s, book.grade(overview, s)) for s in book.students(overview.name)]
    if reveal:
        refuse_if_open(book, overview, everyone)
    ready = [Feedback(student, for_student(grade, reveal)) for student, grade in everyone if not grade.review]
    return ready, [
        f"{student.label}: {'; '.join(grade.review)}" for student, grade in everyone if grade.review
    ]


def lms_of(book: Gradebook, overview: Overview) -> str:
    """Where most of the work came from. Some may have come by email."""
    kinds = Counter(work.lms for work in book.enrolment(overview.name).handed_in if work.lms)
    return max(kinds, key=kinds.__getitem__, default="")


def write_zip(path: Path, book: Gradebook, overview: Overview, ready: list[Feedback]) -> list[Feedback]:
    """Returns those for whom the LMS has no place of their own."""
    places = _in_moodle if lms_of(book, overview) == "Moodle" else _in_brightspace
    placed = places(book, overview, ready)
    with writing(path) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, grade in placed.items():
            archive.writestr(name, render_feedback(overview, grade))
    ids = {grade.id for grade in placed.values()}
    return [feedback for feedback in ready if feedback.grade.id not in ids]


def _in_moodle(book: Gradebook, overview: Overview, ready: list[Feedback]) -> dict[str, Grade]:
    enrolment = book.enrolment(overview.name)
    roster = {row.id: row for row in enrolment.roster or book.course.roster()}
    works = {work.id: work for work in enrolment.handed_in}
    paths = ((moodle_path(student, works.get(student.work), roster), grade) for student, grade in ready)
    return {path: grade for path, grade in paths if path}


def _in_brightspace(book: Gradebook, overview: Overview, ready: list[Feedback]) -> dict[str, Grade]:
    """Brightspace shows a team's feedback to all of it, so a page goes only if none of it is personal."""
    sizes = Counter(student.folder for student in book.students(overview.name))
    teams, placed = defaultdict(list), {}
    for feedback in ready:
        teams[feedback.student.folder].append(feedback)
    for folder, members in teams.items():
        if not folder:
            continue
        if sizes[folder] == 1:
            placed[brightspace_path(members[0].student, is_in_team=False)] = members[0].grade
            continue
        shared = Counter(_impersonal(grade) for _, grade in members)
        for student, grade in members:
            if shared[_impersonal(grade)] > 1:
                placed[brightspace_path(student, is_in_team=True)] = replace(grade, slip_days_left=None)
    return placed


def _impersonal(grade: Grade) -> bytes:
    result = grade.result and replace(grade.result, student="")
    return json.encode(replace(grade, id="", name="", result=result, slip_days_left=None))


def write_folders(folder: Path, overview: Overview, ready: list[Feedback]) -> None:
    """A folder for each student. An earlier run's page goes, since its student may now be held back."""
    pages = {
        write_page(folder / feedback_path(folder, "", grade.id).stem / PAGE, render_feedback(overview, grade))
        for _, grade in ready
    }
    for page in set(folder.glob(f"*/{PAGE}")) - pages:
        page.unlink()
        with suppress(OSError):  # staff may have put files of their own beside it
            page.parent.rmdir()
