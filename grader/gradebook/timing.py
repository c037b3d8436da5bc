"""Which of a roster's times belongs to the work at hand. A roster and a download may be of different days."""

from grader.lms.student import Student
from grader.lms.times import instant


def is_older_worksheet(given: list[Student], kept: list[Student]) -> bool:
    """Moodle's times only move forwards. An older worksheet would also undo extensions."""
    times = {row.id: row.submitted_at for row in kept if row.lms == "Moodle"}
    steps = [
        instant(row.submitted_at) - instant(times[row.id])
        for row in given
        if row.lms == "Moodle" and row.submitted_at and times.get(row.id)
    ]
    return any(step < 0 for step in steps) and not any(step > 0 for step in steps)


def give_time(student: Student, old: Student, row: Student, is_row_new: bool, overrule: bool) -> None:
    """The student gets the row's time, unless that is the time of other work. `old` is their last record."""
    is_same, time = student.handed_in(old.fingerprint), row.submitted_at
    student.replaced_time = max(old.replaced_time, None if is_same else old.submitted_at, key=instant)
    if old.has_terms and not row.has_terms:  # a plain roster withdraws nothing that the LMS has said
        student.take_terms(old)
        if is_same and not (time or student.submitted_at):
            student.submitted_at, student.changed_at = old.submitted_at, old.changed_at
    if not (student.fingerprint and time):
        return
    is_later = instant(time) > instant(old.submitted_at)
    is_dated = is_same and old.submitted_at and (old.has_terms or is_later)
    if row.lms == "Moodle" and is_dated and not overrule:
        student.submitted_at, student.changed_at = old.submitted_at, time if is_later else None
    elif is_row_new and instant(time) > instant(student.replaced_time):
        student.submitted_at = time
    elif is_same:
        student.submitted_at = old.submitted_at
