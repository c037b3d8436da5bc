"""A class's submissions from Canvas's API, as a download that knows times, due dates and groups."""

from datetime import datetime, timezone
from functools import partial
from io import BytesIO
from pathlib import Path
from statistics import mode
from typing import IO

from msgspec.structs import replace

from grader.errors import InputError
from grader.limits import MB
from grader.lms.canvas import Canvas, File, Refusal, Submission
from grader.lms.download import Download
from grader.lms.names import CANVAS_COPY
from grader.lms.student import Moment, Student
from grader.lms.work import Entry, Upload, Work
from grader.submission.files import MAX_READ_BYTES, Member

NOT_LATE = ("none", "extended")  # statuses that staff can set by hand


def fetch(canvas: Canvas, folder: Path) -> Download:
    """Files are kept in `folder`, so that each is fetched once."""
    assignment = canvas.assignment()
    students, submissions = canvas.students(assignment), canvas.submissions("submission_history")
    dates = sorted(filter(None, (submission.cached_due_date for submission in submissions.values())))
    due = _minute(assignment.due_at or (mode(dates) if dates else None))
    works: dict[str, Work] = {}
    shared: dict[tuple[str, tuple[Moment, ...]], str] = {}
    for student in students:
        if not (submission := submissions.get(student.id)):
            continue
        attempts = {_moment(a): a for a in (*submission.submission_history, submission) if a.submitted_at}
        if not attempts:
            continue
        # Canvas gives each member of a group a copy of its attempts.
        key = shared.setdefault((student.group, tuple(attempts)), student.id) if student.group else student.id
        if key not in works:
            works[key] = Work([], {moment: _upload(found, folder) for moment, found in attempts.items()})
        files = [file for attempt in attempts.values() for file in attempt.attachments]
        doubts = [doubt for file in files if (doubt := _keep(canvas, file, folder))]
        works[key].students.append(replace(student, doubts=doubts))
    if not works:
        raise InputError(f"Nobody has handed in {assignment.name} yet.")
    roster = [_row(student, submissions.get(student.id), due) for student in students]
    return Download("Canvas", works, [], canvas.address, roster, f"{due:%Y-%m-%d %H:%M} UTC" if due else "")


def _minute(time: datetime | None) -> datetime | None:
    """Canvas's 23:59 is 23:59:59, and here the whole due minute is on time."""
    return time and time.astimezone(timezone.utc).replace(second=0, microsecond=0)


def _moment(attempt: Submission) -> Moment:
    return Moment(attempt.submitted_at, max((file.id for file in attempt.attachments), default=0))


def _row(student: Student, submission: Submission | None, due: datetime | None) -> Student:
    student = replace(student, has_terms=True)
    if not submission:  # it was not assigned to them
        return replace(student, is_excused=True)
    own = _minute(submission.cached_due_date)
    if submission.submitted_at and due and (not own or submission.late_policy_status in NOT_LATE):
        own = _minute(max(submission.submitted_at, own or due))
    is_early = bool(own and due and own < due)
    own = None if own == due else own
    return replace(student, due_at=own, is_due_early=is_early, is_excused=bool(submission.excused))


def _upload(attempt: Submission, folder: Path) -> Upload:
    """Its files are named as in Canvas's own download."""
    members = [
        Member(
            CANVAS_COPY.sub("", file.display_name),
            partial(_open, folder / str(file.id)),
            file.size or 0,
        )
        for file in attempt.attachments
    ]
    if not members:
        name, text = ("link.html", attempt.url) if attempt.url else ("text.html", attempt.body or "")
        members = [Member(name, partial(BytesIO, text.encode(errors="replace")), len(text))]
    return Upload([Entry(member.name, member) for member in sorted(members, key=lambda member: member.name)])


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _keep(canvas: Canvas, file: File, folder: Path) -> str:
    """Returns why the file cannot be had, if so. That holds up its own submission, and no other."""
    if (file.size or 0) > MAX_READ_BYTES:
        return f"{file.display_name} is over {MAX_READ_BYTES // MB} MB, and was not fetched"
    try:
        if not (path := folder / str(file.id)).exists():
            canvas.download(file, path)
    except Refusal as refusal:
        return f"{file.display_name} was not fetched: {refusal}"
    return ""
